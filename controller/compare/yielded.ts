import { withValue } from '../../core/json/json.ts';
import { CRD, SECRET } from '../../core/kube/kinds.ts';
import { foreignFields, isOurs, managedFieldsOf, manages, VALUE_MAPS } from '../../core/kube/managed-fields.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { argoKeepOptionOf } from '../../core/kube/retention.ts';
import { foreignKeys, keysIn, valuesOf } from '../../core/kube/values.ts';
import { ARGO_SYNC_OPTIONS } from '../../core/names.ts';
import { objectOf } from '../../core/payload/facts.ts';
import type { Source } from '../model/change.ts';
import { generatedKeys } from './generated.ts';

type Path = readonly string[];

/**
 * The keys whose values are left to whoever has written them. An empty value in the payload only holds a place, and so
 * does a Secret that has no value at all. In a ConfigMap, what a person changes by hand is drift all the same.
 */
export function yieldedKeys({ entry, payload }: Source, live: KubeObject): string[] {
  const keys = foreignKeys(live);
  if (keys.length === 0) return [];
  const shipped = valuesOf(objectOf(entry, payload));
  const isEmpty = (key: string): boolean => shipped.has(key) && !shipped.get(key);
  if (entry.generated) return keys.filter((key) => isEmpty(key) || generatedKeys({ entry, payload }).includes(key));
  if (isKind(live, SECRET)) return [...shipped.keys()].every(isEmpty) ? keys : keys.filter(isEmpty);
  const edits = managedFieldsOf(live).some(isOurs) ? foreignFields(live, false) : [];
  const drifted = edits.flatMap(({ fields }) => keysIn(fields));
  return keys.filter((key) => isEmpty(key) && !drifted.includes(key));
}

/** The payload sets this annotation on every object, so a repair would otherwise take a person's mark off again. */
function argoKeepMark(live: KubeObject): Path[] {
  const path = ['metadata', 'annotations', ARGO_SYNC_OPTIONS];
  if (isKind(live, CRD) || !argoKeepOptionOf(live)) return [];
  return managedFieldsOf(live).some((entry) => isOurs(entry) && manages(entry, ...path)) ? [] : [path];
}

/** The fields of the payload that are left to whoever has set them in the cluster. */
export function yieldedFields(source: Source, live: KubeObject | undefined): Path[] {
  if (!live) return [];
  const values = yieldedKeys(source, live).flatMap((key) => VALUE_MAPS.map((map) => [map, key]));
  return [...values, ...argoKeepMark(live)];
}

export function without(object: KubeObject, paths: readonly Path[]): KubeObject {
  return paths.reduce((rest, path) => withValue(rest, path, undefined), object);
}
