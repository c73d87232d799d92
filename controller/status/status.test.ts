import { expect, it } from 'vitest';
import { deployment, threeStages } from '../../test/support/product.ts';
import {
  EXEMPT,
  installation,
  live,
  plan,
  release,
  rollout,
  snapshot,
  STUCK,
  type Planned,
} from '../../test/support/snapshot.ts';
import { findCondition } from './conditions.ts';
import { faultStatus, rolloutStatusOf, statusOf } from './status.ts';

const v1 = release('1', threeStages('1'));
const update = { installed: v1, payload: release('2', threeStages('2', { db: threeStages('1')['db']! })) };
const status = (given: Planned, waitTimeoutMs = Infinity) => statusOf(snapshot(given), plan(given), waitTimeoutMs);
const trueIn = ({ conditions = [] }: Pick<ReturnType<typeof status>, 'conditions'>) =>
  conditions.filter((condition) => condition.status === 'True').map(({ type }) => type);
const [gate, pause] = [{ updateTargetStage: 'data' }, { deploymentStage: 'infrastructure-only' }];

it.each<[string, Planned, string[], string]>([
  ['a finished install', { installed: v1 }, ['Ready'], 'Ready'],
  ['a finished install with a pause', { installed: v1, installation: pause }, ['Ready'], 'Ready'],
  ['an update', update, ['Reconciling'], 'Progressing'],
  ['an update that only has to prune', { installed: v1, payload: release('2', []) }, ['Reconciling'], 'Progressing'],
  ['a gate', { ...update, installation: gate }, ['Paused'], 'Requested'],
  [
    'a stuck rollout',
    { installed: v1, live: [live(deployment('web'), {}, STUCK)] },
    ['Stalled'],
    'ProgressDeadlineExceeded',
  ],
  ['a block', { ...update, findings: { blocks: [{ reason: 'Conflict', message: '' }] } }, ['Stalled'], 'Conflict'],
  [
    'a controller that is yet to come',
    { installed: v1, spec: { payloadDigest: 'other' } },
    ['Reconciling'],
    'WaitingForController',
  ],
  ['a suspended update', { ...update, spec: { suspend: true } }, ['Paused'], 'Suspended'],
  ['a suspended, finished install', { installed: v1, spec: { suspend: true } }, ['Ready', 'Paused'], 'Ready'],
])('sums up %s', (_, given, expected, reason) => {
  const result = status(given);
  expect(trueIn(result).filter((type) => ['Ready', 'Reconciling', 'Stalled', 'Paused'].includes(type))).toEqual(
    expected,
  );
  expect(findCondition(result.conditions, 'Ready')?.reason).toBe(reason);
});

it.each<[string, Planned, string[]]>([
  ['at the start', { payload: v1 }, ['False', 'False', 'Unknown', 'Unknown']],
  ['in the second stage', update, ['True', 'True', 'False', 'Unknown']],
  ['at a gate', { ...update, installation: gate }, ['True', 'True', 'False', 'Unknown']],
  ['in a pause', { ...update, installation: pause }, ['True', 'True', 'Unknown', 'Unknown']],
])('has the conditions of the infrastructure and the stages %s', (_, given, expected) => {
  const { conditions } = status(given);
  const types = ['InfrastructureReady', 'StageDataReady', 'StageCoreReady', 'StageEdgeReady'];
  expect(types.map((type) => findCondition(conditions, type)?.status)).toEqual(expected);
});

it('shows the old version as deployed until the last stage is done', () => {
  expect(status(update)).toMatchObject({
    availableVersion: '2',
    targetVersion: '2',
    deployedVersion: '1',
    knownVersions: ['1', '2'],
    reachedStage: 'core',
  });
});

it.each([
  [1000, 'Progressing'],
  [1001, 'StillWaiting'],
])('after %i ms of a wait timeout of 1000, gives the reason %s', (now, reason) => {
  const { conditions } = status({ ...update, now, installation: { status: status(update) } }, 1000);
  expect(findCondition(conditions, 'Reconciling')).toMatchObject({ status: 'True', reason });
});

it.each<[Planned, string, string]>([
  [{ spec: { operators: { webb: {} } } }, 'UnknownOperator', 'Did you mean "web"?'],
  [{ installation: { updateTargetStage: 'tyop' } }, 'InvalidAnnotation', 'It will hold the next update'],
  [{ live: [live(deployment('db'), EXEMPT)] }, 'Exempt', 'Deployment ns/db'],
])('stays ready, and gives notice: %#', (given, reason, message) => {
  const result = status({ installed: v1, ...given });
  expect(result.notices).toEqual([{ reason, message: expect.stringContaining(message) }]);
  expect(trueIn(result)).toContain('Ready');
});

it('lists at most 50 notices of one reason', () => {
  const notices = Array.from({ length: 53 }, (_, n) => ({ reason: 'Kept', message: `${n}` }));
  const result = statusOf(snapshot({ installed: v1 }), { ...plan({ installed: v1 }), notices }, Infinity);
  expect(result.notices).toEqual([...notices.slice(0, 50), { reason: 'Kept', message: 'and 3 more' }]);
});

it('vouches for nothing when the state cannot be read', () => {
  const before = installation({ status: status({ installed: v1 }), generation: 2 });
  const result = faultStatus(before, { state: 'Stalled', reason: 'Damaged', message: '' }, 0);
  expect(trueIn(result)).toEqual(['Stalled']);
  expect(findCondition(result.conditions, 'SecretsInSync')?.status).toBe('Unknown');
  expect(result).toMatchObject({ deployedVersion: '1', observedGeneration: 2 });
});

it.each([
  ['queued', 'Reconciling'],
  ['running', 'Reconciling'],
  ['finished', 'Ready'],
  ['failed', 'Stalled'],
] as const)('shows a %s Rollout as %s', (state, type) => {
  const result = rolloutStatusOf({ rollout: rollout('a'), state, reason: '', message: '', hashes: { a: 'b' } }, 0);
  expect([trueIn(result), result.secretHashes]).toEqual([[type], { a: 'b' }]);
});
