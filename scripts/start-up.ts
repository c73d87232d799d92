import { readFileSync } from 'node:fs';
import { Ajv, type SchemaObject } from 'ajv';
import standaloneCode from 'ajv/dist/standalone/index.js';
import type { Plugin } from 'esbuild';
import { AJV_OPTIONS } from '../core/json/schema-compiler.ts';

/** The schemas that the program validates against. */
const VALIDATED = ['config', 'index', 'inventory'];

/** As imports, Node's modules would all be loaded at start-up. Required, each loads with the first code that needs it. */
const lazyBuiltins: Plugin = {
  name: 'lazy-builtins',
  setup(plugin) {
    plugin.onResolve({ filter: /^node:/ }, ({ path, kind }) =>
      kind === 'import-statement' ? { path, namespace: 'lazy' } : undefined,
    );
    plugin.onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => ({
      contents: `module.exports = require('${path}');`,
    }));
  },
};

function compiledValidators(): string {
  const ajv = new Ajv({ ...AJV_OPTIONS, code: { source: true, esm: true } });
  const titles = VALIDATED.map((name) => {
    const schema = JSON.parse(readFileSync(`schemas/${name}.schema.json`, 'utf8')) as SchemaObject & { title: string };
    ajv.addSchema(schema, schema.title);
    return schema.title;
  });
  const validators = standaloneCode(ajv, Object.fromEntries(titles.map((title) => [title, title])));
  return `${validators}\nexport const compileSchema = ({ title }) => ({ ${titles.join(', ')} })[title];`;
}

const precompiledSchemas: Plugin = {
  name: 'precompiled-schemas',
  setup: (plugin) =>
    plugin.onLoad({ filter: /json[/\\]schema-compiler\.ts$/ }, () => ({ contents: compiledValidators() })),
};

/** Most runs of `generate` have nothing to do, and so are mostly start-up. */
export const QUICK_START_UP = [lazyBuiltins, precompiledSchemas];

/** esbuild escapes all but regular expressions, and one wide character doubles the memory that V8 keeps the source in. */
export const asAscii = (code: string): string =>
  code.replace(/[\u0080-\uffff]/g, (wide) => `\\u${wide.charCodeAt(0).toString(16).padStart(4, '0')}`);
