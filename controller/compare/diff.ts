import { at, entriesOf, equal, isObject } from '../../core/json/json.ts';
import type { Json, JsonObject } from '../../core/json/json.ts';
import { text } from '../../core/json/view.ts';
import { follow, withField } from '../../core/kube/field-sets.ts';
import { SECRET } from '../../core/kube/kinds.ts';
import { unique } from '../../core/lists.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';

/** `before` is absent for a field that is added, and `after` for one that is removed. */
export type FieldChange = { readonly path: string; readonly before?: Json; readonly after?: Json };

const MASK = '(hidden)';
const NOT_COMPARED = ['status', 'metadata.managedFields', 'metadata.resourceVersion', 'metadata.generation'];
const SECRET_CONTENT = /^(data|stringData|metadata\.annotations)\b/;

const nameOf = (item: Json | undefined): string => text(at(item, 'name')) ?? '';

function byName(list: readonly Json[]): Map<string, Json> | undefined {
  const named = new Map(list.map((item) => [nameOf(item), item]));
  return named.size === list.length && !named.has('') ? named : undefined;
}

/** `isPartial` says that `after` lacks what the server would add, so what it lacks is not a removal. */
function compare(path: string, before: Json | undefined, after: Json | undefined, isPartial: boolean): FieldChange[] {
  if (NOT_COMPARED.includes(path) || equal(before, after) || (isPartial && after === undefined)) return [];
  if (isObject(before) && isObject(after)) {
    const keys = unique([...Object.keys(before), ...Object.keys(after)]);
    return keys.flatMap((key) => compare(withField(path, key), at(before, key), at(after, key), isPartial));
  }
  const areLists = Array.isArray(before) && Array.isArray(after);
  return areLists ? compareLists(path, before, after, isPartial) : [{ path, before, after }];
}

function compareLists(path: string, before: Json[], after: Json[], isPartial: boolean): FieldChange[] {
  const [was, now] = [byName(before), byName(after)];
  if (was && now) {
    return unique([...was.keys(), ...now.keys()]).flatMap((name) =>
      now.has(name)
        ? compare(`${path}[${name}]`, was.get(name), now.get(name), isPartial)
        : { path: `${path}[${name}]`, before: was.get(name) },
    );
  }
  if (before.length === after.length)
    return before.flatMap((item, n) => compare(`${path}[${n}]`, item, after[n], isPartial));
  const onlyIn = (list: Json[], other: Json[]): Json[] =>
    list.filter((item) => !other.some((same) => equal(item, same)));
  return [
    ...onlyIn(before, after).map((item) => ({ path: `${path}[]`, before: item })),
    ...onlyIn(after, before).map((item) => ({ path: `${path}[]`, after: item })),
  ];
}

function masked(object: KubeObject, changes: FieldChange[]): FieldChange[] {
  const hide = (value: Json | undefined): Json | undefined => (value === undefined ? undefined : MASK);
  return changes.map(({ path, before, after }) =>
    (isKind(object, SECRET) && SECRET_CONTENT.test(path)) || path.includes('last-applied-configuration')
      ? { path, before: hide(before), after: hide(after) }
      : { path, before, after },
  );
}

export function diffOf(live: KubeObject, next: KubeObject, isPartial: boolean): FieldChange[] {
  return masked(live, compare('', live, next, isPartial));
}

/** The values that a set of managed fields stands for, as removals, unless `wanted` has them too. */
export function removalsOf(live: KubeObject, wanted: KubeObject, fields: JsonObject): FieldChange[] {
  const walk = (path: string, value: Json | undefined, kept: Json | undefined, set: JsonObject): FieldChange[] =>
    entriesOf(set).flatMap(([key, child]) => {
      if (key === '.' || !isObject(child)) return [];
      const [before, after] = [value, kept].map((holder) => follow(holder, key));
      const inner = key.startsWith('f:') ? withField(path, key.slice(2)) : `${path}[${nameOf(before)}]`;
      const isWhole = Object.keys(child).length === 0 || (!key.startsWith('f:') && '.' in child);
      return isWhole && after === undefined && before !== undefined
        ? { path: inner, before }
        : walk(inner, before, after, child);
    });
  return masked(live, walk('', live, wanted, fields));
}
