import { expect, it } from 'vitest';
import { identityOf, refOf } from '../../core/kube/object.ts';
import { objectsUsedBy } from '../../core/kube/usage.ts';
import { configMap, deployment } from '../../test/support/product.ts';
import { bare, live, release, snapshot, TERMINATING } from '../../test/support/snapshot.ts';
import { manifestsOf, partPods } from './usage.ts';

const of = (apiVersion: string, kind: string, name: string, labels = {}) => ({
  labels,
  ownerReferences: [{ apiVersion, kind, name }],
});
const HASH = { 'pod-template-hash': '5d8f' };
const workloads = [
  deployment('db'),
  bare('apps/v1', 'DaemonSet', 'agent'),
  bare('batch/v1', 'CronJob', 'nightly'),
  bare('v1', 'Pod', 'alone'),
];

it.each<[object, string?]>([
  [of('apps/v1', 'ReplicaSet', 'db-5d8f', HASH), 'theirs'],
  [of('apps/v1', 'ReplicaSet', 'db-agent-5d8f', HASH), 'others'],
  [of('apps/v1', 'ReplicaSet', 'db-copy'), 'others'],
  [of('apps/v1', 'DaemonSet', 'agent'), 'theirs'],
  [of('example.com/v1', 'DaemonSet', 'agent'), 'others'],
  [of('batch/v1', 'Job', 'nightly-29000000'), 'theirs'],
  [of('batch/v1', 'Job', 'nightly-1'), 'others'],
  [{ name: 'alone' }, 'theirs'],
  [{ name: 'alone', namespace: 'other' }, 'others'],
  [TERMINATING],
])('counts a Pod with %j among %s', (...[metadata, part]) => {
  const pod = live(bare('v1', 'Pod', 'a'), metadata);
  const parts = partPods(
    [pod],
    workloads.map((workload) => refOf(live(workload))),
  );
  expect(parts).toEqual({ theirs: [], others: [], ...(part && { [part]: [pod] }) });
});

it("reads workloads with the cluster's overrides, and leaves out what needs nothing", () => {
  const seen = snapshot({
    installed: release('1', [deployment('db'), configMap('a')]),
    spec: { imagePullSecrets: [{ name: 'pull' }] },
  });
  const manifests = manifestsOf(seen.inventory.objects, seen);
  expect(manifests.map((each) => identityOf(refOf(each)))).toEqual(['Deployment.apps/ns/db']);
  expect(objectsUsedBy(manifests[0]!)).toContain('Secret/ns/pull');
});
