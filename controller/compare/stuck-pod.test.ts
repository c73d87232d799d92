import { expect, it } from 'vitest';
import { bare, live } from '../../test/support/snapshot.ts';
import { stuckPodOf } from './stuck-pod.ts';

const STATES = {
  ready: { conditions: [{ type: 'Ready', status: 'True' }], containerStatuses: [{ state: {} }] },
  initialized: { conditions: [{ type: 'Initialized', status: 'True' }] },
  pending: {},
  running: { containerStatuses: [{ state: {} }] },
  crashing: { containerStatuses: [{ state: {} }, { state: { waiting: { reason: 'CrashLoopBackOff' } } }] },
};

function verdict(pods: string[], spec = {}, labels = {}) {
  const status = { observedGeneration: 1, currentRevision: 'old', updateRevision: 'new' };
  const objects = pods.map((words, ordinal) => {
    const [revision, state] = words.split(' ');
    return live(
      bare('v1', 'Pod', `db-${ordinal}`),
      { labels: { 'controller-revision-hash': revision, ...labels } },
      STATES[state!],
    );
  });
  const stuck = stuckPodOf(live(bare('apps/v1', 'StatefulSet', 'db', { spec }), {}, status), objects);
  return stuck && `${stuck.isSafe ? 'delete' : 'advise on'} ${stuck.pod.metadata.name}`;
}

it.each<[string[], object, string | undefined]>([
  [['old ready', 'new crashing'], {}, undefined],
  [['abandoned running', 'abandoned ready'], {}, 'delete db-0'],
  [['old ready', 'old crashing'], {}, 'delete db-1'],
  [['old crashing', 'new ready'], {}, 'delete db-0'],
  [['old crashing', 'old ready'], {}, 'advise on db-0'],
  [['old running'], {}, 'advise on db-0'],
  [['old crashing'], { updateStrategy: { rollingUpdate: { partition: 1 } } }, undefined],
  [['abandoned crashing'], { updateStrategy: { type: 'OnDelete' } }, undefined],
  [['abandoned crashing'], { podManagementPolicy: 'Parallel' }, undefined],
])('judges the Pods %j under %j', (pods, spec, expected) => {
  expect(verdict(pods, spec)).toBe(expected);
});

it.each([
  ['abandoned pending', 'advise on db-0'],
  ['old pending', 'advise on db-0'],
  ['abandoned initialized', 'delete db-0'],
])('deletes a Pod that Velero has restored only once its volumes are filled: %s', (pod, expected) => {
  expect(verdict([pod], {}, { 'velero.io/restore-name': 'restore' })).toBe(expected);
});
