import type { Stage } from '../../core/generated/index.ts';
import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { permissionsToRemove, pluralsIn } from '../../core/install/permissions.ts';
import { describeRef, identityOf } from '../../core/kube/object.ts';
import { describePermission } from '../../core/kube/rbac.ts';
import { isRetained } from '../../core/kube/retention.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import { PHASES } from '../../core/payload/phases.ts';
import { isEnabled } from '../compare/overrides.ts';
import { isExempt, uidToDelete } from '../compare/ownership.ts';
import { isSettledAt } from '../compare/target.ts';
import { conversionNotice } from '../compare/webhooks.ts';
import { placeOf, type ObjectStatus } from '../model/change.ts';
import { READY, waiting } from '../model/health.ts';
import type { StagePlan } from '../model/plan.ts';
import { keep, withRetryState, type Planning } from './turn.ts';

/** Webhooks first, so that none outlives its server and blocks the rest. Then the reverse of installing. */
export function inRemovalOrder(
  records: readonly InventoryRecord[],
  stages: readonly Pick<Stage, 'name'>[],
): InventoryRecord[] {
  const isWebhook = (record: InventoryRecord): number => Number(record.phase === 'webhooks');
  const stage = (record: InventoryRecord): number => stages.findIndex(({ name }) => name === record.stage);
  const phase = (record: InventoryRecord): number => PHASES.indexOf(record.phase);
  return records.toSorted((a, b) => isWebhook(b) - isWebhook(a) || stage(b) - stage(a) || phase(b) - phase(a));
}

/** An object that has left the payload is still repaired until the whole update is through. */
export function planLeaving(
  record: InventoryRecord,
  stages: readonly StagePlan[],
  isThrough: boolean,
  planning: Planning,
): ObjectStatus {
  const { target } = planning;
  const { installation, inventory } = planning.baseline.snapshot;
  // An object of the target gets here only if its operator is disabled.
  if (layoutOf(target).byIdentity.has(identityOf(record)) || !isEnabled(installation.spec, record.operator)) {
    return planRemoval(record, 'its operator is disabled', planning);
  }
  const stage = target.index.operators.find(({ name }) => name === record.operator)?.stage;
  const isStaleWebhook = record.phase === 'webhooks' && stages.some((plan) => plan.isOpen && plan.stage.name === stage);
  const isDue = isThrough || isStaleWebhook || record.released || isSettledAt(target, inventory);
  return isDue || record.uid === undefined
    ? planRemoval(record, `version ${target.index.version} does not have it`, planning)
    : { ...keep(record, planning), health: READY };
}

/** What cannot be pruned is reported, and holds nothing up. */
function planRemoval(record: InventoryRecord, why: string, planning: Planning): ObjectStatus {
  const { cluster, installation, bundledPayload } = planning.baseline.snapshot;
  const place = placeOf(record);
  const forgotten: ObjectStatus = { ...place, identity: identityOf(record), health: READY };
  const [live, unreadable, name] = [cluster.get(record), cluster.unreadable(record), describeRef(record)];
  const left = (reason: string, but: string, kept = record): ObjectStatus => ({
    ...forgotten,
    record: kept,
    notice: { reason, message: `${name} is no longer wanted, ${but}` },
  });
  if (isRetained(record) && (live ?? unreadable)) {
    const kept = left('Kept', 'and is kept because it holds data', { ...record, released: true });
    return { ...kept, notice: (live && conversionNotice(live)) ?? kept.notice };
  }
  const needs = `Pruning needs: ${permissionsToRemove(record, pluralsIn(bundledPayload)).map(describePermission).join(', ')}`;
  if (unreadable) return left('NotPruned', `but cannot be read (${unreadable}). ${needs}`);

  const uid = uidToDelete(live, record, installation.name);
  if (!live || !uid) return forgotten;
  if (isExempt(live)) return left('Exempt', 'but is annotated as unmanaged, so it is not pruned');

  const change = { ...place, action: 'prune', why, uid } as const;
  const status = withRetryState({ ...forgotten, record, change, health: waiting(`pruning ${name}`) }, planning);
  if (status.health.state !== 'stalled') return status;
  return { ...left('NotPruned', `but was not pruned (${status.health.message}). ${needs}`), change: status.change };
}
