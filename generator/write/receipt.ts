import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../../core/hash.ts';
import type { Problem } from '../../core/problems.ts';
import type { PayloadIndex } from '../../core/generated/index.ts';
import type { Assembly } from '../assemble/assemble.ts';

/** What a run made, without the bytes. It lets a run with the same input check the folder and build nothing. */
export type Receipt = {
  readonly index: PayloadIndex;
  readonly hashes: Record<string, string>;
  readonly bytes: number;
  readonly warnings: Problem[];
};

export function receiptOf({ index, files, warnings }: Assembly): Receipt {
  const known = new Map(index.objects.map(({ file, hash }) => [file, hash]));
  const hashes = Object.fromEntries([...files].map(([file, bytes]) => [file, known.get(file) ?? sha256(bytes)]));
  const bytes = [...files.values()].reduce((sum, { length }) => sum + length, 0);
  return { index, hashes, bytes, warnings: [...warnings] };
}

export function matchesReceipt(folder: string, { hashes }: Receipt): boolean {
  try {
    return Object.entries(hashes).every(([file, hash]) => sha256(readFileSync(join(folder, file))) === hash);
  } catch {
    return false;
  }
}
