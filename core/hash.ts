import { createHash } from 'node:crypto';

export function sha256(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex');
}

/** Long enough to tell two versions of one object apart. */
export const shortHash = (text: string): string => sha256(text).slice(0, 20);
