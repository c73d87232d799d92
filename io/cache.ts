import { randomUUID } from 'node:crypto';
import { lstatSync, mkdirSync, readdirSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { sha256 } from '../core/hash.ts';
import { codeOf, InputError, messageOf } from '../core/problems.ts';
import { BUILD_ID } from '../core/version.ts';
import { digestOf, hexOf, verified } from './digest.ts';
import { notCached } from './failure.ts';
import { ignoringErrors, readIfAble } from './files.ts';
import type { FileTree } from './file-tree.ts';
import type { FetchContext } from './context.ts';

/** Part of every path, so that releases with different layouts never meet. */
const LAYOUT = 'sources-v1';
const UNUSED_AFTER_MS = 14 * 24 * 60 * 60 * 1000;
const UNPACKER = BUILD_ID ?? randomUUID();

export type Download = {
  /** Names the content in messages. */
  readonly what: string;
  readonly load: () => Promise<Buffer>;
  readonly ifChanged: string;
};

/**
 * Downloads by digest, and the folders that they unpack to. Every entry is checked when it is read and appears by a
 * rename, so a damaged cache costs only a download, and runs can share one.
 */
export class SourceCache {
  readonly #folder: string;
  readonly #offline: boolean;

  constructor({ cacheDir, offline }: FetchContext) {
    this.#folder = resolve(cacheDir, LAYOUT);
    this.#offline = offline;
  }

  read(digest: string): Buffer | undefined {
    const bytes = readIfAble(join(this.#folder, 'blobs', hexOf(digest)));
    return bytes && digestOf(bytes, digest) === digest ? bytes : undefined;
  }

  /** Returns the digest. */
  store(bytes: Buffer, digest = digestOf(bytes)): string {
    this.#publish(join(this.#folder, 'blobs', hexOf(digest)), (file) => writeFileSync(file, bytes));
    return digest;
  }

  /** The content with this digest, downloaded and verified if need be. */
  async blob(digest: string, { what, load, ifChanged }: Download): Promise<Buffer> {
    const cached = this.read(digest);
    if (cached) return cached;
    if (this.#offline) throw notCached(what);
    const bytes = verified(await load(), digest, ifChanged);
    this.store(bytes, digest);
    return bytes;
  }

  /** What a name that can move, such as a tag, stands for. Only an offline run is given the previous answer. */
  async resolve(name: string, ask: () => Promise<string>): Promise<string> {
    if (!this.#offline) return this.remember(name, await ask());
    const previous = this.recall(name);
    if (previous === undefined) throw notCached('it');
    return previous;
  }

  remember(name: string, value: string): string {
    this.#publish(this.#noteFile(name), (file) => writeFileSync(file, `${value}\n${sha256(name + value)}`));
    return value;
  }

  recall(name: string): string | undefined {
    const [value = '', checksum] = readIfAble(this.#noteFile(name))?.toString().split('\n') ?? [];
    return checksum === sha256(name + value) ? value : undefined;
  }

  /** The folder that `build` fills. `key` names immutable content. */
  async unpacked(key: string, build: () => Promise<FileTree>): Promise<string> {
    const entry = join(this.#folder, 'trees', sha256(`${UNPACKER} ${key}`).slice(0, 32));
    // The cache may be read-only, and another run may be removing the same folders.
    ignoringErrors(() => utimesSync(entry, new Date(), new Date()));
    if (isIntact(entry)) return join(entry, 'files');
    ignoringErrors(() => removeUnused(dirname(entry)));
    const tree = await build();
    const fill = (draft: string): void => {
      tree.writeTo(join(draft, 'files'));
      writeFileSync(join(draft, 'fingerprint'), fingerprintOf(join(draft, 'files')));
    };
    this.#publish(entry, fill, () => isIntact(entry));
    return join(entry, 'files');
  }

  #noteFile(name: string): string {
    return join(this.#folder, 'names', sha256(name));
  }

  /** `isDone` spares an entry that another run finished first, and may be reading. */
  #publish(target: string, write: (draft: string) => void, isDone = (): boolean => false): void {
    const draft = `${target}.${randomUUID()}.draft`;
    try {
      mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
      try {
        write(draft);
        if (tryRename(draft, target) || isDone()) return;
        rmSync(target, { recursive: true, force: true });
        if (!tryRename(draft, target) && !isDone()) renameSync(draft, target);
      } finally {
        rmSync(draft, { recursive: true, force: true });
      }
    } catch (error) {
      if (codeOf(error) === undefined) throw error;
      const remedy = 'Make room or delete the folder, or name another with --cache-dir.';
      throw new InputError({ file: this.#folder, message: `cannot write to the cache: ${messageOf(error)}`, remedy });
    }
  }
}

function tryRename(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch {
    return false;
  }
}

/** Only unpacked folders go. The downloads stay, so an offline run can unpack them again. */
function removeUnused(trees: string): void {
  for (const entry of readdirSync(trees).map((name) => join(trees, name))) {
    if (Date.now() - lstatSync(entry).mtimeMs > UNUSED_AFTER_MS) rmSync(entry, { recursive: true, force: true });
  }
}

function isIntact(entry: string): boolean {
  const recorded = readIfAble(join(entry, 'fingerprint'))?.toString();
  return recorded !== undefined && recorded === ignoringErrors(() => fingerprintOf(join(entry, 'files')));
}

/** As in git's index, change times stand in for content: no edit can keep them, and no file has to be read. */
function fingerprintOf(folder: string): string {
  const describe = (name: string): string => {
    const stats = lstatSync(join(folder, name));
    return `${name} ${stats.isDirectory() ? fingerprintOf(join(folder, name)) : `${stats.size} ${stats.ctimeMs}`}`;
  };
  return sha256(readdirSync(folder).toSorted().map(describe).join('\0'));
}
