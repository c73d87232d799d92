/** What `spec.versions` of a CRD holds on the way from one release to the next, or on the way back. */
import { withValue, type JsonObject } from '../json/json.ts';
import { fields, mapping, mappings } from '../json/view.ts';
import type { KubeObject } from '../kube/object.ts';
import { converts } from './definition.ts';
import { ANYTHING, fieldsOf, IMPLICIT_FIELDS, listedField, structureView, unlistedOf, versionsOf } from './schema.ts';
import { storageVersionOf } from './storage.ts';

const PRESERVE = 'x-kubernetes-preserve-unknown-fields';

const listedView = fields({ spec: fields({ versions: mappings }) });
const listedIn = (crd: KubeObject): readonly JsonObject[] => listedView(crd).spec.versions;

/** `schema`, made to preserve unknown fields wherever it would prune what one of the `others` keeps. */
function keepingAllOf(others: readonly (JsonObject | undefined)[], schema: JsonObject, isRoot = false): JsonObject {
  if (!others.some(Boolean)) return schema;
  const [own, theirs] = [structureView(schema), others.map((other) => structureView(other))];
  const unlisted = theirs.flatMap((other) => [
    ...fieldsOf(other).flatMap(([name, field]) => (listedField(own, name) ? [] : [field])),
    ...[unlistedOf(other)].filter((it) => it !== undefined),
  ]);
  const isResource = isRoot || own['x-kubernetes-embedded-resource'] === true;
  const properties = fieldsOf(own).map(([name, field]) => {
    const same = theirs.map((other) => listedField(other, name) ?? unlistedOf(other));
    return [name, isResource && IMPLICIT_FIELDS.includes(name) ? field : keepingAllOf(same, field)] as const;
  });
  // A list that preserves unknown fields does so for its items.
  const items = theirs.flatMap((other) => [other.items, other[PRESERVE] ? ANYTHING : undefined]);
  const values = mapping(own.additionalProperties);
  return {
    ...schema,
    ...(own.properties && { properties: Object.fromEntries(properties) }),
    ...(own.items && { items: keepingAllOf(items, own.items) }),
    ...(values && { additionalProperties: keepingAllOf(unlisted, values) }),
    ...(schema['type'] === 'object' && unlisted.length > 0 && !unlistedOf(own) && { [PRESERVE]: true }),
  };
}

/**
 * For a storage migration: the live versions, storing in the next CRD's. Clients go on writing in the old versions, so
 * the stored one prunes nothing of theirs until the CRD's own write, which checks first.
 */
export function interimVersions(live: KubeObject, next: KubeObject): JsonObject[] {
  const storage = storageVersionOf(next);
  // Without a conversion webhook a resource is only relabelled.
  const sources = versionsOf(live).filter(({ name }) => name === storage || !converts(live));
  const schema = versionsOf(next).find(({ name }) => name === storage)?.schema ?? ANYTHING;
  const wide = keepingAllOf(
    sources.map((source) => source.schema),
    schema,
    true,
  );
  const isStorage = (version: JsonObject): boolean => version['name'] === storage;
  const [old, stored] = [listedIn(live).filter((version) => !isStorage(version)), listedIn(next).filter(isStorage)];
  return [
    ...old.map((version) => ({ ...version, storage: false })),
    ...stored.map((version) => withValue(version, ['schema', 'openAPIV3Schema'], wide)),
  ];
}

/** To undo the write of `next`. A version that it added may have been stored in by now, and so has to stay. */
export function restoredVersions(live: KubeObject, next: KubeObject): JsonObject[] {
  const known = new Set(listedIn(live).map((version) => version['name']));
  const added = listedIn(next).filter((version) => !known.has(version['name']));
  return [...listedIn(live), ...added.map((version) => ({ ...version, storage: false }))];
}
