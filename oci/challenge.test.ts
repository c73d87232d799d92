import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseChallenges } from './challenge.ts';

const read = (header: string) =>
  parseChallenges(header).map(({ scheme, parameters }) => [scheme, Object.fromEntries(parameters)]);

test.each([
  ['Basic', [['basic', {}]]],
  [
    'BEARER Realm = https://a/b?c=d , scope="x:pull,push"',
    [['bearer', { realm: 'https://a/b?c=d', scope: 'x:pull,push' }]],
  ],
  [
    'Basic realm="say \\"Bearer\\"", Bearer realm="r"',
    [
      ['basic', { realm: 'say "Bearer"' }],
      ['bearer', { realm: 'r' }],
    ],
  ],
  ['Bearer realm="never closed', [['bearer', { realm: 'never closed' }]]],
  ['realm="no scheme"', []],
])('reads %s', (header, expected) => expect(read(header)).toEqual(expected));

test('reads back any challenges', () => {
  const word = fc.stringMatching(/^[a-z][a-z_-]{0,8}$/);
  const challenges = fc.array(fc.tuple(word, fc.dictionary(word, fc.string(), { noNullPrototype: true })));
  const parameter = ([name, value]: [string, string]) => `${name}="${value.replace(/["\\]/g, '\\$&')}"`;
  const property = fc.property(challenges, (given) => {
    const header = given.map(([scheme, values]) => `${scheme} ${Object.entries(values).map(parameter).join()}`);
    expect(read(header.join(', '))).toEqual(given);
  });
  fc.assert(property, { numRuns: 500, seed: 1 });
});

test('ends on any text, however long', () => {
  const unit = fc.string({ unit: fc.constantFrom('a', ' ', '=', '"', '\\', ',', '\n'), minLength: 1, maxLength: 6 });
  const property = fc.property(unit, (text) => {
    expect(parseChallenges(`Bearer ,${text.repeat(10_000)}`)[0]?.scheme).toBe('bearer');
  });
  fc.assert(property, { numRuns: 200, seed: 1 });
});
