import { expect, it } from 'vitest';
import { ignoredPaths, unusedEntries } from './ignored.ts';

const ref = { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'shop', name: 'api' };

it.each([
  [{ kind: 'Deployment' }, true],
  [{ kind: 'Deployment.apps', namespace: 'shop', name: 'api' }, true],
  [{ kind: 'Deployment.example.com' }, false],
  [{ kind: 'Deployment', name: 'web' }, false],
  [{ kind: 'Deployment', namespace: 'other' }, false],
])('tells whether %j selects an object', (entry, isSelected) => {
  const spec = { ignoreFields: [{ ...entry, paths: ['spec.replicas'] }] };
  expect(ignoredPaths(spec, ref)).toEqual(isSelected ? ['spec.replicas'] : []);
  expect(unusedEntries(spec, [ref])).toHaveLength(isSelected ? 0 : 1);
});
