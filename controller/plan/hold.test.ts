import { expect, it } from 'vitest';
import { release, snapshot, type Given } from '../../test/support/snapshot.ts';
import { holdOf } from './hold.ts';

const [payload, pause] = [release('1', []), { deploymentStage: 'infrastructure-only' }];
const blocks = [
  { reason: 'Conflict', message: 'one' },
  { reason: 'MissingKind', message: 'two' },
];

it.each([
  [{ updateTargetStage: 'data' }, 1, false, /held after stage data.* to core or a later stage/],
  [{ updateTargetStage: 'core' }, 2, false, /held after stage core.* to edge or a later stage/],
  [pause, 1, true, /deployment paused/],
  [{ ...pause, updateTargetStage: 'core' }, 1, true, /deployment paused/],
])('with %j, opens %i stages', (gates, openStages, isPause, message) => {
  expect(holdOf(snapshot({ payload, installation: gates }), [])).toEqual({
    cause: 'asked',
    reason: 'Requested',
    openStages,
    isPause,
    message: expect.stringMatching(message),
  });
});

it.each<[string, Given]>([
  ['without a gate', { payload }],
  ['at a gate on the last stage', { payload, installation: { updateTargetStage: 'edge' } }],
  ['on a finished install', { installed: payload, installation: { ...pause, updateTargetStage: 'data' } }],
])('holds nothing %s', (_, given) => {
  expect(holdOf(snapshot(given), [])).toBeUndefined();
});

it.each<[string, Given, object]>([
  ['all blocks at once, before a gate', { installation: pause }, { reason: 'Conflict', message: 'one\ntwo' }],
  [
    'a fault in the Installation before blocks',
    { wanted: undefined },
    { reason: 'UnknownVersion', message: expect.any(String) },
  ],
])('opens no stage, and reports %s', (_, given, expected) => {
  expect(holdOf(snapshot(given), blocks)).toEqual({ cause: 'fault', ...expected });
});
