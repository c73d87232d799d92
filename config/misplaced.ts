import type { Path } from '../core/json/json.ts';
import configSchema from '../schemas/config.schema.json' with { type: 'json' };

const { properties, definitions } = configSchema;
const isAmong = (key: string, schema: { properties: object }): boolean => Object.hasOwn(schema.properties, key);

/** The remedy for a setting that stands at the wrong level of the config. */
export function whereTo(key: string, path: Path): string | undefined {
  const level = path.join('.').replace(/\.\d+/, '');
  if (level === 'operators' && isAmong(key, definitions.Source)) return 'Move it under "source".';
  if (level === 'operators.source' && key !== 'name' && isAmong(key, properties.operators.items)) {
    return 'Move it out of "source", to the operator itself.';
  }
  if (level === '' && isAmong(key, properties.defaults)) return 'Move it under "defaults", or to an operator.';
  const isOfOperators = level === 'defaults' || level === 'operators';
  return isOfOperators && key !== 'name' && isAmong(key, configSchema) ? 'Move it to the top level.' : undefined;
}
