/** What OLM made for an operator, and which of it has to stay although the payload lacks it. */
import * as kinds from '../../core/kube/kinds.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import { annotationOf, identityOf, isKind, labelOf, labelsOf, refOf, type KubeObject } from '../../core/kube/object.ts';
import { podOf, referencesOf } from '../../core/kube/pods.ts';
import { bindingView, lacking, resourcePermissionsOf, roleView } from '../../core/kube/rbac.ts';
import type { Permission, SubjectView } from '../../core/kube/rbac.ts';
import { whyKept } from '../../core/kube/retention.ts';
import { isSelected, requirementsOf } from '../../core/kube/selectors.ts';
import { LEFT_BY_OLM, LEFT_FOR } from '../../core/names.ts';
import { objectOf } from '../../core/payload/facts.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import type { Payload } from '../../core/payload/payload.ts';
import * as olm from '../model/olm.ts';
import type { OfOperator, OlmState } from '../model/olm.ts';
import { apisOf, csvsOf, deploymentsOf, describeObject, operatorNamed, packageOf } from './olm-operators.ts';

const identify = (object: KubeObject): string => identityOf(refOf(object));
const componentLabels = (object: KubeObject): string[] =>
  Object.keys(labelsOf(object)).filter((label) => label.startsWith(olm.OLM_COMPONENT));

/** The roles in a watched namespace name the copy of the ClusterServiceVersion that is there. */
function isLabelledFor(object: KubeObject, { metadata }: KubeObject): boolean {
  const home = labelOf(object, olm.OLM_COPIED_FROM) ?? labelOf(object, olm.OLM_OWNER_NAMESPACE);
  return labelOf(object, olm.OLM_OWNER) === metadata.name && home === metadata.namespace;
}

function isOwnedFor(object: KubeObject, { metadata }: KubeObject): boolean {
  return (
    object.metadata.namespace === metadata.namespace &&
    metadataOf(object).ownerReferences.some(
      (owner) => isKind(owner, olm.CSV, olm.OPERATOR_CONDITION) && owner.name === metadata.name,
    )
  );
}

/** These lose their owner's labels when OLM updates the operator. */
function isDelegation(object: KubeObject, csv: KubeObject): boolean {
  if (!isKind(object, ...kinds.BINDINGS)) return false;
  const names = deploymentsOf(csv)
    .map(({ name }) => `${name.replaceAll('.', '-')}-service`)
    .flatMap((service) => [`${service}-auth-reader`, `${service}-system:auth-delegator`]);
  const isForIt = ({ namespace }: SubjectView): boolean => namespace === csv.metadata.namespace;
  return names.includes(object.metadata.name) && bindingView(object).subjects.some(isForIt);
}

/** The admin, edit and view roles for one of its APIs, which belong to that API's CRD or APIService. */
export function isApiRole(object: KubeObject, csv: KubeObject): boolean {
  return (
    isKind(object, kinds.CLUSTER_ROLE) &&
    Object.keys(labelsOf(object)).some((label) => label.startsWith('olm.opgroup.permissions/')) &&
    metadataOf(object).ownerReferences.some((owner) => apisOf(csv).some(({ name }) => name === owner.name))
  );
}

