/**
 * A restore creates an object from a copy, so one entry of managedFields holds all of it: our fields, the server's
 * defaults and what others had added. The manifest tells which of them were ours.
 */
import { at, equal, type Json, type JsonObject } from '../json/json.ts';
import { RESTORED_MANAGER } from '../names.ts';
import { describeField, follow, isEmpty, membersOf, union, type FieldPath } from './field-sets.ts';
import { CRD, isBuiltIn, JOB, NAMESPACE, POD, VOLUME, VOLUME_CLAIM } from './kinds.ts';
import { isCopy, isOurs, isSpared, managedFieldsOf, manages, withEntries, withOursAdded } from './managed-fields.ts';
import type { ForeignFields, ManagedFields } from './managed-fields.ts';
import { isKind, type KubeObject } from './object.ts';

/** What becomes ours of a copy. */
export type Claim = {
  /** Those that the object was and will be written from. */
  readonly manifests: readonly KubeObject[];
  /** Also the fields of unknown origin. The server and the programs that care will fill in theirs again. */
  readonly takesRest?: boolean;
  /** Whether the replicas were an autoscaler's. */
  readonly isAutoscaled?: boolean;
};

/** What the cluster has put into these cannot be had again. */
const NEVER_RESET = [CRD, JOB, NAMESPACE, POD, VOLUME, VOLUME_CLAIM];
const FREE_FORM = /^f:(metadata|data|binaryData)$/;
const ASSIGNED =
  /^(rules|secrets|imagePullSecrets|spec\.(replicas|clusterIPs?|ipFamil\w+|externalIPs|loadBalancer(IP|Class)|healthCheckNodePort|ingressClassName|ports\[.*\]\.nodePort))$/;
const REPLICAS = { 'f:spec': { 'f:replicas': {} } };

/** The copy, or what has been left of it. */
export const isRestored = (entry: ManagedFields, live: KubeObject): boolean =>
  isCopy(entry, live) || (entry.manager === RESTORED_MANAGER && entry.subresource === undefined);

export const restoredEntries = (live: KubeObject): ManagedFields[] =>
  managedFieldsOf(live).filter((entry) => isRestored(entry, live));

/** Whether we have not written the object since it was restored. */
export function isFreshCopy(live: KubeObject): boolean {
  const entries = managedFieldsOf(live);
  return !entries.some(isOurs) && entries.some((entry) => isCopy(entry, live));
}

type Field = { readonly path: FieldPath; readonly value: Json | undefined; readonly stated: readonly Json[] };

/** The items of a list may have been given defaults. */
const isUnchanged = (value: Json | undefined, stated: Json): boolean =>
  Array.isArray(value) && Array.isArray(stated) ? value.length === stated.length : equal(value, stated);

function isClaimed({ path, value, stated }: Field, live: KubeObject, claim: Claim): boolean {
  // Here another value than the manifest's is someone's data.
  if (!isBuiltIn(live) || FREE_FORM.test(path[0] ?? '')) return stated.some((it) => isUnchanged(value, it));
  if (claim.isAutoscaled && describeField(path) === 'spec.replicas') return false;
  if (stated.length > 0) return true;
  return claim.takesRest === true && !isKind(live, ...NEVER_RESET) && !belongsToCluster(path);
}

const belongsToCluster = (path: FieldPath): boolean => path.some(isSpared) || ASSIGNED.test(describeField(path));

type Split = { readonly taken: JsonObject; readonly left: JsonObject };

function split(set: JsonObject, holder: Field, isTaken: (field: Field) => boolean): Split {
  const [taken, left]: [JsonObject, JsonObject] = [{}, {}];
  for (const [member, child] of membersOf(set)) {
    const stated = holder.stated.flatMap((it) => [follow(it, member)].filter((found) => found !== undefined));
    const field = { path: [...holder.path, member], value: follow(holder.value, member), stated };
    if (membersOf(child).length === 0) {
      (isTaken(field) ? taken : left)[member] = child;
      continue;
    }
    const parts = split(child, field, isTaken);
    if (!isEmpty(parts.taken)) taken[member] = parts.taken;
    if (!isEmpty(parts.left)) left[member] = parts.left;
  }
  // An item of a list goes with whoever has its key. A map has to stay for what is left in it.
  const goesAlong = holder.path.at(-1)?.startsWith('k:') ? !isEmpty(taken) : isEmpty(left);
  if ('.' in set) (goesAlong ? taken : left)['.'] = {};
  return { taken, left };
}

function splitCopy({ fieldsV1 }: ManagedFields, live: KubeObject, claim: Claim): Split {
  const root = { path: [], value: live, stated: claim.manifests };
  return split(fieldsV1, root, (field) => isClaimed(field, live, claim));
}

export function claimedFields(live: KubeObject, claim: Claim): ForeignFields[] {
  return restoredEntries(live).flatMap((entry) => {
    const { taken } = splitCopy(entry, live, claim);
    return isEmpty(taken) ? [] : { manager: entry.manager, fields: taken };
  });
}

function scaleEntries(live: KubeObject, { isAutoscaled }: Claim): JsonObject[] {
  const holder = restoredEntries(live).find((entry) => isAutoscaled && manages(entry, 'spec', 'replicas'));
  const entry = { manager: RESTORED_MANAGER, operation: 'Update', subresource: 'scale', fieldsV1: REPLICAS };
  return holder ? [{ ...holder.raw, ...entry }] : [];
}

/** The object as if we and the autoscaler still had the fields that we had when it was backed up. The copy keeps its. */
export function asBackedUp(live: KubeObject, claim: Claim): KubeObject {
  // Beside our entry, only an update counts as a copy.
  const kept = managedFieldsOf(live).map((it) => (isCopy(it, live) ? { ...it.raw, operation: 'Update' } : it.raw));
  const entries = [...kept, ...scaleEntries(live, claim)];
  const taken = claimedFields(live, claim).map(({ fields }) => fields);
  return withOursAdded(withEntries(live, entries), taken.reduce(union, {}));
}

/** The object with the claimed fields ours alone, so that our next apply removes those that the payload lacks. */
export function withCopiesClaimed(live: KubeObject, claim: Claim): KubeObject {
  const restored = restoredEntries(live);
  const parts = restored.map((entry) => splitCopy(entry, live, claim));
  const left = parts.map((part) => part.left).reduce(union, {});
  const rest = { ...restored[0]?.raw, manager: RESTORED_MANAGER, operation: 'Update', fieldsV1: left };
  const others = managedFieldsOf(live).flatMap((entry) => (isRestored(entry, live) ? [] : [entry.raw]));
  const scale = others.some((it) => at(it, 'subresource') === 'scale') ? [] : scaleEntries(live, claim);
  const claimed = withEntries(live, [...others, ...(isEmpty(left) ? [] : [rest]), ...scale]);
  return withOursAdded(claimed, parts.map((part) => part.taken).reduce(union, {}));
}
