import type { Inventory } from '../../core/generated/inventory.ts';
import { isWorkload, NAMESPACE } from '../../core/kube/kinds.ts';
import { isTerminating } from '../../core/kube/metadata.ts';
import { qualifiedName, refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { placeOf } from '../model/change.ts';
import { finalizedRefs, hasOurFinalizer } from '../model/records.ts';
import type { Snapshot } from '../model/snapshot.ts';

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
