import { expect, it } from 'vitest';
import { configMap } from '../../test/support/product.ts';
import { release, sourceIn, writeOf } from '../../test/support/snapshot.ts';
import { findingsKey } from './findings.ts';

const keyOf = (version: string, name: string) =>
  findingsKey(writeOf(sourceIn(release(version, [configMap('a'), configMap('b')]), name)));

it.each([
  ['1', 'a', true],
  ['1', 'b', false],
  ['2', 'a', false],
])('tells whether what was found for a at version 1 holds at version %s for %s', (version, name, holds) => {
  expect(keyOf(version, name) === keyOf('1', 'a')).toBe(holds);
});
