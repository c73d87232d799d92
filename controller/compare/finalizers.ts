import type { Inventory } from '../../core/generated/inventory.ts';
import { isWorkload, NAMESPACE, SECRET } from '../../core/kube/kinds.ts';
import { managedFieldsOf, manages } from '../../core/kube/managed-fields.ts';
import { isTerminating } from '../../core/kube/metadata.ts';
import { identityOf, isKind, labelOf, qualifiedName, refOf } from '../../core/kube/object.ts';
import type { KubeObject, ObjectRef } from '../../core/kube/object.ts';
import { podSpecOf, secretsUsedBy } from '../../core/kube/pods.ts';
import { hasExited } from '../../core/kube/workload-status.ts';
import { FIELD_MANAGER, KEEP_UNTIL_SYNCED } from '../../core/names.ts';
import { contentOf, placeOf, type Change } from '../model/change.ts';
import { finalizedRefs, hasOurFinalizer } from '../model/records.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { finalizerNamespaces } from './retained-roles.ts';

export type FinalizerNeeds = {
  /** The Secrets that ask for our finalizer, or did when they could last be listed. */
  readonly staying: readonly ObjectRef[];
  /** Those of them that do not have it yet. */
  readonly lacking: readonly ObjectRef[];
  /** Those of them whose deletion it holds up. */
  readonly deleted: readonly ObjectRef[];
  /** The Secrets that may have it, and no longer ask for it or would hold up the deletion of their namespace. */
  readonly unlabelled: readonly ObjectRef[];
};

export function finalizerNeeds({ installation, inventory, cluster, labelledSecrets }: Snapshot): FinalizerNeeds {
  const isLasting = ({ namespace = '' }: ObjectRef): boolean =>
    !isTerminating(cluster.get({ ...NAMESPACE, name: namespace }));
  const labelled = labelledSecrets.found.filter((secret) => isLasting(refOf(secret)));
  const recorded = finalizedRefs(inventory);
  const unseen = recorded.filter((ref) => labelledSecrets.unlistable.includes(ref.namespace) && isLasting(ref));
  const staying = [...labelled.map(refOf), ...unseen];
  const names = new Set(staying.map(qualifiedName));
  const hasIt = (secret: KubeObject): boolean => hasOurFinalizer(secret, installation.name);
  return {
    staying,
    lacking: labelled.filter((secret) => !hasIt(secret) && !isTerminating(secret)).map(refOf),
    deleted: labelled.filter((secret) => hasIt(secret) && isTerminating(secret)).map(refOf),
    unlabelled: recorded.filter((ref) => !names.has(qualifiedName(ref))),
  };
}

/** Our workloads in a Secret's namespace. One that is scaled to zero has no Pod, and still needs the Secret. */
export function workloadsBeside({ namespace }: ObjectRef, { objects }: Inventory): ObjectRef[] {
  return objects.filter((record) => isWorkload(record) && record.namespace === namespace).map((it) => placeOf(it).ref);
}

/** For a Pod or a workload. */
export function usesSecret(user: KubeObject, { namespace, name }: ObjectRef): boolean {
  if (user.metadata.namespace !== namespace || hasExited(user)) return false;
  return secretsUsedBy(podSpecOf(user)).some((secret) => secret.name === name);
}

/** Our workloads once these changes are made. */
export function workloadsAfter({ inventory, cluster }: Snapshot, changes: readonly Change[]): KubeObject[] {
  const changing = changes.filter(({ ref }) => isWorkload(ref));
  const identities = new Set(changing.map(({ ref }) => identityOf(ref)));
  const others = inventory.objects.filter((record) => isWorkload(record) && !identities.has(identityOf(record)));
  return [
    ...others.flatMap((record) => cluster.get(record) ?? []),
    ...changing.flatMap((change) => (change.action === 'prune' ? [] : contentOf(change.desired))),
  ];
}

const isLabelledByUs = (secret: KubeObject): boolean =>
  managedFieldsOf(secret).some(
    (entry) => entry.manager === FIELD_MANAGER && manages(entry, 'metadata', 'labels', KEEP_UNTIL_SYNCED),
  );

/** The Secrets that ask for our finalizer once these changes are made. A pruned one stays, as being deleted. */
export function labelledAfter(snapshot: Snapshot, changes: readonly Change[]): KubeObject[] {
  const { labelledSecrets, installation, now } = snapshot;
  const labelled = new Map(labelledSecrets.found.map((secret) => [identityOf(refOf(secret)), secret]));
  const namespaces = finalizerNamespaces(snapshot).filter((it) => !labelledSecrets.unlistable.includes(it));
  for (const change of changes.filter(({ ref }) => isKind(ref, SECRET) && namespaces.includes(ref.namespace))) {
    const identity = identityOf(change.ref);
    const live = labelled.get(identity);
    if (change.action === 'prune') {
      const deletionTimestamp = new Date(now).toISOString();
      if (live) labelled.set(identity, { ...live, metadata: { ...live.metadata, deletionTimestamp } });
    } else if (labelOf(contentOf(change.desired), KEEP_UNTIL_SYNCED) === installation.name) {
      labelled.set(identity, live ?? contentOf(change.desired));
    } else if (live && isLabelledByUs(live)) labelled.delete(identity);
  }
  return [...labelled.values()];
}
