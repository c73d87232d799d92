/** Go counts and indexes a string by code points, and orders it by bytes. */
export const runesOf = (text: string): string[] => Array.from(text);

const SURROGATE_PAIRS = /[\ud800-\udbff][\udc00-\udfff]/g;

export const runeCount = (text: string): number => text.length - (text.match(SURROGATE_PAIRS)?.length ?? 0);

export const compareBytes = (a: string, b: string): number => Buffer.compare(Buffer.from(a), Buffer.from(b));

/** Unlike JavaScript's, Go's white space has U+0085 and lacks U+FEFF. */
export function trimSpace(text: string): string {
  const runes = runesOf(text);
  const isKept = (rune: string): boolean => !/\p{White_Space}/u.test(rune);
  return runes.slice(Math.max(0, runes.findIndex(isKept)), runes.findLastIndex(isKept) + 1).join('');
}

export const isInt64 = (value: bigint): boolean => BigInt.asIntN(64, value) === value;
