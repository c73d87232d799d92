import { createHash } from 'node:crypto';
import { FetchFailure } from './failure.ts';

/** In the algorithm of `like`. */
export function digestOf(bytes: Uint8Array, like = 'sha256:'): string {
  const algorithm = like.startsWith('sha512:') ? 'sha512' : 'sha256';
  return `${algorithm}:${createHash(algorithm).update(bytes).digest('hex')}`;
}

export function verified(bytes: Buffer, digest: string, remedy: string): Buffer {
  const actual = digestOf(bytes, digest);
  if (actual !== digest) throw new FetchFailure(`expected digest ${digest}, but the content has ${actual}`, remedy);
  return bytes;
}

export const hexOf = (digest: string): string => digest.slice(digest.indexOf(':') + 1);
