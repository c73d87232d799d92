import { versionsOf } from './schema.ts';
import { equal, stringifyJson, type Json } from '../json/json.ts';
import { CRD } from '../kube/kinds.ts';
import { isKind, type KubeObject } from '../kube/object.ts';

/** What etcd accepts in one request by default. */
export const ETCD_LIMIT = 1_572_864;
/** A little below etcd's limit, a CRD is accepted but can be neither established nor deleted. */
export const STORABLE_LIMIT = 1_500_000;
/** A little below the 3 MiB that the API server reads of a request, which holds every version's schema. */
export const SENDABLE_LIMIT = 3_000_000;
/** Client-side apply copies the object into an annotation, and annotations hold 262,144 bytes in all. */
export const CLIENT_SIDE_APPLY_LIMIT = 262_080;

/** The status, uid and field managers. They vary by a few hundred bytes with the CRD's names and labels. */
export const ADDED_BY_SERVER = 1750;

/** How many more bytes Go's JSON takes for this text, with six for each `<`, `>` and `&`. */
export function escapesIn(text: string | Buffer): number {
  let count = 0;
  // They are rare, and a search for one character is many times faster than a pattern.
  for (const character of '<>&') {
    for (let at = text.indexOf(character); at >= 0; at = text.indexOf(character, at + 1)) count += 1;
  }
  return 5 * count;
}

/** Bytes of minified JSON as kubectl sends it and the API server writes it. */
export function escapedSize(value: Json): number {
  const text = stringifyJson(value);
  return Buffer.byteLength(text) + escapesIn(text);
}

/** What etcd holds. The server stores a CRD as v1beta1, where a schema that all versions share stands once. */
export function storedSize(object: KubeObject, escaped: number = escapedSize(object)): number {
  const isV1Crd = isKind(object, CRD) && object.apiVersion === CRD.apiVersion;
  const [first, ...others] = isV1Crd ? versionsOf(object).map(({ schema }) => schema) : [];
  const isShared = first && others.length > 0 && others.every((schema) => equal(schema, first));
  return escaped - (isShared ? others.length * escapedSize(first) : 0) + ADDED_BY_SERVER;
}
