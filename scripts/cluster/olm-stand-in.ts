import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { at, equal, stringAt, withValue, type JsonObject } from '../../core/json/json.ts';
import * as kinds from '../../core/kube/kinds.ts';
import { isTerminating, metadataOf, uidOf } from '../../core/kube/metadata.ts';
import { isKubeObject, labelOf, type KubeObject } from '../../core/kube/object.ts';
import { unique } from '../../core/lists.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { pollUntil } from '../../io/retry.ts';
import { Api, type Access } from './api.ts';
import { ControlLoop, type Task } from './control-loop.ts';
import { catalogTasks, csvIn, subscriptionTo } from './olm-stand-in-catalog.ts';
import {
  apiServicesOf,
  droppedWebhooks,
  install,
  isLabelledFor,
  ownerSelector,
  phaseOf,
} from './olm-stand-in-install.ts';
import * as objects from './olm-stand-in-objects.ts';
import { COMPONENTS, CSV, OPERATOR, OPERATOR_CONDITION, OPERATOR_GROUP, Store } from './olm-stand-in-store.ts';

const FINALIZER = 'operators.coreos.com/csv-cleanup';
const DELETED_BY_LABEL = [kinds.CLUSTER_ROLE_BINDING, kinds.CLUSTER_ROLE, ...kinds.WEBHOOK_CONFIGURATIONS];

export type Olm = {
  /** Publishes a bundle as a package, subscribes to it, and resolves once its ClusterServiceVersion has succeeded. */
  readonly install: (
    name: string,
    bundle: readonly KubeObject[],
    namespace: string,
    targets?: string[],
  ) => Promise<void>;
  readonly stop: () => void;
};

export function manifestsIn(folder: string): KubeObject[] {
  return readdirSync(folder)
    .flatMap((file) => parseYaml(readFileSync(join(folder, file), 'utf8'), file))
    .flatMap(({ value }) => (isKubeObject(value) ? [value] : []));
}

/** For `startCluster`: real OLM's CRDs from `folder`, and schemaless ones for two kinds that only the stand-in fills. */
export function olmCrds(folder: string): JsonObject[] {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const schemaless = (kind: string, name: string, scope: string): JsonObject => {
    const [group, plural] = ['operators.coreos.com', `${kind.toLowerCase()}s`];
    const versions = [{ name, served: true, storage: true, schema }];
    return { metadata: { name: `${plural}.${group}` }, spec: { group, scope, names: { kind, plural }, versions } };
  };
  return [
    ...manifestsIn(folder),
    schemaless('InstallPlan', 'v1alpha1', 'Namespaced'),
    schemaless('Operator', 'v1', 'Cluster'),
  ];
}

const isCopy = (csv: KubeObject): boolean => labelOf(csv, objects.COPIED_FROM) !== undefined;

function setFinalizers(store: Store, csv: KubeObject, finalizers: string[]): Promise<unknown> {
  return store.patch(csv, { metadata: { finalizers, resourceVersion: csv.metadata['resourceVersion'] } });
}

async function finalize(store: Store, csv: KubeObject): Promise<void> {
  for (const kind of DELETED_BY_LABEL) {
    for (const object of await store.select(kind, ownerSelector(csv))) await store.delete(object);
  }
  await setFinalizers(
    store,
    csv,
    metadataOf(csv).finalizers.filter((name) => name !== FINALIZER),
  );
}

/** What OLM does once, when it sees that a ClusterServiceVersion is gone. It tries nothing a second time. */
async function afterDeletion(store: Store, csv: KubeObject): Promise<void> {
  for (const api of apiServicesOf(csv)) if (isLabelledFor(store.cached(api), csv)) await store.delete(api);
  const { webhookdefinitions } = objects.csvView(csv).spec;
  for (const name of webhookdefinitions.flatMap((it) => (it.type === 'ConversionWebhook' ? it.conversionCRDs : []))) {
    await store.patch(
      { ...kinds.CRD, metadata: { name } },
      { spec: { conversion: { strategy: 'None', webhook: null } } },
    );
  }
}

async function ensureCopies(store: Store, csv: KubeObject): Promise<KubeObject[]> {
  const targets = objects.targetsOf(csv);
  const namespaces = store.all(kinds.NAMESPACE).flatMap((it) => (isTerminating(it) ? [] : it.metadata.name));
  const copies: KubeObject[] = [];
  for (const namespace of targets.length > 0 ? targets : namespaces) {
    if (namespace !== csv.metadata.namespace) copies.push(await store.ensure(objects.copyOf(csv, namespace)));
  }
  return copies;
}

async function ensureApiRoles(store: Store, csv: KubeObject): Promise<void> {
  for (const api of objects.providedApis(csv)) {
    const owner = store.cached(api.owner);
    const labels = objects.componentLabelsOf(csv);
    if (!owner) continue;
    if (Object.keys(labels).some((label) => labelOf(owner, label) === undefined)) {
      await store.patch(owner, { metadata: { labels } });
    }
    for (const role of objects.apiRoles(api, owner)) {
      if (!equal(store.cached(role)?.metadata['labels'], role.metadata['labels'])) await store.replace(role);
    }
  }
}

