import { readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import * as cel from '@marcbachmann/cel-js';
import { Ajv, type SchemaObject } from 'ajv';
import standaloneCode from 'ajv/dist/standalone/index.js';
import type { Plugin } from 'esbuild';
import Handlebars from 'handlebars';
import * as re2js from 're2js';
import { AJV_OPTIONS } from '../core/json/schema-compiler.ts';
import { TEMPLATE_OPTIONS } from '../generator/model/template.ts';

/** The schemas that the program validates against. */
const VALIDATED = ['config', 'index', 'inventory'];

/** As imports, Node's modules would all be loaded at start-up. Required, each loads with the first code that needs it. */
const lazyBuiltins: Plugin = {
  name: 'lazy-builtins',
  setup(plugin) {
    plugin.onResolve({ filter: /^[a-z]/ }, ({ path, kind }) =>
      kind === 'import-statement' && isBuiltin(path) ? { path, namespace: 'lazy' } : undefined,
    );
    plugin.onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => ({
      contents: `module.exports = require('${path}');`,
    }));
  },
};

const schemaOf = (name: string): SchemaObject & { title: string } =>
  JSON.parse(readFileSync(`schemas/${name}.schema.json`, 'utf8')) as SchemaObject & { title: string };

function compiledValidator(name: string): string {
  const ajv = new Ajv({ ...AJV_OPTIONS, code: { source: true, esm: true } });
  return standaloneCode(ajv, ajv.compile(schemaOf(name)));
}

function schemaCompiler(): string {
  const imports = VALIDATED.map((name) => `import { validate as ${name} } from 'validator:${name}';`);
  const cases = VALIDATED.map((name) => `if (title === '${schemaOf(name).title}') return ${name};`);
  return `${imports.join('')} export function compileSchema({ title }) { ${cases.join('')} }`;
}

const precompiledSchemas: Plugin = {
  name: 'precompiled-schemas',
  setup(plugin) {
    const namespace = 'validator';
    plugin.onLoad({ filter: /json[/\\]schema-compiler\.ts$/ }, () => ({ contents: schemaCompiler() }));
    plugin.onResolve({ filter: /^validator:/ }, ({ path }) => ({ path: path.replace('validator:', ''), namespace }));
    plugin.onLoad({ filter: /./, namespace }, ({ path }) => ({ contents: compiledValidator(path), resolveDir: '.' }));
  },
};

/** The generator then needs only Handlebars' runtime. */
const precompiledTemplates: Plugin = {
  name: 'precompiled-templates',
  setup(plugin) {
    const namespace = 'handlebars-runtime';
    plugin.onLoad({ filter: /templates[/\\]operator[/\\].*\.hbs$/ }, ({ path }) => ({
      contents: `export default ${Handlebars.precompile(readFileSync(path, 'utf8'), { ...TEMPLATE_OPTIONS }) as string};`,
    }));
    plugin.onResolve({ filter: /^handlebars$/ }, ({ path, importer }) =>
      /model[/\\]template\.ts$/.test(importer) ? { path, namespace } : undefined,
    );
    plugin.onLoad({ filter: /./, namespace }, () => ({
      contents: `import { template } from 'handlebars/runtime'; export default { compile: (spec) => template(spec) };`,
      resolveDir: '.',
    }));
  },
};

/** A command needs one or two of the validators, and most payloads need neither CEL nor Go's regular expressions. */
export const SELDOM_USED: ReadonlyMap<string, readonly string[]> = new Map([
  ...VALIDATED.map((name): [string, string[]] => [`validator:${name}`, ['validate']]),
  ['@marcbachmann/cel-js', Object.keys(cel)],
  ['re2js', Object.keys(re2js)],
]);

/** Most runs of `generate` have nothing to do, and so are mostly start-up. */
export const QUICK_START_UP = [lazyBuiltins, precompiledSchemas, precompiledTemplates];

/** esbuild escapes all but regular expressions, and one wide character doubles the memory that V8 keeps the source in. */
export const asAscii = (code: string): string =>
  code.replace(/[\u0080-\uffff]/g, (wide) => `\\u${wide.charCodeAt(0).toString(16).padStart(4, '0')}`);
