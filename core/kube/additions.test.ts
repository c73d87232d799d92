import { expect, it } from 'vitest';
import { contains, withAdditions } from './additions.ts';

it.each([
  [['b', 'a'], ['a'], true],
  [['b'], ['a'], false],
  [[{ key: 'a', values: ['1', '2'] }], [{ key: 'a', values: ['1'] }], true],
  [{ matchLabels: { a: '1' }, matchExpressions: [] }, { matchLabels: { a: '1' } }, true],
  [{ matchLabels: { a: '2' } }, { matchLabels: { a: '1' } }, false],
  [[{ verbs: ['get'], resourceNames: ['a'] }], [{ verbs: ['get'] }], false],
  [[{ resourceNames: ['a', 'b'] }], [{ resourceNames: ['a'] }], true],
  ['filled', '', true],
  [['apps'], [''], false],
  [undefined, { a: 1 }, false],
  [2, 1, false],
])('tells whether %j still has %j', (value, asked, expected) => {
  expect(contains(value, asked)).toBe(expected);
});

it.each([
  [['a'], ['a'], ['x', 'a'], ['x', 'a']],
  [['b'], ['a'], ['a', 'x'], ['b', 'x']],
  [['a', 'x'], ['a'], ['a', 'x'], ['a', 'x']],
  [
    ['-w', '4'],
    ['-w', '2'],
    ['-w', '2', '-v', '2'],
    ['-w', '4', '-v', '2'],
  ],
  [undefined, ['a'], ['a', 'x'], ['x']],
  [undefined, ['a'], ['a'], undefined],
  [
    { labels: { b: '1' } },
    { labels: { a: '1' } },
    { labels: { a: '1' }, more: ['x'] },
    { labels: { b: '1' }, more: ['x'] },
  ],
  ['set', '', 'filled', 'set'],
])('asks for %j after %j, given %j', (now, before, live, expected) => {
  expect(withAdditions(now, before, live)).toEqual(expected);
});
