import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { texts } from '../../core/json/view.ts';
import { isTerminating } from '../../core/kube/metadata.ts';
import { describeRef, identityOf, refOf, type KubeObject } from '../../core/kube/object.ts';
import { objectsUsedBy } from '../../core/kube/usage.ts';
import { hasExited } from '../../core/kube/workload-status.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import { phaseOf } from '../../core/payload/phases.ts';
import type { Records } from '../model/snapshot.ts';
import { overridden } from './desired.ts';
import { isPodOf } from './workloads.ts';

/** What an observed Pod holds in place of its spec. */
export const USED_OBJECTS = 'usedObjects';

/** By the identity of an object, one of its users. */
export type Users = ReadonlyMap<string, string>;

/** What the Pods use that run or may start, apart from those of these workloads. */
export function usersAmongPods(pods: readonly KubeObject[], except: readonly KubeObject[]): Users {
  const others = pods.filter((pod) => !hasExited(pod) && !isTerminating(pod) && !except.some((it) => isPodOf(pod, it)));
  return new Map(others.flatMap((pod) => texts(pod[USED_OBJECTS]).map((used) => [used, describeRef(refOf(pod))])));
}

/** What our workloads use once they are at their recorded revisions. Their old Pods are on their way out. */
export function usersAmongRecords(records: readonly InventoryRecord[], { revisions, installation }: Records): Users {
  const uses = records.flatMap((record) => {
    const payload = phaseOf(record) === 'workloads' ? revisions.get(record.revision) : undefined;
    const entry = payload && layoutOf(payload).byIdentity.get(identityOf(record));
    const used = entry ? objectsUsedBy(overridden({ entry, payload }, installation.spec)) : [];
    return used.map((identity) => [identity, describeRef(record)] as const);
  });
  return new Map(uses);
}
