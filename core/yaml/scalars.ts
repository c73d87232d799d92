/** What a plain (unquoted) scalar means to kubectl, whose rules are neither YAML 1.1's nor 1.2's. */
export type Scalar = null | boolean | number | bigint | string;

function spellings(words: readonly string[], value: Scalar): [string, Scalar][] {
  return words
    .flatMap((word) => [word, word.toUpperCase(), word.replace(/[a-z]/, (letter) => letter.toUpperCase())])
    .map((word) => [word, value]);
}

const WORDS: ReadonlyMap<string, Scalar> = new Map([
  ...spellings(['y', 'yes', 'on', 'true'], true),
  ...spellings(['n', 'no', 'off', 'false'], false),
  ...spellings(['', '~', 'null'], null),
  ...spellings(['.inf', '+.inf'], Infinity),
  ...spellings(['-.inf'], -Infinity),
  ...['.nan', '.NaN', '.NAN'].map((word): [string, Scalar] => [word, NaN]),
]);

const INTEGER = /^([-+]?)(0[xX][\da-fA-F]+|0[bB][01]+|0[oO]?[0-7]+|0|[1-9]\d*)$/;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/;

function integerOf(text: string): number | bigint | undefined {
  const [, sign, digits] = INTEGER.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const magnitude = BigInt(digits.replace(/^0(?=\d)/, '0o'));
  const value = sign === '-' ? -magnitude : magnitude;
  if (value < -(2n ** 63n) || value >= (sign === '' ? 2n ** 64n : 2n ** 63n)) return undefined;
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

function floatOf(text: string): number | bigint | undefined {
  const value = FLOAT.test(text) ? Number(text) : NaN;
  if (!Number.isFinite(value)) return undefined;
  // 1e18 is written back as digits, so it has to equal what those digits read as.
  return integerOf(String(value)) ?? value;
}

export function readPlainScalar(text: string): Scalar {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (!/^[-+.\d]/.test(text)) return text;
  const digits = text.startsWith('.') ? text.replace(/(?<=\d)_(?=\d)/g, '') : text.replaceAll('_', '');
  // kubectl's parser also takes a sign after the binary prefix.
  return integerOf(digits.replace(/^0b(?<sign>[-+])/, '$<sign>0b')) ?? floatOf(digits) ?? text;
}
