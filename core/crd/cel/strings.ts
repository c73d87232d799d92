/** The functions on strings: CEL's own, its strings extension in version 2, and Kubernetes' regex library. */
import type { RE2JS } from 're2js';
import { compileRegexp, findAll } from '../go/regexp.ts';
import { runeCount, runesOf, trimSpace } from '../go/text.ts';
import { overload, type Overload } from './overloads.ts';
import { fail, giveUp, is, list, type List } from './values.ts';

const regexp = (pattern: string): RE2JS => compileRegexp(pattern) ?? fail();

function substring(text: string, start: bigint, end?: bigint): string {
  const runes = runesOf(text);
  const last = end ?? BigInt(runes.length);
  return start < 0n || start > last || last > runes.length ? fail() : runes.slice(Number(start), Number(last)).join('');
}

/** Releases of CEL differ on a search that starts beyond the text. */
function search(text: string, part: string, from: bigint, method: 'indexOf' | 'lastIndexOf'): bigint {
  if (from < 0n || from >= runeCount(text)) giveUp('it searches from beyond a string');
  return runeIndex(text, text[method](part, substring(text, 0n, from).length));
}

const runeIndex = (text: string, index: number): bigint => BigInt(index < 0 ? -1 : runeCount(text.slice(0, index)));

/** At most `most` pieces, of which the last holds the rest. A negative number sets no limit. */
function split(text: string, separator: string, most = -1n): string[] {
  const pieces = separator === '' ? runesOf(text) : text.split(separator);
  if (most < 0n || most >= pieces.length) return pieces;
  const last = Number(most) - 1;
  return last < 0 ? [] : [...pieces.slice(0, last), pieces.slice(last).join(separator)];
}

function replace(text: string, old: string, replacement: string, most = -1n): string {
  const pieces = old === '' ? ['', ...runesOf(text), ''] : text.split(old);
  return pieces.reduce((done, piece, i) => done + (most < 0n || i <= most ? replacement : old) + piece);
}

const join = ({ items }: List, separator = ''): string =>
  items.map((item) => (is('string', item) ? item : fail())).join(separator);

function format(template: string, { items }: List): string {
  const rest = [...items];
  return template.replace(/%(.?)/gs, (_clause, verb: string) => {
    if (verb === '%') return '%';
    const value = rest.shift() ?? null;
    if ((verb === 's' && is('string', value)) || (/[sd]/.test(verb) && is('int', value))) return String(value);
    return giveUp('it formats more than strings and integers');
  });
}

const QUOTED = '\u0007\b\f\n\r\t\v\\"';
const quote = (text: string): string =>
  `"${runesOf(text)
    .map((rune) => (QUOTED.includes(rune) ? `\\${'abfnrtv\\"'[QUOTED.indexOf(rune)]}` : rune))
    .join('')}"`;

export const STRINGS: readonly Overload[] = [
  overload('size', ['string'], (text) => BigInt(runeCount(text))),
  overload('contains', ['string', 'string'], (text, part) => text.includes(part)),
  overload('startsWith', ['string', 'string'], (text, part) => text.startsWith(part)),
  overload('endsWith', ['string', 'string'], (text, part) => text.endsWith(part)),
  overload('matches', ['string', 'string'], (text, pattern) => regexp(pattern).test(text)),
  overload('find', ['string', 'string'], (text, pattern) => findAll(regexp(pattern), text)[0] ?? ''),
  overload('findAll', ['string', 'string'], (text, pattern) => list(findAll(regexp(pattern), text))),
  overload('findAll', ['string', 'string', 'int'], (text, pattern, most) =>
    list(findAll(regexp(pattern), text).slice(0, most < 0n ? undefined : Number(most))),
  ),
  overload('charAt', ['string', 'int'], (text, index) => runesOf(substring(text, index))[0] ?? ''),
  ...(['indexOf', 'lastIndexOf'] as const).flatMap((method) => [
    overload(method, ['string', 'string'], (text, part) => runeIndex(text, text[method](part))),
    overload(method, ['string', 'string', 'int'], (text, part, from) => search(text, part, from, method)),
  ]),
  overload('lowerAscii', ['string'], (text) => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase())),
  overload('upperAscii', ['string'], (text) => text.replace(/[a-z]+/g, (letters) => letters.toUpperCase())),
  overload('replace', ['string', 'string', 'string'], replace),
  overload('replace', ['string', 'string', 'string', 'int'], replace),
  overload('split', ['string', 'string'], (text, separator) => list(split(text, separator))),
  overload('split', ['string', 'string', 'int'], (text, separator, most) => list(split(text, separator, most))),
  overload('substring', ['string', 'int'], substring),
  overload('substring', ['string', 'int', 'int'], substring),
  overload('trim', ['string'], trimSpace),
  overload('join', ['list'], join),
  overload('join', ['list', 'string'], join),
  overload('format', ['string', 'list'], format),
  overload('strings.quote', ['string'], quote),
];
