/** Strategic merge patch, as kubectl applies it: a merge patch that merges some lists item by item. */
import { at, entriesOf, equal, isObject, type Json, type JsonObject } from '../json/json.ts';
import { PatchError } from '../json/patch.ts';
import { list, mapping, texts } from '../json/view.ts';
import { isBuiltIn } from './kinds.ts';
import type { KubeObject } from './object.ts';

/** For a list whose items are their own keys. */
const ITSELF = '';

/** Kubernetes' `patchMergeKey` tags outside status, by the end of a path that starts with the kind. */
const MERGE_KEYS: readonly (readonly [RegExp, string])[] = [
  [/\.metadata\.finalizers$|^Node\.spec\.podCIDRs$/, ITSELF],
  [/\.metadata\.ownerReferences$/, 'uid'],
  [/\.spec\.(containers|(init|ephemeral)Containers|volumes|imagePullSecrets|schedulingGates|resourceClaims)$/, 'name'],
  [/\.spec\.hostAliases$/, 'ip'],
  [/\.spec\.topologySpreadConstraints$/, 'topologyKey'],
  [/ontainers\.env$/, 'name'],
  [/ontainers\.ports$/, 'containerPort'],
  [/ontainers\.volumeMounts$/, 'mountPath'],
  [/ontainers\.volumeDevices$/, 'devicePath'],
  [/^Service\.spec\.ports$/, 'port'],
  [/^(ServiceAccount\.secrets|CSINode\.spec\.drivers|ValidatingAdmissionPolicy\.spec\.variables)$/, 'name'],
  [/WebhookConfiguration\.webhooks$|\.matchConditions$/, 'name'],
];

const REPLACED = /^PodDisruptionBudget\.spec\.selector$/;

/** `path` is the kind and the names of fields, joined by dots. Undefined for a list that is replaced as a whole. */
export const mergeKeyAt = (path: string): string | undefined => MERGE_KEYS.find(([end]) => end.test(path))?.[1];

/** The path is undefined in a custom resource, none of whose lists merge. */
type Where = string | undefined;

const isDirective = (key: string): boolean =>
  /^\$(patch$|retainKeys$|setElementOrder\/|deleteFromPrimitiveList\/)/.test(key);

export function hasDirectives(patch: Json): boolean {
  if (Array.isArray(patch)) return patch.some(hasDirectives);
  return entriesOf(mapping(patch)).some(([key, value]) => isDirective(key) || hasDirectives(value));
}

function directiveOf(patch: Json): 'delete' | 'replace' | undefined {
  const directive = at(patch, '$patch');
  if (directive === undefined || directive === 'delete' || directive === 'replace') return directive;
  throw new PatchError('"$patch" is neither delete nor replace', 'Use one of those, or remove it to merge.');
}

/** The patch's items keep their order, and so do the others. A new item goes before those that nothing puts first. */
function interleaved(untouched: readonly Json[], patched: readonly Json[], placeOf: (item: Json) => number): Json[] {
  const waiting = [...untouched];
  const ordered = patched.flatMap((item) => {
    const behind = waiting.findIndex((other) => placeOf(other) > placeOf(item));
    return [...waiting.splice(0, behind < 0 ? waiting.length : behind), item];
  });
  return [...ordered, ...waiting];
}

function mergedList(target: readonly Json[], patch: readonly Json[], path: Where, order?: readonly Json[]): Json[] {
  const key = path && mergeKeyAt(path);
  const items = patch.filter((item) => directiveOf(item) === undefined);
  if (key === undefined && patch.some((item) => directiveOf(item) === 'delete')) {
    throw new PatchError('it deletes from a list whose items have no key', 'Give the whole list, or use a JSON patch.');
  }
  if (key === undefined || patch.some((item) => directiveOf(item) === 'replace')) return items;

  const keyOf = (item: Json): Json | undefined => (key === ITSELF ? item : at(item, key));
  const placeIn = (among: readonly Json[], item: Json): number =>
    among.findIndex((it) => equal(keyOf(it), keyOf(item)));
  if (patch.some((item) => keyOf(item) === undefined)) {
    throw new PatchError(`an item of ${path} has no "${key}"`, 'Add it, since it says which item is meant.');
  }
  const deleted = patch.filter((item) => directiveOf(item) === 'delete');
  const remaining = target.filter((item) => placeIn(deleted, item) < 0);
  const merged = items.reduce<Json[]>((all, item) => {
    const place = placeIn(all, item);
    return all.toSpliced(place < 0 ? all.length : place, 1, mergedValue(all[place], item, path));
  }, remaining);
  const named = order ?? items;
  return interleaved(
    merged.filter((item) => placeIn(named, item) < 0),
    merged.filter((item) => placeIn(named, item) >= 0).toSorted((a, b) => placeIn(named, a) - placeIn(named, b)),
    (item) => placeIn(remaining, item),
  );
}

function mergedMapping(target: JsonObject, patch: JsonObject, path: Where): JsonObject {
  const isReplaced = directiveOf(patch) === 'replace' || REPLACED.test(path ?? '');
  const isRetained = (key: string): boolean => !patch['$retainKeys'] || texts(patch['$retainKeys']).includes(key);
  const merged = new Map(entriesOf(isReplaced ? {} : target).filter(([key]) => isRetained(key)));
  for (const [key, value] of merged) {
    const unwanted = list(at(patch, `$deleteFromPrimitiveList/${key}`));
    if (unwanted.length > 0)
      merged.set(
        key,
        list(value).filter((item) => !unwanted.includes(item)),
      );
  }
  for (const [key, value] of entriesOf(patch).filter(([name]) => !isDirective(name))) {
    const order = at(patch, `$setElementOrder/${key}`);
    if (value === null || directiveOf(value) === 'delete') merged.delete(key);
    else
      merged.set(key, mergedValue(merged.get(key), value, path && `${path}.${key}`, order ? list(order) : undefined));
  }
  return Object.fromEntries(merged);
}

function mergedValue(target: Json | undefined, patch: Json, path: Where, order?: readonly Json[]): Json {
  if (Array.isArray(patch)) return mergedList(list(target), patch, path, order);
  return isObject(patch) ? mergedMapping(mapping(target) ?? {}, patch, path) : patch;
}

export function strategicMerge(object: KubeObject, patch: JsonObject): Json {
  if (directiveOf(patch) === 'delete')
    throw new PatchError('it deletes the object', 'Use "exclude" to drop an object.');
  return mergedMapping(object, patch, isBuiltIn(object) ? object.kind : undefined);
}
