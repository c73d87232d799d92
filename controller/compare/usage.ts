import type { InventoryRecord } from '../../core/generated/inventory.ts';
import * as kinds from '../../core/kube/kinds.ts';
import { isTerminating, metadataOf } from '../../core/kube/metadata.ts';
import { mayNeedOthers } from '../../core/kube/needs.ts';
import { identityOf, isKind, labelOf, refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import type { Records } from '../model/snapshot.ts';
import { overridden } from './desired.ts';

/** The Pod and what it comes from. Names tell that even once a workload is gone and only its Pods are left. */
function lineageOf(pod: KubeObject): string[] {
  const { namespace } = pod.metadata;
  const owners = metadataOf(pod).ownerReferences.flatMap(({ apiVersion, kind, name }): ObjectRef[] => {
    const owner = { apiVersion, kind, namespace, name };
    const above = (parent: kinds.Kind, suffix = ''): ObjectRef[] =>
      suffix && name.endsWith(`-${suffix}`) ? [{ ...parent, namespace, name: name.slice(0, -suffix.length - 1) }] : [];
    if (isKind(owner, kinds.REPLICA_SET)) return [owner, ...above(kinds.DEPLOYMENT, labelOf(pod, 'pod-template-hash'))];
    return [owner, ...(isKind(owner, kinds.JOB) ? above(kinds.CRON_JOB, /\d{8,}$/.exec(name)?.[0]) : [])];
  });
  return [refOf(pod), ...owners].map(identityOf);
}

/** The Pods that are not on their way out, parted into those of these workloads and the rest. */
export function partPods(
  pods: readonly KubeObject[],
  workloads: readonly ObjectRef[],
): { readonly theirs: KubeObject[]; readonly others: KubeObject[] } {
  const identities = new Set(workloads.map(identityOf));
  const staying = pods.filter((pod) => !isTerminating(pod));
  const theirs = new Set(staying.filter((pod) => lineageOf(pod).some((identity) => identities.has(identity))));
  return { theirs: [...theirs], others: staying.filter((pod) => !theirs.has(pod)) };
}

/** Those of the objects that can need others, as they are once they are at their recorded revisions. */
export function manifestsOf(records: readonly InventoryRecord[], { revisions, installation }: Records): KubeObject[] {
  return records.filter(mayNeedOthers).flatMap((record) => {
    const payload = revisions.get(record.revision);
    const entry = payload && layoutOf(payload).byIdentity.get(identityOf(record));
    return entry ? overridden({ entry, payload }, installation.spec) : [];
  });
}
