import { posix } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { unpackTar, type ParsedTarEntryWithData as TarEntry } from 'modern-tar';
import { codeOf, messageOf } from '../core/problems.ts';
import { FetchFailure } from './failure.ts';
import type { FileTree } from './file-tree.ts';
import { MAX_SOURCE_BYTES, tooLarge } from './limits.ts';
import { isZstd, unzstd } from './zstd.ts';

const GZIP = Buffer.from([0x1f, 0x8b]);
const TAR_BLOCK = 512;
const WHITEOUT = '.wh.';
const OPAQUE_WHITEOUT = '.wh..wh..opq';

export const isGzip = (bytes: Buffer): boolean => GZIP.equals(bytes.subarray(0, GZIP.length));

export function damaged(error: unknown): FetchFailure {
  if (error instanceof FetchFailure) return error;
  if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') return tooLarge();
  return new FetchFailure(`the archive is damaged: ${messageOf(error)}`, 'Ask the publisher to correct it.');
}

/** Goes by the bytes, since media types and file names are often wrong about compression. */
export function decompress(bytes: Buffer, limit = MAX_SOURCE_BYTES): Buffer {
  try {
    if (isGzip(bytes)) return gunzipSync(bytes, { maxOutputLength: Math.max(1, limit) });
    if (isZstd(bytes)) return unzstd(bytes, limit);
  } catch (error) {
    throw damaged(error);
  }
  if (bytes.length > limit) throw tooLarge();
  return bytes;
}

export function isTar(bytes: Buffer): boolean {
  return bytes.toString('latin1', 257, 262) === 'ustar' || isEmptyTar(bytes);
}

function isEmptyTar(bytes: Buffer): boolean {
  return bytes.subarray(0, TAR_BLOCK).every((byte) => byte === 0);
}

async function entriesOf(tar: Buffer): Promise<TarEntry[]> {
  if (isEmptyTar(tar)) return [];
  // Some tools leave out the end marker. A tar that stops anywhere but between blocks is still refused.
  const ended = tar.length % TAR_BLOCK === 0 && !tar.subarray(-2 * TAR_BLOCK).every((byte) => byte === 0);
  try {
    return await unpackTar(ended ? Buffer.concat([tar, Buffer.alloc(2 * TAR_BLOCK)]) : tar, { strict: true });
  } catch (error) {
    throw damaged(error);
  }
}

/** Devices and pipes are skipped, and modes and owners ignored. */
function add(tree: FileTree, { header: { type, name, linkname = '' }, data }: TarEntry): void {
  if (type === 'directory' || name.endsWith('/')) tree.addFolder(name);
  else if (type === 'symlink') tree.addSymlink(name, linkname);
  else if (type === 'link') tree.addHardLink(name, linkname);
  else if (type === 'file') tree.addFile(name, data ?? new Uint8Array());
}

export async function addTar(tree: FileTree, tar: Buffer): Promise<void> {
  for (const entry of await entriesOf(tar)) add(tree, entry);
}

/** The path that a whiteout hides in the lower layers. With a slash at its end, it is what that folder holds. */
export function hiddenBy(entry: string): string | undefined {
  const [folder, name] = [posix.dirname(entry), posix.basename(entry)];
  if (name === OPAQUE_WHITEOUT) return `${folder}/`;
  return name.startsWith(WHITEOUT) ? `${folder}/${name.slice(WHITEOUT.length) || name}` : undefined;
}

/** Whiteouts hide files of lower layers only, wherever they stand in their own. */
export async function addLayer(tree: FileTree, tar: Buffer): Promise<void> {
  const entries = await entriesOf(tar);
  for (const hidden of entries.flatMap(({ header }) => hiddenBy(header.name) ?? [])) {
    if (hidden.endsWith('/')) tree.empty(hidden);
    else tree.remove(hidden);
  }
  for (const entry of entries) if (hiddenBy(entry.header.name) === undefined) add(tree, entry);
}
