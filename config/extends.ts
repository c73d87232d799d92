import { dirname, isAbsolute, join, posix, resolve } from 'node:path';
import { at, isObject, type Json, type JsonObject, type Path } from '../core/json/json.ts';
import { text } from '../core/json/view.ts';
import { InputError, type Place } from '../core/problems.ts';
import { decodeText } from '../core/yaml/text.ts';
import { parseYaml, type YamlDocument } from '../core/yaml/yaml.ts';
import { readInput, statOf } from '../io/files.ts';
import { merged, type Layer } from './layers.ts';
import { isCatalogImage, namedKindOf } from './source.ts';

/** The settings that name files. A star is every item or member. */
const PATH_SETTINGS = [
  'envFiles.*',
  'registries.*.caFile',
  ...['defaults', 'operators.*'].flatMap((owner) => [`${owner}.envFiles.*`, `${owner}.resources.*`]),
  'operators.*.source.valuesFiles.*',
  'operators.*.source.goMod',
  'operators.*.source.verify.key',
].map((setting) => setting.split('.'));

/** The values of variables, in a mapping and in a list. */
const VARIABLES = ['', 'defaults.', 'operators.*.']
  .flatMap((owner) => [`${owner}env.*`, `${owner}env.*.value`])
  .map((setting) => setting.split('.'));

type Change = (found: Json, path: Path) => Json;

export type Extended = Layer & { readonly files: readonly string[]; readonly texts: readonly string[] };

function mapAt(value: Json, [step, ...rest]: readonly string[], change: Change, above: Path = []): Json {
  if (step === undefined) return change(value, above);
  if (Array.isArray(value)) {
    return step === '*' ? value.map((item, index) => mapAt(item, rest, change, [...above, index])) : value;
  }
  if (!isObject(value)) return value;
  const members = Object.entries(value).map(([key, member = null]) => [
    key,
    step === '*' || step === key ? mapAt(member, rest, change, [...above, key]) : member,
  ]);
  return Object.fromEntries(members) as JsonObject;
}

/** The key of a source that names a place on this machine. */
function localKeyOf(source: JsonObject): string | undefined {
  const kind = namedKindOf(source);
  const address = (kind && text(source[kind])) ?? '';
  const isRemote = {
    path: false,
    image: true,
    url: true,
    git: address.includes(':'),
    chart: address.includes('://') || 'repository' in source,
    catalog: isCatalogImage(address),
  };
  return kind && !isRemote[kind] ? kind : undefined;
}

/** The config of a file in `folder`, with its paths as they are seen from the file that extends it. */
function seenFromAbove(config: Json, folder: string): Json {
  const move = (path: Json): Json =>
    typeof path === 'string' && !isAbsolute(path) && !path.includes('://')
      ? posix.join(folder, path).replace(/^(?![./])/, './')
      : path;
  const moveSource = (source: Json): Json => {
    if (!isObject(source)) return source;
    const whole = 'goModule' in source ? { goMod: 'go.mod', ...source } : source;
    const key = localKeyOf(source);
    return key ? mapAt(whole, [key], move) : whole;
  };
  const withSources = mapAt(config, ['operators', '*', 'source'], moveSource);
  return PATH_SETTINGS.reduce((moved, setting) => mapAt(moved, setting, move), withSources);
}

/** A variable is text, so YAML must not make 18 of 0022, or true of `on`. */
function withVariablesAsTyped({ value, spellingOf }: YamlDocument): Json {
  const asTyped: Change = (found, path) =>
    ['number', 'bigint', 'boolean'].includes(typeof found) ? (spellingOf(path) ?? found) : found;
  return VARIABLES.reduce((rest, setting) => mapAt(rest, setting, asTyped), value);
}

function layerIn(content: string, file: string): Layer {
  const [document, extra] = parseYaml(content, file);
  if (!document) throw new InputError({ file, message: 'the config is empty', remedy: 'Add "name" and "operators".' });
  if (extra) {
    const remedy = 'Remove the "---" above this line.';
    throw new InputError({ file, line: extra.line, message: 'the config has a second document', remedy });
  }
  return { value: withVariablesAsTyped(document), placeOf: (path) => ({ file, line: document.lineOf(path) }) };
}

/** A file that a setting names, which has to be there. */
export function readNamedFile(file: string, place: Place): string {
  if (statOf(file)) return decodeText(readInput(file, file), file);
  const remedy = 'Correct the path. It is relative to the config file.';
  throw new InputError({ ...place, message: `there is no file "${file}"`, remedy });
}

export const beside = (file: string, path: string): string => (isAbsolute(path) ? path : join(dirname(file), path));

/** A config file on top of those that it extends. `above` are the files that extend this one. */
export function extended(content: string, file: string, above: readonly string[] = []): Extended {
  const own = layerIn(content, file);
  const files = [...above, resolve(file)];
  const named = text(at(own.value, 'extends'));
  if (named === undefined) return { ...own, files, texts: [content] };

  const [baseFile, place] = [beside(file, named), own.placeOf(['extends'])];
  if (files.includes(resolve(baseFile))) {
    throw new InputError({ ...place, message: `${baseFile} would extend itself`, remedy: 'Remove one "extends".' });
  }
  const base = extended(readNamedFile(baseFile, place), baseFile, files);
  const folder = posix.dirname(named);
  const value = folder === '.' ? base.value : seenFromAbove(base.value ?? null, folder);
  return { ...merged({ ...base, value }, own), files: base.files, texts: [content, ...base.texts] };
}