function isComponent(object: KubeObject, csv: KubeObject): boolean {
  const labels = componentLabels(csv);
  if (isKind(object, kinds.CRD, kinds.ROLE, kinds.ROLE_BINDING, olm.OPERATOR_CONDITION)) {
    return labels.some((label) => labelOf(object, label) !== undefined);
  }
  const names = [`${packageOf(csv)}.${csv.metadata.namespace}`, ...labels.map((it) => it.replace(/.*\//, ''))];
  return isKind(object, olm.OPERATOR) && names.includes(object.metadata.name);
}

const TIES = [isLabelledFor, isOwnedFor, isDelegation, isApiRole, isComponent];

export const isMarked = (object: KubeObject, { index }: Payload): boolean =>
  labelOf(object, LEFT_BY_OLM) === index.name;

/** What a Deployment's labels still tell of a ClusterServiceVersion that someone deleted with `--cascade=orphan`. */
function formerCsvOf(deployment: KubeObject): KubeObject[] {
  const { name, namespace, labels } = deployment.metadata;
  const owner = isKind(deployment, kinds.DEPLOYMENT) ? labelOf(deployment, olm.OLM_OWNER) : undefined;
  const spec = { install: { spec: { deployments: [{ name }] } } };
  return owner === undefined ? [] : [{ ...olm.CSV, metadata: { name: owner, namespace, labels }, spec }];
}

/** Once a ClusterServiceVersion is gone, only our mark tells what was its. */
export function madeByOlm({ csvs, objects }: OlmState, payload: Payload): OfOperator[] {
  const ours = csvsOf([...csvs, ...objects.flatMap(formerCsvOf)], payload);
  return objects.flatMap((object) => {
    const operator = isMarked(object, payload)
      ? operatorNamed(annotationOf(object, LEFT_FOR), payload)
      : ours.find((csv) => TIES.some((isTied) => isTied(object, csv.object)))?.operator;
    return operator ? { object, operator } : [];
  });
}

export const isInPayload = (object: KubeObject, payload: Payload): boolean =>
  layoutOf(payload).byIdentity.has(identify(object));

export const isOperatorGroupRole = (role: KubeObject): boolean => labelOf(role, olm.OLM_OWNER_KIND) === 'OperatorGroup';

export function aggregates(aggregate: KubeObject, role: KubeObject): boolean {
  const selectors = roleView(aggregate).aggregationRule?.clusterRoleSelectors ?? [];
  return selectors.some((selector) => isSelected(role, requirementsOf(selector)));
}

export function binds(binding: KubeObject, role: KubeObject): boolean {
  const { kind, name } = bindingView(binding).roleRef;
  const isWithin = role.metadata.namespace === undefined || role.metadata.namespace === binding.metadata.namespace;
  return kind === role.kind && name === role.metadata.name && isWithin;
}

const permissionsIn = (role: KubeObject): Permission[] =>
  roleView(role).rules.flatMap((rule) => resourcePermissionsOf(rule));

const shipped = (payload: Payload, ...among: kinds.Kind[]): KubeObject[] =>
  payload.index.objects.filter((entry) => isKind(entry, ...among)).map((entry) => objectOf(entry, payload));

/** A binding is only the operator's if it names nobody but the operator's accounts. */
function whyBindingStays({ object, operator }: OfOperator, going: Set<string>, payload: Payload): string | undefined {
  const isOperators = ({ kind, namespace, name }: SubjectView): boolean => {
    const account = identityOf({ ...kinds.SERVICE_ACCOUNT, namespace, name });
    const isKnown = name === 'default' || going.has(account) || layoutOf(payload).byIdentity.has(account);
    return kind === kinds.SERVICE_ACCOUNT.kind && namespace === operator.namespace && isKnown;
  };
  const other = bindingView(object).subjects.find((subject) => !isOperators(subject));
  return other && `it gives access to the ${other.kind} ${other.name}`;
}

/** An OperatorGroup's role does not count, since OLM takes the operator's APIs out of it. */
function whyRoleStays(role: KubeObject, staying: readonly KubeObject[], payload: Payload): string | undefined {
  const binding = staying.find((other) => isKind(other, ...kinds.BINDINGS) && binds(other, role));
  if (binding) return `${describeObject(binding)} gives access through it`;
  if (!isKind(role, kinds.CLUSTER_ROLE)) return undefined;
  const wouldLose = (aggregate: KubeObject): boolean => {
    const successors = shipped(payload, kinds.CLUSTER_ROLE).filter((other) => aggregates(aggregate, other));
    return lacking(permissionsIn(role), successors.flatMap(permissionsIn)).length > 0;
  };
  const aggregate = staying.find((it) => aggregates(it, role) && !isOperatorGroupRole(it) && wouldLose(it));
  return aggregate && `${describeObject(aggregate)} has permissions from it that the payload does not give`;
}

/** OLM's certificate is the one Secret that holds nothing of value. */
function whyContentStays(object: KubeObject, payload: Payload): string | undefined {
  if (isKind(object, olm.OPERATOR, olm.OPERATOR_CONDITION)) return undefined;
  const { namespace, name } = object.metadata;
  if (!isKind(object, kinds.SECRET) || !name.endsWith('-service-cert')) return whyKept(object, payload.index);
  const reader = shipped(payload, ...kinds.WORKLOADS).find(
    (it) => it.metadata.namespace === namespace && referencesOf(podOf(it)).some((used) => used.name === name),
  );
  return reader && `${describeObject(reader)} mounts it`;
}

/** By identity, why each of these leftovers may not be deleted, in words that follow "because". */
export function reasonsToStay(
  leftovers: readonly OfOperator[],
  objects: readonly KubeObject[],
  payload: Payload,
): Map<string, string> {
  const going = new Set(leftovers.map(({ object }) => identify(object)));
  const reasons = new Map<string, string>();
  const note = (object: KubeObject, reason: string | undefined): unknown =>
    reason && reasons.set(identify(object), reason);
  for (const leftover of leftovers) {
    note(leftover.object, whyContentStays(leftover.object, payload) ?? whyBindingStays(leftover, going, payload));
  }
  const staying = objects.filter(
    (it) =>
      isKind(it, kinds.CLUSTER_ROLE, ...kinds.BINDINGS) && (!going.has(identify(it)) || reasons.has(identify(it))),
  );
  for (const { object } of leftovers) {
    if (isKind(object, ...kinds.ROLES)) note(object, whyRoleStays(object, staying, payload));
  }
  return reasons;
}
