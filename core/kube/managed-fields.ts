import { shortHash } from '../hash.ts';
import { at, canonicalJson, entriesOf, isObject, withValue, type Json, type JsonObject } from '../json/json.ts';
import { fields, listOf, mapping, text, withDefault, type Viewed } from '../json/view.ts';
import { groupBy } from '../lists.ts';
import { memoized } from '../memoized.ts';
import { ARGO_SYNC_OPTIONS, FIELD_MANAGER, FLUX_PRUNE, HELM_POLICY, INSTALLATION_LABEL } from '../names.ts';
import { difference, isEmpty, setOf, union, type FieldPath } from './field-sets.ts';
import { isBuiltIn, NAMESPACE } from './kinds.ts';
import { isKind, type KubeObject } from './object.ts';

/** People at a keyboard, and what the server calls fields of unknown origin. Labelling and annotating is allowed. */
const INTERACTIVE = /^(kubectl(?!-label|-annotate)|oc$|k9s|Mozilla|before-first-apply$|bindata(-ignored)?$)/;
const INSTALLERS = /^(helm|olm$|catalog$|operator-controller|argocd|kustomize-controller$)/;
const CONTROLLERS = /^(kube-controller-manager|kube-apiserver|.*cainjector.*|service-ca.*|cert-manager.*)$/;

/** Left with whoever set them, since taking them away would restart Pods, break TLS, skip a clean-up or lose data. */
const SPARED = [
  'kubectl.kubernetes.io/restartedAt',
  'caBundle',
  'finalizers',
  'status',
  HELM_POLICY,
  FLUX_PRUNE,
  ARGO_SYNC_OPTIONS,
];

export const isSpared = (member: string): boolean => member.startsWith('f:') && SPARED.includes(member.slice(2));

/** Where Secrets and ConfigMaps have their values. A key may be in only one of these at a time. */
export const VALUE_MAPS = ['data', 'binaryData', 'stringData'];

const entryView = fields({
  manager: withDefault(text, ''),
  operation: text,
  apiVersion: withDefault(text, ''),
  subresource: text,
  time: text,
  fieldsV1: withDefault(mapping, {}),
});

/** One entry of managedFields. `raw` is the entry as it came, for hashing and for sending back. */
export type ManagedFields = Viewed<typeof entryView> & { readonly raw: JsonObject };

const withRaw = (entry: Json | undefined): ManagedFields => ({ ...entryView(entry), raw: mapping(entry) ?? {} });
const objectView = fields({ metadata: fields({ managedFields: listOf(withRaw) }) });

export const managedFieldsOf = (live: KubeObject): readonly ManagedFields[] => objectView(live).metadata.managedFields;

export const isOurs = ({ manager, operation, subresource }: ManagedFields): boolean =>
  manager === FIELD_MANAGER && operation === 'Apply' && subresource === undefined;

export const isInteractive = ({ manager }: ManagedFields): boolean => INTERACTIVE.test(manager);

/** Whether what the entry holds came from a manifest. */
export const isInstaller = ({ manager }: ManagedFields): boolean =>
  INSTALLERS.test(manager) || /^kubectl(-client-side-apply|-create)?$/.test(manager);

/** Whether the entry holds the field at this path of names. */
export const manages = ({ fieldsV1 }: ManagedFields, ...path: readonly string[]): boolean =>
  at(fieldsV1, ...path.map((name) => `f:${name}`)) !== undefined;

/**
 * Whoever changes or removes a field of ours takes it out of our entry in managedFields. So that entry changes with
 * any drift and, unlike the resourceVersion, with nothing else.
 */
export const managedFieldsHash = memoized((live: KubeObject): string | undefined => {
  const ours = managedFieldsOf(live).find(isOurs);
  return ours && hashOfEntry(ours.raw);
});

export const hashOfEntry = (entry: JsonObject): string => shortHash(canonicalJson(entry));

/** When we last changed the object. NaN if we never did. */
export function writtenAt(live: KubeObject): number {
  return Date.parse(managedFieldsOf(live).find(isOurs)?.time ?? '');
}

