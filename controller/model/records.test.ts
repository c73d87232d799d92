import { expect, it } from 'vitest';
import { configMap, secret } from '../../test/support/product.ts';
import { HOME, inventory, live, record, revision, stepOn } from '../../test/support/snapshot.ts';
import {
  finalizedRefs,
  hasOurFinalizer,
  revisionRefs,
  revisionsInUse,
  storedRevision,
  withResults,
} from './records.ts';

const map = configMap('a');
const [before, other] = [record(map, { uid: 'old', applied: 'old' }), record(configMap('other'))];
const failure = { reason: 'ApplyFailed', message: '', isPermanent: true };
const written = record(map, { applied: 'hash' });

it.each([
  ['a write', { step: stepOn(map), live: live(map) }, [written, other]],
  ['a recreation', { step: stepOn(map, 'recreate'), live: live(map) }, [written, other]],
  ['a prune', { step: stepOn(map, 'prune') }, [other]],
  ['nothing of a preparation', { step: stepOn(map, 'takeFields'), live: live(map) }, [before, other]],
  ['nothing of a failed write', { step: stepOn(map), failure }, [before, other]],
  ['nothing of a failed prune', { step: stepOn(map, 'prune'), failure }, [before, other]],
])('records %s', (_, result, expected) => {
  expect(withResults(inventory({ objects: [before, other] }), [result]).objects).toEqual(expected);
});

const NAME = 'bindata.dev/keep-until-synced';

it.each([
  [{ finalizers: [NAME], labels: { [NAME]: 'model' } }, true],
  [{ finalizers: [NAME] }, true],
  [{ finalizers: [NAME], labels: { [NAME]: 'other' } }, false],
  [{ finalizers: ['example.com/other'], labels: { [NAME]: 'model' } }, false],
])('tells whether a Secret with %j has our finalizer', (metadata, expected) => {
  expect(hasOurFinalizer(live(secret('a', 'b'), metadata), 'model')).toBe(expected);
});

it('uses the target and the revisions of objects that are still repaired', () => {
  const objects = [record(map, { revision: 'held' }), record(map, { revision: 'released', released: true })];
  expect(revisionsInUse(inventory({ target: 'target', objects }))).toEqual(new Set(['target', 'held']));
});

it.each([
  ['digest-1', '1'],
  ['digest-2', undefined],
  [undefined, undefined],
])('finds %s only if it is stored in full', (digest, version) => {
  const revisions = [revision('1'), revision('2', 1, { complete: false })];
  expect(storedRevision(inventory({ revisions }), digest)?.version).toBe(version);
});

it('names the Secrets of a revision, and those that may have the finalizer', () => {
  expect(revisionRefs(HOME, revision('1', 3, { parts: 2 })).map(({ name }) => name)).toEqual([
    'model-bindata-revision-3-0',
    'model-bindata-revision-3-1',
  ]);
  expect(finalizedRefs(inventory({ guarded: ['shop/login'] }))).toEqual([
    { apiVersion: 'v1', kind: 'Secret', namespace: 'shop', name: 'login' },
  ]);
});
