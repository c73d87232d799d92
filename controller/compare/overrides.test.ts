import { expect, it } from 'vitest';
import { mirrored } from '../../core/kube/mirrors.ts';
import { release } from '../../test/support/snapshot.ts';
import { isEnabled } from './overrides.ts';

const mirrors = [
  { source: 'quay.io', mirror: 'm/quay' },
  { source: 'quay.io/team/', mirror: 'm/team/' },
  { source: 'ghcr.io/org/app', mirror: 'm/app' },
  { source: 'docker.io', mirror: 'm/hub' },
];

it.each([
  ['quay.io/other/a:1', 'm/quay/other/a:1'],
  ['quay.io/team/a@sha256:00', 'm/team/a@sha256:00'],
  ['quay.io/teamwork/a', 'm/quay/teamwork/a'],
  ['quay.io:5000/a', 'quay.io:5000/a'],
  ['quay.io.example.com/a', 'quay.io.example.com/a'],
  ['ghcr.io/org/app:2', 'm/app:2'],
  ['ghcr.io/org/apple:2', 'ghcr.io/org/apple:2'],
  ['busybox:1', 'm/hub/library/busybox:1'],
  ['team/tool', 'm/hub/team/tool'],
])('mirrors %s as %s', (image, expected) => {
  expect(mirrored(image, mirrors)).toBe(expected);
});

it('finds no override for an operator named like a property of every object', () => {
  expect(isEnabled({ operators: {} }, 'constructor', release('1', []))).toBe(true);
});
