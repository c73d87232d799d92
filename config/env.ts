import { mapEvery } from '../core/every.ts';
import type { OperatorSettings } from '../core/generated/config.ts';
import { entriesOf, isObject, type Json, type JsonObject, type Path } from '../core/json/json.ts';
import { mergeByName } from '../core/kube/pods.ts';
import { InputError, type Place } from '../core/problems.ts';
import { beside, readNamedFile } from './extends.ts';

const VERSION = '${version}';
const IS_BLANK = /^\s*(#|$)/;
const ASSIGNMENT =
  /^\s*(?:export\s+)?([\w.-]+)\s*=(?:\s*(?=[^\s#]))?(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|(?!\s*["'])(.*?))(?:\s+#.*|\s*)$/;

/** Lines of NAME=VALUE, as people write them for a shell or for kubectl's --from-env-file. Nothing is expanded. */
export function parseEnvFile(content: string, file: string): JsonObject[] {
  return mapEvery(content.split(/\r\n?|\n/), (line, index) => {
    if (IS_BLANK.test(line)) return [];
    const [, name, doubleQuoted, singleQuoted, plain] = ASSIGNMENT.exec(line) ?? [];
    if (name) return { name, value: doubleQuoted?.replace(/\\(["\\$`])/g, '$1') ?? singleQuoted ?? plain };
    const remedy = 'Write it as NAME=VALUE on one line, with any quote closed, or start it with #.';
    throw new InputError({ file, line: index + 1, message: 'this line sets no variable', remedy });
  }).flat();
}

function variablesIn(env: OperatorSettings['env'] = []): JsonObject[] {
  const from = (value: Json | undefined): JsonObject => (isObject(value) ? value : { value: `${value as string}` });
  return Array.isArray(env)
    ? env.map(({ name, value, valueFrom }) => ({ name, ...from(valueFrom ? { valueFrom } : (value ?? '')) }))
    : entriesOf(env).map(([name, value]) => ({ name, ...from(value) }));
}

function withVersion(variable: JsonObject, version: string | undefined, place: () => Place): JsonObject {
  const { name, value } = variable;
  if (typeof value !== 'string' || !value.includes(VERSION)) return variable;
  if (version !== undefined) return { name, value: value.replaceAll(VERSION, version) };
  const message = `${name as string} uses ${VERSION}, but the payload's version is not set`;
  throw new InputError({ ...place(), message, remedy: 'Set "version", or run "bindata generate --version VERSION".' });
}

/** The variables that one level of the config sets: its files in order, and then its `env`. */
export function envOf(
  { env, envFiles = [] }: Pick<OperatorSettings, 'env' | 'envFiles'>,
  config: { readonly file: string; readonly version: string | undefined },
  placeOf: (...path: Path) => Place,
): JsonObject[] {
  const read = mapEvery(envFiles, (path, index) => {
    const [file, place] = [beside(config.file, path), placeOf('envFiles', index)];
    return parseEnvFile(readNamedFile(file, place), file).map((it) => withVersion(it, config.version, () => place));
  });
  const written = variablesIn(env).map((it) => withVersion(it, config.version, () => placeOf('env')));
  return mergeByName(read.flat(), written);
}
