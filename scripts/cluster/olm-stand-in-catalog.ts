/** The part of the OLM stand-in that turns Subscriptions into ClusterServiceVersions. */
import { stringAt, stringsAt, withValue } from '../../core/json/json.ts';
import * as kinds from '../../core/kube/kinds.ts';
import { annotationsOf, isKind, labelsOf, type KubeObject } from '../../core/kube/object.ts';
import type { Task } from './control-loop.ts';
import { accountsAndRoles, beside, csvView, elsewhere, MANAGED, ownedBy } from './olm-stand-in-objects.ts';
import { CSV, INSTALL_PLAN, OPERATOR_GROUP, SUBSCRIPTION, type Store } from './olm-stand-in-store.ts';

/** The manifests of each package's one bundle. */
export type Catalog = ReadonlyMap<string, readonly KubeObject[]>;

export function csvIn(bundle: readonly KubeObject[], namespace: string | undefined): KubeObject {
  const csv = bundle.find((object) => isKind(object, CSV));
  if (!csv) throw new Error('the bundle has no ClusterServiceVersion');
  return withValue(csv, ['metadata', 'namespace'], namespace);
}

export function subscriptionTo(name: string, namespace: string | undefined): KubeObject {
  const labels = { [`operators.coreos.com/${name}.${namespace}`]: '' };
  const spec = { name, source: 'stand-in', sourceNamespace: 'olm' };
  return { ...SUBSCRIPTION, metadata: { name, namespace, labels }, spec };
}

async function runInstallPlan(store: Store, subscription: KubeObject, bundle: readonly KubeObject[]): Promise<void> {
  const { namespace } = subscription.metadata;
  const [shipped, name] = [csvIn(bundle, namespace), stringAt(subscription, 'spec', 'name') ?? ''];
  if (!(await store.get(subscription)) || (await store.get(shipped))) return;
  const labels = { ...MANAGED, ...labelsOf(subscriptionTo(name, namespace)) };
  await store.create({
    ...INSTALL_PLAN,
    metadata: { name: '', generateName: 'install-', namespace, labels, ownerReferences: ownedBy(subscription) },
    spec: { approval: 'Automatic', approved: true, clusterServiceVersionNames: [shipped.metadata.name] },
  });
  for (const crd of bundle.filter((object) => isKind(object, kinds.CRD))) {
    await store.ensure(withValue(crd, ['metadata', 'labels'], { ...labelsOf(crd), ...labels }));
  }

  const group = store.all(OPERATOR_GROUP).find(({ metadata }) => metadata.namespace === namespace);
  const annotations = {
    ...annotationsOf(shipped),
    'olm.operatorGroup': group?.metadata.name,
    'olm.operatorNamespace': namespace,
    'olm.targetNamespaces': stringsAt(group, 'spec', 'targetNamespaces').join(),
    'operatorframework.io/properties': JSON.stringify({
      properties: [{ type: 'olm.package', value: { packageName: name } }],
    }),
  };
  const csv = await store.create({ ...shipped, metadata: { ...shipped.metadata, labels, annotations } });
  const others = bundle
    .filter((object) => !isKind(object, CSV, kinds.CRD))
    .map((object) => {
      const place = isKind(object, kinds.CLUSTER_ROLE, kinds.CLUSTER_ROLE_BINDING) ? elsewhere : beside;
      const metadata = place(csv, object.metadata.name);
      return { ...object, metadata: { ...metadata, labels: { ...labelsOf(object), ...labelsOf({ metadata }) } } };
    });
  for (const object of [...others, ...accountsAndRoles(csv)]) await store.ensure(object);
  const status = { installedCSV: csv.metadata.name, currentCSV: csv.metadata.name, state: 'AtLatestKnown' };
  await store.patch(subscription, { status: { ...status, lastUpdated: csv.metadata['creationTimestamp'] } }, '/status');
}

/** The packages that provide a CRD which this one requires, and nothing in its namespace provides. */
function missingFor(csv: KubeObject, store: Store, catalog: Catalog): string[] {
  const { namespace } = csv.metadata;
  const required = csvView(csv).spec.customresourcedefinitions.required.map(({ name }) => name);
  return [...catalog].flatMap(([name, bundle]) => {
    const provider = csvIn(bundle, namespace);
    const provides = csvView(provider).spec.customresourcedefinitions.owned.some((crd) => required.includes(crd.name));
    return provides && !store.cached(provider) ? name : [];
  });
}

/** A Subscription brings its ClusterServiceVersion back whenever that is missing, and so does a dependency. */
export function catalogTasks(store: Store, catalog: Catalog): Task[] {
  return store.all(SUBSCRIPTION).flatMap((subscription): Task[] => {
    const { namespace } = subscription.metadata;
    const bundle = catalog.get(stringAt(subscription, 'spec', 'name') ?? '');
    if (!bundle || !store.all(OPERATOR_GROUP).some(({ metadata }) => metadata.namespace === namespace)) return [];
    const csv = store.cached(csvIn(bundle, namespace));
    if (!csv) return [() => runInstallPlan(store, subscription, bundle)];
    return missingFor(csv, store, catalog).map((name) => () => store.ensure(subscriptionTo(name, namespace)));
  });
}
