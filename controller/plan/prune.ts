import { permissionsToRemove, pluralsIn } from '../../core/install/permissions.ts';
import { describeRef, identityOf } from '../../core/kube/object.ts';
import { PHASES } from '../../core/payload/phases.ts';
import { isRetained } from '../../core/kube/retention.ts';
import { describePermission } from '../../core/kube/rbac.ts';
import type { Stage } from '../../core/generated/index.ts';
import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { READY, waiting } from '../model/health.ts';
import { isOursToDelete, uidOf } from '../compare/ownership.ts';
import { conversionNotice } from '../compare/readiness.ts';
import type { Situation } from '../model/snapshot.ts';
import { isExempt, PRUNE_HASH, subjectOf, withSetback, type ObjectStatus } from '../compare/object.ts';
import { isTerminating } from '../compare/workloads.ts';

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

/** For an object that is no longer wanted. What cannot be pruned is reported, and holds nothing up. */
export function judgeRemoval(record: InventoryRecord, situation: Situation): ObjectStatus {
  const { cluster, installation, image } = situation;
  const subject = subjectOf(record);
  const forgotten: ObjectStatus = { ...subject, identity: identityOf(record), health: READY };
  const [live, name] = [cluster.get(record), describeRef(record)];
  const left = (reason: string, why: string, kept = record): ObjectStatus => ({
    ...forgotten,
    record: kept,
    notice: { reason, message: `${name} is no longer wanted, ${why}` },
  });
  const unreadable = cluster.unreadable(record);
  if (isRetained(record) && (live ?? unreadable)) {
    const kept = left('Kept', 'and is kept because it holds data', { ...record, released: true });
    return { ...kept, notice: (live && conversionNotice(live)) ?? kept.notice };
  }
  const permissions = permissionsToRemove(record, pluralsIn(image)).map(describePermission).join(', ');
  if (unreadable) return left('NotPruned', `but cannot be read (${unreadable}). Pruning needs: ${permissions}`);

  const uid = uidOf(live);
  if (!live || !uid || isTerminating(live) || !isOursToDelete(live, record, installation.name)) return forgotten;
  if (isExempt(live)) return left('Exempt', 'but is annotated as unmanaged, so it is not pruned');

  const step = { ...subject, action: 'prune', uid } as const;
  const verdict = withSetback(
    { ...forgotten, record, step, health: waiting(`pruning ${name}`) },
    PRUNE_HASH,
    situation,
  );
  if (verdict.health.state !== 'stalled') return verdict;
  return {
    ...left('NotPruned', `but was not pruned (${verdict.health.message}). Pruning needs: ${permissions}`),
    step: verdict.step,
  };
}
