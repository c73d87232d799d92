import { expect, it } from 'vitest';
import { describeField, difference, intersection, leavesOf, union, valueAt, withValueAt } from './field-sets.ts';

const [A, PORT] = ['k:{"name":"a"}', 'k:{"port":443,"protocol":"TCP"}'];
const set = { 'f:items': { [A]: { '.': {}, 'f:name': {}, 'f:args': {} } }, 'f:size': {} };
const object = { items: [{ name: 'a', args: ['x'] }, { name: 'b' }], ports: [{ port: 443 }], tags: ['t'] };

it('lists the leaves of a set, and puts its parts together again', () => {
  expect(leavesOf(set)).toEqual([['f:items', A, 'f:name'], ['f:items', A, 'f:args'], ['f:size']]);
  expect(difference(set, [['f:items', A]])).toEqual({ 'f:size': {} });
  const paths = [['f:items', A, 'f:args'], ['f:size']];
  expect(union(difference(set, paths), intersection(set, paths))).toEqual(set);
  expect(union({ 'f:a': {} }, { 'f:a': { 'f:b': {} } })).toEqual({ 'f:a': { '.': {}, 'f:b': {} } });
});

it.each([
  [['f:items', A, 'f:args'], 'items[a].args', ['x']],
  [['f:ports', PORT], 'ports[443]', { port: 443 }],
  [['f:tags', 'v:"t"'], 'tags[t]', 't'],
  [['f:labels', 'f:a.b/c'], 'labels["a.b/c"]', undefined],
])('names, reads and removes %j', (path, name, value) => {
  expect([describeField(path), valueAt(object, path)]).toEqual([name, value]);
  expect(valueAt(withValueAt(object, path, undefined), path)).toBeUndefined();
});

it('sets a value, and makes up no item for it', () => {
  expect(withValueAt(object, ['f:items', A, 'f:args'], ['y']).items).toEqual([
    { name: 'a', args: ['y'] },
    { name: 'b' },
  ]);
  expect(withValueAt(object, ['f:items', 'k:{"name":"c"}', 'f:args'], ['y'])).toBe(object);
});
