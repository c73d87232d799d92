import { expect, it } from 'vitest';
import { widgetCrd } from '../../test/support/product.ts';
import { droppedVersions, storageVersionOf, strandedVersions } from './storage.ts';

const existing = { ...widgetCrd('x', {}, ['v1', 'v2', 'v3']), status: { storedVersions: ['v2', 'v3'] } };

it.each([
  [['v1', 'v2', 'v3', 'v4'], [], []],
  [['v2', 'v3'], ['v1'], []],
  [['v3'], ['v1', 'v2'], ['v2']],
  [['v4'], ['v1', 'v2', 'v3'], ['v2', 'v3']],
])('a CRD with %j drops %j and strands %j', (versions, dropped, stranded) => {
  const next = widgetCrd('x', {}, versions);
  expect([droppedVersions(existing, next), strandedVersions(existing, next)]).toEqual([dropped, stranded]);
});

it('neither drops nor strands a version that is only no longer served', () => {
  const next = {
    ...existing,
    spec: { versions: existing.spec.versions.map((version) => ({ ...version, served: false })) },
  };
  expect([droppedVersions(existing, next), strandedVersions(existing, next)]).toEqual([[], []]);
});

it('finds the storage version', () => {
  expect(storageVersionOf(existing)).toBe('v3');
});
