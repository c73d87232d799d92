import type { IndexedObject } from '../../core/generated/index.ts';
import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { STATEFUL_SET } from '../../core/kube/kinds.ts';
import { uidOf } from '../../core/kube/metadata.ts';
import { describeRef, identityOf, isKind, refOf } from '../../core/kube/object.ts';
import { identityIn, layoutOf } from '../../core/payload/layout.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { settingsFault } from '../compare/desired.ts';
import { compareObject, type Baseline } from '../compare/object.ts';
import { isExempt } from '../compare/ownership.ts';
import { removalCommand } from '../compare/retention.ts';
import { stuckPodOf } from '../compare/stuck-pod.ts';
import { podsOf } from '../compare/workloads.ts';
import { placeOf, type ObjectStatus, type Source } from '../model/change.ts';
import type { Findings } from '../model/findings.ts';
import { IN_THE_WAY, queued, READY, stalled, waiting } from '../model/health.ts';
import { allowsDataLoss } from '../model/installation.ts';
import type { WaitMode } from '../model/plan.ts';
import { UNKNOWN } from '../model/records.ts';
import { hashOf, type Retries } from '../model/step.ts';
import { withMigration } from './crd-steps.ts';
import { refusalOf } from './object-steps.ts';
import { unlessSuspended, unwritten } from './suspended.ts';

/** What the planning of every object draws on. */
export type Planning = {
  readonly baseline: Baseline;
  readonly findings: Findings;
  readonly retries: Retries;
  readonly target: Payload;
  readonly waitMode: WaitMode;
};

/** A write that has failed shows its failure until it succeeds, and is tried again only when that is due. */
export function withRetryState(status: ObjectStatus, { retries, baseline }: Planning): ObjectStatus {
  const retry = retries.get(status.identity);
  if (!status.change || retry?.hash !== hashOf(status.change)) return status;
  const health = retry.isPermanent ? stalled(retry.reason, retry.message) : waiting(retry.message);
  const isDue = baseline.snapshot.now >= retry.retryAt;
  return { ...status, health, hasFailed: true, change: isDue ? status.change : undefined };
}

const moveTo = (source: Source, planning: Planning): ObjectStatus =>
  unlessSuspended(planMove(source, planning), planning);

function planMove(source: Source, planning: Planning): ObjectStatus {
  const status = withMigration(compareObject(source, planning.baseline), planning.findings);
  const fault = settingsFault(source, planning.baseline.snapshot.installation.spec);
  if (fault) return { ...unwritten(status, stalled('InvalidSettings', fault), planning), hasFailed: true };
  const refusal = status.change && refusalOf(status.change, planning.findings, planning.baseline.snapshot);
  if (refusal) return { ...status, health: refusal, hasFailed: true };
  return status.isApplied ? withStuckPod(status, planning) : withRetryState(status, planning);
}

/** Deletes the Pod that holds up a StatefulSet's rollout, or else says how to. */
function withStuckPod(status: ObjectStatus, planning: Planning): ObjectStatus {
  const { cluster } = planning.baseline.snapshot;
  const { health } = status;
  const live = cluster.get(status.ref);
  if (health.state === 'ready' || !live || !isKind(live, STATEFUL_SET)) return status;
  const stuck = stuckPodOf(live, podsOf(live, cluster));
  if (!stuck) return status;
  const [ref, uid] = [refOf(stuck.pod), uidOf(stuck.pod)];
  const why = `it has an earlier template and is not ready, so ${describeRef(status.ref)} would not replace it`;
  const advice = `${describeRef(ref)} has to be deleted unless it becomes ready: ${why}. Run: ${removalCommand(ref)}`;
  if (!stuck.isSafe || !uid || isExempt(live)) {
    return { ...status, health: { ...health, message: `${health.message}. ${advice}` } };
  }
  const change = { ...placeOf({ ...status, ...ref }), action: 'prune', why, uid } as const;
  const identity = identityOf(ref);
  const deleting = withRetryState(
    { ...status, identity, change, health: waiting(`deleting ${describeRef(ref)}`) },
    planning,
  );
  const refused = deleting.health.state === 'stalled' && stalled(IN_THE_WAY, `${advice} (${deleting.health.message})`);
  return { ...status, change: deleting.change, health: refused || deleting.health };
}

/** Repairs an object from the revision that it was last written from. */
export function keep(record: InventoryRecord, planning: Planning): ObjectStatus {
  const identity = identityOf(record);
  if (record.hook) return { ...placeOf(record), identity, record, health: READY };
  const payload = planning.baseline.snapshot.revisions.get(record.revision);
  const entry = payload && layoutOf(payload).byIdentity.get(identity);
  if (payload && entry) return moveTo({ entry, payload }, planning);
  const message =
    record.revision === UNKNOWN
      ? `${describeRef(record)} matches no stored version, so it is not repaired until an update reaches it`
      : `the stored copy of payload ${record.revision.slice(0, 12)} is missing, so its objects are not repaired`;
  return { ...placeOf(record), identity, record, health: READY, notice: { reason: 'RevisionMissing', message } };
}

/** Moves an object to the target, unless it is a CRD that a rollback leaves at its newer schema. */
export function advance(entry: IndexedObject, planning: Planning): ObjectStatus {
  const { target, baseline } = planning;
  const record = baseline.records.get(identityIn(entry));
  if (record?.keptFor !== target.index.digest || allowsDataLoss(baseline.snapshot.installation, entry.name)) {
    return moveTo({ entry, payload: target }, planning);
  }
  const message =
    `CRD ${entry.name} stays at its newer schema, because stored resources do not fit that of ` +
    `${target.index.version}. To go back all the same, add it to spec.allowDataLoss`;
  const place = placeOf(entry, layoutOf(target).stageOf(entry));
  return { ...keep(record, planning), ...place, notice: { reason: 'NewerSchemaKept', message } };
}

/** For an object whose turn has not come. */
export function defer(entry: IndexedObject, planning: Planning): ObjectStatus {
  const { target, baseline } = planning;
  const identity = identityIn(entry);
  const record = baseline.records.get(identity);
  const place = { ...placeOf(entry, layoutOf(target).stageOf(entry)), identity };
  const health = queued(`${describeRef(entry)} waits for its turn`);
  const isUnwritten = record?.uid === undefined && !baseline.snapshot.cluster.get(entry);
  if (!record || record.released || isUnwritten) return { ...place, record, health };
  const status = { ...keep(record, planning), ...place };
  const isCurrent = [record.revision, record.keptFor].includes(target.index.digest);
  return isCurrent ? status : { ...status, health };
}
