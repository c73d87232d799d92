import { expect, it } from 'vitest';
import { bare, live } from '../../test/support/snapshot.ts';
import { stuckPodOf } from './stuck-pod.ts';

const STATES = {
  ready: { conditions: [{ type: 'Ready', status: 'True' }], containerStatuses: [{ state: {} }] },
  running: { containerStatuses: [{ state: {} }] },
  crashing: { containerStatuses: [{ state: {} }, { state: { waiting: { reason: 'CrashLoopBackOff' } } }] },
};

function verdict(pods: string[], spec = {}) {
  const status = { observedGeneration: 1, currentRevision: 'old', updateRevision: 'new' };
  const objects = pods.map((words, ordinal) => {
    const [revision, state] = words.split(' ');
    return live(
      bare('v1', 'Pod', `db-${ordinal}`),
      { labels: { 'controller-revision-hash': revision } },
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
