/** Compares two versions of an object by the table of immutable fields. The earlier is a manifest or a live object. */
import { at, equal, type Json } from '../json/json.ts';
import { unique } from '../lists.ts';
import { comparable } from './defaults.ts';
import { valueAt, withValueAt, type FieldPath } from './field-sets.ts';
import { IGNORED_CHANGES, IMMUTABLE_FIELDS, isStated, type ImmutableField, type Table } from './immutable-fields.ts';
import type { Kind } from './kinds.ts';
import { isKind, type KubeObject } from './object.ts';

const rowsOf = <Row>(table: Table<Row>, of: Kind): Row[] =>
  table.flatMap(([members, rows]) => (isKind(of, ...members) ? rows : []));

const pathsOf = (rows: readonly { readonly path: string }[]): string[] => unique(rows.map(({ path }) => path));

export const hasImmutableFields = (of: Kind): boolean => rowsOf(IMMUTABLE_FIELDS, of).length > 0;

const fixedIn = (before: KubeObject, after: KubeObject): ImmutableField[] =>
  rowsOf(IMMUTABLE_FIELDS, after).filter(({ when }) => when?.(before, after) ?? true);

function valueOf({ path, valueIn }: ImmutableField, object: KubeObject, before: KubeObject): Json | undefined {
  const keys = path.split('.');
  return comparable(valueIn ? valueIn(object, before) : at(object, ...keys), keys.at(-1) ?? '');
}

function differs(field: ImmutableField, before: KubeObject, after: KubeObject): boolean {
  const [was, is] = [valueOf(field, before, before), valueOf(field, after, before)];
  // An apply removes only what it has set, so what the server or someone else filled in stays.
  if (is === undefined && !field.valueIn && !isStated(before, ...field.path.split('.'))) return false;
  return !equal(was ?? field.byDefault, is ?? field.byDefault);
}

const changedIn = (before: KubeObject, after: KubeObject): ImmutableField[] =>
  fixedIn(before, after).filter((field) => differs(field, before, after));

/** The fields whose change the server would accept and not make. No dry run is needed to tell. */
export function ignoredChanges(before: KubeObject, after: KubeObject): string[] {
  return pathsOf(rowsOf(IGNORED_CHANGES, after).filter(({ when }) => when(before, after)));
}

/**
 * The fields in which the object cannot be changed in place. A live object also differs from its manifest in what
 * admission and controllers have added inside a field, so there a dry run has to confirm it.
 */
export function changedImmutableFields(before: KubeObject, after: KubeObject): string[] {
  return unique([...pathsOf(changedIn(before, after)), ...ignoredChanges(before, after)]);
}

/** Those that change because the apply removes these managed fields. The server keeps a value that it can assign. */
export function changedByRemoving(live: KubeObject, next: KubeObject, taken: readonly FieldPath[]): string[] {
  const removed = taken.flatMap((path) => {
    const depth = path.findIndex((_member, place) => valueAt(next, path.slice(0, place + 1)) === undefined);
    return depth < 0 ? [] : [path.slice(0, depth + 1)];
  });
  const rest = removed.reduce((object, path) => withValueAt(object, path, undefined), live);
  return pathsOf(changedIn(live, next).filter((field) => !field.isAssigned && differs(field, live, rest)));
}

/** Whether the manifests cannot tell, since the later only names values that the earlier left to the cluster. */
export function dependsOnCluster(before: KubeObject, after: KubeObject): boolean {
  const isOpen = (field: ImmutableField): boolean =>
    field.isAssigned === true &&
    valueOf(field, before, before) === undefined &&
    valueOf(field, after, before) !== 'None';
  return ignoredChanges(before, after).length === 0 && changedIn(before, after).every(isOpen);
}

function isNamedBy({ path, reportedAs = path }: ImmutableField, cause: string): boolean {
  return typeof reportedAs === 'string' ? reportedAs === cause : reportedAs.test(cause);
}

/**
 * The immutable fields that the server has refused, given the field of each cause. Where the table sees no change, as
 * in a StatefulSet's `spec` on an older server, the cause's own field is given.
 */
export function refusedImmutableFields(before: KubeObject, after: KubeObject, causes: readonly string[]): string[] {
  const changed = pathsOf(changedIn(before, after).filter((field) => causes.some((cause) => isNamedBy(field, cause))));
  if (changed.length > 0) return changed;
  return unique(causes).filter((cause) => fixedIn(before, after).some((field) => isNamedBy(field, cause)));
}

/** Whether the server has refused a write for immutable fields alone. A field that is named twice is also invalid. */
export function areImmutable(before: KubeObject, after: KubeObject, causes: readonly string[]): boolean {
  const isKnown = (cause: string): boolean => fixedIn(before, after).some((field) => isNamedBy(field, cause));
  return causes.length > 0 && unique(causes).length === causes.length && causes.every(isKnown);
}
