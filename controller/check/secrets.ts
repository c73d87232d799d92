import { POD, SECRET } from '../../core/kube/kinds.ts';
import { identityOf, isKind, qualifiedName, type ObjectRef } from '../../core/kube/object.ts';
import { podSpecOf, secretsUsedBy } from '../../core/kube/pods.ts';
import { dataDigestOf } from '../../core/kube/secrets.ts';
import { hasExited } from '../../core/kube/workload-status.ts';
import { mapLimited } from '../../core/lists.ts';
import { finalizerNeeds, workloadsBeside } from '../compare/finalizers.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import { bodyOf, contentOf, type Write } from '../model/change.ts';
import { hasOurFinalizer } from '../model/records.ts';
import type { Snapshot } from '../model/snapshot.ts';

/** Whether any Pod, or one of these workloads, reads the Secret. */
export async function isInUse(client: Client, secret: ObjectRef, workloads: readonly ObjectRef[]): Promise<boolean> {
  const users = [
    ...(await mapLimited(workloads, 8, (ref) => client.get(ref))),
    ...(await client.list({ ...POD, namespace: secret.namespace })),
  ];
  return users.some(
    (user) => user && !hasExited(user) && secretsUsedBy(podSpecOf(user)).some(({ name }) => name === secret.name),
  );
}

export async function releasableSecrets(client: Client, snapshot: Snapshot): Promise<Set<string>> {
  const { unlabelled, deleted } = finalizerNeeds(snapshot);
  const releasable = new Set<string>();
  for (const ref of unlabelled) {
    const secret = await unless([403], client.get(ref, { metadataOnly: true }));
    if (hasOurFinalizer(secret, snapshot.installation.name)) releasable.add(qualifiedName(ref));
  }
  for (const ref of deleted) {
    if (!(await isInUse(client, ref, workloadsBeside(ref, snapshot.inventory)))) releasable.add(qualifiedName(ref));
  }
  return releasable;
}

/** Others may have keys in a Secret of ours, so only the server can tell what it will hold. */
export async function comingDigests(
  client: Client,
  writes: readonly Write[],
  { trackedSecrets }: Snapshot,
): Promise<Map<string, string>> {
  const tracked = new Set(trackedSecrets.map(identityOf));
  const changing = writes.filter(({ ref }) => isKind(ref, SECRET) && tracked.has(identityOf(ref)));
  const digests = await mapLimited(changing, 4, async ({ ref, live, desired }): Promise<[string, string]> => {
    const merged = live && (await unless([403, 422], client.apply(ref, bodyOf(desired), { dryRun: true })));
    return [qualifiedName(ref), dataDigestOf(merged ?? contentOf(desired))];
  });
  return new Map(digests);
}
