import { Environment } from '@marcbachmann/cel-js';
import { Ajv } from 'ajv';
import { ANYTHING, fieldPath, fieldsOf, IMPLICIT_FIELDS, itemsPath, unlistedOf } from './schema.ts';
import {
  at,
  canonicalJson,
  entriesOf,
  equal,
  isObject,
  objectAt,
  objectsAt,
  stringAt,
  stringsAt,
} from '../json/json.ts';
import type { Json, JsonObject } from '../json/json.ts';
import { memoized } from '../memoized.ts';

/** A place in a stored resource that a new schema would drop or refuse. It never quotes the value. */
export type SchemaViolation = { readonly path: string; readonly fate: string };

const OWN_KEYWORDS = [
  ['type', 'enum', 'pattern', 'multipleOf', 'allOf', 'anyOf', 'oneOf', 'not'],
  ['minLength', 'maxLength', 'minItems', 'maxItems', 'minProperties', 'maxProperties'],
].flat();

const ajv = new Ajv({ strict: false, logger: false, validateSchema: false, unicodeRegExp: false });
const cel = new Environment({ unlistedVariablesAreDyn: true, enableOptionalTypes: true });

/** What a schema asks of the value itself, without its members, in plain JSON Schema. */
const constraintsOf = memoized((schema: JsonObject): JsonObject => {
  const bound = (keyword: string, flag: string): JsonObject => ({
    [schema[flag] === true ? flag : keyword]: schema[keyword],
  });
  return {
    ...Object.fromEntries(OWN_KEYWORDS.map((keyword) => [keyword, schema[keyword]])),
    ...(schema['x-kubernetes-int-or-string'] === true && { type: ['integer', 'string'] }),
    ...bound('minimum', 'exclusiveMinimum'),
    ...bound('maximum', 'exclusiveMaximum'),
  };
});

/** Go's patterns are not all JavaScript's. One that cannot be compiled is not held against the resource. */
const checkerOf = memoized((schema: JsonObject): ((value: Json) => string | undefined) => {
  try {
    const validate = ajv.compile(JSON.parse(canonicalJson(constraintsOf(schema))) as object);
    ajv.removeSchema();
    return (value) =>
      validate(typeof value === 'bigint' ? Number(value) : value) ? undefined : validate.errors?.[0]?.message;
  } catch {
    return () => undefined;
  }
});

function forCel(value: Json, schema: JsonObject): unknown {
  if (Array.isArray(value)) return value.map((item) => forCel(item, objectAt(schema, 'items') ?? ANYTHING));
  if (!isObject(value)) return Number.isInteger(value) && schema['type'] !== 'number' ? BigInt(Number(value)) : value;
  const defaults = fieldsOf(schema).map(([name, field]) => [name, field['default']]);
  const fields = entriesOf({ ...(Object.fromEntries(defaults) as JsonObject), ...value });
  return Object.fromEntries(
    fields.map(([name, field]) => [name, forCel(field, schemaOfField(schema, name) ?? ANYTHING)]),
  );
}

/** Rules about a change, and rules that use Kubernetes' own functions, cannot be judged here. */
function brokenRules(value: Json, before: JsonObject, after: JsonObject): string[] {
  const rulesOf = (schema: JsonObject): string[] =>
    objectsAt(schema, 'x-kubernetes-validations').flatMap((validation) => stringAt(validation, 'rule') ?? []);
  const fails = (rule: string): boolean => {
    try {
      return cel.evaluate(rule, { self: forCel(value, after) }) === false;
    } catch {
      return false;
    }
  };
  const added = rulesOf(after).filter((rule) => !rule.includes('oldSelf') && !rulesOf(before).includes(rule));
  return added.filter(fails).map((rule) => `would fail the rule ${rule}`);
}

function hasDuplicates(value: Json, schema: JsonObject): boolean {
  const keys = stringsAt(schema, 'x-kubernetes-list-map-keys');
  if (!Array.isArray(value) || (keys.length === 0 && schema['x-kubernetes-list-type'] !== 'set')) return false;
  const keyOf = (item: Json): Json =>
    keys.length > 0
      ? keys.map((key) => at(item, key) ?? at(schema, 'items', 'properties', key, 'default') ?? null)
      : item;
  return new Set(value.map((item) => canonicalJson(keyOf(item)))).size < value.length;
}

function schemaOfField(schema: JsonObject, name: string): JsonObject | undefined {
  return objectAt(schema, 'properties', name) ?? unlistedOf(schema);
}

function refusals(value: Json, before: JsonObject, after: JsonObject): string[] {
  const isNewlyRefused = !equal(constraintsOf(before), constraintsOf(after)) && checkerOf(before)(value) === undefined;
  const refusal = isNewlyRefused ? checkerOf(after)(value) : undefined;
  return [
    ...(refusal === undefined ? [] : [`would be refused: it ${refusal}`]),
    ...(hasDuplicates(value, after) && !hasDuplicates(value, before) ? ['would be refused: it has duplicates'] : []),
    ...brokenRules(value, before, after),
  ];
}

function missingFields(value: JsonObject, before: JsonObject, after: JsonObject): string[] {
  return stringsAt(after, 'required')
    .filter((name) => at(value, name) === undefined && at(after, 'properties', name, 'default') === undefined)
    .filter((name) => !stringsAt(before, 'required').includes(name));
}

/** Only what the change brings counts: a resource that already breaks its schema is no worse off. */
export function schemaViolations(value: Json, before: JsonObject, after: JsonObject, path = ''): SchemaViolation[] {
  if (after === ANYTHING || value === null) return [];
  const own = refusals(value, before, after).map((fate) => ({ path, fate }));
  if (Array.isArray(value)) {
    const [was = ANYTHING, now = ANYTHING] = [before, after].map((schema) => objectAt(schema, 'items'));
    return [...own, ...value.flatMap((item) => schemaViolations(item, was, now, itemsPath(path)))];
  }
  if (!isObject(value)) return own;

  const isResource = path === '' || after['x-kubernetes-embedded-resource'] === true;
  const fields = entriesOf(value).filter(([name]) => !(isResource && IMPLICIT_FIELDS.includes(name)));
  return [
    ...own,
    ...missingFields(value, before, after).map((name) => ({ path: fieldPath(path, name), fate: 'would be required' })),
    ...fields.flatMap(([name, field]) => {
      const now = schemaOfField(after, name);
      if (now) return schemaViolations(field, schemaOfField(before, name) ?? ANYTHING, now, fieldPath(path, name));
      return field === null ? [] : { path: fieldPath(path, name), fate: 'would be dropped' };
    }),
  ];
}
