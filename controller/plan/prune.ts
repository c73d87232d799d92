import type { Stage } from '../../core/generated/index.ts';
import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { permissionsToRemove, pluralsIn } from '../../core/install/permissions.ts';
import { POD } from '../../core/kube/kinds.ts';
import { describeRef, identityOf } from '../../core/kube/object.ts';
import { podSpecPath } from '../../core/kube/pods.ts';
import { describePermission } from '../../core/kube/rbac.ts';
import { isReplaceableKind } from '../../core/kube/retention.ts';
import { isUsedByPods } from '../../core/kube/usage.ts';
import { counted, summarize, unique } from '../../core/lists.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import { PHASES } from '../../core/payload/phases.ts';
import { isEnabled } from '../compare/overrides.ts';
import { isExempt, uidToDelete } from '../compare/ownership.ts';
import { keptNotice, released, whyRecordIsKept } from '../compare/retention.ts';
import { isSettledAt } from '../compare/target.ts';
import { usersAmongPods, usersAmongRecords, type Users } from '../compare/usage.ts';
import { conversionNotice } from '../compare/webhooks.ts';
import { placeOf, type ObjectStatus } from '../model/change.ts';
import { FINALIZERS_REMAIN, type FinalizedResources } from '../model/findings.ts';
import { READY, stalled, waiting, type Health } from '../model/health.ts';
import type { StagePlan } from '../model/plan.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { keep, withRetryState, type Planning } from './turn.ts';

/** How far the objects that stay have come. */
export type Progress = {
  readonly staying: readonly ObjectStatus[];
  readonly stages: readonly StagePlan[];
  readonly isThrough: boolean;
};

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

/** For the objects that are no longer wanted. What cannot be pruned is reported, and holds nothing up. */
export function planLeaving(
  records: readonly InventoryRecord[],
  progress: Progress,
  planning: Planning,
): ObjectStatus[] {
  const leaving = inRemovalOrder(records, planning.target.index.stages).map((it) => planOne(it, progress, planning));
  const mayBeUsed = ({ change, ref }: ObjectStatus): boolean => change?.action === 'prune' && isUsedByPods(ref);
  if (!leaving.some(mayBeUsed)) return leaving;
  const users = usersIn([...progress.staying, ...leaving], planning.baseline.snapshot);
  return leaving.map(
    (status) => (mayBeUsed(status) && status.record ? unlessUsed(status.record, users, planning) : undefined) ?? status,
  );
}

function usersIn(objects: readonly ObjectStatus[], snapshot: Snapshot): Users {
  const { cluster } = snapshot;
  const managed = objects.filter(({ ref, record, notice }) => podSpecPath(ref) && !record?.released && !notice);
  const remaining = managed.flatMap(({ record, change }) => (record && change?.action !== 'prune' ? record : []));
  const namespaces = unique(objects.flatMap(({ ref }) => ref.namespace ?? []));
  const pods = namespaces.flatMap((namespace) => cluster.list(POD, namespace));
  const ours = managed.flatMap(({ ref }) => cluster.get(ref) ?? []);
  return new Map([...usersAmongPods(pods, ours), ...usersAmongRecords(remaining, snapshot)]);
}

function unlessUsed(record: InventoryRecord, users: Users, planning: Planning): ObjectStatus | undefined {
  const user = users.get(identityOf(record));
  if (user) return kept(record, `${user} uses it`, planning);
  const unlistable = planning.baseline.snapshot.cluster.unlistable(POD, record.namespace);
  return unlistable
    ? notPruned(record, `the Pods that may use it cannot be listed (${unlistable})`, planning)
    : undefined;
}

/** Undefined until then. An object that has left the payload is still repaired until the whole update is through. */
function whyDue(record: InventoryRecord, { stages, isThrough }: Progress, planning: Planning): string | undefined {
  const { target } = planning;
  const { installation, inventory } = planning.baseline.snapshot;
  // An object of the target gets here only if its operator is disabled.
  if (layoutOf(target).byIdentity.has(identityOf(record)) || !isEnabled(installation.spec, record.operator)) {
    return 'its operator is disabled';
  }
  const stage = target.index.operators.find(({ name }) => name === record.operator)?.stage;
  const isStaleWebhook = record.phase === 'webhooks' && stages.some((plan) => plan.isOpen && plan.stage.name === stage);
  const isDue = isThrough || isStaleWebhook || record.released || isSettledAt(target, inventory);
  return isDue || record.uid === undefined ? `version ${target.index.version} does not have it` : undefined;
}

function planOne(record: InventoryRecord, progress: Progress, planning: Planning): ObjectStatus {
  const { cluster, revisions } = planning.baseline.snapshot;
  const { index } = planning.target;
  const [why, live] = [whyDue(record, progress, planning), cluster.get(record)];
  const because = live && whyRecordIsKept(record, live, revisions.get(record.revision), index);
  // A repair would take out the very values or marks for which it is to be kept.
  if (because && isReplaceableKind(record, index)) return planRemoval(record, '', planning);
  if (why === undefined) return { ...keep(record, planning), health: READY };
  const wait = record.released
    ? undefined
    : finalizerWait(planning.findings.finalized.get(record.operator ?? ''), record);
  return wait ? { ...keep(record, planning), health: wait } : planRemoval(record, why, planning);
}

/** Without its operator, nothing would take a resource's finalizer off, and its namespace could never be deleted. */
function finalizerWait(resources: FinalizedResources | undefined, { operator }: InventoryRecord): Health | undefined {
  if (!resources || (resources.count === 0 && !resources.unreadable)) return undefined;
  const { count, terminating, examples, finalizers, unreadable } = resources;
  const obstacle = unreadable
    ? `its resources cannot be checked for finalizers (${unreadable})`
    : `finalizers (${summarize(finalizers)}) are on ${counted(count, 'resource')} of its kinds (${examples.join(', ')}${count > examples.length ? ', …' : ''})`;
  const remedy = `Delete them first, or add "${operator}" to spec.abandonFinalizers (--abandon-finalizers)`;
  const message = `it is not pruned while ${obstacle}. ${remedy}`;
  return count === terminating && !unreadable ? waiting(message) : stalled(FINALIZERS_REMAIN, message);
}

const forgotten = (record: InventoryRecord): ObjectStatus => ({
  ...placeOf(record),
  identity: identityOf(record),
  health: READY,
});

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
  if (!isReplaceableKind(record, index) && (live ?? unreadable)) return kept(record, 'it holds data', planning);
  if (unreadable) return notPruned(record, `cannot be read (${unreadable})`, planning);
  const uid = uidToDelete(live, record, installation.name);
  if (!live || !uid) return forgotten(record);
  if (isExempt(live)) {
    const message = `${describeRef(record)} is no longer wanted, but is annotated as unmanaged, so it is not pruned`;
    return { ...forgotten(record), record, notice: { reason: 'Exempt', message } };
  }
  const because = whyRecordIsKept(record, live, revisions.get(record.revision), index);
  if (because) return kept(record, because, planning);

  const change = { ...placeOf(record), action: 'prune', why, uid } as const;
  const health = waiting(`pruning ${describeRef(record)}`);
  const status = withRetryState({ ...forgotten(record), record, change, health }, planning);
  if (status.health.state !== 'stalled') return status;
  return { ...notPruned(record, `was not pruned (${status.health.message})`, planning), change: status.change };
}
