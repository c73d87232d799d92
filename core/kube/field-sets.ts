/** Sets of fields as managedFields has them: `f:name` for a field, and `k:{…}` or `v:…` for an item of a list. */
import { at, entriesOf, equal, isObject, parseJson, stringifyJson, withValue } from '../json/json.ts';
import type { Json, JsonObject } from '../json/json.ts';
import { mapping } from '../json/view.ts';

/** The members of a set from its root down to one field. */
export type FieldPath = readonly string[];

export const isEmpty = (set: JsonObject): boolean => Object.keys(set).length === 0;

export function membersOf(set: JsonObject): [string, JsonObject][] {
  return entriesOf(set).filter((entry): entry is [string, JsonObject] => entry[0] !== '.' && isObject(entry[1]));
}

/** The fields that are owned as a whole: scalars, and atomic lists and maps. */
export function leavesOf(set: JsonObject): FieldPath[] {
  return membersOf(set).flatMap(([member, child]) =>
    isEmpty(child) ? [[member]] : leavesOf(child).map((path) => [member, ...path]),
  );
}

export function union(a: JsonObject, b: JsonObject): JsonObject {
  const merged = entriesOf(b).map(([key, child]) => {
    const [ours, theirs] = [mapping(at(a, key)), mapping(child) ?? {}];
    if (!ours || (isEmpty(ours) && isEmpty(theirs))) return [key, theirs] as const;
    // An empty set stands for the field itself, which a set with members has to say with a dot.
    const withSelf = (set: JsonObject): JsonObject => (isEmpty(set) ? { '.': {} } : set);
    return [key, union(withSelf(ours), withSelf(theirs))] as const;
  });
  return { ...a, ...Object.fromEntries(merged) };
}

/** The set without these fields and all that is below them. */
export function difference(set: JsonObject, paths: readonly FieldPath[]): JsonObject {
  const rest = entriesOf(set).flatMap(([member, child]) => {
    const below = paths.filter(([first]) => first === member).map((path) => path.slice(1));
    if (below.length === 0) return [[member, child] as const];
    const left = below.some((path) => path.length === 0) ? {} : difference(mapping(child) ?? {}, below);
    return isEmpty(left) ? [] : [[member, left] as const];
  });
  return Object.fromEntries(rest);
}

export const setOf = (paths: readonly FieldPath[]): JsonObject =>
  paths.reduce<JsonObject>((set, path) => withValue(set, path, {}), {});

/** What the set has at these fields and below them. */
export function intersection(set: JsonObject, paths: readonly FieldPath[]): JsonObject {
  return paths.reduce<JsonObject>((found, path) => withValue(found, path, at(set, ...path)), {});
}

function isItem(item: Json, member: string): boolean {
  const sought = parseJson(member.slice(2));
  // A key that the server defaults, such as a port's protocol, is absent from a manifest.
  return isObject(sought) && member.startsWith('k:')
    ? entriesOf(sought).every(([name, value]) => equal(at(item, name) ?? value, value))
    : equal(item, sought);
}

/** The value that one member of a set stands for. */
export function follow(holder: Json | undefined, member: string): Json | undefined {
  if (member.startsWith('f:')) return at(holder, member.slice(2));
  return Array.isArray(holder) ? holder.find((item) => isItem(item, member)) : undefined;
}

export const valueAt = (object: Json, path: FieldPath): Json | undefined => path.reduce(follow, object);

/** A copy with another value at the path, or with none. An item of a list that is missing is not made up. */
export function withValueAt<T extends JsonObject>(object: T, path: FieldPath, value: Json | undefined): T {
  const replace = (holder: Json | undefined, [member, ...rest]: FieldPath): Json | undefined => {
    if (member === undefined) return value;
    const [before, after] = [follow(holder, member), replace(follow(holder, member), rest)];
    if (before === after) return holder;
    if (member.startsWith('f:')) return withValue(mapping(holder) ?? {}, [member.slice(2)], after);
    if (before === undefined || !Array.isArray(holder)) return holder;
    return holder.flatMap((item) => (item === before ? (after === undefined ? [] : [after]) : [item]));
  };
  return replace(object, path) as T;
}

/** What tells an item from the others of its list: its name, or else a key such as a port's number. */
export function labelOfItem(member: string): string {
  const key = parseJson(member.slice(2));
  const label = isObject(key) ? (key['name'] ?? entriesOf(key).find(([name]) => name !== 'protocol')?.[1]) : key;
  return typeof label === 'string' ? label : stringifyJson(label ?? null);
}

export const withField = (path: string, name: string): string =>
  /^[\w$-]+$/.test(name) ? `${path}${path === '' ? '' : '.'}${name}` : `${path}[${stringifyJson(name)}]`;

/** As in `spec.containers[manager].image` or `metadata.labels["example.com/tier"]`. */
export function describeField(path: FieldPath): string {
  return path.reduce(
    (text, member) => (member.startsWith('f:') ? withField(text, member.slice(2)) : `${text}[${labelOfItem(member)}]`),
    '',
  );
}
