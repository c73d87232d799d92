import { stringsAt } from '../../core/json/json.ts';
import { isWorkload, NAMESPACE, POD, SECRET } from '../../core/kube/kinds.ts';
import { mapLimited, summarize } from '../../core/lists.ts';
import { KEEP_UNTIL_SYNCED } from '../../core/names.ts';
import { labelOf, qualifiedName, refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { podSpecOf, secretsUsedBy } from '../../core/kube/pods.ts';
import type { Notice } from '../../core/generated/installation.ts';
import type { Inventory } from '../../core/generated/inventory.ts';
import type { Client, Scope } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import type { Observed } from '../model/snapshot.ts';
import { hasExited, isTerminating } from '../compare/workloads.ts';

export type Guarding = {
  readonly client: Client;
  readonly installation: string;
  readonly inventory: Inventory;
  readonly cluster: Observed;
  /** The Secrets that carry the label. */
  readonly labelled: readonly KubeObject[];
  /** The namespaces in which those cannot be listed. */
  readonly unguarded: readonly (string | undefined)[];
  readonly save: (inventory: Inventory) => Promise<void>;
  /** Asks the API server afresh, since a release cannot be taken back. */
  readonly isInSync: () => Promise<boolean>;
};

export function guardScope(installation: string, namespace?: string): Scope {
  return { ...SECRET, namespace, labelSelector: `${KEEP_UNTIL_SYNCED}=${installation}`, metadataOnly: true };
}

const finalizersOf = (secret: KubeObject): string[] => stringsAt(secret, 'metadata', 'finalizers');
const isGuarded = (secret: KubeObject): boolean => finalizersOf(secret).includes(KEEP_UNTIL_SYNCED);

export function guardedRefs({ guarded }: Inventory): ObjectRef[] {
  return guarded.map((key) => key.split('/')).map(([namespace, name = '']) => ({ ...SECRET, namespace, name }));
}

async function setFinalizer(client: Client, secret: KubeObject, isOn: boolean): Promise<void> {
  const others = finalizersOf(secret).filter((finalizer) => finalizer !== KEEP_UNTIL_SYNCED);
  const metadata = {
    resourceVersion: secret.metadata['resourceVersion'],
    finalizers: isOn ? [...others, KEEP_UNTIL_SYNCED] : others,
  };
  await unless([404], client.patch(refOf(secret), { metadata }, { metadataOnly: true }));
}

/** Leaves a Secret alone that has been handed on to another Installation. */
export async function release(client: Client, ref: ObjectRef, installation: string): Promise<void> {
  const secret = await client.get(ref, { metadataOnly: true });
  const isOurs = (labelOf(secret, KEEP_UNTIL_SYNCED) ?? installation) === installation;
  if (secret && isGuarded(secret) && isOurs) await setFinalizer(client, secret, false);
}

export async function releaseAll(client: Client, inventory: Inventory, installation: string): Promise<void> {
  await mapLimited(guardedRefs(inventory), 8, (ref) => release(client, ref, installation));
}

export function guardNotices({ labelled, unguarded }: Pick<Guarding, 'labelled' | 'unguarded'>): Notice[] {
  const waiting = labelled.filter(isTerminating).map((secret) => qualifiedName(secret.metadata));
  const waits = `The deletion of Secret ${summarize(waiting)} waits until no Pod uses it and SecretsInSync is True`;
  return [
    ...(waiting.length > 0 ? [{ reason: 'SecretGuarded', message: waits }] : []),
    ...unguarded.map((namespace) => ({
      reason: 'NotGuarded',
      message: `${KEEP_UNTIL_SYNCED} has no effect in ${namespace}. It needs: get, list, watch, patch secrets there`,
    })),
  ];
}

async function isInUse({ client, inventory }: Guarding, { namespace, name }: ObjectRef): Promise<boolean> {
  const ours = inventory.objects.filter((record) => isWorkload(record) && record.namespace === namespace);
  const users = [
    ...(await Promise.all(ours.map((record) => client.get(record)))),
    ...(await client.list({ ...POD, namespace })),
  ];
  return users.some(
    (user) => user && !hasExited(user) && secretsUsedBy(podSpecOf(user)).some((secret) => secret.name === name),
  );
}

/** Puts our finalizer on labelled Secrets, and takes it off those that may go. */
export async function tendGuards(guarding: Guarding): Promise<void> {
  const { client, installation, inventory, cluster, labelled, unguarded } = guarding;
  const isDoomed = (ref: ObjectRef): boolean => {
    const namespace = cluster.get({ ...NAMESPACE, name: ref.namespace ?? '' });
    return namespace !== undefined && isTerminating(namespace);
  };
  const kept = labelled.filter((secret) => !isDoomed(refOf(secret)));
  const unseen = guardedRefs(inventory).filter((ref) => unguarded.includes(ref.namespace) && !isDoomed(ref));
  const keys = [...kept.map(refOf), ...unseen].map(qualifiedName);
  const dropped = guardedRefs(inventory).filter((ref) => !keys.includes(qualifiedName(ref)));
  for (const ref of dropped) await unless([403], release(client, ref, installation));

  // Recorded first, because a Secret whose label is removed can be found in no other way.
  await guarding.save({ ...inventory, guarded: keys.toSorted() });
  for (const secret of kept) if (!isGuarded(secret) && !isTerminating(secret)) await setFinalizer(client, secret, true);

  const waiting = kept.filter((secret) => isGuarded(secret) && isTerminating(secret)).map(refOf);
  if (waiting.length === 0 || !(await guarding.isInSync())) return;
  for (const ref of waiting) if (!(await isInUse(guarding, ref))) await release(client, ref, installation);
}
