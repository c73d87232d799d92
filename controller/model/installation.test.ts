import { expect, it } from 'vitest';
import { bare, installation, live } from '../../test/support/snapshot.ts';
import { allowsDataLoss, installationOf, rolloutOf, withPermits } from './installation.ts';

it('reads the gates from the annotations, and an absent spec or status as empty', () => {
  const annotations = {
    'bindata.dev/deployment-stage': 'infrastructure-only',
    'bindata.dev/update-target-stage': 'core',
  };
  expect(installationOf(live(bare('bindata.dev/v1alpha1', 'Installation', 'model'), { annotations }))).toEqual(
    installation({
      origin: 'unmarked',
      isUnlabelled: false,
      requests: { asker: {}, suspensions: [] },
      resourceVersion: '7',
      deploymentStage: 'infrastructure-only',
      updateTargetStage: 'core',
    }),
  );
});

function orderOf(second: number, resourceVersion: string, conditions: object[] = []) {
  const metadata = { creationTimestamp: `2026-01-01T00:00:0${second}Z`, resourceVersion };
  return rolloutOf(live(bare('bindata.dev/v1alpha1', 'Rollout', 'a'), metadata, { conditions })).order;
}

it.each([
  ['time of creation', orderOf(1, '20'), orderOf(2, '10', [{}])],
  ['having been answered, within one second', orderOf(1, '20', [{}]), orderOf(1, '10')],
  ['resourceVersion as a number, after that', orderOf(1, '9'), orderOf(1, '10')],
])('sorts Rollouts by %s', (_, earlier, later) => {
  expect(earlier < later).toBe(true);
});

it.each([
  [{}, {}, false, []],
  [{ adopt: true, allowDataLoss: ['a'] }, { adopt: false }, true, ['a']],
  [{ allowDataLoss: ['a'] }, { adopt: true, allowDataLoss: ['b'] }, true, ['a', 'b']],
])('adds to the spec %j the permits %j', (spec, permits, adopts, crds) => {
  const permitted = withPermits(installation({ spec }), permits);
  expect(permitted.spec.adopt === true).toBe(adopts);
  expect(['a', 'b', 'c'].filter((crd) => allowsDataLoss(permitted, crd))).toEqual(crds);
});
