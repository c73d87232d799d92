import { FetchFailure } from './failure.ts';

export const MIB = 1024 * 1024;

/** For one download, and for all that one source unpacks to. */
export const MAX_SOURCE_BYTES = 512 * MIB;
export const MAX_SOURCE_ENTRIES = 200_000;

/** For one request, or one run of a program. */
export const TIME_LIMIT_MS = 10 * 60_000;
/** For a connection on which nothing arrives. */
export const SILENCE_LIMIT_MS = 30_000;

export function tooLarge(): FetchFailure {
  const limit = `${MAX_SOURCE_BYTES / MIB} MiB or ${MAX_SOURCE_ENTRIES.toLocaleString('en-US')} entries`;
  return new FetchFailure(`it unpacks to more than ${limit}`, 'Check that it holds manifests, and not a program.');
}

/** All of a stream. One that is longer than `limit` is closed, and gives undefined. */
export async function readAtMost(stream: AsyncIterable<Buffer>, limit: number): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > limit) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
