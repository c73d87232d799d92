import type { Stage } from '../../core/generated/index.ts';
import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { permissionsToRemove, pluralsIn } from '../../core/install/permissions.ts';
import { CRD, isWorkload, NAMESPACE, POD } from '../../core/kube/kinds.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import { annotationOf, describeRef, identityOf, isKind } from '../../core/kube/object.ts';
import { describePermission } from '../../core/kube/rbac.ts';
import { isReplaceableKind } from '../../core/kube/retention.ts';
import { isUsedByPods } from '../../core/kube/usage.ts';
import { hasExited } from '../../core/kube/workload-status.ts';
import { SECRET_HASHES } from '../../core/names.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import { PHASES } from '../../core/payload/phases.ts';
import { isEnabled } from '../compare/overrides.ts';
import { isExempt, uidToDelete } from '../compare/ownership.ts';
import { keptNotice, released, whyKeptForGood, whyRecordIsKept } from '../compare/retention.ts';
import { isSettledAt } from '../compare/target.ts';
import { conversionNotice } from '../compare/webhooks.ts';
import { isOwnedBy } from '../compare/workloads.ts';
import { placeOf, type ObjectStatus } from '../model/change.ts';
import { READY, waiting } from '../model/health.ts';
import type { StagePlan } from '../model/plan.ts';
import type { Observed } from '../model/snapshot.ts';
import { supersededFor } from './certificates.ts';
import { withFinalizerWaits } from './finalizer-wait.ts';
import { isGoing, whyNeededAmong } from './needed.ts';
import { keep, withRetryState, type Planning } from './turn.ts';

/** How far the objects that stay have come. */
export type Progress = {
  readonly staying: readonly ObjectStatus[];
  readonly stages: readonly StagePlan[];
  readonly isThrough: boolean;
};

/** Webhooks first, so that none outlives its server and blocks the rest. Then the reverse of installing. */
export function inRemovalOrder<Placed extends Pick<InventoryRecord, 'phase' | 'stage'>>(
  records: readonly Placed[],
  stages: readonly Pick<Stage, 'name'>[],
): Placed[] {
  const isWebhook = (record: Placed): number => Number(record.phase === 'webhooks');
  const stage = (record: Placed): number => stages.findIndex(({ name }) => name === record.stage);
  const phase = (record: Placed): number => PHASES.indexOf(record.phase);
  return records.toSorted((a, b) => isWebhook(b) - isWebhook(a) || stage(b) - stage(a) || phase(b) - phase(a));
}

/** For the objects that are no longer wanted. What cannot be pruned is reported, and holds nothing up. */
export function planLeaving(
  records: readonly InventoryRecord[],
  progress: Progress,
  planning: Planning,
): ObjectStatus[] {
  const alone = inRemovalOrder(records, planning.target.index.stages).map((it) => planOne(it, progress, planning));
  const leaving = withFinalizerWaits(alone, planning).map((status) => withRefusal(status, planning));
  if (!leaving.some(isGoing)) return leaving;
  const needed = whyNeededAmong(progress.staying, leaving, planning);
  return leaving.map((status) => {
    const because = needed.get(status.identity);
    return because && status.record ? kept(status.record, because, planning) : withPause(status, planning);
  });
}

/** A deletion that the server has refused for good, or of which we cannot tell that it is safe, becomes a notice. */
function withRefusal(status: ObjectStatus, planning: Planning): ObjectStatus {
  const { ref, record } = status;
  if (!record || !isGoing(status)) return status;
  const unlistable = isUsedByPods(ref) && planning.baseline.snapshot.cluster.unlistable(POD, ref.namespace);
  if (unlistable) return notPruned(record, `the Pods that may use it cannot be listed (${unlistable})`, planning);
  const unreadable = record.released && planning.findings.finalized.get(record.operator ?? '')?.unreadable;
  if (unreadable) return notPruned(record, `the resources that it may own cannot be listed (${unreadable})`, planning);
  const { health, change } = withRetryState(status, planning);
  if (health.state !== 'stalled') return status;
  return { ...notPruned(record, `was not pruned (${health.message})`, planning), change };
}

/** One that has failed for now waits for its next try. */
function withPause(status: ObjectStatus, planning: Planning): ObjectStatus {
  return isGoing(status) ? withRetryState(status, planning) : status;
}

