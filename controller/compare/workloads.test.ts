import { expect, it } from 'vitest';
import { rolloutHealth } from './workloads.ts';

const timedOut = [
  { type: 'Progressing', reason: 'ProgressDeadlineExceeded', message: 'ReplicaSet "a-1" has timed out progressing.' },
];
const counts = (replicas: number, updatedReplicas: number, availableReplicas: number) => ({
  replicas,
  updatedReplicas,
  availableReplicas,
});

it.each([
  ['Deployment', { replicas: 4 }, counts(4, 4, 4), 'ready', undefined],
  ['Deployment', { replicas: 0 }, {}, 'ready', undefined],
  ['Deployment', { replicas: 4 }, counts(5, 1, 4), 'waiting', 'rollout status: 1/4 replicas updated'],
  ['Deployment', {}, counts(1, 1, 0), 'waiting', 'rollout status: 0/1 replicas available'],
  ['Deployment', {}, counts(2, 1, 1), 'waiting', 'rollout status: 1/1 replicas updated, 1 old still running'],
  [
    'Deployment',
    {},
    { ...counts(2, 1, 1), conditions: timedOut },
    'stalled',
    'a ProgressDeadlineExceeded - ReplicaSet "a-1" has timed out progressing.',
  ],
  [
    'Deployment',
    {},
    { ...counts(2, 1, 1), conditions: timedOut, observedGeneration: 1 },
    'waiting',
    'rollout status: waiting for the update to be observed',
  ],
  [
    'Deployment',
    {},
    { ...counts(1, 1, 1), observedGeneration: 1 },
    'waiting',
    'rollout status: waiting for the update to be observed',
  ],
  [
    'Deployment',
    {},
    { conditions: [{ type: 'ReplicaFailure', message: 'exceeded quota' }] },
    'waiting',
    'rollout status: 0/1 replicas updated (exceeded quota)',
  ],
  [
    'StatefulSet',
    { replicas: 3, updateStrategy: { rollingUpdate: { partition: 2 } } },
    counts(3, 1, 3),
    'ready',
    undefined,
  ],
  [
    'StatefulSet',
    { updateStrategy: { type: 'OnDelete' } },
    counts(1, 0, 1),
    'waiting',
    'rollout status: 0/1 replicas updated; its strategy is OnDelete, so delete its old Pods',
  ],
  [
    'DaemonSet',
    {},
    { desiredNumberScheduled: 3, updatedNumberScheduled: 3, numberAvailable: 2 },
    'waiting',
    'rollout status: 2/3 replicas available',
  ],
  ['DaemonSet', {}, { desiredNumberScheduled: 0 }, 'ready', undefined],
])('a %s with %j and %j is %s', (kind, spec, status, state, message) => {
  const workload = {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name: 'a', generation: 2 },
    spec,
    status: { observedGeneration: 2, ...status },
  };
  const health: any = rolloutHealth(workload, [], { now: 0, progressDeadlineMs: 1 });
  expect([health.state, health.message]).toEqual([state, message]);
});

it.each([
  [{ initContainerStatuses: [{ state: { waiting: { reason: 'CrashLoopBackOff' } } }] }, ' (Pod p: CrashLoopBackOff)'],
  [
    { conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message: 'no nodes' }] },
    ' (Pod p: Unschedulable: no nodes)',
  ],
  [{ containerStatuses: [{ state: { waiting: { reason: 'ContainerCreating' } } }] }, ''],
])("adds the Pod's own reason from %j", (status, reason) => {
  const workload = { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'a' }, status: counts(1, 1, 0) };
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'p' }, status };
  expect(rolloutHealth(workload, [pod], { now: 0, progressDeadlineMs: 1 })).toMatchObject({
    message: `rollout status: 0/1 replicas available${reason}`,
  });
});
