import { expect, it } from 'vitest';
import { isKeptFromGitOps, isRetained, mayBeRecreated } from './retention.ts';

it.each([
  ['apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'crds', true, false, true],
  ['v1', 'Namespace', 'namespaces', true, false, true],
  ['v1', 'PersistentVolume', 'config', true, false, false],
  ['v1', 'PersistentVolumeClaim', 'config', true, false, false],
  ['v1', 'Secret', 'config', false, false, false],
  ['v1', 'ConfigMap', 'resources', false, true, false],
  ['apps/v1', 'Deployment', 'workloads', false, true, false],
  ['example.com/v1', 'Widget', 'resources', true, false, false],
  ['example.com/v1', 'Namespace', 'config', false, false, false],
] as const)(
  'knows which deletions %s %s in the phase %s is spared',
  (apiVersion, kind, phase, retained, recreated, kept) => {
    const object = { apiVersion, kind, phase, metadata: { name: 'a' } };
    expect([isRetained(object), mayBeRecreated(object), isKeptFromGitOps(object)]).toEqual([retained, recreated, kept]);
  },
);

it.each([
  [undefined, true],
  [[], true],
  [[{ metadata: { name: 'data' } }], false],
])('tells whether to recreate a StatefulSet with the claims %j', (volumeClaimTemplates, expected) => {
  expect(
    mayBeRecreated({
      apiVersion: 'apps/v1',
      kind: 'StatefulSet',
      metadata: { name: 'a' },
      spec: { volumeClaimTemplates },
    }),
  ).toBe(expected);
});
