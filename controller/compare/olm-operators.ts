/** Which of OLM's Subscriptions and ClusterServiceVersions are the payload's operators. */
import type { IndexedObject, IndexedOperator } from '../../core/generated/index.ts';
import { parseJson } from '../../core/json/json.ts';
import { fields, listOf, text } from '../../core/json/view.ts';
import { API_SERVICE, CRD, DEPLOYMENT } from '../../core/kube/kinds.ts';
import { annotationOf, describeRef, identityOf, refOf } from '../../core/kube/object.ts';
import type { KubeObject, ObjectRef } from '../../core/kube/object.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { CSV, csvView, OLM_COPIED_FROM, subscriptionView, type OfOperator, type OlmState } from '../model/olm.ts';

export const CSV_SCOPE = { ...CSV, labelSelector: `!${OLM_COPIED_FROM}` };

/** An older OLM does not label its copies. */
export const isOriginal = (csv: KubeObject): boolean => csvView(csv).status.reason !== 'Copied';

export const MIGRATE_REMEDY = 'Run "bindata migrate", which takes the operator over from OLM';

export const takenBackBy = (csv: ObjectRef): string =>
  `belongs to OLM's ${describeRef(csv)}, which would take it back. ${MIGRATE_REMEDY}`;

const propertiesView = fields({ properties: listOf(fields({ type: text, value: fields({ packageName: text }) })) });

/** OLM copies a bundle's properties from the catalog into an annotation. */
export function packagesIn(csv: KubeObject, type: 'olm.package' | 'olm.package.required'): string[] {
  try {
    const { properties } = propertiesView(parseJson(annotationOf(csv, 'operatorframework.io/properties') ?? '{}'));
    return properties.flatMap((property) => (property.type === type && property.value.packageName) || []);
  } catch {
    return [];
  }
}

export const packageOf = (csv: KubeObject): string =>
  packagesIn(csv, 'olm.package')[0] ?? csv.metadata.name.replace(/\.v?\d.*/, '');

export function deploymentsOf(csv: KubeObject): ObjectRef[] {
  const { namespace } = csv.metadata;
  return csvView(csv).spec.install.spec.deployments.map(({ name }) => ({ ...DEPLOYMENT, namespace, name }));
}

/** The CRDs and APIServices that it owns. */
export function apisOf(csv: KubeObject): ObjectRef[] {
  const { customresourcedefinitions, apiservicedefinitions } = csvView(csv).spec;
  return [
    ...customresourcedefinitions.owned.map(({ name }) => ({ ...CRD, name })),
    ...apiservicedefinitions.owned.map(({ group, version }) => ({ ...API_SERVICE, name: `${version}.${group}` })),
  ];
}

export const entriesAmong = (refs: readonly ObjectRef[], payload: Payload): IndexedObject[] =>
  refs.flatMap((ref) => layoutOf(payload).byIdentity.get(identityOf(ref)) ?? []);

export const operatorNamed = (name: string | undefined, { index }: Payload): IndexedOperator | undefined =>
  index.operators.find((operator) => operator.name === name);

const namesake = (name: string, { metadata }: KubeObject, payload: Payload): IndexedOperator | undefined =>
  operatorNamed(name, payload)?.namespace === metadata.namespace ? operatorNamed(name, payload) : undefined;

/** The config may call an operator anything, so its objects count. A name counts only where there is nothing else. */
function operatorOf(csv: KubeObject, payload: Payload): IndexedOperator | undefined {
  const refs = [...deploymentsOf(csv), ...apisOf(csv)];
  if (refs.length === 0) return namesake(packageOf(csv), csv, payload);
  const shared = operatorNamed(entriesAmong(refs, payload)[0]?.operator, payload);
  const named = operatorNamed(packageOf(csv), payload);
  const runs = ({ kind, name, operator }: IndexedObject): boolean =>
    operator === named?.name && refs.some((ref) => ref.kind === kind && ref.name === name);
  return shared ?? (payload.index.objects.some(runs) ? named : undefined);
}

export function csvsOf(csvs: readonly KubeObject[], payload: Payload): OfOperator[] {
  return csvs.flatMap((object) => {
    const operator = operatorOf(object, payload);
    return operator ? { object, operator } : [];
  });
}

/** One that has installed nothing yet is about to, so it counts by its package's name. */
export function subscriptionsOf(state: OlmState, payload: Payload): OfOperator[] {
  const csvs = csvsOf(state.csvs, payload);
  return state.subscriptions.flatMap((object) => {
    const { spec, status } = subscriptionView(object);
    const installs = (csv: KubeObject): boolean =>
      csv.metadata.namespace === object.metadata.namespace &&
      ([status.installedCSV, status.currentCSV].includes(csv.metadata.name) || spec.name === packageOf(csv));
    const hasAnother = state.csvs.some(installs);
    const operator =
      csvs.find((csv) => installs(csv.object))?.operator ??
      (hasAnother ? undefined : namesake(spec.name, object, payload));
    return operator ? { object, operator } : [];
  });
}

export const describeObject = (object: KubeObject): string => describeRef(refOf(object));
