/** The order in which a serving certificate gets to its Pods: the way is cleared, it is issued, and then they start. */
import type { IndexedObject } from '../../core/generated/index.ts';
import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { secretIssuedFor } from '../../core/kube/certificates.ts';
import { CERTIFICATE, isWorkload } from '../../core/kube/kinds.ts';
import { writtenAt } from '../../core/kube/managed-fields.ts';
import { isTerminating, metadataOf, uidOf } from '../../core/kube/metadata.ts';
import { annotationOf, describeRef, identityOf, isKind, type KubeObject } from '../../core/kube/object.ts';
import { isInjectedByOperator } from '../../core/kube/webhooks.ts';
import { workloadView } from '../../core/kube/workload-status.ts';
import { OWN_CA } from '../../core/names.ts';
import { objectOf } from '../../core/payload/facts.ts';
import { identityIn, layoutOf } from '../../core/payload/layout.ts';
import { isFromServiceCa, servingSecrets, servingSecretsOf } from '../../core/payload/serving-secrets.ts';
import type { ServingSecret } from '../../core/payload/serving-secrets.ts';
import { desire } from '../compare/desired.ts';
import { isExempt } from '../compare/ownership.ts';
import { removalCommand } from '../compare/retention.ts';
import { leftBy, NOT_ISSUED, serviceCaRetry } from '../compare/serving-secrets.ts';
import { placeOf, type ObjectStatus } from '../model/change.ts';
import { stalled, waiting } from '../model/health.ts';
import { withRetryState, type Planning } from './turn.ts';

/** For a Certificate that has left the payload, the Secret that the payload now has filled in another way. */
export function supersededFor(record: InventoryRecord, { target, baseline }: Planning): ServingSecret | undefined {
  if (!isKind(record, CERTIFICATE) || layoutOf(target).byIdentity.has(identityOf(record))) return undefined;
  const live = baseline.snapshot.cluster.get(record);
  const name = live && secretIssuedFor(live);
  return servingSecrets(target).find(({ ref }) => ref.namespace === record.namespace && ref.name === name);
}

function held(status: ObjectStatus, message: string, { baseline }: Planning): ObjectStatus {
  return { ...status, change: undefined, record: baseline.records.get(status.identity), health: waiting(message) };
}

/** A provider that has just been relieved may write once more. */
const LAST_WRITE_MS = 10_000;

/** A Secret that is newer than our request for it has a maker who would answer each deletion with another. */
const isMadeAgain = (secret: KubeObject, request: KubeObject | undefined): boolean =>
  request !== undefined && Date.parse(metadataOf(secret).creationTimestamp ?? '') > writtenAt(request) + LAST_WRITE_MS;

function clearing(secret: ServingSecret, request: ObjectStatus, planning: Planning): ObjectStatus[] {
  const { cluster } = planning.baseline.snapshot;
  const { ref } = secret;
  const [live, asking] = [cluster.get(ref), cluster.get(secret.request)];
  const author = live && leftBy(live, isFromServiceCa(secret) ? { service: asking } : 'cert-manager');
  const uid = uidOf(live);
  if (!author || !uid) return [];
  const place = placeOf({ ...request, ...ref, phase: 'config' });
  // While OLM still runs the operator, its workload is a conflict, and nothing is written.
  if (author !== 'OLM' && request.isApplied && isMadeAgain(live, asking)) {
    const message =
      `${describeRef(ref)} is still written by ${author}, and is in the way of the certificate for ` +
      `${describeRef(request.ref)}. Delete whatever else asks for that Secret, and then run: ${removalCommand(ref)}`;
    return [{ ...place, identity: identityOf(ref), health: stalled(NOT_ISSUED, message) }];
  }
  const why = `it was left by ${author}, and is in the way of the certificate for ${describeRef(request.ref)}`;
  const judgedAt = metadataOf(live).resourceVersion;
  const change = isTerminating(live)
    ? undefined
    : ({ ...place, action: 'prune', why, uid, judgedAt, isLeftover: true } as const);
  const health = waiting(`deleting ${describeRef(ref)}, which was left by ${author}`);
  return [withRetryState({ ...place, identity: identityOf(ref), change, health }, planning)];
}

