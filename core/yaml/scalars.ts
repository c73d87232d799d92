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

const LONGEST_WORD = 5;

const INTEGER = /^([-+]?)(0[xX][\da-fA-F]+|0[bB][01]+|0[oO]?[0-7]+|0|[1-9]\d*)$/;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/;

function integerOf(text: string): number | bigint | undefined {
  const [, sign, digits] = INTEGER.exec(text) ?? [];
  // Converting takes quadratic time, and 64 bits are soon exceeded.
  if (digits === undefined || digits.replace(/^0[xXbBoO]?0*/, '').length > 64) return undefined;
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

const withoutUnderscores = (text: string): string =>
  text.startsWith('.') ? text.replace(/(?<=\d)_(?=\d)/g, '') : text.replaceAll('_', '');

/** kubectl's parser also takes a sign after the binary prefix. */
const digitsOf = (text: string): string => withoutUnderscores(text).replace(/^0b(?<sign>[-+])/, '$<sign>0b');

export function readPlainScalar(text: string): Scalar {
  const word = text.length <= LONGEST_WORD ? WORDS.get(text) : undefined;
  if (word !== undefined) return word;
  if (!/^[-+.\d]/.test(text)) return text;
  return integerOf(digitsOf(text)) ?? floatOf(withoutUnderscores(text)) ?? text;
}

/** A tag that kubectl does not know leaves the scalar as text. */
export function readTaggedScalar(text: string, tag: string): Scalar {
  const type = /^!(?:!|<tag:yaml\.org,2002:)(\w+)>?$/.exec(tag)?.[1] ?? '';
  if (type === 'binary') return Buffer.from(text, 'base64').toString();
  return ['int', 'float', 'bool', 'null'].includes(type) ? readPlainScalar(text) : text;
}

/** The text that a key of another type becomes. */
export function readKey(value: boolean | number | bigint, spelling: string | undefined): string {
  if (typeof value === 'boolean') return String(value);
  const isInteger = spelling === undefined ? Number(value) % 1 === 0 : integerOf(digitsOf(spelling)) !== undefined;
  return isInteger ? String(value) : floatKey(Math.fround(Number(value)));
}

/** kubectl prints such a key as Go does a 32-bit float: in the fewest digits, and with an exponent from a million. */
function floatKey(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? '.nan' : `${value < 0 ? '-' : ''}.inf`;
  const candidates = Array.from({ length: 9 }, (_item, decimals) => value.toExponential(decimals));
  const shortest = candidates.find((one) => Math.fround(Number(one)) === value) ?? '';
  const exponent = Number(shortest.split('e')[1]);
  return exponent < -4 || exponent >= 6 ? shortest.replace(/(?<=e[-+])\d$/, '0$&') : String(Number(shortest));
}

/** Of the blanks and breaks between two words, one newline becomes a space, and each further one stays. */
export function foldBreaks(space: string): string {
  const breaks = space.replace(/[ \t]+/g, '');
  return breaks.startsWith('\n') ? breaks.slice(1) || ' ' : breaks || space;
}

const ESCAPES: ReadonlyMap<string, string> = new Map([
  ...Object.entries({ 0: '\0', a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r', e: '\x1b' }),
  ...Object.entries({ N: '\u0085', _: '\u00a0', L: '\u2028', P: '\u2029' }),
  ...['\t', ' ', '"', "'", '/', '\\'].map((character): [string, string] => [character, character]),
]);

/** What an escape in double quotes stands for, if it is one. */
export function unescape(escape: string): string | undefined {
  if (escape.length === 2) return ESCAPES.get(escape.charAt(1));
  const code = parseInt(escape.slice(2), 16);
  return code <= 0x10ffff ? String.fromCodePoint(code) : undefined;
}
