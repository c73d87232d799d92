import { lstatSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf, InputError, messageOf, type Problem } from '../../core/problems.ts';
import { LICENSES_FILE } from '../../core/version.ts';
import configSchema from '../../schemas/config.schema.json' with { type: 'json' };
import { CONFIG_FILE } from '../../config/file-name.ts';
import type { OperatorConfig } from '../../core/generated/config.ts';
import type { FetchContext } from '../../io/context.ts';
import { ignoringErrors, readIfAble } from '../../io/files.ts';
import { defaultCacheDir } from '../../io/user-folders.ts';
import { parseReference } from '../../core/kube/image.ts';
import { asName } from './guess.ts';
import { guessOperators } from './operators.ts';
import { namesPackage, packagesFrom } from './packages.ts';
import { EXAMPLE, startersFor, type Starter } from './starters.ts';

const LONGEST_NAME = configSchema.properties.name.maxLength;

export type InitOptions = {
  /** An absolute path. */
  readonly folder: string;
  /** The file of the running program. */
  readonly program: string;
  readonly sources: readonly string[];
  readonly name?: string;
  readonly image?: string;
  readonly catalog?: string;
  readonly offline?: boolean;
  readonly onProgress: (message: string) => void;
};

export type InitResult = {
  readonly created: string[];
  readonly kept: string[];
  readonly todo: string[];
  readonly warnings: Problem[];
};

/** Adds what a project lacks, and changes no file that it has. */
export async function init(options: InitOptions): Promise<InitResult> {
  const { folder, program, offline = false, onProgress } = options;
  const name = options.name ?? (asName(basename(folder), LONGEST_NAME) || 'platform');
  const image = options.image ?? `registry.example.com/${name}-init`;
  const hasConfig = exists(join(folder, CONFIG_FILE));
  refuseBadOptions(options);

  const context = { root: folder, registries: {}, cacheDir: defaultCacheDir(), offline, onProgress };
  const { found, stages, warnings } = await operatorsFor(options, context);
  const operators = hasConfig || found.length > 0 ? found : [EXAMPLE];
  const read = (file: string): string | undefined => readIfAble(join(folder, file))?.toString();
  const starters = [
    ...startersFor({ name, image, operators, stages, read, subfolder: placeInRepository(folder) }),
    ...programFiles(program),
  ];

  const missing = starters.filter(({ file }) => !exists(join(folder, file)));
  for (const starter of missing) create(folder, starter);
  return {
    created: missing.map(({ file }) => file),
    kept: starters.filter((starter) => !missing.includes(starter)).map(({ file }) => file),
    todo: missing.flatMap(({ todo }) => todo ?? []),
    warnings: [...warnings, ...(hasConfig ? unusedBy(options) : [])],
  };
}

type Found = { readonly found: OperatorConfig[]; readonly stages: readonly string[]; readonly warnings: Problem[] };

async function operatorsFor({ sources, catalog }: InitOptions, context: FetchContext): Promise<Found> {
  const named = sources.filter((text) => catalog !== undefined && namesPackage(text, context.root));
  if (catalog !== undefined && named.length === 0) {
    throw new InputError({ message: '--catalog needs a package', remedy: 'Add its name as an argument.' });
  }
  const packages = catalog === undefined ? undefined : await packagesFrom(catalog, named, context);
  const guesses = await guessOperators(
    sources.filter((text) => !named.includes(text)),
    context,
  );
  return {
    found: [...(packages?.operators ?? []), ...guesses.map(({ operator }) => operator)],
    stages: packages?.stages ?? [],
    warnings: guesses.flatMap(({ warnings }) => warnings),
  };
}

/** The way from the top of its git repository to a folder. Empty at the top, and outside a repository. */
function placeInRepository(folder: string, below: readonly string[] = []): string {
  if (exists(join(folder, '.git'))) return below.join('/');
  return dirname(folder) === folder ? '' : placeInRepository(dirname(folder), [basename(folder), ...below]);
}

function refuseBadOptions({ name, image }: InitOptions): void {
  if (name !== undefined && (name === '' || asName(name, LONGEST_NAME) !== name)) {
    const remedy = `Use up to ${LONGEST_NAME} lower-case letters, digits and single dashes.`;
    throw new InputError({ message: `"${name}" cannot name a payload`, remedy });
  }
  if (image !== undefined && !parseReference(image)) {
    throw new InputError({ message: '--image is not an image reference', remedy: 'Write it as registry/repository.' });
  }
}

function unusedBy({ sources, name, image }: InitOptions): Problem[] {
  if (sources.length === 0 && name === undefined && image === undefined) return [];
  return [
    { file: CONFIG_FILE, message: 'exists already, so the arguments were not added', remedy: 'Edit it by hand.' },
  ];
}

/** Checked in like a build tool's wrapper: laptops, CI, Renovate and the image then run one version, with only Node. */
function programFiles(program: string): Starter[] {
  const licenses = readIfAble(join(dirname(program), LICENSES_FILE));
  return [
    { file: '.bindata/bindata.mjs', content: readFileSync(program) },
    { file: '.bindata/config.schema.json', content: `${JSON.stringify(configSchema, undefined, 2)}\n` },
    { file: '.bindata/.gitattributes', content: '* linguist-generated\nbindata.mjs -diff -text\n' },
    ...(licenses ? [{ file: `.bindata/${LICENSES_FILE}`, content: licenses }] : []),
  ];
}

/** A link that leads nowhere counts too. */
const exists = (path: string): boolean => ignoringErrors(() => lstatSync(path)) !== undefined;

function create(folder: string, { file, content }: Starter): void {
  try {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), content, { flag: 'wx' });
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    const remedy = 'Correct that and run "bindata init" again. It adds only what is missing.';
    throw new InputError({ file, message: `cannot be written: ${messageOf(error)}`, remedy });
  }
}
