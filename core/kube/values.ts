/** The values in Secrets and ConfigMaps, and who wrote them. */
import { at, entriesOf, type Json, type JsonObject } from '../json/json.ts';
import { mapping } from '../json/view.ts';
import { unique } from '../lists.ts';
import { CONFIG_MAP, SECRET, type Kind } from './kinds.ts';
import { isOurs, managedFieldsOf } from './managed-fields.ts';
import { uidOf } from './metadata.ts';
import { isKind, type KubeObject } from './object.ts';

/** A key may be in only one of these at a time. */
export const VALUE_MAPS = ['data', 'binaryData', 'stringData'];

export const holdsValues = (kind: Kind): boolean => isKind(kind, SECRET, CONFIG_MAP);

/** Empty for an object of which only the metadata was read. */
export function valuesOf(object: KubeObject): Map<string, Json> {
  return new Map(holdsValues(object) ? VALUE_MAPS.flatMap((map) => entriesOf(mapping(object[map]))) : []);
}

/** The keys in a set of managed fields. */
export function keysIn(fieldsV1: JsonObject): string[] {
  const members = VALUE_MAPS.flatMap((map) => Object.keys(mapping(at(fieldsV1, `f:${map}`)) ?? {}));
  return members.filter((member) => member.startsWith('f:')).map((member) => member.slice(2));
}

/** The keys of a live object whose values did not come from us. A manifest has none. */
export function foreignKeys(live: KubeObject): string[] {
  if (!holdsValues(live) || uidOf(live) === undefined) return [];
  const entries = managedFieldsOf(live);
  const ours = new Set(entries.filter(isOurs).flatMap((entry) => keysIn(entry.fieldsV1)));
  return unique([...entries.flatMap((entry) => keysIn(entry.fieldsV1)), ...valuesOf(live).keys()]).filter(
    (key) => !ours.has(key),
  );
}
