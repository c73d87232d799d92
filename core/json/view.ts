import { entriesOf, isObject, type Json, type JsonObject } from './json.ts';

/**
 * Reads the fields that we know out of unstructured JSON, with their types. A view never fails: what is missing or of
 * another type reads as undefined, or as an empty list or map. It is only for reading; objects are changed and sent as
 * the JSON that they came as, so that no unknown field is dropped.
 */
export type View<T> = (value: Json | undefined) => T;

/** What a view gives. */
export type Viewed<V extends View<unknown>> = ReturnType<V>;

export const text: View<string | undefined> = (value) => (typeof value === 'string' ? value : undefined);

export const number: View<number | undefined> = (value) =>
  typeof value === 'number' || typeof value === 'bigint' ? Number(value) : undefined;

export const flag: View<boolean | undefined> = (value) => (typeof value === 'boolean' ? value : undefined);

/** A mapping as it stands, for what is passed on rather than read. */
export const mapping: View<JsonObject | undefined> = (value) => (isObject(value) ? value : undefined);

export const anything: View<Json | undefined> = (value) => value;

/** A list as it stands. */
export const list: View<readonly Json[]> = (value) => (Array.isArray(value) ? value : []);

export const texts: View<readonly string[]> = (value) =>
  Array.isArray(value) ? value.filter((item) => typeof item === 'string') : [];

/** Labels, annotations and the like. A Map, because a key may be called `constructor`. */
export const textMap: View<ReadonlyMap<string, string>> = (value) =>
  new Map(entriesOf(mapping(value)).filter((entry): entry is [string, string] => typeof entry[1] === 'string'));

/** The mappings in a list, as they stand. */
export const mappings: View<readonly JsonObject[]> = (value) => (Array.isArray(value) ? value.filter(isObject) : []);

/** The mappings in a list, each through a view. */
export function listOf<T>(item: View<T>): View<readonly T[]> {
  return (value) => mappings(value).map((member) => item(member));
}

export function withDefault<T>(view: View<T | undefined>, fallback: T): View<T> {
  return (value) => view(value) ?? fallback;
}

/** For a mapping whose absence means something. */
export function optional<T>(view: View<T>): View<T | undefined> {
  return (value) => (isObject(value) ? view(value) : undefined);
}

type Shape = Readonly<Record<string, View<unknown>>>;

/** A mapping with these fields. One that is absent reads as if it were empty, so paths need no `?.`. */
export function fields<S extends Shape>(shape: S): View<{ readonly [Key in keyof S]: Viewed<S[Key]> }> {
  const members = Object.entries(shape);
  // A copy of this has its keys at once, which V8 makes much faster than adding them one by one.
  const blank = Object.fromEntries(members.map(([key]) => [key, undefined]));
  return (value) => {
    const object = mapping(value) ?? {};
    const viewed: Record<string, unknown> = { ...blank };
    for (const [key, view] of members) viewed[key] = view(Object.hasOwn(object, key) ? object[key] : undefined);
    return viewed as { readonly [Key in keyof S]: Viewed<S[Key]> };
  };
}

/** Like `fields`, with the mapping itself as `json`, from which a changed copy is made. */
export function withJson<S extends Shape>(shape: S): View<Viewed<ReturnType<typeof fields<S>>> & WithJson> {
  const view = fields(shape);
  return (value) => Object.assign(view(value), { json: mapping(value) ?? {} });
}

type WithJson = { readonly json: JsonObject };

export const jsonOf = (views: readonly WithJson[]): JsonObject[] => views.map(({ json }) => json);
