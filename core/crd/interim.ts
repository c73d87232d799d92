/** What `spec.versions` of a CRD holds on the way from one release to the next, or on the way back. */
import { withValue, type JsonObject } from '../json/json.ts';
import { fields, mappings } from '../json/view.ts';
import type { KubeObject } from '../kube/object.ts';
import { converts } from './definition.ts';
import { limitDescriptions } from './descriptions.ts';
import { versionsOf } from './schema.ts';
import { storageVersionOf } from './storage.ts';
import { Structural } from './structural.ts';

const PRESERVE = 'x-kubernetes-preserve-unknown-fields';

const listedView = fields({ spec: fields({ versions: mappings }) });
const listedIn = (crd: KubeObject): readonly JsonObject[] => listedView(crd).spec.versions;

/** The schema of `own`, made to preserve unknown fields wherever it would prune what one of the `others` keeps. */
function keepingAllOf(others: readonly (Structural | undefined)[], own: Structural): JsonObject {
  const theirs = others.filter((other) => other !== undefined).filter((other) => other !== Structural.BARE);
  const schema = own.keywords.json;
  if (theirs.length === 0) return schema;
  const unlisted = theirs
    .flatMap((other) => [
      ...[...other.listed].map(([name, field]) => (own.listed.has(name) ? undefined : field)),
      other.unlisted,
    ])
    .filter((field) => field !== undefined);
  const properties = [...own.listed].map(([name, field]) => {
    const same = own.isImplicit(name) ? [] : theirs.map((other) => other.field(name));
    return [name, keepingAllOf(same, field)] as const;
  });
  const items = theirs.map((other) => other.items);
  const prunes = own.type === 'object' && (own.unlisted ?? Structural.BARE) === Structural.BARE;
  return {
    ...schema,
    ...(own.structure.properties && { properties: Object.fromEntries(properties) }),
    ...(own.items.isDescribed && { items: keepingAllOf(items, own.items) }),
    ...(own.unlisted?.isDescribed && { additionalProperties: keepingAllOf(unlisted, own.unlisted) }),
    ...(prunes && unlisted.length > 0 && { [PRESERVE]: true, additionalProperties: undefined }),
  };
}

/**
 * For a storage migration: the live versions, storing in the next CRD's. Clients go on writing in the old versions, so
 * the stored one prunes nothing of theirs until the CRD's own write, which checks first.
 */
export function interimVersions(live: KubeObject, described: KubeObject): JsonObject[] {
  // The schemas of two releases may not fit into etcd together, and descriptions are most of their size.
  const next = limitDescriptions(described, 'drop');
  const storage = storageVersionOf(next);
  // Without a conversion webhook a resource is only relabelled.
  const sources = versionsOf(live).filter(({ name }) => name === storage || !converts(live));
  const target = versionsOf(next).find(({ name }) => name === storage);
  const wide =
    target &&
    keepingAllOf(
      sources.map((source) => Structural.of(source)),
      Structural.of(target),
    );
  const isStorage = (version: JsonObject): boolean => version['name'] === storage;
  const [old, stored] = [listedIn(live).filter((version) => !isStorage(version)), listedIn(next).filter(isStorage)];
  return [
    ...old.map((version) => ({ ...version, storage: false })),
    ...stored.map((version) => withValue(version, ['schema', 'openAPIV3Schema'], wide)),
  ];
}

/**
 * For the end of a conversion webhook. Without it, a client of a version in another shape would write back a resource
 * with its values pruned, so the versions that `next` does not serve are withdrawn in the same write.
 */
export function unconvertedVersions(live: KubeObject, next: KubeObject): readonly JsonObject[] {
  const isServed = (version: JsonObject): boolean =>
    versionsOf(next).some(({ name, served }) => served && name === version['name']);
  const versions = listedIn(live);
  return versions.some(isServed) ? versions.map((version) => ({ ...version, served: isServed(version) })) : versions;
}

/** To undo the write of `next`. A version that it added may have been stored in by now, and so has to stay. */
export function restoredVersions(live: KubeObject, next: KubeObject): JsonObject[] {
  const known = new Set(listedIn(live).map((version) => version['name']));
  const added = listedIn(next).filter((version) => !known.has(version['name']));
  return [...listedIn(live), ...added.map((version) => ({ ...version, storage: false }))];
}
