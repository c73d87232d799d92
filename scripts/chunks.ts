import { basename } from 'node:path';
import { compileFunction } from 'node:vm';
import type { OutputFile, Plugin } from 'esbuild';

/** What stands for `import.meta.url` in a chunk, which is the body of a function and no module. */
export const PROGRAM_URL = 'bundleUrl';

const IMPORT = /import\s*(?:\{([\w$,\s]*)\}\s*from\s*)?"\.\/([\w-]+\.js)";/g;
const DYNAMIC_IMPORT = /import\(\s*"\.\/([\w-]+\.js)"\s*\)/g;
const EXPORT = /export\s*\{([\w$,\s]*)\};\s*$/;
const RENAMED = /([\w$]+)\s+as\s+([\w$]+)/g;

/** An import becomes a constant, so no module may export a variable that changes. The linter sees to that. */
function asFunctionBody(module: string): string {
  return module
    .replace(
      IMPORT,
      (_all, names: string = '', chunk: string) => `const{${names.replace(RENAMED, '$1:$2')}}=loadChunk("${chunk}");`,
    )
    .replace(DYNAMIC_IMPORT, 'Promise.resolve("$1").then(loadChunk)')
    .replace(EXPORT, (_all, names: string) => `return{${names.replace(RENAMED, '$2:$1')}};`);
}

const loader = (entry: string): string => `
const { compileFunction } = require('node:vm');
const loaded = new Map();
function loadChunk(name) {
  if (!loaded.has(name)) {
    const code = String(chunks[name]).slice('() => {'.length, -1).replaceAll('\\n//', '\\n');
    const run = compileFunction(code, ['require', 'loadChunk', '${PROGRAM_URL}'], { filename: 'bindata/' + name });
    loaded.set(name, run(require, loadChunk, import.meta.url) ?? {});
  }
  return loaded.get(name);
}
await loadChunk('${entry}');
`;

/**
 * Joins the chunks of esbuild's code splitting into one module, since the program is vendored and shipped as one file.
 * V8 would parse all of that at every start, and is three times faster over a comment than even over a string. So each
 * chunk is the comment in an empty function, and is compiled when it is first imported.
 */
export function joinChunks(files: readonly Pick<OutputFile, 'path' | 'text'>[], entry: string): string {
  const chunks = files.map(({ path, text }) => {
    const [name, body] = [basename(path), asFunctionBody(text)];
    // Only the entry awaits at its top level.
    const code = `'use strict';${name === entry ? `return(async()=>{${body}})()` : body}`;
    // Fails the build, and not a command, if an import or export is left.
    compileFunction(code, [], { filename: name });
    return `'${name}': () => {\n//${code.replaceAll('\n', '\n//')}\n},\n`;
  });
  return `const chunks = {\n${chunks.join('')}};${loader(entry)}`;
}

const chunkOf = (module: string): string => module.replace(/\W+/g, '-').replace(/^-/, '');

/**
 * Gives each of these modules a chunk that is compiled when one of its exports is first read. That is for large ones
 * that synchronous code may need and mostly does not.
 */
export function onFirstUse(exportsByModule: ReadonlyMap<string, readonly string[]>): {
  entryPoints: Record<string, string>;
  plugin: Plugin;
} {
  const namespace = 'on-first-use';
  const setup: Plugin['setup'] = (plugin) => {
    plugin.onResolve({ filter: /^[^.]/ }, ({ path, kind }) =>
      kind === 'import-statement' && exportsByModule.has(path) ? { path, namespace } : undefined,
    );
    plugin.onLoad({ filter: /./, namespace }, ({ path }) => {
      const getter = (name: string): string => `get ${name}() { return loadChunk('${chunkOf(path)}.js').${name}; }`;
      return { contents: `module.exports = { ${exportsByModule.get(path)?.map(getter).join()} };` };
    });
  };
  const entryPoints = Object.fromEntries([...exportsByModule.keys()].map((module) => [chunkOf(module), module]));
  return { entryPoints, plugin: { name: namespace, setup } };
}
