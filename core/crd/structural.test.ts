import { expect, it } from 'vitest';
import { Structural } from './structural.ts';

const KEEP = { 'x-kubernetes-preserve-unknown-fields': true };
const text = { type: 'string' };

it.each([
  [{}, undefined],
  [KEEP, Structural.ANY],
  [{ additionalProperties: true }, Structural.BARE],
  [{ additionalProperties: true, ...KEEP }, Structural.BARE],
])('in %j, a field that is not listed is kept as %j', (schema, expected) => {
  for (const name of ['a', 'constructor', '__proto__', 'kind'])
    expect(new Structural(schema).field(name)).toBe(expected);
});

it.each([
  [{ type: 'object', properties: { a: text } }, true],
  [{ ...KEEP, properties: { a: text } }, false],
  [{ type: 'object', additionalProperties: { ...KEEP } }, false],
])('below %j, rules run: %s', (schema, runs) => {
  expect(new Structural(schema).field('a')!.runsRules).toBe(runs);
});

it('lists the paths that it describes', () => {
  const properties = { 'a.b': { items: { additionalProperties: text } }, c: KEEP };
  expect(new Structural({ properties }).paths()).toEqual(['a\\.b', 'a\\.b[]', 'a\\.b[].*', 'c']);
});
