import { createHash } from 'node:crypto';
import { FetchFailure } from './failure.ts';

const algorithmOf = (digest: string): string => (digest.startsWith('sha512:') ? 'sha512' : 'sha256');

/** In the algorithm of `like`. */
export function digestOf(bytes: Uint8Array, like = 'sha256:'): string {
  return `${algorithmOf(like)}:${createHash(algorithmOf(like)).update(bytes).digest('hex')}`;
}

function requireDigest(actual: string, digest: string, remedy: string): void {
  if (actual !== digest) throw new FetchFailure(`expected digest ${digest}, but the content has ${actual}`, remedy);
}

export function verified(bytes: Buffer, digest: string, remedy: string): Buffer {
  requireDigest(digestOf(bytes, digest), digest, remedy);
  return bytes;
}

/** Checks all of the stream, even if `read` stops early or fails, since damage would be the real cause of that. */
export async function readVerified<T>(
  chunks: AsyncIterable<Buffer>,
  digest: string,
  remedy: string,
  read: (chunks: AsyncIterable<Buffer>) => Promise<T>,
): Promise<T> {
  const hash = createHash(algorithmOf(digest));
  const source = chunks[Symbol.asyncIterator]();
  let last: Promise<IteratorResult<Buffer>> = Promise.resolve({ value: Buffer.alloc(0) });
  // Chained, so that a lost connection is the answer to every later call too.
  const next = (): Promise<IteratorResult<Buffer>> =>
    (last = last.then(async () => {
      const step = await source.next();
      if (!step.done) hash.update(step.value);
      return step;
    }));
  const reading = read({ [Symbol.asyncIterator]: () => ({ next }) });
  await Promise.allSettled([reading]);
  while (!(await next()).done);
  requireDigest(`${algorithmOf(digest)}:${hash.digest('hex')}`, digest, remedy);
  return reading;
}

export const hexOf = (digest: string): string => digest.slice(digest.indexOf(':') + 1);
