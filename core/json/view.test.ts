import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { fields, flag, list, listOf, number, optional, text, textMap, texts, withDefault, withJson } from './view.ts';

const view = fields({
  name: text,
  replicas: withDefault(number, 1),
  paused: flag,
  args: texts,
  labels: textMap,
  ports: listOf(fields({ port: number })),
  spec: fields({ constructor: text }),
  service: optional(fields({ name: text })),
});
const EMPTY = { replicas: 1, args: [], labels: new Map(), ports: [], spec: { constructor: undefined } };

describe('a view', () => {
  it.each([
    ['nothing', undefined, {}],
    ['a value that is no mapping', ['name'], {}],
    ['fields of other types', { name: 1, replicas: '2', paused: 'true', args: 'a', ports: {}, service: [] }, {}],
    ['scalars', { name: 'a', replicas: 0, paused: false }, { name: 'a', replicas: 0, paused: false }],
    ['a 64-bit integer', { replicas: 2n ** 60n }, { replicas: 2 ** 60 }],
    ['mixed lists', { args: ['a', 1], ports: [null, { port: 80 }] }, { args: ['a'], ports: [{ port: 80 }] }],
    ['a map', { labels: { constructor: 'a', b: 1 } }, { labels: new Map([['constructor', 'a']]) }],
    ['an empty optional mapping', { service: {} }, { service: {} }],
  ])('reads %s', (_what, value, expected) => {
    expect(view(value)).toEqual({ ...EMPTY, ...expected });
  });

  it('has its shape whatever it is given', () => {
    fc.assert(
      fc.property(fc.dictionary(fc.constantFrom(...Object.keys(view({}))), fc.jsonValue()), (value) => {
        expect(view(value)).toMatchObject({ replicas: expect.any(Number), ports: expect.any(Array) });
      }),
      { seed: 1 },
    );
  });
});

it.each([
  [{ args: ['a', 1], unknown: true }, ['a', 1], { args: ['a', 1], unknown: true }],
  [{ args: 'a' }, [], { args: 'a' }],
  [null, [], {}],
])('withJson keeps %j beside its view', (value, args, json) => {
  expect(withJson({ args: list })(value)).toEqual({ args, json });
});
