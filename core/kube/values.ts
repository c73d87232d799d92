/** The values in Secrets and ConfigMaps, and who wrote them. */
import { at, entriesOf, type Json, type JsonObject } from '../json/json.ts';
import { mapping, texts } from '../json/view.ts';
import { unique } from '../lists.ts';
import { CONFIG_MAP, SECRET, type Kind } from './kinds.ts';
import { isOurs, managedFieldsOf, VALUE_MAPS } from './managed-fields.ts';
import { uidOf } from './metadata.ts';
import { isKind, type KubeObject } from './object.ts';

/** What an observed Secret holds beside the digest of its values, since a key may have no manager at all. */
export const VALUE_KEYS = 'valueKeys';

export const holdsValues = (kind: Kind): boolean => isKind(kind, SECRET, CONFIG_MAP);

/** Empty for an object of which only the metadata was read. */
export function valuesOf(object: KubeObject): Map<string, Json> {
  return new Map(holdsValues(object) ? VALUE_MAPS.flatMap((map) => entriesOf(mapping(object[map]))) : []);
}

/** The keys in a set of managed fields. */
export function keysIn(fieldsV1: JsonObject, maps = VALUE_MAPS): string[] {
  const members = maps.flatMap((map) => Object.keys(mapping(at(fieldsV1, `f:${map}`)) ?? {}));
  return members.filter((member) => member.startsWith('f:')).map((member) => member.slice(2));
}

export function ourKeys(live: KubeObject): string[] {
  return managedFieldsOf(live).flatMap((entry) => (isOurs(entry) ? keysIn(entry.fieldsV1) : []));
}

/** The keys of a live object whose values did not come from us. A manifest has none. */
export function foreignKeys(live: KubeObject): string[] {
  if (!holdsValues(live) || uidOf(live) === undefined) return [];
  const others = managedFieldsOf(live).filter((entry) => !isOurs(entry));
  // An apply of stringData changes the value in data, and yet leaves that key with whoever had it.
  const replaced = others.flatMap((entry) => keysIn(entry.fieldsV1, ['stringData']));
  const ours = new Set(ourKeys(live).filter((key) => !replaced.includes(key)));
  const all = [...others.flatMap((it) => keysIn(it.fieldsV1)), ...valuesOf(live).keys(), ...texts(live[VALUE_KEYS])];
  return unique(all).filter((key) => !ours.has(key));
}
