import { dirname, join, relative, resolve, sep } from 'node:path';
import pLimit from 'p-limit';
import { canonicalJson } from '../core/json/json.ts';
import { INDEX_FILE } from '../core/payload/payload.ts';
import { suggest, type Problem } from '../core/problems.ts';
import type { IndexedOperator, PayloadIndex } from '../core/generated/index.ts';
import { writingTo } from '../io/files.ts';
import { defaultCacheDir } from '../io/user-folders.ts';
import { ResultCache } from './cache.ts';
import { loadConfig, type LoadedConfig, type Operator } from '../config/config.ts';
import { refuse } from '../core/every.ts';
import { gather, type Gathered, type Run } from './gather.ts';
import { changesIn, indexText, isPayloadPath, type Changes } from './write/existing.ts';
import { lockOf, locksIn } from './write/locks.ts';
import { matchesReceipt, receiptOf, type Receipt } from './write/receipt.ts';
import { recover, writePayload } from './write/write.ts';
import { straysIn } from './write/strays.ts';
import { localPathOf } from '../config/source.ts';

const PARALLEL_SOURCES = 8;
const NO_CHANGES: Changes = { added: [], changed: [], removed: [] };

export type GenerateOptions = {
  /** Default: bindata.yaml. */
  readonly config?: string;
  /** Default: the folder bindata beside the config. */
  readonly output?: string;
  /** Settings on top of the config, each as KEY=VALUE. */
  readonly set?: readonly string[];
  /** Leave the folder as it is, and only tell how it differs. */
  readonly check?: boolean;
  /** Resolve pins afresh: of all operators, or of the named ones. */
  readonly update?: boolean | readonly string[];
  /** Take remote sources from the cache only. */
  readonly offline?: boolean;
  /** Default: bindata in $XDG_CACHE_HOME or ~/.cache. */
  readonly cacheDir?: string;
  readonly onProgress?: (message: string) => void;
};

export type GenerateResult = {
  readonly output: string;
  readonly index: PayloadIndex;
  /** The size of all files of the payload. */
  readonly bytes: number;
  /** The files that were written or removed; with `check`, those that would be. */
  readonly changes: Changes;
  /** Manifests in the payload's folders that are not part of it. They are left as they are. */
  readonly strays: readonly string[];
  /** The folder held this payload already; with `check`, and no stray manifest. */
  readonly upToDate: boolean;
  readonly warnings: readonly Problem[];
};

/** Runs a step that may keep the thread busy for long, and that leaves nothing half done if the process is killed. */
type Compute = <T>(work: () => Promise<T>) => Promise<T>;

/** Builds the payload of a config. Prints nothing. After a ProblemError the folder is as it was. */
export function generate(options: GenerateOptions = {}): Promise<GenerateResult> {
  return generateWith((work) => work(), options);
}

/** For a caller that owns the process, and so its signals. */
export async function generateWith(compute: Compute, options: GenerateOptions): Promise<GenerateResult> {
  const { check = false, update = false } = options;
  const loaded = loadConfig(options.config, options.set);
  refuseUnknownOperators(update, loaded);
  const output = options.output ?? join(dirname(loaded.file), 'bindata');
  refuseSourcesIn(output, loaded);
  const run = runOf(loaded, output, options);

  if (!check) await inFolder(output, () => recover(output));
  const locks = await inFolder(output, () => heldLocks(output, loaded, update));
  const operators = await gatherAll(locks ?? [], run, compute);

  const receipts = new ResultCache<Receipt>(run.context.cacheDir, 'payloads');
  const key = keyOf(loaded, await Promise.allSettled(operators));
  const known = update ? undefined : receipts.get(key);
  if (known && matchesReceipt(output, known)) return resultOf(output, known, NO_CHANGES, options);

  const { buildPayload } = await import('./build.ts');
  const assembly = await compute(() => buildPayload(operators, run));
  const changes = await inFolder(output, () =>
    check ? changesIn(output, assembly.files) : writePayload(output, assembly.files),
  );
  receipts.trim();
  const result = resultOf(output, receipts.set(key, receiptOf(assembly)), changes, options);
  return locks ? result : { ...result, warnings: [lostPins(output), ...result.warnings] };
}

