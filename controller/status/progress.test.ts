import { expect, it } from 'vitest';
import { deployment, threeStages } from '../../test/support/product.ts';
import {
  failing,
  installation,
  live,
  plan,
  release,
  ROLLING,
  snapshot,
  sourceIn,
  STUCK,
  type Planned,
} from '../../test/support/snapshot.ts';
import { queued, READY, stalled, waiting } from '../model/health.ts';
import { operatorProgress, stageProgress, troubleIn } from './progress.ts';

const [v1, v2] = [release('1', threeStages('1')), release('2', threeStages('2'))];
const db = (status: object) => ({ live: [live(deployment('db'), {}, status)] });
const unfinished = { installed: v1, inventory: { settled: false } };
const dbDone = { installed: v1, payload: release('2', threeStages('2', { db: threeStages('1')['db']! })) };

it.each<[string, Planned, string, string]>([
  ['a finished install', { installed: v1 }, 'Ready Ready Ready', 'Complete Complete Complete'],
  [
    'an update that begins',
    { installed: v1, payload: v2 },
    'Progressing Pending Pending',
    'Progressing Pending Pending',
  ],
  [
    'a stuck update',
    { ...unfinished, ...db(STUCK) },
    'Stalled Pending Pending',
    'ProgressDeadlineExceeded Pending Pending',
  ],
  [
    'trouble after the install',
    { installed: v1, ...db(ROLLING) },
    'Progressing Ready Ready',
    'Progressing Complete Complete',
  ],
  [
    'a refused write',
    { payload: v1, retries: failing(sourceIn(v1)) },
    'Stalled Pending Pending',
    'Failed Pending Pending',
  ],
  ['a gate', { ...dbDone, installation: { updateTargetStage: 'data' } }, 'Ready Held Pending', 'Complete Held Held'],
  [
    'a blocked install',
    { payload: v1, findings: { blocks: [{ reason: 'Conflict', message: '' }] } },
    'Pending Pending Pending',
    'Pending Pending Pending',
  ],
  [
    'a disabled operator',
    { installed: v1, spec: { operators: { api: { enabled: false } } } },
    'Ready Ready Ready',
    'Complete Disabled Complete',
  ],
])('tells the states of stages and operators in %s', (_, given, stages, operators) => {
  const planned = plan(given);
  const states = (items: readonly { state: string }[]) => items.map(({ state }) => state).join(' ');
  expect(states(stageProgress(planned))).toBe(stages);
  expect(states(operatorProgress(planned, stageProgress(planned), snapshot(given).installation))).toBe(operators);
});

it('says what a later stage waits for, and which version its operator still runs', () => {
  const planned = plan({ installed: v1, payload: v2 });
  expect(operatorProgress(planned, stageProgress(planned), installation())[2]).toEqual({
    name: 'web',
    stage: 'edge',
    version: '1',
    state: 'Pending',
    message: 'db not yet ready',
  });
});

it.each([
  [[READY, READY], 'Ready', 'Ready'],
  [[waiting('a'), waiting('b')], 'Progressing', 'db: a; api: b'],
  [[queued('a'), waiting('b')], 'Progressing', 'api: b'],
  [[waiting('a'), stalled('JobFailed', 'b')], 'JobFailed', 'api: b'],
  [[stalled('ProgressDeadlineExceeded', 'db timed out'), READY], 'ProgressDeadlineExceeded', 'db timed out'],
])('reports the operators that are worst off: %#', (healths, reason, message) => {
  const objects: any[] = healths.map((health, place) => ({ health, operator: ['db', 'api'][place] }));
  expect(troubleIn(objects)).toMatchObject({ reason, message });
});
