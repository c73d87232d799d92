/** What programs other than bindata have done to the fields that the payload sets. */
import { at, entriesOf, type Json, type JsonObject } from '../../core/json/json.ts';
import { mapping } from '../../core/json/view.ts';
import { contains, withAdditions } from '../../core/kube/additions.ts';
import {
  describeField,
  follow,
  leavesOf,
  membersOf,
  setOf,
  union,
  valueAt,
  withValueAt,
} from '../../core/kube/field-sets.ts';
import type { FieldPath } from '../../core/kube/field-sets.ts';
import { CRD } from '../../core/kube/kinds.ts';
import { hashOfEntry, isOurs, managedFieldsOf, programEntries } from '../../core/kube/managed-fields.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { holdsValues } from '../../core/kube/values.ts';
import { summarize, unique } from '../../core/lists.ts';
import type { Contest } from '../model/change.ts';

type Held = { readonly manager: string; readonly path: FieldPath };

/** The fields that programs hold as a whole. */
function heldByPrograms(live: KubeObject): Held[] {
  const sets = managedFieldsOf(live).map(({ fieldsV1 }) => fieldsV1);
  const isWhole = (path: FieldPath): boolean =>
    sets.every((set) => membersOf(mapping(at(set, ...path)) ?? {}).length === 0);
  return programEntries(live).flatMap(({ manager, fieldsV1 }) =>
    leavesOf(fieldsV1)
      .filter(isWhole)
      .map((path) => ({ manager, path })),
  );
}

/** Whether the metadata of an object is too little to tell what a program has done to it. */
export function needsContent(live: KubeObject): boolean {
  if (isKind(live, CRD)) return false;
  // After a restore, only its values tell whether they are still the payload's.
  if (holdsValues(live)) return !managedFieldsOf(live).some(isOurs);
  return programEntries(live).some(({ fieldsV1 }) => membersOf(fieldsV1).some(([member]) => member !== 'f:metadata'));
}

/** The outermost fields of a manifest that a set lacks. For a missing item, that is its list. */
function missingFrom(set: JsonObject, wanted: Json | undefined, path: FieldPath = []): FieldPath[] {
  const members = membersOf(set);
  if (members.length === 0 || wanted === undefined) return [];
  const below = members.flatMap(([member, child]) => missingFrom(child, follow(wanted, member), [...path, member]));
  if (Array.isArray(wanted)) return wanted.length > members.length ? [path] : below;
  const absent = entriesOf(mapping(wanted)).filter(([name]) => !(`f:${name}` in set));
  return [...absent.map(([name]) => [...path, `f:${name}`]), ...below];
}

const UNMANAGED_FIELDS = /^(apiVersion|kind|status|metadata\.(name|namespace|creationTimestamp))$/;

/**
 * For an object whose entry in managedFields no longer has the recorded hash. Undefined if all that has happened is
 * that programs have added to fields of ours.
 */
export function contestOver(
  live: KubeObject,
  wanted: KubeObject,
  recordedHash: string | undefined,
): Contest | undefined {
  const ours = managedFieldsOf(live).find(isOurs);
  const set = ours?.fieldsV1 ?? {};
  const taken = heldByPrograms(live).filter(
    ({ path }) => at(set, ...path) === undefined && valueAt(wanted, path) !== undefined,
  );
  const changed = taken.filter(({ path }) => !contains(valueAt(live, path), valueAt(wanted, path)));
  if (changed.length > 0) {
    const manager = summarize(unique(changed.map((field) => field.manager)));
    return { manager, fields: changed.map(({ path }) => describeField(path)) };
  }
  const regained = union(set, setOf(taken.map(({ path }) => path)));
  if (ours && hashOfEntry({ ...ours.raw, fieldsV1: regained }) === recordedHash) return undefined;
  // Nothing records who has removed a field.
  const removed = missingFrom(regained, wanted).map(describeField);
  return { manager: 'something else', fields: removed.filter((field) => !UNMANAGED_FIELDS.test(field)) };
}

/** The Installation may have set these differently at the last write, and what it set then is not known. */
const isOverridable = (path: FieldPath): boolean => ['f:tolerations', 'f:nodeSelector'].includes(path.at(-1) ?? '');

/** `wanted` with what programs have added to its fields, as long as those still have what `before` asked for. */
export function keepingAdditions(wanted: KubeObject, before: KubeObject, live: KubeObject): KubeObject {
  return heldByPrograms(live).reduce((object, { path }) => {
    const [now, then, value] = [wanted, before, live].map((one) => valueAt(one, path));
    const isOurField = (now ?? then) !== undefined && (before === wanted || !isOverridable(path));
    const isExtended = isOurField && value !== undefined && contains(value, then);
    return isExtended ? withValueAt(object, path, withAdditions(now, then, value)) : object;
  }, wanted);
}
