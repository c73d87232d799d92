import { INDEX_FILE, parseIndex } from '../../core/payload/payload.ts';
import type { OperatorConfig } from '../../core/generated/config.ts';
import type { IndexedOperator } from '../../core/generated/index.ts';
import { isSameSpec } from '../fetch/spec.ts';

const CONFLICT = /^<{7}.*\n([^]*?)(?:^\|{7}.*\n[^]*?)?^={7}\n([^]*?)^>{7}.*\n/gm;

/** The operators in the text of an index, or undefined if it is past reading. A merge conflict gives both sides'. */
export function locksIn(index: string): IndexedOperator[] | undefined {
  const text = index.replaceAll('\r', '');
  const sides = new Set(['$1', '$2'].map((side) => text.replace(CONFLICT, side)));
  try {
    return [...sides].flatMap((side) => parseIndex(Buffer.from(side), INDEX_FILE).operators);
  } catch {
    return undefined;
  }
}

/** After a merge, the side that was generated from the source as it now stands. */
export function lockOf(
  { name, source }: OperatorConfig,
  locks: readonly IndexedOperator[],
): IndexedOperator | undefined {
  const named = locks.filter((lock) => lock.name === name);
  return named.find((lock) => isSameSpec(source, lock.source.spec)) ?? named[0];
}
