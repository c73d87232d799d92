import { expect, it } from 'vitest';
import { isOnMirror, mirrored } from './mirrors.ts';

const mirrors = [{ source: 'docker.io', mirror: 'quay.io/ours' }];

it('keeps the scheme that a program wants before an image', () => {
  expect(mirrored('oci://docker.io/a/b:1', mirrors)).toBe('oci://quay.io/ours/a/b:1');
});

it.each([
  ['a/b:1', true],
  ['oci://docker.io/a/b:1', true],
  ['quay.io/ours/b:1', true],
  ['quay.io/theirs/b:1', false],
  ['quay.io/ours-too/b:1', false],
])('says whether %s comes from a mirror', (image, expected) => {
  expect(isOnMirror(image, mirrors)).toBe(expected);
});
