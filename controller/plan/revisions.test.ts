import { expect, it } from 'vitest';
import { configMap } from '../../test/support/product.ts';
import { actions, inventory, record, release, revision } from '../../test/support/snapshot.ts';
import { planRevisions, revisionsToDrop } from './revisions.ts';

const stored = (count: number) => Array.from({ length: count }, (_, slot) => revision(`${slot}`, slot));
const heldAt = (...versions: number[]) => versions.map((n) => record(configMap(`a${n}`), { revision: `digest-${n}` }));

it.each<[string, object, string[]]>([
  ['none while the next is at most the fifth', { revisions: stored(4) }, []],
  ['the oldest of five', { revisions: stored(5) }, ['0']],
  [
    'neither the deployed one nor the target',
    { revisions: stored(5), deployed: 'digest-0', target: 'digest-1' },
    ['2'],
  ],
  ['none that objects are held at', { revisions: stored(7), objects: heldAt(0, 1, 2, 3, 4, 5, 6) }, []],
  [
    'one that objects are held at, when all eight slots are',
    { revisions: stored(8), objects: heldAt(0, 1, 2, 3, 4, 5, 6, 7), deployed: 'digest-0' },
    ['1'],
  ],
  ['what a crash left incomplete', { revisions: [revision('0'), revision('1', 1, { complete: false })] }, ['1']],
])('drops %s', (_, given, versions) => {
  expect(revisionsToDrop(inventory(given)).map(({ version }) => version)).toEqual(versions);
});

const payload = release('9', []);
const { digest } = payload.index;
const unstored = { payload, parts: 2 };
const STORES = ['storeRevision model-bindata-revision-0-0', 'storeRevision model-bindata-revision-0-1'];

it.each([
  ['nothing if the copy is there', stored(5), undefined, []],
  [
    'into the slot that it frees',
    stored(5),
    unstored,
    ['dropRevision model-bindata-revision-0-0', 'saveInventory model-bindata-inventory', ...STORES],
  ],
  ['a damaged copy again in its place', [revision('9', 0, { digest })], unstored, STORES],
  [
    'a shorter copy without the parts that are left over',
    [revision('9', 0, { digest, parts: 3 })],
    unstored,
    [...STORES, 'dropRevision model-bindata-revision-0-2'],
  ],
])('stores %s', (_, revisions, found, expected) => {
  expect(actions(planRevisions(inventory({ revisions }), { unstored: found }).steps)).toEqual(expected);
});

it('lists a revision as incomplete until all its parts are stored', () => {
  const { steps, revisions } = planRevisions(inventory(), { unstored });
  expect(steps).toMatchObject([{ inventory: { revisions: [{ digest, complete: false }] } }, { part: 0 }, { part: 1 }]);
  expect(revisions).toEqual([{ version: '9', digest, slot: 0, parts: 2, complete: true }]);
});

it('drops a version that was only offered before any that has run', () => {
  const revisions = [
    ...['1', '2', '3', '4'].map((version, slot) => revision(version, slot)),
    revision('5', 4, { offered: true }),
  ];
  expect(revisionsToDrop(inventory({ revisions, target: 'digest-4', deployed: 'digest-4' }))).toEqual([revisions[4]]);
});
