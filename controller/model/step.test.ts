import { expect, it } from 'vitest';
import { configMap } from '../../test/support/product.ts';
import { stepOn } from '../../test/support/snapshot.ts';
import { endsChange, hashOf, isRecordStep } from './step.ts';

const map = configMap('a');
const failure = { reason: 'ApplyFailed', message: '', isPermanent: true };

it.each([
  ['update', undefined, true],
  ['recreate', undefined, true],
  ['prune', undefined, true],
  ['takeFields', undefined, false],
  ['takeFields', failure, true],
])("tells whether %s with the failure %j ends an object's steps", (action, given, expected) => {
  expect(endsChange({ step: stepOn(map, action), failure: given })).toBe(expected);
});

it.each([
  ...['grant', 'revoke', 'storeRevision', 'saveInventory', 'recordProgress'].map((action) => [{ action }, true]),
  ...['addFinalizer', 'removeFinalizer', 'delete', 'deleteCrd'].map((action) => [{ action }, false]),
  [{ action: 'takeFields', change: {} }, false],
])('tells whether %j only keeps records', (step: any, expected) => {
  expect(isRecordStep(step)).toBe(expected);
});

it('tells a prune from a write, so that the failure of one does not put off the other', () => {
  expect(hashOf(stepOn(map, 'prune').change)).not.toBe(hashOf(stepOn(map).change));
});