/** OLM does nothing for a ClusterServiceVersion that is being deleted but to run its finalizer. */
async function sync(store: Store, csv: KubeObject): Promise<unknown> {
  const { finalizers } = metadataOf(csv);
  if (isTerminating(csv)) return finalizers.includes(FINALIZER) && finalize(store, csv);
  if (!finalizers.includes(FINALIZER)) return setFinalizers(store, csv, [...finalizers, FINALIZER]);

  const phase = phaseOf(store, csv);
  if (phase === 'InstallReady') await install(store, csv);
  for (const configuration of droppedWebhooks(store, csv)) await store.delete(configuration);
  await store.ensure(objects.conditionFor(csv));
  for (const role of objects.rolesInTargets(csv, await ensureCopies(store, csv))) await store.ensure(role);
  await ensureApiRoles(store, csv);
  return stringAt(csv, 'status', 'phase') === phase || store.patch(csv, { status: { phase } }, '/status');
}

/** Copies, and cluster-wide objects whose labels name a ClusterServiceVersion that does not exist. */
function strays(store: Store): KubeObject[] {
  const isMissing = (name = '', namespace?: string): boolean =>
    !store.cached({ ...CSV, metadata: { name, namespace } });
  const labelled = DELETED_BY_LABEL.flatMap((kind) => store.all(kind)).filter(
    (it) => labelOf(it, 'olm.owner.kind') === CSV.kind,
  );
  return [
    ...store.all(CSV).filter((csv) => isCopy(csv) && isMissing(csv.metadata.name, labelOf(csv, objects.COPIED_FROM))),
    ...labelled.filter((it) => isMissing(labelOf(it, 'olm.owner'), labelOf(it, 'olm.owner.namespace'))),
  ];
}

/** Its own ClusterServiceVersion may be newer than the cache. */
async function deleteStray(store: Store, object: KubeObject): Promise<void> {
  const [name, namespace] = isCopy(object)
    ? [object.metadata.name, labelOf(object, objects.COPIED_FROM)]
    : [labelOf(object, 'olm.owner') ?? '', labelOf(object, 'olm.owner.namespace')];
  if (!(await store.get({ ...CSV, metadata: { name, namespace } }))) await store.delete(object);
}

/** An Operator object comes back while anything has its label, and a Role while its OperatorCondition exists. */
function upkeep(store: Store, csvs: readonly KubeObject[]): Task[] {
  const labels = COMPONENTS.flatMap((kind) => store.all(kind)).flatMap((it) =>
    Object.keys(objects.componentLabelsOf(it)),
  );
  const operators = unique(labels).map((label) => ({ ...OPERATOR, metadata: { name: label.replace(/.*\//, '') } }));
  const missing = [...operators, ...store.all(OPERATOR_CONDITION).flatMap(objects.conditionRoles)];
  const groupRoles = store.all(OPERATOR_GROUP).flatMap((group) =>
    objects.groupRoles(
      group,
      csvs.filter(({ metadata }) => metadata.namespace === group.metadata.namespace),
    ),
  );
  const isOutdated = (role: KubeObject): boolean =>
    !store.cached(role) || !equal(at(store.cached(role), 'aggregationRule'), role['aggregationRule']);
  return [
    ...missing.filter((object) => !store.cached(object)).map((object) => () => store.create(object)),
    ...groupRoles.filter(isOutdated).map((role) => () => store.replace(role)),
    ...strays(store).map((object) => () => deleteStray(store, object)),
  ];
}

/**
 * A stand-in for OLM v0, on a cluster that has `olmCrds`. It follows what OLM was seen to do and what its source says,
 * but at once, where OLM takes a second or two. It has no channels and no upgrades.
 */
export async function startOlmStandIn(access: Access): Promise<Olm> {
  const [api, catalogApi] = [new Api(access, 'olm'), new Api(access, 'catalog')];
  const loop = new ControlLoop(api);
  const caches = await Store.watch(loop);
  const [store, catalogStore] = [new Store(api, caches), new Store(catalogApi, caches)];
  const catalog = new Map<string, readonly KubeObject[]>();
  let known: KubeObject[] = [];

  loop.start(() => {
    const csvs = store.all(CSV).filter((csv) => !isCopy(csv));
    const gone = known.filter((csv) => !csvs.some((other) => uidOf(other) === uidOf(csv)));
    known = csvs;
    if (gone.length > 0) loop.wake();
    return gone.length > 0
      ? gone.map((csv) => () => afterDeletion(store, csv))
      : [...catalogTasks(catalogStore, catalog), ...csvs.map((csv) => () => sync(store, csv)), ...upkeep(store, csvs)];
  });

  return {
    async install(name, bundle, namespace, targets = []) {
      catalog.set(name, bundle);
      for (const one of [namespace, ...targets]) await store.ensure({ ...kinds.NAMESPACE, metadata: { name: one } });
      const group = { ...OPERATOR_GROUP, metadata: { name: 'operators', namespace } };
      await store.ensure(withValue(group, ['spec', 'targetNamespaces'], targets));
      await store.ensure(subscriptionTo(name, namespace));
      const hasSucceeded = async (): Promise<boolean> =>
        stringAt(await store.get(csvIn(bundle, namespace)), 'status', 'phase') === 'Succeeded';
      await pollUntil(hasSucceeded, { firstMs: 50, mostMs: 200, signal: AbortSignal.timeout(90_000) });
    },
    stop() {
      loop.stop();
      catalogApi.disconnect();
    },
  };
}
