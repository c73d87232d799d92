import { expect, it } from 'vitest';
import { dataDigestOf, secretValue } from './secrets.ts';

const data = { a: 'b25l', b: '/wA=' };

it.each<[string, any, boolean]>([
  ['other labels', { data, metadata: { labels: { a: 'b' } } }, true],
  ['another order of keys', { data: { b: data.b, a: data.a } }, true],
  ['another value', { data: { ...data, a: 'dHdv' } }, false],
  ['a further key', { data: { ...data, c: '' } }, false],
])('tells whether the digest stays with %s', (_, other, stays) => {
  expect(dataDigestOf(other) === dataDigestOf({ data })).toBe(stays);
});

it('has one digest for absent and empty data, which the server does not tell apart', () => {
  expect(dataDigestOf({})).toBe(dataDigestOf({ data: {} }));
});

it.each([
  [{ data }, 'b', [0xff, 0]],
  [{ data }, 'c', []],
  [undefined, 'a', []],
])('decodes from %j the key %s', (object, key, bytes) => {
  expect([...secretValue(object, key)]).toEqual(bytes);
});
