import { expect, it } from 'vitest';
import { deployment, threeStages } from '../../../test/support/product.ts';
import { consumer, EXEMPT, live, release, rollout, snapshot, type Given } from '../../../test/support/snapshot.ts';
import { planRollouts } from './rollouts.ts';

const payload = release('1', threeStages('1'));
const [OLD, NEW] = [{ 'ns/login': 'old' }, { 'ns/login': 'new' }];
const planned = (given: Given, db = {}, current: Record<string, string> = NEW) =>
  planRollouts(snapshot(given), payload, [consumer('db', db)], current);

it.each([
  [{}, { ...NEW, 'ns/other': 'a' }, 'running', 'Progressing', NEW],
  [{ operators: ['db'], limit: 'app=db' }, NEW, 'running', 'Progressing', NEW],
  [{ operators: ['bd'] }, NEW, 'failed', 'UnknownOperator', undefined],
  [{ limit: 'app in (' }, NEW, 'failed', 'InvalidSelector', undefined],
  [{ limit: 'app=web' }, NEW, 'failed', 'NoMatch', undefined],
  [{ operators: ['api'], limit: 'app=db' }, NEW, 'failed', 'NoMatch', undefined],
  [{}, {}, 'failed', 'SecretMissing', undefined],
])('starts a Rollout of %j with the Secrets %j as %s: %s', (spec, current, state, reason, hashes) => {
  const [progress] = planned({ rollouts: [rollout('a', spec)] }, {}, current);
  expect([progress?.state, progress?.reason, progress?.hashes]).toEqual([state, reason, hashes]);
});

const stalled = { rollout: { state: 'stalled', message: 'timed out' } };
const NEWER = { 'ns/login': 'newer' };

it.each([
  ['has finished', {}, NEW, 'Complete'],
  ['has finished with a still newer value', { stamp: NEWER }, NEWER, 'Complete'],
  ['has not restarted', { stamp: OLD }, NEW, 'Progressing'],
  ['was stuck before its restart', { stamp: OLD, ...stalled }, NEW, 'Progressing'],
  ['got stuck', stalled, NEW, 'ProgressDeadlineExceeded'],
  ['is exempt', { stamp: OLD, live: live(deployment('db'), EXEMPT) }, NEW, 'Exempt'],
])('follows a workload that %s', (_, db, current, reason) => {
  expect(planned({ rollouts: [rollout('a', {}, { secretHashes: NEW })] }, db, current)).toMatchObject([
    { reason, hashes: NEW },
  ]);
});

const ended = (type: string) => ({ conditions: [{ type, status: 'True' }] });

it.each<[string, Given, string[]]>([
  ['in order of creation', { rollouts: [rollout('b'), rollout('a')] }, ['a Progressing', 'b Queued']],
  [
    'the started one first',
    { rollouts: [rollout('a'), rollout('b', {}, { secretHashes: NEW })] },
    ['b Complete', 'a Queued'],
  ],
  ['only once', { rollouts: [rollout('a', {}, ended('Ready')), rollout('b', {}, ended('Stalled'))] }, []],
  ['only of this Installation', { rollouts: [rollout('a', { installation: 'other' })] }, []],
  ['not while suspended', { rollouts: [rollout('a')], spec: { suspend: true } }, ['a Suspended']],
])('runs Rollouts %s', (_, given, expected) => {
  expect(planned(given).map((progress) => `${progress.rollout.name} ${progress.reason}`)).toEqual(expected);
});

const noted = (state: string, status = {}) => ({ ...rollout('b', {}, status), note: { state, hashes: OLD } as any });

it.each<[string, object, object]>([
  ['does not run a restored Rollout that had finished', noted('finished'), { state: 'finished', isPast: true }],
  ['does not run a restored Rollout that had failed', noted('failed'), { state: 'failed', isPast: true }],
  ['goes on with a restored Rollout at its own hashes', noted('running'), { state: 'running', hashes: OLD }],
  ['goes by the status where there is one', noted('finished', { conditions: [] }), { state: 'running', hashes: NEW }],
])('%s', (_, restored: any, expected) => {
  expect(planned({ rollouts: [restored] }, { stamp: {} })).toMatchObject([expected]);
});

it('does not end a Rollout before its status says that it has started', () => {
  const marked = { ...rollout('a'), note: { state: 'running', hashes: NEW } } as const;
  expect(planned({ rollouts: [marked] })).toMatchObject([{ state: 'running', hashes: NEW }]);
});
