import { expect, it } from 'vitest';
import { decode } from './decoding.ts';
import { pathTo } from './paths.ts';
import { Structural } from './structural.ts';

const KEEP = { 'x-kubernetes-preserve-unknown-fields': true };
const EMBEDDED = { 'x-kubernetes-embedded-resource': true };
const object = (properties = {}, more = {}) => ({ type: 'object', properties, ...more });
const list = (items, more = {}) => ({ type: 'array', items, ...more });
const one = { type: 'integer', default: 1 };

it.each<[string, any, any, any, string[]]>([
  ['an unlisted field', object(), { a: { b: 1 } }, {}, ['a']],
  [
    'an object that preserves, down to a listed field',
    object({ a: object() }, KEEP),
    { a: { x: 1 }, b: { x: 1 } },
    { a: {}, b: { x: 1 } },
    ['a.x'],
  ],
  [
    'a list that preserves',
    list(list(object({ a: object() })), KEEP),
    [[{ a: { x: 1 }, b: 1 }]],
    [[{ a: {}, b: 1 }]],
    ['[][].a.x'],
  ],
  [
    'a map without a schema',
    object({}, { additionalProperties: true }),
    { a: 1, b: [{ x: 1 }] },
    { a: 1, b: [{}] },
    ['b[].x'],
  ],
  ['an object in the place of a string', { type: 'string' }, { a: 1 }, {}, ['a']],
  [
    'nulls',
    object({ a: object(), b: object({}, { nullable: true }) }, KEEP),
    { a: null, b: null, c: null },
    { b: null, c: null },
    ['a'],
  ],
  ['nulls with a default', object({ a: one, b: list(one) }), { a: null, b: [null] }, { a: 1, b: [1] }, ['a', 'b[]']],
  ['defaults within a default', object({ a: object({ b: one }, { default: {} }) }), {}, { a: { b: 1 } }, []],
  [
    'an embedded resource',
    object({}, EMBEDDED),
    {
      apiVersion: 'v1',
      kind: 1,
      spec: 1,
      metadata: { name: 'a', owner: 'b', labels: { c: 1 }, creationTimestamp: null },
    },
    { apiVersion: 'v1', metadata: { name: 'a' } },
    ['kind', 'metadata.labels', 'metadata.owner', 'spec'],
  ],
])('decodes %s', (_case, schema, value, expected, lost) => {
  const original = structuredClone(value);
  const decoded = decode(value, new Structural(schema));
  expect([decoded.value, decoded.losses.map(({ place }) => pathTo(place))]).toEqual([expected, lost]);
  expect(value).toEqual(original);
});

it('keeps a field that is called __proto__ a field', () => {
  const { value } = decode(JSON.parse('{"__proto__":{"a":1}}'), new Structural(object({ b: one }, KEEP)));
  expect(JSON.stringify(value)).toBe('{"__proto__":{"a":1},"b":1}');
});
