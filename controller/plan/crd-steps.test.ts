import { expect, it } from 'vitest';
import { findingsKey, NO_FINDINGS } from '../model/findings.ts';
import { withMigration, withRechecks } from './crd-steps.ts';

const ref = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', name: 'widgets.example.com' };
const updateAt = (migration?: object): any => ({
  action: 'update',
  ref,
  record: { migration },
  desired: { payload: { index: { digest: 'next' } } },
});
const resources = { kind: 'Widget', count: 20_000 };
const migration = { from: ['v1'], to: 'v2', resources };

it('checks the resources again before each step that changes how they are read', () => {
  const actions = ['migrateStorage', 'rewriteManagedFields', 'removeConversion', 'takeFields', 'update'];
  const steps = withRechecks(
    actions.map((action): any => ({ action, change: updateAt() })),
    undefined,
    false,
  );
  expect(steps.filter(({ recheck }) => recheck).map(({ action }) => action)).toEqual([
    'migrateStorage',
    'removeConversion',
    'update',
  ]);
});

it.each([
  [{ migration }, undefined, 'rewriting each Widget to v2: 0 of 20,000 done'],
  [{ migration }, { round: 'all', done: 1200 }, 'rewriting each Widget to v2: 1,200 of 20,000 done'],
  [{ migration }, { round: 'recent', done: 20_001 }, 'rewriting each Widget to v2: 20,001 of 20,001 checked again'],
  [{ migration: { ...migration, resources: { kind: 'Widget' } } }, { done: 5 }, 'rewriting each Widget to v2: 5 done'],
  [{ staleResources: resources }, { done: 7 }, 'taking v1 out of the managedFields of each Widget: 7 seen'],
  [{}, undefined, undefined],
])('notes the dropped versions, and tells of %j at %j', (found, cursor, message) => {
  const change = updateAt(cursor);
  const writes = new Map<string, any>([[findingsKey(change), { crd: { droppedVersions: ['v1'], ...found } }]]);
  const status: any = withMigration({ change, record: change.record, health: {} } as any, { ...NO_FINDINGS, writes });
  expect(status.record.droppedVersions).toEqual(['v1']);
  expect([status.health.message, status.isMigrating]).toEqual([message, message && true]);
});
