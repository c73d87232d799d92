import fc from 'fast-check';
import { expect, test } from 'vitest';
import { provablyIncludes } from './inclusion.ts';
import { compileRegexp } from './regexp.ts';

const LABEL = '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$';

test.each([
  [LABEL, '^[a-z0-9]([-a-z0-9_]*[a-z0-9])?$'],
  ['^[a-z]{1,63}$', '^[a-z]{1,253}$'],
  ['^(ms|s|m)$', '^(h|m|ms|s)$'],
  ['^https://.+$', '^https?://'],
  ['^abc$', '(?i)^ABC$'],
  ['^[[:alpha:]]+$', '^\\pL+$'],
  ['^a$', '(?m)^a$'],
  ['^a b$', '\\bb'],
  ['^a$', '^a$|^b$'],
  ['', '.*'],
])('%s is included in %s, and not the other way round unless they are the same', (narrower, wider) => {
  expect(provablyIncludes(wider, narrower)).toBe(true);
  expect(provablyIncludes(narrower, wider)).toBe(narrower === '');
});

test.each([
  ['a match may stand anywhere', '[a-z]+', '^[a-z0-9]+$'],
  ['a dot is no newline', '', '^.*$'],
  ['the Kelvin sign is a k', '(?i)^k$', '^[kK]$'],
  ['an open quote swallows the bar', '\\Qa', '\\Qa|b'],
  ['the pattern is invalid', '^a$', '^(a$'],
  ['the added alternative is invalid', '^a$', '^a$|(?!b)'],
  ['the proof is too long', '^[ab]*a[ab]{24}$', '^[abc]*a[abc]{24}$'],
])('there is no proof where %s', (_why, narrower, wider) => {
  expect(provablyIncludes(wider, narrower)).toBe(false);
});

const ATOMS = String.raw`a b k - . [ab] [^a] \w \W \s \pL (?i:k) (?s:.) ^ $ (?m:^) (?m:$) \b \B`.split(' ');
const { pattern } = fc.letrec<{ pattern: string }>((tie) => ({
  pattern: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(...ATOMS),
    fc.array(tie('pattern'), { minLength: 2, maxLength: 3 }).map((parts) => parts.join('')),
    fc.tuple(tie('pattern'), tie('pattern')).map(([a, b]) => `(${a}|${b})`),
    fc.tuple(tie('pattern'), fc.constantFrom('*', '+', '?', '{2}', '{1,2}?')).map(([a, times]) => `(${a})${times}`),
  ),
}));
const anchored = fc.oneof(
  pattern,
  pattern.map((inner) => `^${inner}$`),
);

const LETTERS = ['a', 'b', 'k', '\u212a', '-', '\n', '1'];
const textsUpTo = (length) =>
  length === 0 ? [''] : ['', ...textsUpTo(length - 1).flatMap((text) => LETTERS.map((letter) => text + letter))];

test('no text contradicts a proof', () => {
  const texts = textsUpTo(3);
  let proofs = 0;
  const property = fc.property(anchored, anchored, (narrower, wider) => {
    if (!provablyIncludes(wider, narrower)) return;
    const [narrow, wide] = [compileRegexp(narrower), compileRegexp(wider)];
    const accepted = texts.filter((text) => narrow.test(text));
    if (accepted.length > 0 && !texts.every((text) => wide.test(text))) proofs++;
    expect(accepted.filter((text) => !wide.test(text))).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: process.env.BINDATA_SOAK ? 20_000 : 1000 });
  expect(proofs).toBeGreaterThan(20);
});
