import { describe, expect, it } from 'vitest';
import { jsonPatch, mergePatch } from './patch.ts';

const target = () => ({ a: { b: 1, 'x/y~': 2 }, list: [1, 2, 3] });

describe('a JSON patch', () => {
  it.each([
    [{ op: 'add', path: '/list/1', value: 9 }, { list: [1, 9, 2, 3] }],
    [{ op: 'add', path: '/list/-', value: null }, { list: [1, 2, 3, null] }],
    [{ op: 'add', path: '/a/b', value: 5 }, { a: { b: 5, 'x/y~': 2 } }],
    [{ op: 'remove', path: '/a/x~1y~0' }, { a: { b: 1 } }],
    [{ op: 'remove', path: '/list/0' }, { list: [2, 3] }],
    [{ op: 'replace', path: '/list/2', value: 2n ** 62n }, { list: [1, 2, 2n ** 62n] }],
    [{ op: 'move', from: '/list/0', path: '/list/2' }, { list: [2, 3, 1] }],
    [{ op: 'copy', from: '/a/b', path: '/c' }, { c: 1 }],
    [{ op: 'test', path: '/list', value: [1, 2, 3] }, {}],
  ])('carries out operation %#, and leaves its input alone', (operation, change) => {
    const input = target();
    expect(jsonPatch(input, [operation])).toEqual({ ...target(), ...change });
    expect(input).toEqual(target());
  });

  it.each([
    [{ op: 'replace', path: '/a/c', value: 1 }, 'there is no "c"'],
    [{ op: 'add', path: '/z/y', value: 1 }, 'there is no "z"'],
    [{ op: 'add', path: '/constructor/prototype', value: 1 }, 'there is no "constructor"'],
    [{ op: 'add', path: '/list/4', value: 1 }, 'has no item "4"'],
    [{ op: 'remove', path: '/list/-' }, 'has no item "-"'],
    [{ op: 'add', path: '/a/b/c', value: 1 }, 'not a mapping'],
    [{ op: 'add', path: 'a.b', value: 1 }, 'must start with a slash'],
    [{ op: 'add', path: '/a' }, 'lacks a value'],
    [{ op: 'delete', path: '/a' }, 'not an op'],
    [{ op: 'test', path: '/a/b', value: 2 }, '/a/b is 1, not 2'],
  ])('refuses operation %#', (operation, message) => {
    expect(() => jsonPatch(target(), [operation])).toThrow(message);
  });
});

it('a merge patch merges mappings, replaces lists and removes on null', () => {
  const patch = { a: { b: null, c: { d: null, e: 1 } }, list: [4] };
  expect(mergePatch(target(), patch)).toEqual({ a: { 'x/y~': 2, c: { e: 1 } }, list: [4] });
});
