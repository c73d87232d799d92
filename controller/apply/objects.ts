import { areImmutable } from '../../core/kube/immutable.ts';
import { SECRET } from '../../core/kube/kinds.ts';
import { describeRef, isKind, type KubeObject } from '../../core/kube/object.ts';
import { FailedError } from '../../core/problems.ts';
import { staleResources } from '../check/crd-versions.ts';
import { DATA_LOSS, dataLossRisk } from '../check/data-loss.ts';
import type { Client } from '../kube/client.ts';
import { ApiError, hasCode } from '../kube/errors.ts';
import { bodyOf, contentOf, type Write } from '../model/change.ts';
import type { Failure, ObjectStep, Recheck, StepOf } from '../model/step.ts';

class DataLossError extends FailedError {}

export function write(client: Client, { ref, desired, isMetadataEnough }: Write): Promise<KubeObject> {
  return client.apply(ref, bodyOf(desired), { metadataOnly: isMetadataEnough });
}

export async function recreate(client: Client, { ref, uid, change }: StepOf<'recreate'>): Promise<KubeObject> {
  try {
    // Admission has not seen the new object yet, and may refuse it. A dry run tells, if our permissions allow one.
    await client.create(ref, contentOf(change.desired), { dryRun: true, metadataOnly: true });
  } catch (error) {
    const saysNothing = hasCode(error, 403) && /cannot create resource|exceeded quota/.test(error.message);
    if (!saysNothing && !hasCode(error, 409)) throw error;
  }
  if (!(await client.delete(ref, uid))) throw new FailedError({ message: 'it was replaced meanwhile' });
  return write(client, change);
}

/** Throws if the stored resources are no longer as the plan found them. */
export async function recheckCrd(client: Client, { ref, desired }: Write, recheck: Recheck): Promise<void> {
  const live = await client.get(ref);
  if (!live) return;
  const risk = await dataLossRisk(client, live, contentOf(desired), recheck.allowsDataLoss);
  if (risk) throw new DataLossError({ message: risk });
  if (await staleResources(client, live, recheck.unusedVersions)) {
    throw new FailedError({ message: `a resource has since been written in ${recheck.unusedVersions.join(' or ')}` });
  }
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
