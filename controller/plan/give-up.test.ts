import { expect, it } from 'vitest';
import { deployment } from '../../test/support/product.ts';
import { live, plan, release, revision, snapshot, STUCK, type Given } from '../../test/support/snapshot.ts';
import { planGivingUp } from './give-up.ts';

const two = release('2', [deployment('db')]);
const revisions = [revision('1'), revision('2', 1, { digest: two.index.digest })];

function abandoned({ inventory, ...rest }: Given = {}) {
  const given = {
    installed: two,
    live: [live(deployment('db'), {}, STUCK)],
    spec: { rollbackOnFailure: true },
    inventory: { deployed: 'digest-1', settled: false, revisions, ...inventory },
    ...rest,
  };
  return planGivingUp(plan(given), snapshot(given))?.inventory.abandoned;
}

it('gives a stalled update up for the last version that was ready', () => {
  expect(abandoned()).toMatchObject({
    version: '2',
    fallback: 'digest-1',
    cause: expect.stringContaining('timed out'),
  });
});

it.each<[string, Given]>([
  ['unasked', { spec: {} }],
  ['while suspended', { spec: { rollbackOnFailure: true, suspend: true } }],
  ['an update that is well', { live: [] }],
  ['a first install', { inventory: { deployed: undefined } }],
  ['a version that has been ready', { inventory: { deployed: two.index.digest, settled: true } }],
  ['a rollback', { inventory: { history: [{ action: 'Rollback' } as any] } }],
  ['for a version of which there is no copy', { inventory: { revisions: revisions.slice(1) } }],
])('does not give up %s', (_, given) => {
  expect(abandoned(given)).toBeUndefined();
});
