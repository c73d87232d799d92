import { expect, it } from 'vitest';
import { bare, inventory, release } from '../../test/support/snapshot.ts';
import { relevanceAmong } from './relevance.ts';

const ref = (apiVersion: string, kind: string, name: string) => ({ apiVersion, kind, name, namespace: 'ns' });
const records: any = {
  installation: { spec: {} },
  bundledPayload: release('1', [bare('v1', 'ConfigMap', 'a')]),
  inventory: inventory({ guarded: ['ns/login'] }),
};
const object = (apiVersion: string, kind: string, metadata: object, rest = {}): any => ({
  apiVersion,
  kind,
  metadata: { name: 'x', namespace: 'ns', ...metadata },
  ...rest,
});
const podOf = (owner: string, rest = {}) =>
  object('v1', 'Pod', { ownerReferences: [{ kind: 'ReplicaSet', name: `${owner}-1` }] }, rest);
const sliceOf = (name: string) =>
  object('discovery.k8s.io/v1', 'EndpointSlice', { labels: { 'kubernetes.io/service-name': name } });

it.each([
  ['our Pod', podOf('api'), true],
  ["someone else's Pod", podOf('theirs'), false],
  ['one that uses a Secret with our finalizer', podOf('theirs', { usedObjects: ['Secret/ns/login'] }), true],
  ['one with our hashes', object('v1', 'Pod', { annotations: { 'bindata.dev/secret-hashes': 'a=1' } }), true],
  ['an endpoint of our Service', sliceOf('hook'), true],
  ["an endpoint of someone else's", sliceOf('theirs'), false],
  ['a Rollout', object('bindata.dev/v1alpha1', 'Rollout', {}), true],
])('tells whether a change of %s is worth a pass', (_, changed, expected) => {
  const objects = [ref('apps/v1', 'Deployment', 'api'), ref('v1', 'Service', 'hook')];
  expect(relevanceAmong(objects, records)(changed)).toBe(expected);
});
