/** Fields that an administrator has given away, by paths such as `webhooks[*].namespaceSelector`. */
import { at, parseJson, stringifyJson, type Json, type JsonObject } from '../json/json.ts';
import { list, text } from '../json/view.ts';
import { IGNORED_MANAGER } from '../names.ts';
import { difference, intersection, isEmpty, labelOfItem, membersOf, union } from './field-sets.ts';
import { valueAt, withValueAt, type FieldPath } from './field-sets.ts';
import { isOurs, managedFieldsOf } from './managed-fields.ts';
import type { KubeObject } from './object.ts';

type Segment = { readonly field: string } | { readonly item: string };

const SEGMENT = /\[("(?:[^"\\]|\\.)*")\]|\[([^\]]+)\]|\.?([^.[]+)/g;

function segmentsOf(path: string): Segment[] {
  return [...path.matchAll(SEGMENT)].map(([, quoted, item, field = '']) =>
    item === undefined ? { field: quoted === undefined ? field : (text(parseJson(quoted)) ?? '') } : { item },
  );
}

function fits(member: string, segment: Segment): boolean {
  if ('field' in segment) return member === `f:${segment.field}`;
  return !member.startsWith('f:') && ['*', labelOfItem(member)].includes(segment.item);
}

/** An atomic list or map has one owner, so a path into it stands for all of it. */
function foundInSet(set: JsonObject, [segment, ...rest]: readonly Segment[]): FieldPath[] {
  if (!segment) return [[]];
  return membersOf(set)
    .filter(([member]) => fits(member, segment))
    .flatMap(([member, child]) => (isEmpty(child) ? [[]] : foundInSet(child, rest)).map((path) => [member, ...path]));
}

function foundInValue(value: Json | undefined, [segment, ...rest]: readonly Segment[]): FieldPath[] {
  if (value === undefined || !segment) return value === undefined ? [] : [[]];
  const members: [string, Json | undefined][] =
    'field' in segment
      ? [[`f:${segment.field}`, at(value, segment.field)]]
      : list(value).flatMap((item) => {
          const name = text(at(item, 'name'));
          return name === undefined ? [] : [[`k:${stringifyJson({ name })}`, item]];
        });
  return members
    .filter(([member]) => fits(member, segment))
    .flatMap(([member, child]) => foundInValue(child, rest).map((path) => [member, ...path]));
}

const ignoredIn = (set: JsonObject, paths: readonly string[]): FieldPath[] =>
  paths.flatMap((path) => foundInSet(set, segmentsOf(path)));

/** The object as if nobody managed those fields, so that no change of them counts as drift. */
export function withoutOwnersOf(live: KubeObject, paths: readonly string[] = []): KubeObject {
  if (paths.length === 0) return live;
  const managedFields = managedFieldsOf(live).map(({ raw, fieldsV1 }) => ({
    ...raw,
    fieldsV1: difference(fieldsV1, ignoredIn(fieldsV1, paths)),
  }));
  return { ...live, metadata: { ...live.metadata, managedFields } };
}

/** Whether the field is in an item of a list that the object does not have yet. `live` may be only its metadata. */
function isInNewItem(path: FieldPath, live: KubeObject): boolean {
  const item = path.slice(0, path.slice(0, -1).findLastIndex((member) => !member.startsWith('f:')) + 1);
  const isManaged = managedFieldsOf(live).some(({ fieldsV1 }) => at(fieldsV1, ...item) !== undefined);
  return valueAt(live, item) === undefined && !isManaged;
}

/** What is applied to an object that exists. A new container or webhook is made whole, as a new object is. */
export function withoutIgnored(wanted: KubeObject, live: KubeObject, paths: readonly string[]): KubeObject {
  const found = [
    ...managedFieldsOf(live).flatMap(({ fieldsV1 }) => ignoredIn(fieldsV1, paths)),
    ...paths.flatMap((path) => foundInValue(wanted, segmentsOf(path))),
  ];
  return found
    .filter((path) => !isInNewItem(path, live))
    .reduce((rest, path) => withValueAt(rest, path, undefined), wanted);
}

/** Whether an apply without those fields would remove one, because it still counts as ours. */
export function holdsIgnored(live: KubeObject, paths: readonly string[] = []): boolean {
  return managedFieldsOf(live).some((entry) => isOurs(entry) && ignoredIn(entry.fieldsV1, paths).length > 0);
}

/** managedFields in which those of the fields that were ours have a manager of their own, and so stay as they are. */
export function withIgnoredHandedOver(live: KubeObject, paths: readonly string[]): JsonObject[] {
  const entries = managedFieldsOf(live);
  const [ours, keeper] = [entries.find(isOurs), entries.find(({ manager }) => manager === IGNORED_MANAGER)];
  const found = ours ? ignoredIn(ours.fieldsV1, paths) : [];
  if (!ours || found.length === 0) return entries.map(({ raw }) => raw);
  const fieldsV1 = union(keeper?.fieldsV1 ?? {}, intersection(ours.fieldsV1, found));
  return [
    { ...ours.raw, fieldsV1: difference(ours.fieldsV1, found) },
    { ...ours.raw, manager: IGNORED_MANAGER, operation: 'Update', fieldsV1 },
    ...entries.filter((entry) => entry !== ours && entry !== keeper).map(({ raw }) => raw),
  ];
}
