import { promisify } from 'node:util';
import { gzip, gzipSync } from 'node:zlib';
import type { Snapshot } from './snapshot.ts';

/** Each holds about 300 kB while it is under way. The largest files have nearly all the bytes. */
const MOST_IN_BACKGROUND = 96;
/** Handing a smaller file to another thread costs more than compressing it. */
const LEAST_BACKGROUND_BYTES = 20_000;

/** What each file takes with gzip, by the hash of the entries in it. */
export type CompressedSizes = ReadonlyMap<string, number>;

/**
 * Compressing is a third of a report's work, so it starts at once on Node's other threads. Call the result when the
 * rest is done. A file that both sides have is compressed once.
 */
export function startCompressing(sides: readonly Snapshot[]): () => Promise<CompressedSizes> {
  const contents = new Map(
    sides.flatMap(({ entries, files }) => entries.map(({ fileHash, file }) => [fileHash, files.get(file)] as const)),
  );
  const bySize = [...contents]
    .map(([hash, bytes = new Uint8Array()]) => ({ hash, bytes }))
    .toSorted((a, b) => b.bytes.length - a.bytes.length);
  const worthIt = bySize.filter(({ bytes }) => bytes.length >= LEAST_BACKGROUND_BYTES).slice(0, MOST_IN_BACKGROUND);
  // With room for all its output, a file needs no turn of this thread until it is done.
  const large = worthIt.map(async ({ hash, bytes }) => {
    const { length } = await promisify(gzip)(bytes, { chunkSize: 1024 + (bytes.length >> 1) });
    return [hash, length] as const;
  });
  return async () => {
    const small = bySize.slice(large.length).map(({ hash, bytes }) => [hash, gzipSync(bytes).length] as const);
    return new Map([...small, ...(await Promise.all(large))]);
  };
}
