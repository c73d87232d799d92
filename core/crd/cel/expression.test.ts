import { expect, it } from 'vitest';
import { faultIn, holdsFor } from './expression.ts';

const object = {
  metadata: { generation: 2 },
  status: { phase: 'Running', replicas: 3, conditions: [{ type: 'Synced', status: 'True', observedGeneration: 2 }] },
};

it.each([
  [
    `status.conditions.filter(e, e.type == 'Synced').all(e, e.observedGeneration == metadata.generation && e.status == 'True')`,
    true,
  ],
  [`status.conditions.exists(e, e.type == 'Failed')`, false],
  [`status.phase in ['Running', 'Done'] && status.replicas >= 3`, true],
  ['has(status.error)', false],
  ['status.missing == 1', false],
  ['spec.size == 1', false],
  ['status.phase', false],
])('%s is %s', (expression, expected) => {
  expect([faultIn(expression), holdsFor(expression, object)]).toEqual([undefined, expected]);
});

it.each(['status.phase ==', 'status.phase = "Running"', 'status.phase.noSuchFunction()'])(
  'cannot run %s',
  (expression) => {
    expect(faultIn(expression)).toEqual(expect.any(String));
  },
);
