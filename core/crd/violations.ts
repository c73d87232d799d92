import { Environment } from '@marcbachmann/cel-js';
import { Ajv } from 'ajv';
import { RE2JS } from 're2js';
import { ANYTHING, defaultOfField, fieldPath, fieldsOf, IMPLICIT_FIELDS, itemsPath, listedField } from './schema.ts';
import { schemaOf, unlistedOf } from './schema.ts';
import { at, canonicalJson, entriesOf, equal, isObject, type Json, type JsonObject } from '../json/json.ts';
import { memoized } from '../memoized.ts';

/** A place in a stored resource that a new schema would drop or refuse. It never quotes the value. */
export type SchemaViolation = { readonly path: string; readonly fate: string };

const OWN_KEYWORDS = [
  ['type', 'enum', 'pattern', 'multipleOf', 'allOf', 'anyOf', 'oneOf', 'not'],
  ['minLength', 'maxLength', 'minItems', 'maxItems', 'minProperties', 'maxProperties'],
].flat();

/** Ajv asks for `code` only to write validators out as source, which these never are. */
const regExp = Object.assign((pattern: string) => RE2JS.compile(pattern), { code: 'RE2JS.compile' });
const ajv = new Ajv({ strict: false, logger: false, validateSchema: false, code: { regExp } });
const cel = new Environment({ unlistedVariablesAreDyn: true, enableOptionalTypes: true }).registerFunction(
  'string.matchesInGo(string): bool',
  (value: string, pattern: string) => RE2JS.compile(pattern).test(value),
);

/** The library's own `matches` takes JavaScript's patterns, and cannot be replaced. */
const withGoPatterns = (rule: string): string => rule.replace(/\.matches\s*\(/g, '.matchesInGo(');

/** Every stored resource walks the same schemas. */
const viewOf = memoized(schemaOf);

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

/** A schema that cannot be compiled is not held against the resource. The API server refuses it with a better reason. */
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
  const { structure, keywords } = viewOf(schema);
  if (Array.isArray(value)) return value.map((item) => forCel(item, structure.items ?? ANYTHING));
  if (!isObject(value)) return Number.isInteger(value) && keywords.type !== 'number' ? BigInt(Number(value)) : value;
  const defaults = fieldsOf(structure).map(([name, field]) => [name, viewOf(field).keywords.default]);
  const fields = entriesOf({ ...(Object.fromEntries(defaults) as JsonObject), ...value });
  return Object.fromEntries(
    fields.map(([name, field]) => [name, forCel(field, schemaOfField(schema, name) ?? ANYTHING)]),
  );
}

/** Rules about a change, and rules that use Kubernetes' own functions, cannot be evaluated here. */
function brokenRules(value: Json, before: JsonObject, after: JsonObject): string[] {
  const rulesOf = (schema: JsonObject): string[] =>
    viewOf(schema).keywords['x-kubernetes-validations'].map(({ rule }) => rule);
  const fails = (rule: string): boolean => {
    try {
      return cel.evaluate(withGoPatterns(rule), { self: forCel(value, after) }) === false;
    } catch {
      return false;
    }
  };
  const added = rulesOf(after).filter((rule) => !rule.includes('oldSelf') && !rulesOf(before).includes(rule));
  return added.filter(fails).map((rule) => `would fail the rule ${rule}`);
}

function hasDuplicates(value: Json, schema: JsonObject): boolean {
  const { structure, keywords } = viewOf(schema);
  const keys = keywords['x-kubernetes-list-map-keys'];
  if (!Array.isArray(value) || (keys.length === 0 && keywords['x-kubernetes-list-type'] !== 'set')) return false;
  const items = viewOf(structure.items ?? ANYTHING).structure;
  const keyOf = (item: Json): Json =>
    keys.length > 0 ? keys.map((key) => at(item, key) ?? defaultOfField(items, key) ?? null) : item;
  return new Set(value.map((item) => canonicalJson(keyOf(item)))).size < value.length;
}

function schemaOfField(schema: JsonObject, name: string): JsonObject | undefined {
  const { structure } = viewOf(schema);
  return listedField(structure, name) ?? unlistedOf(structure);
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
  const [was, now] = [viewOf(before).structure, viewOf(after).structure];
  return now.required
    .filter((name) => at(value, name) === undefined && defaultOfField(now, name) === undefined)
    .filter((name) => !was.required.includes(name));
}

/** Only what the change brings counts: a resource that already breaks its schema is no worse off. */
export function schemaViolations(value: Json, before: JsonObject, after: JsonObject, path = ''): SchemaViolation[] {
  if (after === ANYTHING || value === null) return [];
  const own = refusals(value, before, after).map((fate) => ({ path, fate }));
  if (Array.isArray(value)) {
    const [was = ANYTHING, now = ANYTHING] = [before, after].map((schema) => viewOf(schema).structure.items);
    return [...own, ...value.flatMap((item) => schemaViolations(item, was, now, itemsPath(path)))];
  }
  if (!isObject(value)) return own;

  const isResource = path === '' || viewOf(after).structure['x-kubernetes-embedded-resource'] === true;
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
