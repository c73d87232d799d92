import { expect, it } from 'vitest';
import { bare, managed } from '../../test/support/snapshot.ts';
import { diffOf, removalsOf } from './diff.ts';

const object = (rest: object, kind = 'ConfigMap') => bare('v1', kind, 'a', rest);
const named = (name: string, value = 1) => ({ name, value });

it.each<[string, object, object, object[]]>([
  [
    'changed, removed and added fields',
    { x: { a: 1, b: 1 } },
    { x: { a: 2, c: 1 } },
    [
      { path: 'x.a', before: 1, after: 2 },
      { path: 'x.b', before: 1 },
      { path: 'x.c', after: 1 },
    ],
  ],
  ['a key with a dot', { x: {} }, { x: { 'a.b': 1 } }, [{ path: 'x["a.b"]', after: 1 }]],
  [
    'named items by name',
    { x: [named('a'), named('b')] },
    { x: [named('b', 2)] },
    [
      { path: 'x[a]', before: named('a') },
      { path: 'x[b].value', before: 1, after: 2 },
    ],
  ],
  ['other items by place', { x: [1, 2] }, { x: [1, 3] }, [{ path: 'x[1]', before: 2, after: 3 }]],
  ['lists of different lengths by content', { x: [1, 2] }, { x: [0, 2, 1] }, [{ path: 'x[]', after: 0 }]],
  [
    'nothing that the server keeps',
    { status: { a: 1 }, metadata: { name: 'a', generation: 2, resourceVersion: '3', managedFields: [] } },
    {},
    [],
  ],
])('shows %s', (_, before, after, expected) => {
  expect(diffOf(object(before), object(after), false)).toEqual(expected);
});

it('takes nothing for removed that a partial object lacks', () => {
  expect(diffOf(object({ a: 1, b: 1 }), object({ a: 2 }), true)).toEqual([{ path: 'a', before: 1, after: 2 }]);
});

const annotated = (key: string) => (value: string) => ({ metadata: { name: 'a', annotations: { [key]: value } } });

it.each([
  ['Secret', (a: string) => ({ data: { a } })],
  ['Secret', (a: string) => ({ stringData: { a } })],
  ['Secret', annotated('note')],
  ['ConfigMap', annotated('kubectl.kubernetes.io/last-applied-configuration')],
])('hides what may be secret in a %s: %#', (kind, content) => {
  expect(diffOf(object(content('old'), kind), object(content('new'), kind), false)).toMatchObject([
    { before: '(hidden)', after: '(hidden)' },
  ]);
});

const PORT = { 'f:x': { 'k:{"port":80,"protocol":"TCP"}': { '.': {}, 'f:port': {} } } };

it.each<[string, object, object, any, object[]]>([
  ['a field that only others set', { a: 1, b: 1 }, { b: 2 }, { 'f:a': {}, 'f:b': {} }, [{ path: 'a', before: 1 }]],
  [
    'a whole item',
    { x: [named('a')] },
    { x: [] },
    { 'f:x': { 'k:{"name":"a"}': { '.': {}, 'f:value': {} } } },
    [{ path: 'x[a]', before: named('a') }],
  ],
  [
    'no item whose key the server has defaulted',
    { x: [{ port: 80, protocol: 'TCP' }] },
    { x: [{ port: 80 }] },
    PORT,
    [],
  ],
])('shows as removed %s', (_, before, wanted, fields, expected) => {
  expect(removalsOf(object(before), object(wanted), fields)).toEqual(expected);
});

it("hides a Secret's removed value", () => {
  const [before, wanted] = [object({ data: { a: 'b' } }, 'Secret'), object({}, 'Secret')];
  expect(removalsOf(before, wanted, managed('kubectl', ['data.a']).fieldsV1)).toEqual([
    { path: 'data.a', before: '(hidden)' },
  ]);
});
