/**
 * Kubernetes' own schemas, as server-side apply holds an object against them. `make kube-schemas` writes the data, in
 * which a field's type is a scalar's name, another type's name, `{}TYPE` for a map, or `[KEYS]TYPE` for a list. KEYS
 * are the fields that tell the items apart, each with its default after a `=`, or a `.` for the item itself. A `!` at
 * the end marks a field that is required.
 */
import data from '../generated/kube-schemas.json' with { type: 'json' };
import { at, isObject, stringifyJson, type Json, type JsonObject, type Path } from '../json/json.ts';
import { memoized } from '../memoized.ts';
import type { KubeObject } from './object.ts';

export type SchemaFault = { readonly path: Path } & (
  | { readonly is: 'unknown'; readonly known: readonly string[] }
  | { readonly is: 'mistyped'; readonly wanted: string }
  | { readonly is: 'repeated'; readonly key: string; readonly first: number }
  | { readonly is: 'missing' }
);

type Table<T> = Readonly<Record<string, T | undefined>>;
type Scalar = { readonly wanted: string; readonly fits: (value: Json) => boolean };
type Type =
  | ({ readonly is: 'scalar' } & Scalar)
  | { readonly is: 'list'; readonly of: string; readonly keys: readonly string[] }
  | { readonly is: 'map'; readonly of: string }
  | { readonly is: 'fields'; readonly fields: ReadonlyMap<string, string>; readonly required: readonly string[] };

/** The release of Kubernetes that the schemas are of, such as 1.34. */
export const SCHEMA_RELEASE: string = data.release;
const KINDS: Table<string> = data.kinds;
const TYPES: Table<Readonly<Record<string, string>>> = data.types;

/** More would only bury the first, and a huge object could have a million. */
const MOST_FAULTS = 1000;
const QUANTITY = /^[-+]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$/;
const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;

const isText = (value: Json): value is string => typeof value === 'string';
const isNumber = (value: Json): boolean => typeof value === 'number' || typeof value === 'bigint';
const isInteger = (value: Json): boolean => typeof value === 'bigint' || Number.isInteger(value);
export const isQuantity = (value: Json): boolean => (isText(value) ? QUANTITY.test(value.trim()) : isNumber(value));

function isBase64(value: Json): boolean {
  const joined = isText(value) ? value.replace(/[\r\n]/g, '') : '?';
  return joined.length % 4 === 0 && BASE64.test(joined);
}

const SCALARS: Table<Scalar> = {
  any: { wanted: 'anything', fits: () => true },
  string: { wanted: 'text', fits: isText },
  boolean: { wanted: 'true or false', fits: (value) => typeof value === 'boolean' },
  integer: { wanted: 'a whole number', fits: isInteger },
  number: { wanted: 'a number', fits: isNumber },
  'int-or-string': { wanted: 'a whole number or text', fits: (value) => isText(value) || isInteger(value) },
  quantity: { wanted: 'a quantity such as 100m or 64Mi', fits: isQuantity },
  byte: { wanted: 'base64', fits: isBase64 },
};

function parseType(notation: string): Type {
  const [, keys, of = ''] = /^(?:\[(.*?)\]|\{\})(.*)/.exec(notation) ?? [];
  if (of) return keys === undefined ? { is: 'map', of } : { is: 'list', of, keys: keys.split(',').filter(Boolean) };
  const scalar = SCALARS[notation];
  if (scalar) return { is: 'scalar', ...scalar };
  const fields = Object.entries(TYPES[notation] ?? {});
  return {
    is: 'fields',
    fields: new Map(fields.map(([name, type]) => [name, type.replace(/!$/, '')])),
    required: fields.filter(([, type]) => type.endsWith('!')).map(([name]) => name),
  };
}

const parsed = new Map<string, Type>();

function typeOf(notation: string): Type {
  let type = parsed.get(notation);
  if (!type) parsed.set(notation, (type = parseType(notation)));
  return type;
}

function keyOf(item: Json, keys: readonly string[]): string {
  const parts = keys.map((key) => {
    const [name = '', fallback = null] = key.split('=');
    return name === '.' ? stringifyJson(item) : `${name} ${stringifyJson(at(item, name) ?? fallback)}`;
  });
  return parts.join(' and ');
}

class Walker {
  readonly faults: SchemaFault[] = [];
  readonly #path: (string | number)[] = [];

  below(step: string | number, value: Json | undefined, notation: string): void {
    if (value === null || value === undefined || this.faults.length >= MOST_FAULTS) return;
    this.#path.push(step);
    this.walk(value, typeOf(notation));
    this.#path.pop();
  }

  walk(value: Json, type: Type): void {
    if (type.is === 'scalar') {
      if (!type.fits(value)) this.#mistyped(type.wanted);
    } else if (type.is === 'list') {
      if (Array.isArray(value)) this.#list(value, type.of, type.keys);
      else this.#mistyped('a list');
    } else if (!isObject(value)) this.#mistyped('a mapping');
    else if (type.is === 'map') for (const key of Object.keys(value)) this.below(key, value[key], type.of);
    else this.#fields(value, type.fields, type.required);
  }

  #mistyped(wanted: string): void {
    this.faults.push({ is: 'mistyped', path: [...this.#path], wanted });
  }

  #list(items: readonly Json[], of: string, keys: readonly string[]): void {
    const seen = new Map<string, number>();
    for (const [index, item] of items.entries()) {
      this.below(index, item, of);
      if (keys.length === 0 || this.faults.length >= MOST_FAULTS) continue;
      const [key, path] = [keyOf(item, keys), [...this.#path, index]];
      const first = seen.get(key);
      if (item === null) this.faults.push({ is: 'mistyped', path, wanted: 'an item with content' });
      else if (first === undefined) seen.set(key, index);
      else this.faults.push({ is: 'repeated', path, key, first });
    }
  }

  #fields(object: JsonObject, fields: ReadonlyMap<string, string>, required: readonly string[]): void {
    for (const name of Object.keys(object)) {
      const notation = fields.get(name);
      if (notation !== undefined) this.below(name, object[name], notation);
      else if (object[name] !== undefined && this.faults.length < MOST_FAULTS) {
        this.faults.push({ is: 'unknown', path: [...this.#path, name], known: [...fields.keys()] });
      }
    }
    for (const name of required) {
      if ((object[name] ?? null) === null) this.faults.push({ is: 'missing', path: [...this.#path, name] });
    }
  }
}

/** In the order of the object's fields. Of a kind that is not Kubernetes' own, only the metadata is known. */
export const schemaFaultsOf = memoized((object: KubeObject): readonly SchemaFault[] => {
  const walker = new Walker();
  const notation = KINDS[`${object.apiVersion} ${object.kind}`];
  if (notation === undefined) walker.below('metadata', object.metadata, 'meta.v1.ObjectMeta');
  else walker.walk(object, typeOf(notation));
  return walker.faults;
});
