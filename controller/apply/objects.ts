import { isFreshCopy } from '../../core/kube/copies.ts';
import { areImmutable } from '../../core/kube/immutable.ts';
import { metadataOf, uidOf } from '../../core/kube/metadata.ts';
import { SERVICE } from '../../core/kube/kinds.ts';
import { podSpecPath } from '../../core/kube/pods.ts';
import { describeRef, isKind, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { whyKept, whyNotRecreated } from '../../core/kube/retention.ts';
import { holdsValues } from '../../core/kube/values.ts';
import { FailedError } from '../../core/problems.ts';
import { successorFault, type SuccessorFault } from '../check/successor.ts';
import type { Client } from '../kube/client.ts';
import { ApiError } from '../kube/errors.ts';
import { asSuccessor, bodyOf, contentOf, type Prune, type Write } from '../model/change.ts';
import { DATA_LOSS } from '../model/findings.ts';
import type { Failure, ObjectStep, StepOf } from '../model/step.ts';

export class DataLossError extends FailedError {}

class SuccessorError extends FailedError {
  readonly code: number | undefined;

  constructor({ code, message }: SuccessorFault) {
    super({ message });
    this.code = code;
  }
}

export function write(client: Client, { ref, desired, isMetadataEnough }: Write): Promise<KubeObject> {
  return client.apply(ref, bodyOf(desired), { metadataOnly: isMetadataEnough });
}

/** Only the plan can tell whose the values of a restored object are, so its verdict holds while nothing changes. */
const isAsJudged = (live: KubeObject, judgedAt: string | undefined): boolean =>
  isFreshCopy(live) && metadataOf(live).resourceVersion === judgedAt;

/** Values are written at any time, so a Secret or ConfigMap goes only as it is when last seen. */
export async function deleteObject(
  client: Client,
  ref: ObjectRef,
  uid: string | undefined,
  judgedAt?: string,
): Promise<boolean> {
  const live = holdsValues(ref) ? await client.get(ref) : undefined;
  const because = live && uidOf(live) === uid && !isAsJudged(live, judgedAt) ? whyKept(live, {}) : undefined;
  if (because) throw new DataLossError({ message: `${describeRef(ref)} is not deleted, because ${because}` });
  return client.delete(ref, uid, metadataOf(live).resourceVersion);
}

export function prune(client: Client, { ref, uid, judgedAt, isRetired, isLeftover }: Prune): Promise<boolean> {
  if (isLeftover) return client.delete(ref, uid, judgedAt);
  if (!isRetired) return deleteObject(client, ref, uid, judgedAt);
  // Nobody knows what another installer has hung on its objects. Only Pods and endpoints have to go with theirs.
  return client.delete(ref, uid, undefined, podSpecPath(ref) || isKind(ref, SERVICE) ? 'Background' : 'Orphan');
}

export async function recreate(client: Client, step: StepOf<'recreate'>): Promise<KubeObject> {
  const { ref, uid } = step;
  const change = asSuccessor(step.change);
  const live = await client.get(ref);
  if (!live) return write(client, change);
  const replaced = new FailedError({ message: 'it was replaced meanwhile' });
  if (uidOf(live) !== uid) throw replaced;
  const judgedAt = metadataOf(change.live).resourceVersion;
  const because = !isAsJudged(live, judgedAt) && whyNotRecreated(live, change.desired.payload.index);
  if (because) throw new DataLossError({ message: `${describeRef(ref)} is not recreated, because ${because}` });
  const fault = await successorFault(client, change, live);
  if (fault) throw new SuccessorError(fault);

  if (!(await deleteObject(client, ref, uid, judgedAt))) throw replaced;
  // An apply would go to the old object while a finalizer or a grace period holds it. A later plan creates the new one.
  const isHeld = uidOf(await client.get(ref, { metadataOnly: true })) === uid;
  if (isHeld) throw new FailedError({ message: 'it is being deleted, and will be created again once it is gone' });
  return write(client, change);
}

const reasonFor = (code: number | undefined): string => (code === 403 ? 'Forbidden' : 'ApplyFailed');

/** The next check makes a dry run, and the next plan knows what to do about an immutable field. */
function isForNextPlan({ action, change }: ObjectStep, { refusedFields }: ApiError): boolean {
  if (change.action === 'prune' || action !== change.action || !change.live) return false;
  return areImmutable(change.live, contentOf(change.desired), refusedFields);
}

/** Throws the error again if it is about the cluster as a whole. */
export function failureOf(step: ObjectStep, error: unknown): Failure {
  const { ref, change } = step;
  if (error instanceof SuccessorError)
    return { reason: reasonFor(error.code), message: error.message, isPermanent: true };
  if (error instanceof DataLossError) return { reason: DATA_LOSS, message: error.message, isPermanent: true };
  const subject = `cannot ${change.action} ${describeRef(ref)}`;
  if (error instanceof FailedError) {
    return { reason: 'ApplyFailed', message: `${subject}: ${error.message}`, isPermanent: false };
  }
  if (!(error instanceof ApiError)) throw error;
  const message = `${subject}: ${error.messageAbout(ref)}`;
  return { reason: reasonFor(error.code), message, isPermanent: error.isPermanent && !isForNextPlan(step, error) };
}