/** A Service that is as it should be is written all the same, for the step before that has the service CA try again. */
function withServiceCaRetry(status: ObjectStatus, { request: entry }: ServingSecret, planning: Planning): ObjectStatus {
  const { snapshot, stamp } = planning.baseline;
  const [live, { record }] = [snapshot.cluster.get(entry), status];
  if (!status.isApplied || !record || !live || isExempt(live) || !serviceCaRetry(live, snapshot.cluster)) return status;
  const desired = desire({ entry, payload: planning.target }, live, snapshot.installation, stamp);
  const why = 'the service CA has given up on it';
  const change = { ...placeOf(record), action: 'repair', why, desired, live, record, isMetadataEnough: false } as const;
  return withRetryState({ ...status, isApplied: false, change }, planning);
}

function withWayCleared(status: ObjectStatus, planning: Planning): ObjectStatus[] {
  const { target, baseline, waitMode } = planning;
  const secret = servingSecrets(target).find(({ request }) => identityIn(request) === status.identity);
  // The Secret is left alone unless another can be asked for.
  const isAskedFor = !status.hasFailed && status.health.state !== 'queued' && (status.isApplied ?? status.change);
  if (!secret || !isAskedFor) return [status];
  const rival = [...baseline.records.values()].find((record) => supersededFor(record, planning) === secret);
  if (rival && isFromServiceCa(secret) && waitMode !== 'forecast') {
    return [held(status, `${describeRef(status.ref)} waits until ${describeRef(rival)} is pruned`, planning)];
  }
  return [...clearing(secret, status, planning), withServiceCaRetry(status, secret, planning)];
}

/** A Pod would start on whatever the Secret holds, and keep that for a minute or two after it is replaced. */
function afterIssuing(status: ObjectStatus, others: readonly ObjectStatus[], planning: Planning): ObjectStatus {
  const { change } = status;
  const { cluster } = planning.baseline.snapshot;
  if (!change || change.action === 'prune' || change.action === 'repair') return status;
  const pending = servingSecretsOf(change.desired.entry, change.desired.payload).find(({ ref, request, optional }) => {
    const concerned = others.filter(({ identity }) => [identityIn(request), identityOf(ref)].includes(identity));
    const isUnready = concerned.some(({ health }) => health.state !== 'ready');
    if (cluster.get(ref)) return isUnready;
    // The kubelet waits for an absent Secret itself, but by then an update may have ended the old Pods.
    const mayWait = change.live !== undefined && planning.waitMode === 'wait' && !optional && concerned.length > 0;
    return mayWait && (isUnready || !cluster.unreadable(ref));
  });
  if (!pending) return status;
  return held(status, `${describeRef(status.ref)} waits until ${describeRef(pending.ref)} is issued`, planning);
}

/** For the first wave of a stage that is open. */
export function withCertificatesFirst(objects: readonly ObjectStatus[], planning: Planning): ObjectStatus[] {
  const cleared = objects.flatMap((status) => withWayCleared(status, planning));
  return planning.waitMode === 'forecast' ? cleared : cleared.map((status) => afterIssuing(status, cleared, planning));
}

function hasNewPods({ ref, isApplied, health }: ObjectStatus, { baseline }: Planning): boolean {
  const live = baseline.snapshot.cluster.get(ref);
  if (!isApplied || health.state === 'ready') return isApplied === true;
  const { observedGeneration, updatedReplicas, updatedNumberScheduled } = workloadView(live).status;
  return observedGeneration >= (metadataOf(live).generation ?? 0) && updatedReplicas + updatedNumberScheduled > 0;
}

/**
 * An operator that is its own CA may not get ready before it finds its webhook configuration. That is written once the
 * stage's Pods exist, so that it cannot keep them out. Unless the config asks otherwise, a change of it waits as usual.
 */
export function isAwaitedByOperator(entry: IndexedObject, setup: readonly ObjectStatus[], planning: Planning): boolean {
  const object = objectOf(entry, planning.target);
  if (!isInjectedByOperator(object)) return false;
  if (planning.baseline.snapshot.cluster.get(entry) && annotationOf(object, OWN_CA) !== 'true') return false;
  return setup.every((status) => !status.hasFailed && (!isWorkload(status.ref) || hasNewPods(status, planning)));
}
