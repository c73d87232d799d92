import { expect, it } from 'vitest';
import { deployment, role, widget, widgetCrd } from '../../test/support/product.ts';
import { actions, planning, release, type Planned } from '../../test/support/snapshot.ts';
import type { FinalizedResources } from '../model/findings.ts';
import { worstOf } from '../model/health.ts';
import { planObjects } from './objects.ts';

const installed = release('1', {
  db: { stage: 'data', objects: [widgetCrd('x'), role('reader'), deployment('db')], resources: [widget('x', 'a')] },
});
const ONE = {
  count: 1,
  terminating: 0,
  examples: ['Widget ns/a'],
  finalizers: ['f'],
  pruned: [],
  dependents: new Map(),
};
const PRUNED = ['prune db', 'prune reader'];
const listing = release('2', {});
const listed = { ...listing, index: { ...listing.index, replaceableKinds: ['Widget.x.example.com'] } };

it.each<[string, Partial<FinalizedResources>, Planned, string[], string]>([
  ['stalls on a finalizer', {}, {}, [], 'stalled'],
  ['stalls if it cannot tell', { count: 0, unreadable: 'forbidden' }, {}, [], 'stalled'],
  ['waits for a deletion', { terminating: 1 }, {}, [], 'waiting'],
  ['prunes without finalizers', { count: 0 }, {}, PRUNED, 'waiting'],
  ['prunes what is abandoned', {}, { spec: { abandonFinalizers: ['db'] } }, PRUNED, 'waiting'],
  ['prunes the rest once the workload is gone', {}, { gone: ['db'] }, ['prune reader'], 'waiting'],
  [
    'repairs the operator, but neither a resource nor a CRD',
    {},
    { gone: ['reader', 'a', 'widgets.x.example.com'] },
    ['repair reader'],
    'stalled',
  ],
  ['prunes a replaceable resource first', { terminating: 1 }, { payload: listed }, ['prune a'], 'waiting'],
  [
    'holds a workload that was kept for a while',
    {},
    { records: { db: { released: true, provisional: true } } },
    [],
    'stalled',
  ],
  [
    'prunes nothing that was kept while it cannot tell what that owns',
    { unreadable: 'forbidden' },
    { gone: ['db'], records: { reader: { released: true, provisional: true } } },
    [],
    'ready',
  ],
])('%s', (_, found, given, expected, state) => {
  const findings = { finalized: new Map([['db', { ...ONE, ...found }]]) };
  const { changes, leaving } = planObjects(
    undefined,
    planning({ installed, payload: release('2', {}), findings, ...given }),
  );
  expect([actions(changes), worstOf(leaving.map(({ health }) => health)).state]).toEqual([expected, state]);
});
