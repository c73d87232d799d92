/** `--set KEY=VALUE`, as a layer on top of the config. */
import { at, type Json } from '../core/json/json.ts';
import { list, text } from '../core/json/view.ts';
import { InputError, suggest } from '../core/problems.ts';
import { parseYaml } from '../core/yaml/yaml.ts';
import configSchema from '../schemas/config.schema.json' with { type: 'json' };
import { merged, type Layer } from './layers.ts';

function resolved(schema: Json | undefined): Json | undefined {
  const reference = text(at(schema, '$ref'));
  return reference === undefined ? schema : at(configSchema as Json, ...reference.split('/').slice(1));
}

function schemaAt(keys: readonly string[]): Json | undefined {
  return keys.reduce<Json | undefined>(
    (schema, key) =>
      resolved(at(schema, 'properties', key) ?? at(schema, 'items') ?? at(schema, 'additionalProperties')),
    configSchema as Json,
  );
}

/** As with Helm's own --set, a tag such as 1.10, 0123 or 12e4567 stays text. */
const IS_TYPED_VALUE = /^(true|false|0|-?[1-9]\d*|[[{"'].*)$/s;

/** A version such as 1.10 is text, which only the schema can tell. */
function valueOf(typed: string, keys: readonly string[], file: string): Json {
  if (typed === 'null') return null;
  const isText = keys.includes('values')
    ? !IS_TYPED_VALUE.test(typed)
    : keys.at(-2) === 'env' || typed === '' || at(schemaAt(keys), 'type') === 'string';
  return isText ? typed : (parseYaml(typed, file)[0]?.value ?? typed);
}

const nested = (keys: readonly string[], value: Json): Json =>
  keys.reduceRight<Json>((inner, key) => ({ [key]: inner }), value);

/** An operator is picked by its name, since its place in the list means nothing. */
function operatorChange([name = '', ...keys]: readonly string[], value: Json, config: Layer, file: string): Json {
  const names = list(at(config.value, 'operators')).flatMap((operator) => text(at(operator, 'name')) ?? []);
  if (!names.includes(name)) {
    throw new InputError({ file, message: `there is no operator "${name}"`, remedy: suggest(name, names) });
  }
  const [setting, ...rest] = keys;
  if (setting !== undefined) return { operators: [{ [setting]: nested(rest, value), name }] };
  if (value === null) return { operators: [{ name, source: null }] };
  const remedy = `Add one, as in operators.${name}.namespace=NAME.`;
  throw new InputError({ file, message: 'it names no setting of the operator', remedy });
}

export function withAssignment(config: Layer, assignment: string): Layer {
  const [, key, typed = ''] = /^([^=]+)=(.*)$/s.exec(assignment) ?? [];
  if (key === undefined) {
    throw new InputError({ message: '--set takes KEY=VALUE', remedy: 'Write it as --set version=1.2.3.' });
  }
  // The value may be a secret, so the key alone stands for the place.
  const file = `--set ${key}`;
  const keys = key.split(/(?<!\\)\./).map((part) => part.replaceAll('\\.', '.'));
  if (keys[0] === 'extends') throw new InputError({ file, message: 'it cannot be set', remedy: 'Use --config.' });
  const value = valueOf(typed, keys, file);
  const isOfOperator = keys[0] === 'operators' && keys.length > 1;
  const change = isOfOperator ? operatorChange(keys.slice(1), value, config, file) : nested(keys, value);
  return merged(config, { value: change, placeOf: () => ({ file }) });
}
