import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { crc32 } from 'node:zlib';
import { sha256 } from '../core/hash.ts';
import type { Json } from '../core/json/json.ts';
import { BUILD_ID } from '../core/version.ts';
import { ignoringErrors, readIfAble } from '../io/files.ts';

const KEPT_FOR_MS = 14 * 24 * 60 * 60 * 1000;
const CHECKSUM_LENGTH = 8;
const ENTRY_NAME = /^[0-9a-f]{64}(\.|$)/;

/** Covers the name too, so that an entry is worth nothing under another one. */
const checksumOf = (name: string, body: Uint8Array): string =>
  crc32(body, crc32(name)).toString(16).padStart(CHECKSUM_LENGTH, '0');

/**
 * Results of pure work, by a key that covers all of its input. Each build of the program has entries of its own.
 * The cache only ever saves time, so whatever goes wrong with it counts as a miss.
 */
export class ResultCache<T extends Json> {
  readonly #folder: string;

  constructor(cacheDir: string, subject: string) {
    this.#folder = join(cacheDir, subject);
  }

  get(key: string): T | undefined {
    if (BUILD_ID === undefined) return undefined;
    const name = sha256(BUILD_ID + key);
    const bytes = readIfAble(join(this.#folder, name));
    const body = bytes?.subarray(CHECKSUM_LENGTH);
    const isIntact = body && bytes?.toString('latin1', 0, CHECKSUM_LENGTH) === checksumOf(name, body);
    // A newer Node may have written it.
    return isIntact ? ignoringErrors(() => deserialize(body) as T) : undefined;
  }

  set(key: string, value: T): T {
    if (BUILD_ID === undefined) return value;
    const name = sha256(BUILD_ID + key);
    const body = serialize(value);
    const draft = join(this.#folder, `${name}.${randomUUID()}`);
    ignoringErrors(() => {
      // Manifests may hold Secrets.
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      writeFileSync(draft, Buffer.concat([Buffer.from(checksumOf(name, body)), body]));
      renameSync(draft, join(this.#folder, name));
    });
    ignoringErrors(() => rmSync(draft, { force: true }));
    return value;
  }

  /** Drops old entries. One that is still wanted is simply made again. */
  trim(): void {
    ignoringErrors(() => {
      for (const name of readdirSync(this.#folder).filter((entry) => ENTRY_NAME.test(entry))) {
        const path = join(this.#folder, name);
        if (Date.now() - statSync(path).mtimeMs > KEPT_FOR_MS) rmSync(path);
      }
    });
  }
}
