import { expect, it } from 'vitest';
import { configMap, widgetCrd } from '../../test/support/product.ts';
import { inventory, live, record, release, snapshot } from '../../test/support/snapshot.ts';
import { NO_FINDINGS } from '../model/findings.ts';
import { courseOf, inStoredOrder, recordsOf, withKeptHashes } from './inventory.ts';

const payload = release('2', []);
const { digest } = payload.index;
const finished = { target: digest, deployed: digest, settled: true };
const at = (reachedStage?: string) => ({ target: digest, settled: false, reachedStage });

it.each<[string, object, number, boolean, object]>([
  ['reaches the last open stage', {}, 2, false, at('core')],
  ['reaches no stage while none is open', {}, 0, false, at()],
  ['does not fall back when an earlier stage is unready again', at('edge'), 1, false, at('edge')],
  ['starts again for another version', { target: 'other', reachedStage: 'edge' }, 1, false, at('data')],
  ['counts as deployed once it is finished', at('edge'), 3, true, finished],
  ['stays deployed when a stage is unready again', finished, 1, false, finished],
])('an update %s', (_, before, open, isFinished, expected) => {
  const stages = payload.index.stages.map((stage, place) => ({ stage, isOpen: place < open }));
  expect(courseOf(inventory(before), payload, { stages, isFinished } as any)).toEqual(expected);
});

it.each([
  [undefined, 'earlier'],
  [[], undefined],
  [['widgets.x.example.com'], digest],
])('given the kept CRDs %j, notes for which payload a CRD is kept', (keptCrds, keptFor) => {
  const seen = snapshot({ payload, inventory: { objects: [record(widgetCrd('x'), { keptFor: 'earlier' })] } });
  expect([...recordsOf(seen, { ...NO_FINDINGS, keptCrds }).values()].map((each) => each.keptFor)).toEqual([keptFor]);
});

it('keeps the stored order, with new records last', () => {
  const named = (...names: string[]) => names.map((name) => record(configMap(name)));
  expect(inStoredOrder(named('z', 'a', 'y', 'b'), inventory({ objects: named('b', 'gone', 'a') }))).toEqual(
    named('b', 'a', 'z', 'y'),
  );
});

it.each([
  [undefined, ['lost']],
  [digest, ['lost']],
  ['other', undefined],
])('with the target %s, keeps %j of what a rebuild has said', (target, rebuilt) => {
  const course = courseOf(inventory({ target, rebuilt: ['lost'] }), payload, { stages: [] } as any);
  expect(course.rebuilt).toEqual(rebuilt);
});

it("fills in the hashes that the status lacks, and prefers the status's own", () => {
  const status = { secretHashes: { a: 'status' } };
  const seen = snapshot({ inventory: { secretHashes: { a: 'kept', b: 'kept' } }, installation: { status } });
  expect(withKeptHashes(seen).installation.status.secretHashes).toEqual({ a: 'status', b: 'kept' });
});

it.each([
  ['uid-widgets.x.example.com', 7],
  ['before-the-restore', undefined],
])('goes on with the migration of a CRD that had the uid %s from %s', (uid, done) => {
  const crd = widgetCrd('x');
  const objects = [record(crd, { uid, migration: { generation: 1, round: 'stale', done: 7 } })];
  const [found] = recordsOf(snapshot({ live: [live(crd)], inventory: { objects } }), NO_FINDINGS).values();
  expect(found?.migration?.done).toBe(done);
});
