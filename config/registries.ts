import { dirname, resolve } from 'node:path';
import type { Config } from '../core/generated/config.ts';
import { mapping } from '../core/json/view.ts';
import { validator } from '../core/json/validate.ts';
import { decodeText } from '../core/yaml/text.ts';
import type { Network } from '../io/context.ts';
import { readInput } from '../io/files.ts';
import configSchema from '../schemas/config.schema.json' with { type: 'json' };
import { extended } from './extends.ts';

const ANY_PRODUCT = { name: 'any', operators: [{ name: 'any', source: { path: '.' } }] };

/** A site that only loads images has no product's config, so this file may hold `registries` alone. */
export function loadRegistries(file: string): Pick<Network, 'root' | 'registries'> {
  const { value, placeOf } = extended(decodeText(readInput(file, file, 'Correct --config.'), file), file);
  const config = validator<Config>(configSchema)({ ...ANY_PRODUCT, ...mapping(value) }, { placeOf });
  return { root: dirname(resolve(file)), registries: config.registries };
}
