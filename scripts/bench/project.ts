import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { fields, listOf, text, withDefault, withJson } from '../../core/json/view.ts';
import { stringifyYaml } from '../../core/yaml/writer.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';

/** A writable copy of a config and of the bundle folders that it names. */
export type Project = {
  readonly folder: string;
  readonly payload: string;
  readonly cache: string;
  /** The arguments of `bindata generate` for it. */
  readonly generate: readonly string[];
};

const configView = withJson({
  operators: listOf(withJson({ name: withDefault(text, ''), source: fields({ path: withDefault(text, '') }) })),
});

type Rename = (content: string) => string;

function filesIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
}

function copyFolder(from: string, to: string, rename: Rename): void {
  for (const file of filesIn(from)) {
    const copy = join(to, relative(from, file));
    mkdirSync(dirname(copy), { recursive: true });
    writeFileSync(copy, rename(readFileSync(file, 'utf8')));
  }
}

/** Gives each operator and API group a new name, so that two copies share no object. */
function renamer(copy: number, operators: readonly string[], folders: readonly string[]): Rename {
  const groups = folders
    .flatMap(filesIn)
    .flatMap((file) => /^ {2}group: (\S+)$/m.exec(readFileSync(file, 'utf8'))?.[1] ?? []);
  const names = [...new Set([...operators, ...groups])].toSorted((a, b) => b.length - a.length);
  const pattern = new RegExp(names.map((name) => name.replaceAll('.', '\\.')).join('|'), 'g');
  // Of the same length, since some names are already near their limit.
  return (content) => content.replace(pattern, (name) => `c${copy}${name.slice(2)}`);
}

/** With more than one copy, every operator is there that many times, renamed. */
export function createProject(configFile: string, folder: string, copies = 1): Project {
  const config = configView(parseYaml(readFileSync(configFile, 'utf8'), configFile)[0]?.value);
  const originals = config.operators.map((operator) => ({
    ...operator,
    folder: resolve(dirname(configFile), operator.source.path),
  }));
  const [names, folders] = [originals.map((one) => one.name), originals.map((one) => one.folder)];

  const operators = Array.from({ length: copies }, (_, copy) => {
    const rename: Rename = copy === 0 ? (content) => content : renamer(copy, names, folders);
    return originals.map((operator) => {
      const name = rename(operator.name);
      const path = `sources/${name}`;
      copyFolder(operator.folder, join(folder, path), rename);
      return { ...operator.json, name, source: { path } };
    });
  }).flat();

  const file = join(folder, 'bindata.yaml');
  writeFileSync(file, stringifyYaml({ ...config.json, operators }));
  const [payload, cache] = [join(folder, 'bindata'), join(folder, 'cache')];
  return {
    folder,
    payload,
    cache,
    generate: ['generate', '--config', file, '--output', payload, '--cache-dir', cache],
  };
}

/** Acts as a new release of the operator of median size: new image digests, and a change in each of its CRDs. */
export function bumpTypicalOperator({ folder }: Project): void {
  const sources = readdirSync(join(folder, 'sources')).map((name) => filesIn(join(folder, 'sources', name)));
  const sizeOf = (files: string[]): number => files.reduce((sum, file) => sum + readFileSync(file).length, 0);
  const bySize = sources.map((files) => ({ files, size: sizeOf(files) })).toSorted((a, b) => a.size - b.size);
  const release = randomBytes(4).toString('hex');
  for (const file of bySize[Math.floor(bySize.length / 2)]?.files ?? []) {
    const bumped = readFileSync(file, 'utf8')
      .replace(/@sha256:\w{8}/g, `@sha256:${release}`)
      .replace(/^( +)openAPIV3Schema:\n( +title: .*\n)?/gm, `$1openAPIV3Schema:\n$1  title: Release ${release}\n`);
    writeFileSync(file, bumped);
  }
}
