import { withValue } from '../../core/json/json.ts';
import { CRD } from '../../core/kube/kinds.ts';
import { foreignFields, isOurs, managedFieldsOf, manages } from '../../core/kube/managed-fields.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { argoKeepOptionOf } from '../../core/kube/retention.ts';
import { foreignKeys, keysIn, VALUE_MAPS, valuesOf } from '../../core/kube/values.ts';
import { ARGO_SYNC_OPTIONS } from '../../core/names.ts';
import { objectOf } from '../../core/payload/facts.ts';
import type { Source } from '../model/change.ts';

type Path = readonly string[];

/** An empty value in the payload only holds a place. Once a program, or anyone before us, has filled it, it is theirs. */
function filledPlaceholders({ entry, payload }: Source, live: KubeObject): Path[] {
  const keys = foreignKeys(live);
  if (keys.length === 0) return [];
  const drifted = managedFieldsOf(live).some(isOurs)
    ? foreignFields(live, false).flatMap((it) => keysIn(it.fields))
    : [];
  const shipped = valuesOf(objectOf(entry, payload));
  const filled = keys.filter((key) => shipped.get(key) === '' && !drifted.includes(key));
  return filled.flatMap((key) => VALUE_MAPS.map((map) => [map, key]));
}

/** The payload sets this annotation on every object, so a repair would otherwise take a person's mark off again. */
function argoKeepMark(live: KubeObject): Path[] {
  const path = ['metadata', 'annotations', ARGO_SYNC_OPTIONS];
  if (isKind(live, CRD) || !argoKeepOptionOf(live)) return [];
  return managedFieldsOf(live).some((entry) => isOurs(entry) && manages(entry, ...path)) ? [] : [path];
}

/** The fields of the payload that are left to whoever has set them in the cluster. */
export function yieldedFields(source: Source, live: KubeObject | undefined): Path[] {
  return live ? [...filledPlaceholders(source, live), ...argoKeepMark(live)] : [];
}

export function without(object: KubeObject, paths: readonly Path[]): KubeObject {
  return paths.reduce((rest, path) => withValue(rest, path, undefined), object);
}