/** When anyone last changed the object. Infinity if that is not recorded. */
export function lastWrittenAt(live: KubeObject): number {
  const times = managedFieldsOf(live).map(({ time }) => (time === undefined ? Infinity : Date.parse(time)));
  return times.length > 0 ? Math.max(...times) : Infinity;
}

export function isAutoscaled(live: KubeObject): boolean {
  return managedFieldsOf(live).some(
    (entry) => entry.subresource === 'scale' && !INTERACTIVE.test(entry.manager) && manages(entry, 'spec', 'replicas'),
  );
}

/**
 * Whether the entry's manager has created the object from a copy of ours, as a restore does. An apply beside our own
 * entry is no such thing: that is someone applying the payload's folder.
 */
export function isCopy(entry: ManagedFields, live: KubeObject): boolean {
  if (isOurs(entry) || entry.subresource || !manages(entry, 'metadata', 'labels', INSTALLATION_LABEL)) return false;
  return entry.operation !== 'Apply' || !managedFieldsOf(live).some(isOurs);
}

function isForeign(entry: ManagedFields, live: KubeObject, isAdopting: boolean): boolean {
  const { manager, subresource } = entry;
  if (isOurs(entry)) return false;
  if (subresource !== undefined) return subresource === 'scale' && INTERACTIVE.test(manager);
  if (INTERACTIVE.test(manager)) return isAdopting || !isCopy(entry, live);
  // On a custom resource an unknown manager is probably its operator.
  return isAdopting && (isBuiltIn(live) ? !CONTROLLERS.test(manager) : INSTALLERS.test(manager));
}

/** Whatever others add to a Namespace stays. */
const isTakenFrom = (entry: ManagedFields, live: KubeObject, isAdopting: boolean): boolean =>
  !isKind(live, NAMESPACE) && isForeign(entry, live, isAdopting);

/** The entries of programs whose fields are left with them. */
export function programEntries(live: KubeObject): ManagedFields[] {
  // A person's copy of a custom resource has what its operator had added.
  const isProgram = (entry: ManagedFields): boolean =>
    !isInteractive(entry) || (!isBuiltIn(live) && isCopy(entry, live));
  return managedFieldsOf(live).filter((entry) => !isOurs(entry) && !entry.subresource && isProgram(entry));
}

type Split = { readonly taken?: JsonObject; readonly left?: JsonObject };

function splitMember(key: string, child: JsonObject, keptKeys: readonly string[], depth: number): Split {
  const name = key.startsWith('f:') ? key.slice(2) : '';
  if (isSpared(key) || (depth === 1 && keptKeys.includes(name))) return { left: child };
  if (isEmpty(child) || (key.startsWith('k:') && '.' in child)) return { taken: child };
  return split(child, VALUE_MAPS.includes(name) ? keptKeys : [], depth + 1);
}

function split(set: JsonObject, keptKeys: readonly string[], depth = 0): Split {
  const [taken, left]: [JsonObject, JsonObject] = [{}, {}];
  for (const [key, child] of entriesOf(set)) {
    if (key === '.' || !isObject(child)) continue;
    const parts = splitMember(key, child, keptKeys, depth);
    if (parts.taken) taken[key] = parts.taken;
    if (parts.left) left[key] = parts.left;
  }
  // Whoever owns a map itself removes all of it by leaving it out, so it stays with what is spared inside.
  if ('.' in set) (isEmpty(left) ? taken : left)['.'] = {};
  return { taken: isEmpty(taken) ? undefined : taken, left: isEmpty(left) ? undefined : left };
}

export type ForeignFields = { readonly manager: string; readonly fields: JsonObject };

/** The fields that others added and that a forced apply would leave in place, apart from the values at `keptKeys`. */
export function foreignFields(
  live: KubeObject,
  isAdopting: boolean,
  keptKeys: readonly string[] = [],
): ForeignFields[] {
  return managedFieldsOf(live)
    .filter((entry) => isTakenFrom(entry, live, isAdopting))
    .flatMap(({ manager, fieldsV1 }) => {
      const { taken } = split(fieldsV1, keptKeys);
      return taken ? { manager, fields: taken } : [];
    });
}

