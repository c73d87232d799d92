import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { PayloadIndex } from '../../core/generated/index.ts';
import { isDigest } from '../../core/kube/image.ts';
import { messageOf, type Problem } from '../../core/problems.ts';
import { readIfAble } from '../../io/files.ts';

export const DEFAULT_BASE = 'gcr.io/distroless/nodejs22-debian12:nonroot';

const LOCK_FILE = 'base.lock';
const HEADER =
  '# The base of the controller\'s image. Commit it. To take the newest, delete it and run "bindata publish".';

/** The config's base, with the digest that it had at its first use if that is on record. */
export function pinnedBase(folder: string, { controller }: PayloadIndex): string {
  const base = controller?.base ?? DEFAULT_BASE;
  const words = readIfAble(join(folder, LOCK_FILE))?.toString().split(/\s+/) ?? [];
  return words.find((word) => word.startsWith(`${base}@`) && isDigest(word.slice(base.length + 1))) ?? base;
}

/** Gives what the user should know of it. A folder that is read-only does not stop a release. */
export function recordPin(folder: string, pinned: string): Problem {
  const file = join(folder, LOCK_FILE);
  try {
    writeFileSync(file, `${HEADER}\n${pinned}\n`);
    return {
      file,
      message: `now pins the base to ${pinned}`,
      remedy: 'Commit it, so that every machine builds the same image.',
    };
  } catch (error) {
    return { file, message: `cannot pin the base: ${messageOf(error)}`, remedy: `Set controller.base to ${pinned}.` };
  }
}
