import { isTerminating, metadataOf } from '../../core/kube/metadata.ts';
import { KEEP_UNTIL_SYNCED } from '../../core/names.ts';
import { isInUse } from '../check/secrets.ts';
import type { Client } from '../kube/client.ts';
import { hasOurFinalizer } from '../model/records.ts';
import type { StepOf } from '../model/step.ts';
import { patchMetadata } from './managed-fields.ts';

export function addFinalizer(client: Client, { ref }: StepOf<'addFinalizer'>): Promise<void> {
  return patchMetadata(client, ref, (secret) => {
    const finalizers = new Set([...metadataOf(secret).finalizers, KEEP_UNTIL_SYNCED]);
    // The server refuses a new finalizer on an object that is being deleted.
    return isTerminating(secret) ? undefined : { finalizers: [...finalizers] };
  });
}

/** A Secret that is being deleted goes with its finalizer, so what the plan relied on is asked afresh. */
export async function removeFinalizer(
  client: Client,
  { ref, installation, users }: StepOf<'removeFinalizer'>,
  areSecretsInSync: (() => Promise<boolean>) | undefined,
): Promise<void> {
  if (users && (!(await areSecretsInSync?.()) || (await isInUse(client, ref, users)))) return;
  await patchMetadata(client, ref, (secret) => {
    const finalizers = metadataOf(secret).finalizers.filter((finalizer) => finalizer !== KEEP_UNTIL_SYNCED);
    return hasOurFinalizer(secret, installation) ? { finalizers } : undefined;
  });
}
