import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { compile, type JSONSchema } from 'json-schema-to-typescript';
import { layerRules } from './layers.ts';
import { referencePage } from './reference.ts';

const JSON_IMPORT = `import type { JsonObject } from '../json/json.ts';`;

/** Gives Kubernetes' schema extensions the types that they stand for. */
function withTypeHints(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if ('x-kubernetes-int-or-string' in value) return { ...value, tsType: 'number | string' };
  if ('x-kubernetes-preserve-unknown-fields' in value) return { ...value, tsType: 'JsonObject' };
  return value;
}

async function typesOf(file: string): Promise<string> {
  const schema = JSON.parse(readFileSync(`schemas/${file}`, 'utf8'), withTypeHints) as JSONSchema;
  const types = await compile(schema, file, {
    additionalProperties: false,
    bannerComment: '',
    ignoreMinAndMaxItems: true,
    style: { printWidth: 120, singleQuote: true },
  });
  // Unlike an interface, a type alias can be passed where any JSON object is expected.
  const aliases = types.replaceAll(/^export interface (\w+) \{/gm, 'export type $1 = {');
  const imports = types.includes('JsonObject') ? [JSON_IMPORT] : [];
  return [`// Generated from schemas/${file} by \`make generated\`.`, ...imports, '', aliases].join('\n');
}

function publish(target: string, text: string): void {
  if (!process.argv.includes('--check')) {
    writeFileSync(target, text);
  } else if (readFileSync(target, 'utf8') !== text) {
    console.error(`${target} is out of date. Run: make generated`);
    process.exitCode = 1;
  }
}

for (const file of readdirSync('schemas').filter((name) => name.endsWith('.schema.json'))) {
  publish(`core/generated/${file.replace('.schema.json', '.ts')}`, await typesOf(file));
}
publish('docs/reference.md', referencePage());
publish('.oxlintrc.layers.json', layerRules());
