import { entriesOf, isObject, withChanged, withValue, type Json, type JsonObject } from '../json/json.ts';
import type { KubeObject } from '../kube/object.ts';
import { mapping } from '../json/view.ts';

/** Keep them, drop them, or cut each to a number of characters. */
export type Descriptions = 'keep' | 'drop' | number;

const HOLD_SCHEMAS = ['items', 'additionalProperties', 'not', 'allOf', 'anyOf', 'oneOf'];

/** Follows schema keywords only, so a property, default or example that is named `description` stays as it is. */
export function limitDescriptions(crd: KubeObject, setting: Descriptions): KubeObject {
  if (setting === 'keep') return crd;
  const limit = setting === 'drop' ? 0 : setting;
  const limitIn = <T extends JsonObject>(holder: T, ...path: string[]): T =>
    withChanged(holder, path, (schema) => limitKeywords(schema, limit));
  const shared = limitIn(crd, 'spec', 'validation', 'openAPIV3Schema');
  const versions = mapping(crd['spec'])?.['versions'];
  if (!Array.isArray(versions)) return shared;
  const limited = versions.map((one) => (isObject(one) ? limitIn(one, 'schema', 'openAPIV3Schema') : one));
  return withValue(shared, ['spec', 'versions'], limited);
}

function limitSchema(schema: Json, limit: number): Json {
  if (Array.isArray(schema)) return schema.map((item) => limitSchema(item, limit));
  return isObject(schema) ? limitKeywords(schema, limit) : schema;
}

function limitKeywords(schema: JsonObject, limit: number): JsonObject {
  const entries = entriesOf(schema).flatMap(([keyword, value]): [string, Json][] => {
    if (keyword === 'description' && typeof value === 'string') {
      return limit === 0 ? [] : [[keyword, shorten(value, limit)]];
    }
    if (keyword === 'properties' && isObject(value)) {
      const fields = entriesOf(value).map(([name, field]): [string, Json] => [name, limitSchema(field, limit)]);
      return [[keyword, Object.fromEntries(fields)]];
    }
    return [[keyword, HOLD_SCHEMAS.includes(keyword) ? limitSchema(value, limit) : value]];
  });
  return Object.fromEntries(entries);
}

/** Ends at a sentence if one fits, else at a word, and never inside a character. */
function shorten(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const characters = Array.from(text);
  if (characters.length <= limit) return text;
  const oneMore = characters.slice(0, limit + 1).join('');
  const whole = /^.*[.!?](?=\s)/s.exec(oneMore) ?? /^.*\S(?=\s)/s.exec(oneMore);
  return whole?.[0] ?? characters.slice(0, limit).join('');
}
