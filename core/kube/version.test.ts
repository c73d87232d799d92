import { expect, it } from 'vitest';
import { isOlderRelease } from './version.ts';

it.each([
  ['v1.9.11', '1.10.0', true],
  ['v1.33.4', '1.33.5', true],
  ['v1.31.0-eks-2d5f260', '1.31.0', false],
  ['v1.31.0+k3s1', 'v1.31', false],
  ['v2.0.0', '1.99.0', false],
  ['unknown', '1.31.0', false],
])('%s is older than %s: %s', (version, other, expected) => {
  expect(isOlderRelease(version, other)).toBe(expected);
});
