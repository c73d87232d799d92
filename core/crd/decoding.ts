import { at, equal, isObject, withValue, type Json, type JsonObject, type Path } from '../json/json.ts';
import { memoized } from '../memoized.ts';
import { malformedIn } from './embedded.ts';
import { OBJECT_META } from './object-meta.ts';
import { Structural } from './structural.ts';

export type Loss = { readonly place: Path; readonly fate: 'dropped' | 'replaced by its default' };

/** `value` shares with the original whatever did not change. */
export type Decoded = { readonly value: Json; readonly losses: readonly Loss[] };

const defaultsOf = memoized((schema: Structural): [string, Json][] =>
  [...schema.listed].flatMap(([name, { keywords }]) =>
    hasDefault(keywords.default) ? [[name, keywords.default]] : [],
  ),
);

const hasDefault = (value: Json | undefined): value is Json => value !== undefined && value !== null;

class Decoder {
  readonly losses: Loss[] = [];
  readonly #place: (string | number)[] = [];
  readonly #fillsDefaults: boolean;

  constructor(fillsDefaults: boolean) {
    this.#fillsDefaults = fillsDefaults;
  }

  decode(value: Json, schema: Structural): Json {
    if (value === null) return this.#null(schema);
    if (typeof value !== 'object' || schema === Structural.ANY) return value;
    return Array.isArray(value) ? this.#list(value, schema) : this.#object(value, schema);
  }

  #below(step: string | number, value: Json, schema: Structural): Json {
    if (typeof value !== 'object') return value;
    this.#place.push(step);
    const decoded = this.decode(value, schema);
    this.#place.pop();
    return decoded;
  }

  #lose(fate: Loss['fate'], ...steps: Path): void {
    this.losses.push({ place: [...this.#place, ...steps], fate });
  }

  #null(schema: Structural): Json {
    const { nullable, default: fallback } = schema.keywords;
    if (nullable === true || !hasDefault(fallback) || !this.#fillsDefaults) return null;
    this.#lose('replaced by its default');
    return this.decode(fallback, schema);
  }

  #list(list: Json[], { items }: Structural): Json[] {
    const decoded = list.map((item, i) => this.#below(i, item, items));
    return decoded.every((item, i) => item === list[i]) ? list : decoded;
  }

  #object(original: JsonObject, schema: Structural): JsonObject {
    const object = schema.isResource && !schema.isRoot ? this.#coerced(original) : original;
    const changes: [string, Json | undefined][] = [];
    for (const name of Object.keys(object)) {
      const value = object[name];
      const decoded = value === undefined ? value : this.#field(name, value, schema.field(name));
      if (decoded !== value) changes.push([name, decoded]);
    }
    for (const [name, fallback] of this.#fillsDefaults ? defaultsOf(schema) : []) {
      if (at(object, name) === undefined) changes.push([name, filled(fallback, schema.field(name))]);
    }
    if (changes.length === 0) return object;
    const fields = new Map([...Object.entries(object), ...changes]);
    return Object.fromEntries([...fields].filter(([, value]) => value !== undefined));
  }

  #field(name: string, value: Json, schema: Structural | undefined): Json | undefined {
    const isKept = schema && (value !== null || schema.keepsNull || hasDefault(schema.keywords.default));
    if (isKept) return this.#below(name, value, schema);
    this.#lose('dropped', name);
    return undefined;
  }

  #coerced(resource: JsonObject): JsonObject {
    const malformed = malformedIn(resource);
    for (const place of malformed) this.#lose('dropped', ...place);
    const rest = malformed.reduce<JsonObject>((left, place) => withValue(left, place.map(String), undefined), resource);
    if (!isObject(rest['metadata'])) return rest;
    const metadata = this.#below('metadata', withoutNulls(rest['metadata']), OBJECT_META);
    return { ...rest, metadata };
  }
}

/** To Go, a null in metadata is the same as no value. controller-gen's types write `creationTimestamp: null`. */
const withoutNulls = (metadata: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(metadata).filter(([name, value]) => value !== null || !OBJECT_META.field(name)));

const filled = (fallback: Json, schema = Structural.ANY): Json => new Decoder(true).decode(fallback, schema);

/** What the API server makes of a resource: it prunes, drops nulls, coerces embedded metadata and fills in defaults. */
export function decode(resource: Json, schema: Structural, { fillsDefaults = true } = {}): Decoded {
  const decoder = new Decoder(fillsDefaults);
  return { value: decoder.decode(resource, schema), losses: decoder.losses };
}

/**
 * The fields that hold a default which changes. The server fills in defaults when it reads, so no reader can tell
 * whether such a value is stored, and stays, or only shown.
 */
export function shiftingDefaults(value: Json, before: Structural, after: Structural, place: Path = []): Path[] {
  if (typeof value !== 'object' || value === null || before.isSameAs(after) || !before.isDescribed) return [];
  if (Array.isArray(value)) {
    return value.flatMap((item, i) => shiftingDefaults(item, before.items, after.items, [...place, i]));
  }
  return Object.entries(value).flatMap(([name, field = null]) => {
    const [was, now] = [before.field(name), after.field(name)];
    if (!was || !now) return [];
    const fallback = before.listed.get(name)?.keywords.default;
    const changes = hasDefault(fallback) && !equal(fallback, after.listed.get(name)?.keywords.default);
    if (changes && equal(field, filled(fallback, was))) return [[...place, name]];
    return shiftingDefaults(field, was, now, [...place, name]);
  });
}
