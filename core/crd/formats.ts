/** The formats of strings, as kube-openapi checks them. That is often not what their RFCs say. */
import { isDns1123Label, isDns1123Subdomain } from './go/names.ts';
import { parseAddress, parsePrefix } from './go/net.ts';
import { compileRegexp } from './go/regexp.ts';
import { parseDate, parseSpelledDuration } from './go/time.ts';
import { hasDisputedHost, parseRequestUri } from './go/url.ts';

/** Undefined where only the API server can tell. */
export type Verdict = boolean | undefined;
export type Format = (text: string) => Verdict;

const matching =
  (pattern: RegExp): Format =>
  (text) =>
    pattern.test(text);

const uuid = (version: string, variant: string): Format => {
  const groups = ['x{8}', 'x{4}', `${version}x{3}`, `${variant}x{3}`, 'x{12}'];
  return matching(new RegExp(`^${groups.join('-?').replaceAll('x', '[0-9a-f]')}$`, 'i'));
};

const LETTER = String.raw`0-9\p{S}\p{L}`;
const HOSTNAME = String.raw`^(?:[${LETTER}]-?[${LETTER}]{0,62}|(?:[${LETTER}](?:[-${LETTER}]{0,61}[${LETTER}])?\.)+\p{L}{2,63})$`;

function isHostname(text: string): boolean {
  const fits = Buffer.byteLength(text) <= 255 && text.split('.').every((label) => Buffer.byteLength(label) <= 63);
  return fits && compileRegexp(HOSTNAME)?.test(text) === true;
}

const ATOM = /^[\w!#$%&'*+/=?^`{|}~\u0080-\uffff-]+$/;

/** Go takes all of RFC 5322. Comments, quotes, groups and all but a plain name in front are left to it. */
function isEmail(text: string): Verdict {
  const address = /^[A-Za-z ]*<([^<> ]*)>$/.exec(text)?.[1] ?? text;
  if (!address.includes('@')) return false;
  if (/[\s"(),:;<>[\\\]]/.test(address)) return undefined;
  return address.split('@').length === 2 && address.split(/[@.]/).every((atom) => ATOM.test(atom));
}

function isUri(text: string): Verdict {
  const url = parseRequestUri(text);
  return url && hasDisputedHost(url) ? undefined : url !== undefined;
}

function isMac(text: string): Verdict {
  const [, separator] = /^[\da-f]{2}([:-])/i.exec(text) ?? [];
  const digits = separator ? /^[\da-f]{2}$/i : /^[\da-f]{4}$/i;
  const groups = text.split(separator ?? '.');
  if (groups.every((group) => digits.test(group))) return [12, 16, 40].includes(groups.join('').length);
  // Go 1.26 also takes an address without separators.
  return /^[\da-f]{12,40}$/i.test(text) ? undefined : false;
}

function isDateTime(text: string): boolean {
  const [date = '', time = ''] = text.toLowerCase().split('t');
  return parseDate(date) !== undefined && /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d([^\n]\d+)?(z|[+-]\d\d:\d\d)$/u.test(time);
}

const weighted = (digits: string, weigh: (digit: number, place: number) => number): number =>
  digits.split('').reduce((sum, digit, place) => sum + weigh(digit === 'X' ? 10 : Number(digit), place), 0);

function isIsbn(text: string, lengths: readonly number[]): boolean {
  const digits = text.replace(/[\t\n\f\r -]/g, '');
  if (!lengths.includes(digits.length)) return false;
  if (/^\d{9}[\dX]$/.test(digits)) return weighted(digits, (digit, place) => digit * (place + 1)) % 11 === 0;
  return /^\d{13}$/.test(digits) && weighted(digits, (digit, place) => digit * (place % 2 ? 3 : 1)) % 10 === 0;
}

const CARD =
  /^(4\d{12}(\d{3})?|5[1-5]\d{14}|6(011|5\d\d)\d{12}|3[47]\d{13}|3(0[0-5]|[68]\d)\d{11}|(2131|1800|35\d{3})\d{11})$/;

function isCreditCard(text: string): boolean {
  const digits = text.replace(/\D/g, '');
  const luhn = (digit: number, place: number): number =>
    (digits.length - place) % 2 ? digit : 2 * digit - (digit > 4 ? 9 : 0);
  return CARD.test(digits) && weighted(digits, luhn) % 10 === 0;
}

const CHANNEL = String.raw`[\t\n\f\r ]*([1-9]?\d|1\d\d|2[0-4]\d|25[0-5])[\t\n\f\r ]*`;

const FORMATS = new Map<string, Format>([
  ['bsonobjectid', matching(/^[\da-f]{24}$/i)],
  ['uri', isUri],
  ['email', isEmail],
  ['hostname', isHostname],
  ['ipv4', (text) => text.includes('.') && parseAddress(text, 'sloppy') !== undefined],
  ['ipv6', (text) => parseAddress(text)?.bits === 128],
  ['cidr', (text) => parsePrefix(text, 'sloppy') !== undefined],
  ['mac', isMac],
  ['uuid', uuid('x', 'x')],
  ['uuid3', uuid('3', 'x')],
  ['uuid4', uuid('4', '[89ab]')],
  ['uuid5', uuid('5', '[89ab]')],
  ['isbn', (text) => isIsbn(text, [10, 13])],
  ['isbn10', (text) => isIsbn(text, [10])],
  ['isbn13', (text) => isIsbn(text, [13])],
  ['creditcard', isCreditCard],
  ['ssn', matching(/^\d{3}[- ]\d\d[- ]\d{4}$/)],
  ['hexcolor', matching(/^#?([\da-f]{3}){1,2}$/i)],
  ['rgbcolor', matching(new RegExp(`^rgb\\(${CHANNEL},${CHANNEL},${CHANNEL}\\)$`))],
  ['byte', (text) => text.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(text)],
  ['password', () => true],
  ['date', (text) => parseDate(text) !== undefined],
  ['duration', (text) => parseSpelledDuration(text) !== undefined],
  ['datetime', isDateTime],
  // Kubernetes 1.34 knows these two but ignores them, and later releases enforce them.
  ['k8sshortname', (text) => isDns1123Label(text) || undefined],
  ['k8slongname', (text) => isDns1123Subdomain(text) || undefined],
]);

/** Undefined for a format that the server ignores. Dashes in its name do not count. */
export const formatNamed = (name: string): Format | undefined => FORMATS.get(name.replaceAll('-', ''));
