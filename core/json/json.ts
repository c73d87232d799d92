import { randomUUID } from 'node:crypto';

/** Integers that a double cannot hold are bigints, so 64-bit values keep their digits. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };
export type Path = readonly (string | number)[];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Follows own properties only: manifests may have keys such as `constructor`. */
export function at(value: Json | undefined, ...path: Path): Json | undefined {
  let current = value;
  for (const key of path) {
    if (Array.isArray(current)) current = typeof key === 'number' ? current[key] : undefined;
    else current = isObject(current) && Object.hasOwn(current, key) ? current[key] : undefined;
  }
  return current;
}

export function stringAt(value: Json | undefined, ...path: Path): string | undefined {
  const found = at(value, ...path);
  return typeof found === 'string' ? found : undefined;
}

export function numberAt(value: Json | undefined, ...path: Path): number | undefined {
  const found = at(value, ...path);
  return typeof found === 'number' || typeof found === 'bigint' ? Number(found) : undefined;
}

export function objectAt(value: Json | undefined, ...path: Path): JsonObject | undefined {
  const found = at(value, ...path);
  return isObject(found) ? found : undefined;
}

export function listAt(value: Json | undefined, ...path: Path): Json[] {
  const found = at(value, ...path);
  return Array.isArray(found) ? found : [];
}

export function objectsAt(value: Json | undefined, ...path: Path): JsonObject[] {
  return listAt(value, ...path).filter(isObject);
}

export function stringsAt(value: Json | undefined, ...path: Path): string[] {
  return listAt(value, ...path).filter((item) => typeof item === 'string');
}

export function entriesOf(object: JsonObject | undefined): [string, Json][] {
  return Object.entries(object ?? {}).filter((entry): entry is [string, Json] => entry[1] !== undefined);
}

/** A copy with `value` at `path`, sharing whatever did not change. `undefined` removes the key. */
export function withValue<T extends JsonObject>(object: T, path: readonly string[], value: Json | undefined): T {
  const [key, ...rest] = path;
  if (key === undefined || (value === undefined && at(object, ...path) === undefined)) return object;
  const child = rest.length === 0 ? value : withValue(objectAt(object, key) ?? {}, rest, value);
  const copy = { ...object, [key]: child };
  if (child === undefined) delete copy[key];
  return copy;
}

/** A copy in which the mapping at `path` is changed. Without a mapping there, the object is returned as it is. */
export function withChanged<T extends JsonObject>(
  object: T,
  path: readonly string[],
  change: (found: JsonObject) => JsonObject,
): T {
  const found = objectAt(object, ...path);
  return found ? withValue(object, path, change(found)) : object;
}

export function equal(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  return isObject(a) && isObject(b) && haveEqualMembers(a, b);
}

/** Comparing two CRDs comes here for each of their schemas, so it builds no lists. */
function haveEqualMembers(a: JsonObject, b: JsonObject): boolean {
  let unmatched = 0;
  for (const key in a) {
    if (a[key] === undefined) continue;
    if (!Object.hasOwn(b, key) || !equal(a[key], b[key])) return false;
    unmatched -= 1;
  }
  for (const key in b) if (b[key] !== undefined) unmatched += 1;
  return unmatched === 0;
}

/** Orders by code unit, which is the same on every machine. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

export function sortKeys(value: Json): Json {
  if (Array.isArray(value)) return value.map(sortKeys);
  if (!isObject(value)) return value;
  const sorted = entriesOf(value).toSorted(([a], [b]) => compareText(a, b));
  return Object.fromEntries(sorted.map(([key, item]) => [key, sortKeys(item)]));
}

// Node 20's JSON has no hook for a number's source text, so big integers pass through it as marked strings.
const MARK = `${randomUUID()}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, 'g');
const MAY_HOLD_BIG_INTEGER = /(?:^|[:,[])\s*-?\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

export function parseJson(text: string): Json {
  if (!MAY_HOLD_BIG_INTEGER.test(text)) return JSON.parse(text) as Json;
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${MARK}${token}"` : token,
  );
  return JSON.parse(marked, (_key, value: Json) =>
    typeof value === 'string' && value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value,
  ) as Json;
}

/** The API server reads a JSON body as YAML, which forbids these characters or takes them for line breaks. */
const UNSAFE_IN_YAML = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

export function stringifyJson(value: Json, indent?: number): string {
  return stringifyWithBigints(value, indent).replace(
    UNSAFE_IN_YAML,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function stringifyWithBigints(value: Json, indent: number | undefined): string {
  try {
    // Several times faster without a replacer, and bigints are rare.
    return JSON.stringify(value, undefined, indent);
  } catch {
    const mark = (_key: string, item: Json): Json => (typeof item === 'bigint' ? `${MARK}${item}` : item);
    return JSON.stringify(value, mark, indent).replace(MARKED, '$1');
  }
}

/** Equal values give equal text. */
export function canonicalJson(value: Json): string {
  return stringifyJson(sortKeys(value));
}