async function gatherAll(locks: readonly IndexedOperator[], run: Run, compute: Compute): Promise<Promise<Gathered>[]> {
  const { operators } = run.loaded;
  const inTurn = pLimit(PARALLEL_SOURCES);
  const gatherOne = (operator: Operator, payloadApis?: readonly string[]): Promise<Gathered> =>
    inTurn(() => gather(operator, lockOf(operator.settings, locks), run, payloadApis));
  if (!operators.some(({ settings }) => settings.capabilities === 'exact')) return operators.map((it) => gatherOne(it));
  const { gatherWithPayloadApis } = await import('./payload-apis.ts');
  // This builds the operators already.
  return compute(() => gatherWithPayloadApis(gatherOne, run));
}

function runOf(loaded: LoadedConfig, output: string, options: GenerateOptions): Run {
  const { offline = false, onProgress = () => {} } = options;
  const cacheDir = resolve(options.cacheDir ?? defaultCacheDir());
  const context = { root: loaded.root, registries: loaded.config.registries, cacheDir, offline, onProgress };
  return { loaded, skipped: [resolve(output), ...loaded.files, cacheDir], context };
}

function resultOf(output: string, receipt: Receipt, changes: Changes, options: GenerateOptions): GenerateResult {
  const { index, hashes, bytes } = receipt;
  const strays = straysIn(output, [...Object.keys(hashes), ...changes.removed], options.output !== undefined);
  const upToDate = [...Object.values(changes), options.check ? strays : []].every((files) => files.length === 0);
  const warnings = strays.map((file) => ({
    file: join(output, file),
    message: 'is not part of the payload, and is not installed',
    remedy: 'Delete it. To ship it, move it into a source or list it under "resources".',
  }));
  return { output, index, bytes, changes, strays, upToDate, warnings: [...receipt.warnings, ...warnings] };
}

/** The pins that this run keeps, or undefined if the index is too damaged to tell. */
function heldLocks(
  output: string,
  { operators }: LoadedConfig,
  update: boolean | readonly string[],
): IndexedOperator[] | undefined {
  const text = indexText(output);
  const hasPins = ({ settings }: Operator): boolean =>
    settings.pinImages === true || localPathOf(settings.source) === undefined;
  if (text === undefined || update === true) return [];
  if (!operators.some(hasPins) && !text.includes('"dependencies"')) return [];
  return locksIn(text)?.filter(({ name }) => !update || !update.includes(name));
}

/** Image pins need not be part of it: they come from the folder's index, and a receipt covers that. */
function keyOf({ file, checksum }: LoadedConfig, outcomes: readonly PromiseSettledResult<Gathered>[]): string {
  const operators = outcomes.map((outcome) => {
    if (outcome.status === 'rejected') return null;
    const { key, lock, version, warnings } = outcome.value;
    return { key, lock, version, warnings };
  });
  return canonicalJson({ file, checksum, operators });
}

function refuseUnknownOperators(update: boolean | readonly string[], { operators, file }: LoadedConfig): void {
  const names = operators.map(({ settings }) => settings.name);
  const unknown = typeof update === 'boolean' ? [] : update.filter((name) => !names.includes(name));
  refuse(
    unknown.map((name) => ({
      file,
      message: `there is no operator "${name}" to update`,
      remedy: suggest(name, names),
    })),
  );
}

/** The next run would read this one's files as input. */
function refuseSourcesIn(output: string, { operators, root }: LoadedConfig): void {
  const overlapping = operators.filter(({ settings }) => {
    const path = localPathOf(settings.source);
    const within = path === undefined ? '..' : relative(output, resolve(root, path));
    return within === '' || isPayloadPath([...within.split(sep), 'file'].join('/'));
  });
  const problem = {
    message: `the payload in ${output} would be written into this source`,
    remedy: 'Move the source, or choose another folder with --output.',
  };
  refuse(overlapping.map(({ placeOf }) => ({ ...placeOf('source'), ...problem })));
}

function lostPins(output: string): Problem {
  const remedy = 'Check that no source has moved, or restore the file and run again.';
  return { file: join(output, INDEX_FILE), message: 'was damaged, so every pin was resolved afresh', remedy };
}

const inFolder = <T>(output: string, work: () => T | Promise<T>): Promise<T> =>
  writingTo(output, work, 'cannot hold the payload');
