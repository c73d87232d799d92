import { sha256 } from '../../core/hash.ts';
import { at, canonicalJson, entriesOf, isObject, objectAt, objectsAt, stringAt } from '../../core/json/json.ts';
import type { JsonObject } from '../../core/json/json.ts';
import { isBuiltIn } from '../../core/kube/kinds.ts';
import { FIELD_MANAGER } from '../../core/names.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { memoized } from '../../core/memoized.ts';

/** People at a keyboard, and what the server calls fields of unknown origin. Labelling and annotating is allowed. */
const INTERACTIVE = /^(kubectl(?!-label|-annotate)|oc$|k9s|Mozilla|before-first-apply$|bindata$)/;
const INSTALLERS = /^(helm|olm$|catalog$|operator-controller|argocd|kustomize-controller$)/;
const CONTROLLERS = /^(kube-controller-manager|kube-apiserver|.*cainjector.*|service-ca.*|cert-manager.*)$/;

/** Left with whoever set them, since taking them away would restart Pods, break TLS or skip a clean-up. */
const SPARED = ['f:kubectl.kubernetes.io/restartedAt', 'f:caBundle', 'f:finalizers', 'f:status'];

const managersOf = (live: KubeObject): JsonObject[] => objectsAt(live, 'metadata', 'managedFields');
const nameOf = (entry: JsonObject): string => stringAt(entry, 'manager') ?? '';
const isOurs = (entry: JsonObject): boolean =>
  nameOf(entry) === FIELD_MANAGER && entry['operation'] === 'Apply' && entry['subresource'] === undefined;

export const shortHash = (text: string): string => sha256(text).slice(0, 20);

/**
 * Whoever changes or removes a field of ours takes it out of our entry in managedFields. So that entry changes with
 * any drift and, unlike the resourceVersion, with nothing else.
 */
export const managedFieldsHash = memoized((live: KubeObject): string | undefined => {
  const ours = managersOf(live).find(isOurs);
  return ours && shortHash(canonicalJson(ours));
});

/** When we last changed the object. NaN if we never did. */
export function writtenAt(live: KubeObject): number {
  return Date.parse(stringAt(managersOf(live).find(isOurs), 'time') ?? '');
}

export function isAutoscaled(live: KubeObject): boolean {
  return managersOf(live).some(
    (entry) =>
      entry['subresource'] === 'scale' &&
      !INTERACTIVE.test(nameOf(entry)) &&
      at(entry, 'fieldsV1', 'f:spec', 'f:replicas'),
  );
}

function isStray(entry: JsonObject, live: KubeObject, isAdopting: boolean): boolean {
  const name = nameOf(entry);
  if (isOurs(entry)) return false;
  if (entry['subresource'] !== undefined) return entry['subresource'] === 'scale' && INTERACTIVE.test(name);
  if (INTERACTIVE.test(name)) return true;
  // On a custom resource an unknown manager is probably its operator.
  return isAdopting && (isBuiltIn(live) ? !CONTROLLERS.test(name) : INSTALLERS.test(name));
}

type Split = { readonly taken?: JsonObject; readonly left?: JsonObject };

function split(fields: JsonObject): Split {
  const [taken, left]: [JsonObject, JsonObject] = [{}, {}];
  for (const [key, child] of entriesOf(fields)) {
    if (key === '.' || !isObject(child)) continue;
    const isWhole = Object.keys(child).length === 0 || (key.startsWith('k:') && '.' in child);
    const parts: Split = SPARED.includes(key) ? { left: child } : isWhole ? { taken: child } : split(child);
    if (parts.taken) taken[key] = parts.taken;
    if (parts.left) left[key] = parts.left;
  }
  // Whoever owns a map itself removes all of it by leaving it out, so it stays with what is spared inside.
  if ('.' in fields) (Object.keys(left).length > 0 ? left : taken)['.'] = {};
  const orNothing = (set: JsonObject): JsonObject | undefined => (Object.keys(set).length > 0 ? set : undefined);
  return { taken: orNothing(taken), left: orNothing(left) };
}

function union(a: JsonObject, b: JsonObject): JsonObject {
  const merged = entriesOf(b).map(([key, child]) => {
    const [ours, theirs] = [objectAt(a, key), isObject(child) ? child : {}];
    // An empty set stands for the field itself, which a set with members has to say with a dot.
    const withSelf = (set: JsonObject): JsonObject =>
      Object.keys(set).length === 0 && key !== '.' ? { '.': {} } : set;
    return [key, ours ? union(withSelf(ours), withSelf(theirs)) : theirs] as const;
  });
  return { ...a, ...Object.fromEntries(merged) };
}

export type Stray = { readonly manager: string; readonly fields: JsonObject };

/** The fields that others added and that a forced apply would leave in place. */
export function foreignFields(live: KubeObject, isAdopting: boolean): Stray[] {
  return managersOf(live)
    .filter((entry) => isStray(entry, live, isAdopting))
    .flatMap((entry) => {
      const { taken } = split(objectAt(entry, 'fieldsV1') ?? {});
      return taken ? { manager: nameOf(entry), fields: taken } : [];
    });
}

/** managedFields with the strays' fields made ours, so that our next apply removes those that the payload lacks. */
export function withFieldsTaken(live: KubeObject, isAdopting: boolean): JsonObject[] {
  const ours = managersOf(live).find(isOurs);
  const taken = foreignFields(live, isAdopting).map((stray) => stray.fields);
  const others = managersOf(live).flatMap((entry): JsonObject[] => {
    if (!isStray(entry, live, isAdopting)) return entry === ours ? [] : [entry];
    const { left } = split(objectAt(entry, 'fieldsV1') ?? {});
    return left ? [{ ...entry, fieldsV1: left }] : [];
  });
  const blank = { manager: FIELD_MANAGER, operation: 'Apply', apiVersion: live.apiVersion, fieldsType: 'FieldsV1' };
  return [
    { ...blank, ...ours, fieldsV1: taken.reduce<JsonObject>(union, objectAt(ours, 'fieldsV1') ?? {}) },
    ...others,
  ];
}
