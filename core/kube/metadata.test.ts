import { expect, it } from 'vitest';
import { conditionOf, isTerminating, metadataOf, uidOf } from './metadata.ts';

it.each<[any, string | undefined, boolean]>([
  [{ metadata: { uid: 'a' } }, 'a', false],
  [{ metadata: { uid: 'a', deletionTimestamp: '2026-01-01T00:00:00Z' } }, 'a', true],
  [{ metadata: { deletionTimestamp: null } }, undefined, false],
  [undefined, undefined, false],
])('reads the uid of %j, and whether it is terminating', (object, uid, expected) => {
  expect([uidOf(object), isTerminating(object)]).toEqual([uid, expected]);
});

it('reads absent lists as empty', () => {
  expect(metadataOf({ metadata: {} })).toMatchObject({ finalizers: [], ownerReferences: [] });
});

it.each<[any, string | undefined]>([
  [
    {
      conditions: [
        { type: 'Synced', status: 'True' },
        { type: 'Ready', status: 'False' },
      ],
    },
    'False',
  ],
  [{ conditions: [{ type: 'Synced', status: 'True' }] }, undefined],
  [{ conditions: { Ready: 'True' } }, undefined],
  ['Ready', undefined],
])('finds the condition Ready in the status %j', (status, expected) => {
  expect(conditionOf({ status }, 'Ready')?.status).toBe(expected);
});
