import { expect, it } from 'vitest';
import { identityOf } from '../../core/kube/object.ts';
import { actions, rollout, snapshot, type Given } from '../../test/support/snapshot.ts';
import { installationRef, rolloutOf } from '../model/installation.ts';
import { planMarks } from './marks.ts';

const hashes = { 'ns/login': 'new' };
const ENDED = {
  secretHashes: hashes,
  conditions: [{ type: 'Ready', status: 'True', reason: 'Complete', message: '' }],
};
const note = { state: 'finished', reason: 'Complete', message: '', hashes } as const;

it.each<[string, Given, string[]]>([
  ['nothing that is marked', { rollouts: [{ ...rollout('a', {}, ENDED), note }] }, []],
  ['a new Installation', { installation: { origin: 'unmarked' } }, ['patchInstallation model']],
  ['a restored Installation', { installation: { origin: 'restored' } }, ['patchInstallation model']],
  ['an Installation without the label', { installation: { isUnlabelled: true } }, ['patchInstallation model']],
  ['a Rollout without the label', { rollouts: [{ ...rollout('a'), isUnlabelled: true }] }, ['patchRollout a']],
  ['a Rollout that ended under an earlier release', { rollouts: [rollout('a', {}, ENDED)] }, ['patchRollout a']],
  ["no other Installation's Rollout", { rollouts: [rollout('a', { installation: 'other' }, ENDED)] }, []],
])('marks %s', (_, given, expected) => {
  expect(actions(planMarks(snapshot(given), [], new Map()).steps)).toEqual(expected);
});

it.each([
  ['running', 'a', { state: 'running', hashes }],
  ['finished', 'a', note],
  ['finished', 'copy', undefined],
] as const)('writes of a Rollout that is %s a note that %s reads as %j', (state, name, expected) => {
  const one = rollout('a');
  const [step] = planMarks(snapshot({ rollouts: [one] }), [{ ...note, rollout: one, state }], new Map()).steps as any;
  expect(rolloutOf({ ...step.ref, metadata: { ...step.body.metadata, name } }).note).toEqual(expected);
});

it('waits with a mark that was refused, and says so', () => {
  const retry = { reason: 'NotMarked', message: 'forbidden', isPermanent: true, hash: 'mark', retryAt: 1 };
  const retries = new Map([[identityOf(installationRef('model')), retry]]);
  expect(planMarks(snapshot({ installation: { origin: 'unmarked' } }), [], retries)).toEqual({
    steps: [],
    notices: [{ reason: 'NotMarked', message: expect.stringContaining('forbidden') }],
  });
});