/** The server keeps only the last of the entries that have one name. */
function withTwinsJoined(entries: readonly JsonObject[]): JsonObject[] {
  const twins = groupBy(
    entries.map(withRaw),
    (it) => `${it.manager} ${it.operation} ${it.apiVersion} ${it.subresource}`,
  );
  return [...twins.values()].map((same) => ({
    ...same[0]?.raw,
    fieldsV1: same.map((it) => it.fieldsV1).reduce(union),
  }));
}

/**
 * managedFields with the foreign fields made ours, so that our next apply removes those that the payload lacks, and
 * with the values at `keptKeys` no longer ours, so that it leaves those.
 */
export function withFieldsTaken(live: KubeObject, isAdopting: boolean, keptKeys: readonly string[] = []): JsonObject[] {
  const entries = managedFieldsOf(live);
  const ours = entries.find(isOurs);
  const taken = foreignFields(live, isAdopting, keptKeys).map((foreign) => foreign.fields);
  const others = entries.flatMap((entry): JsonObject[] => {
    if (!isTakenFrom(entry, live, isAdopting)) return entry === ours ? [] : [entry.raw];
    const { left } = split(entry.fieldsV1, keptKeys);
    // Under its own name, a value from kubectl would pass for drift in the next pass.
    const manager =
      keptKeys.length > 0 && INTERACTIVE.test(entry.manager) ? `adopted-from-${entry.manager}` : entry.manager;
    return left ? [{ ...entry.raw, manager, fieldsV1: left }] : [];
  });
  const held = keptKeys
    .flatMap((key) => VALUE_MAPS.map((map) => [`f:${map}`, `f:${key}`]))
    .reduce((rest, path) => withValue(rest, path, undefined), ours?.fieldsV1 ?? {});
  return [ourEntry(live, taken.reduce<JsonObject>(union, held)), ...withTwinsJoined(others)];
}

function ourEntry(live: KubeObject, fieldsV1: JsonObject): JsonObject {
  const blank = { manager: FIELD_MANAGER, operation: 'Apply', apiVersion: live.apiVersion, fieldsType: 'FieldsV1' };
  return { ...blank, ...managedFieldsOf(live).find(isOurs)?.raw, fieldsV1 };
}

export function withEntries(live: KubeObject, managedFields: JsonObject[]): KubeObject {
  return { ...live, metadata: { ...live.metadata, managedFields } };
}

/** The object with these fields in our entry as well. */
export function withOursAdded(live: KubeObject, added: JsonObject): KubeObject {
  const entries = managedFieldsOf(live);
  const ours = ourEntry(live, union(entries.find(isOurs)?.fieldsV1 ?? {}, added));
  return withEntries(live, [ours, ...entries.filter((entry) => !isOurs(entry)).map(({ raw }) => raw)]);
}

/** The object with these fields ours alone, whoever had them, so that our next apply removes them. */
export function withPathsTaken(live: KubeObject, paths: readonly FieldPath[]): KubeObject {
  const entries = managedFieldsOf(live).map(({ raw, fieldsV1 }) => ({ ...raw, fieldsV1: difference(fieldsV1, paths) }));
  return withOursAdded(withEntries(live, entries), setOf(paths));
}

/**
 * Each entry names the API version that it was written in. Once that version is gone, every server-side apply to the
 * object fails, whoever sends it.
 */
export function staleVersionsIn(live: KubeObject, isServed: (apiVersion: string) => boolean): string[] {
  return [...new Set(managedFieldsOf(live).map((entry) => entry.apiVersion))].filter((version) => !isServed(version));
}

/** managedFields with the entries of those API versions moved to the one that the object was read in. */
export function withVersionsReplaced(live: KubeObject, stale: readonly string[]): JsonObject[] {
  return managedFieldsOf(live).map(({ raw, apiVersion }) =>
    stale.includes(apiVersion) ? { ...raw, apiVersion: live.apiVersion } : raw,
  );
}