/** Undefined until then. An object that has left the payload is still repaired until the whole update is through. */
function whyDue(record: InventoryRecord, { stages, isThrough }: Progress, planning: Planning): string | undefined {
  const { target } = planning;
  const { installation, inventory } = planning.baseline.snapshot;
  // An object of the target gets here only if its operator is disabled.
  if (layoutOf(target).byIdentity.has(identityOf(record)) || !isEnabled(installation.spec, record.operator, target)) {
    return 'its operator is disabled';
  }
  const stage = target.index.operators.find(({ name }) => name === record.operator)?.stage;
  const isOpen = (name: string | undefined): boolean => stages.some((plan) => plan.isOpen && plan.stage.name === name);
  const successor = supersededFor(record, planning)?.request;
  // Two providers would take turns at writing one Secret.
  const isStale = successor
    ? isOpen(layoutOf(target).stageOf(successor))
    : record.phase === 'webhooks' && isOpen(stage);
  const isDue = [isThrough, isStale, record.released, isSettledAt(target, inventory)].includes(true);
  return isDue || record.uid === undefined ? `version ${target.index.version} does not have it` : undefined;
}

function planOne(record: InventoryRecord, progress: Progress, planning: Planning): ObjectStatus {
  const { cluster, revisions } = planning.baseline.snapshot;
  const { index } = planning.target;
  // The site has its own copy of a disabled operator now, or has deleted what that one left.
  if (isKind(record, CRD, NAMESPACE) && layoutOf(planning.target).byIdentity.has(identityOf(record))) {
    return forgotten(record);
  }
  const [why, live] = [whyDue(record, progress, planning), cluster.get(record)];
  const because = live && whyRecordIsKept(record, live, revisions.get(record.revision), index);
  // A repair would take out the very values or marks for which it is to be kept.
  if (because && isReplaceableKind(record, index)) return planRemoval(record, '', planning);
  return why === undefined ? { ...keep(record, planning), health: READY } : planRemoval(record, why, planning);
}

const forgotten = (record: InventoryRecord): ObjectStatus => ({
  ...placeOf(record),
  identity: identityOf(record),
  health: READY,
});

/** A workload keeps its record until these are gone, so that their namespace is watched and SecretsInSync sees them. */
function hasStampedPods(record: InventoryRecord, cluster: Observed): boolean {
  const pods = isWorkload(record) ? cluster.list(POD, record.namespace) : [];
  return pods.some((pod) => isOwnedBy(pod, record) && !hasExited(pod) && annotationOf(pod, SECRET_HASHES));
}

function kept(record: InventoryRecord, because: string, { target, baseline }: Planning): ObjectStatus {
  const { cluster, revisions } = baseline.snapshot;
  const live = cluster.get(record);
  return {
    ...forgotten(record),
    record: released(record, revisions.get(record.revision), target.index),
    notice: (live && conversionNotice(live)) ?? keptNotice(record, because),
  };
}

function notPruned(record: InventoryRecord, but: string, { target, baseline }: Planning): ObjectStatus {
  const needed = permissionsToRemove(record, pluralsIn(baseline.snapshot.bundledPayload), target.index);
  const needs = `Pruning needs: ${needed.map(describePermission).join(', ')}`;
  const notice = { reason: 'NotPruned', message: `${describeRef(record)} is no longer wanted, but ${but}. ${needs}` };
  return { ...forgotten(record), record, notice };
}

function planRemoval(record: InventoryRecord, why: string, planning: Planning): ObjectStatus {
  const { cluster, installation, revisions } = planning.baseline.snapshot;
  const { index } = planning.target;
  const [live, unreadable] = [cluster.get(record), cluster.unreadable(record)];
  const forGood = whyKeptForGood(record, revisions.get(record.revision), index);
  if (forGood && (unreadable ?? (live && !isReplaceableKind(record, index)))) return kept(record, forGood, planning);
  if (unreadable) return notPruned(record, `cannot be read (${unreadable})`, planning);
  const uid = uidToDelete(live, record, installation.name);
  if (!live)
    return hasStampedPods(record, cluster)
      ? { ...forgotten(record), record: { ...record, uid: undefined } }
      : forgotten(record);
  if (!uid) return forgotten(record);
  if (isExempt(live)) {
    const message = `${describeRef(record)} is no longer wanted, but is annotated as unmanaged, so it is not pruned`;
    return { ...forgotten(record), record, notice: { reason: 'Exempt', message } };
  }
  const because = whyRecordIsKept(record, live, revisions.get(record.revision), index);
  if (because) return kept(record, because, planning);

  const change = {
    ...placeOf(record),
    action: 'prune',
    why,
    uid,
    judgedAt: metadataOf(live).resourceVersion,
    leavesPods: hasStampedPods(record, cluster),
  } as const;
  return { ...forgotten(record), record, change, health: waiting(`pruning ${describeRef(record)}`) };
}
