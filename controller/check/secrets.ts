import { POD, SECRET } from '../../core/kube/kinds.ts';
import { uidOf } from '../../core/kube/metadata.ts';
import { identityOf, isKind, qualifiedName, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { dataDigestOf } from '../../core/kube/secrets.ts';
import { mapLimited } from '../../core/lists.ts';
import { finalizerNeeds, usesSecret, workloadsBeside } from '../compare/finalizers.ts';
import { podsOf } from '../compare/workloads.ts';
import type { Client } from '../kube/client.ts';
import { ApiError, orRefusal, unless } from '../kube/errors.ts';
import { bodyOf, contentOf, type Write } from '../model/change.ts';
import { hasOurFinalizer } from '../model/records.ts';
import type { Snapshot } from '../model/snapshot.ts';

/** Undefined if we may not look. */
async function usersOf(
  client: Client,
  secret: ObjectRef,
  workloads: readonly ObjectRef[],
): Promise<KubeObject[] | undefined> {
  const read = async (): Promise<KubeObject[]> => [
    ...(await mapLimited(workloads, 8, (ref) => client.get(ref))).flatMap((workload) => workload ?? []),
    ...(await client.list({ ...POD, namespace: secret.namespace })),
  ];
  return (await unless([403], read()))?.filter((user) => usesSecret(user, secret));
}

/** Whether any Pod, or one of these workloads, may read the Secret. */
export async function isInUse(client: Client, secret: ObjectRef, workloads: readonly ObjectRef[]): Promise<boolean> {
  return (await usersOf(client, secret, workloads))?.length !== 0;
}

/** A forecast knows what becomes of our own workloads, so it asks only about the Pods of others. */
async function isUsedByOthers(client: Client, secret: ObjectRef, { inventory, cluster }: Snapshot): Promise<boolean> {
  const workloads = workloadsBeside(secret, inventory).flatMap((ref) => cluster.get(ref) ?? []);
  const ours = new Set(workloads.flatMap((workload) => podsOf(workload, cluster)).map(uidOf));
  return (await usersOf(client, secret, []))?.some((pod) => !ours.has(uidOf(pod))) ?? true;
}

export async function releasableSecrets(client: Client, snapshot: Snapshot, isForecast = false): Promise<Set<string>> {
  const { staying, unlabelled, deleted } = finalizerNeeds(snapshot);
  const releasable = new Set<string>();
  for (const ref of unlabelled) {
    const secret = await unless([403], client.get(ref, { metadataOnly: true }));
    if (hasOurFinalizer(secret, snapshot.installation.name)) releasable.add(qualifiedName(ref));
  }
  for (const ref of isForecast ? staying : deleted) {
    const isUsed = isForecast
      ? await isUsedByOthers(client, ref, snapshot)
      : await isInUse(client, ref, workloadsBeside(ref, snapshot.inventory));
    if (!isUsed) releasable.add(qualifiedName(ref));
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
    const merged = live && (await orRefusal(client.apply(ref, bodyOf(desired), { dryRun: true, attempts: 2 })));
    return [qualifiedName(ref), dataDigestOf(!merged || merged instanceof ApiError ? contentOf(desired) : merged)];
  });
  return new Map(digests);
}
