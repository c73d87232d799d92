/** Kubernetes' semver library. */
import compareVersions from 'semver/functions/compare.js';
import { overload, type Overload } from './overloads.ts';
import { fail, giveUp, type Types } from './values.ts';

const NUMBER = String.raw`(?:0|[1-9]\d*)`;
const PRERELEASE = String.raw`(?:${NUMBER}|\d*[A-Za-z-][\dA-Za-z-]*)`;
const FORM = new RegExp(
  String.raw`^${NUMBER}\.${NUMBER}\.${NUMBER}(?:-${PRERELEASE}(?:\.${PRERELEASE})*)?(?:\+[\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*)?$`,
);

/** Takes a leading `v`, leading zeros, and a version that stops after its major or minor number. */
function normalized(text: string): string {
  const [major = '', minor = '0', ...rest] = text.replace(/^v/, '').split('.');
  const trimmed = (part: string): string => (part.length > 1 ? part.replace(/^0*/, '').replace(/^(?!\d)/, '0') : part);
  return [major, minor, rest.length > 0 ? rest.join('.') : '0'].map(trimmed).join('.');
}

function parse(text: string, normalizes = false): Types['semver'] | undefined {
  if (text.length > 250 || /\d{16}/.test(text)) giveUp('it reads a very long version');
  const version = normalizes ? normalized(text) : text;
  return FORM.test(version) ? { type: 'semver', text: version } : undefined;
}

export const VERSIONS: readonly Overload[] = [
  overload('semver', ['string'], (text) => parse(text) ?? fail()),
  overload('semver', ['string', 'bool'], (text, normalizes) => parse(text, normalizes) ?? fail()),
  overload('isSemver', ['string'], (text) => parse(text) !== undefined),
  overload('isSemver', ['string', 'bool'], (text, normalizes) => parse(text, normalizes) !== undefined),
  overload('isGreaterThan', ['semver', 'semver'], (a, b) => compareVersions(a.text, b.text) > 0),
  overload('isLessThan', ['semver', 'semver'], (a, b) => compareVersions(a.text, b.text) < 0),
  overload('compareTo', ['semver', 'semver'], (a, b) => BigInt(compareVersions(a.text, b.text))),
  ...['major', 'minor', 'patch'].map((name, place) =>
    overload(name, ['semver'], ({ text }) => BigInt(text.split(/[.+-]/)[place] ?? '')),
  ),
];
