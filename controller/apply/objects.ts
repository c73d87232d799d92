import { areImmutable } from '../../core/kube/immutable.ts';
import { SECRET } from '../../core/kube/kinds.ts';
import { metadataOf, uidOf } from '../../core/kube/metadata.ts';
import { describeRef, isKind, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { whyKept } from '../../core/kube/retention.ts';
import { holdsValues } from '../../core/kube/values.ts';
import { FailedError } from '../../core/problems.ts';
import type { Client } from '../kube/client.ts';
import { ApiError, hasCode } from '../kube/errors.ts';
import { bodyOf, contentOf, type Write } from '../model/change.ts';
import { DATA_LOSS } from '../model/findings.ts';
import type { Failure, ObjectStep, StepOf } from '../model/step.ts';

export class DataLossError extends FailedError {}

export function write(client: Client, { ref, desired, isMetadataEnough }: Write): Promise<KubeObject> {
  return client.apply(ref, bodyOf(desired), { metadataOnly: isMetadataEnough });
}

/** Values are written at any time, so a Secret or ConfigMap goes only as it is when last seen. */
export async function deleteObject(client: Client, ref: ObjectRef, uid: string | undefined): Promise<boolean> {
  const live = holdsValues(ref) ? await client.get(ref) : undefined;
  const because = live && uidOf(live) === uid ? whyKept(live, {}) : undefined;
  if (because) throw new DataLossError({ message: `${describeRef(ref)} is not deleted, because ${because}` });
  return client.delete(ref, uid, metadataOf(live).resourceVersion);
}

export async function recreate(client: Client, { ref, uid, change }: StepOf<'recreate'>): Promise<KubeObject> {
  try {
    // Admission has not seen the new object yet, and may refuse it. A dry run tells, if our permissions allow one.
    await client.create(ref, contentOf(change.desired), { dryRun: true, metadataOnly: true });
  } catch (error) {
    const saysNothing = hasCode(error, 403) && /cannot create resource|exceeded quota/.test(error.message);
    if (!saysNothing && !hasCode(error, 409)) throw error;
  }
  if (!(await deleteObject(client, ref, uid))) throw new FailedError({ message: 'it was replaced meanwhile' });
  return write(client, change);
}

/** Throws the error again if it is about the cluster as a whole. */
export function failureOf({ ref, change, action }: ObjectStep, error: unknown): Failure {
  if (error instanceof DataLossError) return { reason: DATA_LOSS, message: error.message, isPermanent: true };
  const subject = `cannot ${change.action} ${describeRef(ref)}`;
  if (error instanceof FailedError) {
    return { reason: 'ApplyFailed', message: `${subject}: ${error.message}`, isPermanent: false };
  }
  if (!(error instanceof ApiError)) throw error;
  // The server's complaint about a Secret may quote its data.
  const mayBeShown = !isKind(ref, SECRET) || [403, 404, 409].includes(error.code);
  const message = `${subject}: ${mayBeShown ? error.message : `the API server answered ${error.code}`}`;
  // The next check makes a dry run, and the next plan knows what to do about an immutable field.
  const isForNextPlan = action === change.action && areImmutable(ref, error.refusedFields);
  const reason = error.code === 403 ? 'Forbidden' : 'ApplyFailed';
  return { reason, message, isPermanent: error.isPermanent && !isForNextPlan };
}
