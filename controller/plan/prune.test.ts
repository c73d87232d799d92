import { expect, it } from 'vitest';
import { configMap, deployment, role, webhooks, widgetCrd } from '../../test/support/product.ts';
import {
  EXEMPT,
  failing,
  live,
  managed,
  planning,
  record,
  release,
  sourceIn,
  type Planned,
} from '../../test/support/snapshot.ts';
import { inRemovalOrder, planLeaving } from './prune.ts';

const map = configMap('a');

function leaving(object: object, given: Planned = {}, isThrough = true) {
  const input = planning({ installed: release('1', [object]), payload: release('2', []), ...given });
  const progress = { staying: [], stages: [], isThrough };
  const {
    change,
    notice,
    record: kept,
    health,
  } = planLeaving(input.baseline.snapshot.inventory.objects, progress, input)[0]!;
  return { action: change?.action, notice: notice?.reason, isListed: kept !== undefined, state: health.state };
}

const PRUNED = { action: 'prune', isListed: true, state: 'waiting' };
const FORGOTTEN = { isListed: false, state: 'ready' };
const left = (notice?: string) => ({ notice, isListed: true, state: 'ready' });
const converting = live(widgetCrd('x'), {
  managedFields: [managed('bindata', ['spec.conversion.webhook.clientConfig.service'])],
});

it.each<[string, object, Planned, object]>([
  ['prunes an object', map, {}, PRUNED],
  ['forgets an object that is gone', map, { gone: ['a'] }, FORGOTTEN],
  [
    "forgets someone else's object of the same name",
    map,
    { live: [live(map, { uid: 'other', labels: {} })] },
    FORGOTTEN,
  ],
  ['leaves an exempt object', map, { live: [live(map, EXEMPT)] }, left('Exempt')],
  ['leaves an object that it cannot read', map, { cluster: { unreadable: () => 'forbidden' } }, left('NotPruned')],
  [
    'is not held up by a refused deletion',
    map,
    { retries: failing(sourceIn(release('1', [map])), { hash: 'prune' }) },
    left('NotPruned'),
  ],
  ['keeps a CRD', widgetCrd('x'), {}, left('Kept')],
  ["warns of a kept CRD's conversion webhook", widgetCrd('x'), { live: [converting] }, left('ConversionUnavailable')],
  ['forgets a CRD that someone has deleted', widgetCrd('x'), { gone: ['widgets.x.example.com'] }, FORGOTTEN],
])('once the update is through, %s', (_, object, given, expected) => {
  expect(leaving(object, given)).toEqual(expected);
});

it.each<[string, Planned, object]>([
  ['keeps an object', {}, left()],
  ['repairs it', { gone: ['a'] }, { ...left(), action: 'repair' }],
  ['prunes it if its operator is disabled', { spec: { operators: { db: { enabled: false } } } }, PRUNED],
])('until the update is through, %s', (_, given, expected) => {
  expect(leaving(map, given, false)).toEqual(expected);
});

it('removes webhooks first, and then the later stages and phases', () => {
  const records = [
    record(role('reader')),
    record(deployment('db')),
    record(webhooks('hooks')),
    record(role('late'), { stage: 'edge' }),
  ];
  expect(inRemovalOrder(records, [{ name: 'data' }, { name: 'edge' }]).map(({ name }) => name)).toEqual([
    'hooks',
    'late',
    'db',
    'reader',
  ]);
});
