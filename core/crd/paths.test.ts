import { expect, it } from 'vitest';
import { isWithin, pathTo, splitPath } from './paths.ts';

it.each([
  [['spec'], 'spec', '', 'spec'],
  [['spec', 'ports', 3, 'name'], 'spec.ports[].name', 'spec.ports[]', 'name'],
  [['spec', 'tls.key'], 'spec.tls\\.key', 'spec', 'tls.key'],
  [['a.b', 'c'], 'a\\.b.c', 'a\\.b', 'c'],
  [['a\\', '*[]'], 'a\\\\.\\*\\[\\]', 'a\\\\', '*[]'],
])('the place %j is %s', (place, path, parent, name) => {
  expect(pathTo(place)).toBe(path);
  expect(splitPath(path)).toEqual({ parent, name });
});

it.each([
  ['spec.tls', true],
  ['spec.tls.key', true],
  ['spec.tls[]', true],
  ['spec.tls\\.key', false],
  ['spec.tlsKey', false],
])('%s is within spec.tls: %s', (path, expected) => {
  expect(isWithin(path, 'spec.tls')).toBe(expected);
});
