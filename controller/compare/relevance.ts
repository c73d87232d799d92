import { ENDPOINT_SLICE, isWorkload, POD, SERVICE } from '../../core/kube/kinds.ts';
import { annotationOf, identityOf, isKind, labelOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { objectsUsedBy } from '../../core/kube/usage.ts';
import { once } from '../../core/memoized.ts';
import { SECRET_HASHES } from '../../core/names.ts';
import { isHookJob } from '../../core/payload/hooks.ts';
import { finalizedRefs } from '../model/records.ts';
import type { Records } from '../model/snapshot.ts';
import { isStillWanted } from './departing.ts';
import { isOwnedBy } from './workloads.ts';

/** All Pods and EndpointSlices of a namespace are watched. This tells whose change is worth a pass. */
export function relevanceAmong(objects: readonly ObjectRef[], records: Records): (changed: KubeObject) => boolean {
  const { inventory, wanted, bundledPayload } = records;
  const workloads = objects.filter((ref) => isWorkload(ref) || isHookJob(ref));
  const services = new Set(objects.filter((ref) => isKind(ref, SERVICE)).map(identityOf));
  const awaited = once(() => {
    const leaving = inventory.objects.filter((record) => !isStillWanted(record, wanted ?? bundledPayload, records));
    return new Set([...leaving, ...finalizedRefs(inventory), ...(wanted?.index.retire ?? [])].map(identityOf));
  });
  return (changed) => {
    if (isKind(changed, ENDPOINT_SLICE)) {
      const name = labelOf(changed, 'kubernetes.io/service-name') ?? '';
      return services.has(identityOf({ ...SERVICE, namespace: changed.metadata.namespace, name }));
    }
    if (!isKind(changed, POD) || annotationOf(changed, SECRET_HASHES) !== undefined) return true;
    return workloads.some((it) => isOwnedBy(changed, it)) || objectsUsedBy(changed).some((used) => awaited().has(used));
  };
}
