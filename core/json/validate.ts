import type { ErrorObject, SchemaObject, ValidateFunction } from 'ajv';
import type { Json, Path } from './json.ts';
import { InputError, suggest, type Place, type Problem } from '../problems.ts';
import { compileSchema } from './schema-compiler.ts';
import { fields, mapping, text, texts, withDefault } from './view.ts';

export type Origin = Place & {
  /** Tells the place of a part, where that is known. */
  readonly placeOf?: (path: Path) => Place;
  /** The remedy for a key that is unknown at `path`, if it belongs elsewhere. */
  readonly whereTo?: (key: string, path: Path) => string | undefined;
};
export type Validator<T> = (value: Json, origin: Origin) => T;

const schemaView = fields({ type: text, description: text, required: texts, properties: withDefault(mapping, {}) });

/** The edge where outside data gets its type. Throws an InputError with every problem. Compiles on first use. */
export function validator<T>(schema: SchemaObject): Validator<T> {
  let validate: ValidateFunction<T> | undefined;
  return (value, origin) => {
    validate ??= compileSchema<T>(schema);
    if (validate(value)) return value;
    throw new InputError(withoutEchoes(validate.errors ?? []).map((error) => problemOf(error, origin)));
  };
}

/** Each branch of an `anyOf` reports its own failure, and `if` repeats its `then`. One problem is enough. */
function withoutEchoes(errors: readonly ErrorObject[]): ErrorObject[] {
  const isBranch = (error: ErrorObject): boolean =>
    errors.some((other) => other.keyword.endsWith('Of') && error.schemaPath.startsWith(`${other.schemaPath}/`));
  // Quotes would not make `true` one of the choices.
  const hasChoices = ({ keyword, instancePath, data }: ErrorObject): boolean =>
    keyword === 'type' &&
    typeof data !== 'object' &&
    errors.some((other) => other.keyword === 'enum' && other.instancePath === instancePath);
  return errors.filter((error) => error.keyword !== 'if' && !isBranch(error) && !hasChoices(error));
}

function problemOf(error: ErrorObject, { placeOf, whereTo, ...whole }: Origin): Problem {
  const params = error.params as Record<string, Json>;
  const unknownKey = params['additionalProperty'];
  const path = error.instancePath.split('/').slice(1);
  const subject =
    path
      .map((key) => (/^\d+$/.test(key) ? `[${key}]` : `.${key}`))
      .join('')
      .slice(1) || 'the top level';
  const place = placeOf?.(typeof unknownKey === 'string' ? [...path, unknownKey] : path) ?? whole;
  const schema = error.parentSchema as Json;

  if (typeof unknownKey === 'string') {
    const remedy = remedyForKey(unknownKey, path, schema, whereTo);
    return { ...place, message: `unknown key "${unknownKey}" in ${subject}`, remedy };
  }
  const missing = params['missingProperty'];
  if (typeof missing === 'string') {
    return {
      ...place,
      message: `${subject} lacks "${missing}"`,
      remedy: hint(schemaView(schema).properties[missing], 'Add it.'),
    };
  }
  const choices = params['allowedValues'];
  const given = typeof error.data === 'object' ? '' : String(error.data as string);
  if (Array.isArray(choices)) {
    return { ...place, message: `${subject} cannot be "${given}"`, remedy: suggest(given, choices.map(String)) };
  }
  const needsQuotes = params['type'] === 'string' && given !== '';
  if (needsQuotes) return { ...place, message: `${subject} must be text`, remedy: 'Put the value in quotes.' };
  const { fault, fix } = explain(error, schema);
  return { ...place, message: `${subject} ${fault}`, remedy: hint(schema, fix) };
}

function remedyForKey(key: string, path: Path, schema: Json, whereTo: Origin['whereTo']): string {
  return whereTo?.(key, path) ?? suggest(key, Object.keys(schemaView(schema).properties));
}

/** In the words of YAML, where Ajv has those of JSON Schema. */
function explain(
  { keyword, data, message = 'is not valid' }: ErrorObject,
  schema: Json,
): { fault: string; fix: string } {
  const fix = 'Correct the value.';
  if (data === null) return { fault: 'has no value', fix: 'Give it one, or remove the key.' };
  if (keyword.endsWith('Of')) return { fault: 'is not valid', fix };
  if (keyword !== 'type') return { fault: message, fix };
  const { type, required, properties } = schemaView(schema);
  if (type === 'array') return { fault: 'must be a list', fix: 'Start each item with "- ", or put the items in [ ].' };
  if (type !== 'object') return { fault: message, fix };
  const [key = 'key'] = [...required, ...('kind' in properties ? ['kind'] : []), ...Object.keys(properties)];
  return { fault: 'must be a mapping', fix: `Write it as {${key}: …}.` };
}

function hint(schema: Json | undefined, fallback: string): string {
  const { description } = schemaView(schema);
  return description !== undefined ? `${fallback} ${description}` : fallback;
}
