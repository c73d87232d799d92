/** An apply that removes the last field of a mapping removes the mapping too, even if the manifest has it as `{}`. */
import { at, equal, type Json, type JsonObject } from '../json/json.ts';
import { mapping } from '../json/view.ts';
import { isRestored } from './copies.ts';
import { follow, membersOf, union, valueAt, withValueAt, type FieldPath } from './field-sets.ts';
import { isOurs, managedFieldsOf } from './managed-fields.ts';
import type { KubeObject } from './object.ts';

/** In a Pod's spec, the optional structures that may be empty. In a map, a null would be stored as an empty value. */
const STRUCTURES =
  /^f:(securityContext|lifecycle|(node|pod|podAnti)Affinity|affinity|capabilities|seLinuxOptions|windowsOptions|dnsConfig|downwardAPI|projected)$/;

function emptied(set: JsonObject, wanted: Json | undefined, path: FieldPath): FieldPath[] {
  if (mapping(wanted) && equal(wanted, {})) return membersOf(set).map(([member]) => [...path, member]);
  return wanted ? membersOf(set).flatMap(([key, child]) => emptied(child, follow(wanted, key), [...path, key])) : [];
}

/** Our fields in the mappings that `wanted` leaves empty, apart from those in which someone else has a part. */
export function lastFields(live: KubeObject, wanted: KubeObject): FieldPath[] {
  const entries = managedFieldsOf(live);
  const ours = entries.filter(isOurs).map(({ fieldsV1 }) => fieldsV1);
  const others = entries.filter((entry) => !isOurs(entry) && !isRestored(entry, live));
  return emptied(ours.reduce(union, {}), wanted, []).filter(
    (path) => valueAt(live, path) !== undefined && others.every(({ fieldsV1 }) => !at(fieldsV1, ...path)),
  );
}

/** A field that is applied as null holds the place, and is not stored. Only built-in kinds allow that. */
export function keepingEmptyStructures(wanted: KubeObject, live: KubeObject): KubeObject {
  return lastFields(live, wanted)
    .filter((path) => STRUCTURES.test(path.at(-2) ?? ''))
    .reduce((object, path) => withValueAt(object, path, null), wanted);
}
