import { createHash } from 'node:crypto';
import { expect, it } from 'vitest';
import { ALPHABETS } from '../../core/payload/recipe.ts';
import { piecesOf } from './random-parts.ts';

const bytesFor = (seed: string, length: number) =>
  createHash('shake256', { outputLength: length }).update(seed).digest();
const drawn = (alphabet: string, length: number) => (seed: string) =>
  [...bytesFor(seed, length)].map((byte) => alphabet[byte % alphabet.length]).join('');
const alphanumeric = drawn(ALPHABETS.letters + ALPHABETS.digits, 10);
const printable = String.fromCharCode(...Array.from({ length: 95 }, (_item, n) => 32 + n));

const formOf = (samples: (string | Buffer)[]) =>
  piecesOf(samples.map((sample) => Buffer.from(sample)))?.map((piece) =>
    typeof piece === 'string' ? piece : piece.maker,
  );

it.each([
  ['letters and digits', alphanumeric, [{ make: 'letters', length: 10 }]],
  ['printable signs', drawn(printable, 32), [{ make: 'letters', length: 32 }]],
  ['digits', drawn(ALPHABETS.digits, 6), [{ make: 'digits', length: 6 }]],
  ['base64', (seed: string) => bytesFor(seed, 32).toString('base64'), [{ make: 'base64', length: 32 }]],
  [
    'base64 without padding',
    (seed: string) => bytesFor(seed, 24).toString('base64'),
    [{ make: 'letters', length: 32 }],
  ],
  ['raw bytes', (seed: string) => bytesFor(seed, 16), [{ make: 'bytes', length: 16 }]],
  [
    'part of a URL',
    (seed: string) => `x://max:${alphanumeric(seed)}@db`,
    ['x://max:', { make: 'letters', length: 10 }, '@db'],
  ],
])('describes %s in the same way for any samples', (_form, sample, expected) => {
  const forms = Array.from({ length: 300 }, (_item, run) => formOf([1, 2, 3, 4].map((n) => sample(`${run} ${n}`))));
  expect([...new Set(forms.map((form) => JSON.stringify(form)))]).toEqual([JSON.stringify(expected)]);
});

it('gives up on a value whose length changes', () => {
  expect(formOf(['7', '42', '1', '9'])).toBeUndefined();
});
