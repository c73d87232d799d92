/** The objects of an earlier installer that the payload lists under `retire`. */
import type { RetiredObject } from '../../core/generated/index.ts';
import { isTerminating, uidOf } from '../../core/kube/metadata.ts';
import { identityOf, labelOf, type KubeObject } from '../../core/kube/object.ts';
import { whyKeptWithItsValues } from '../../core/kube/retention.ts';
import { INSTALLATION_LABEL, UNMANAGED } from '../../core/names.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { isExempt } from './ownership.ts';

export type Retiree = { readonly ref: RetiredObject; readonly live: KubeObject; readonly uid: string };

/** Those that are still there. One that an earlier version of ours wrote is left to pruning. */
export function retireesIn({ cluster, inventory }: Snapshot, { index }: Payload): Retiree[] {
  return (index.retire ?? []).flatMap((ref) => {
    const live = cluster.get(ref);
    const uid = uidOf(live);
    if (!live || !uid || isTerminating(live)) return [];
    return inventory.objects.some((record) => identityOf(record) === identityOf(ref)) ? [] : { ref, live, uid };
  });
}

/** In words that follow "because". The values of a Secret are no reason, since the config names this very object. */
export function whyNotRetired({ ref, live }: Retiree, { index }: Payload): string | undefined {
  const installation = labelOf(live, INSTALLATION_LABEL) ?? index.name;
  if (installation !== index.name) return `it belongs to the Installation "${installation}"`;
  if (live.metadata.namespace !== ref.namespace) return 'it has no namespace, so its entry needs namespace: ""';
  return isExempt(live) ? `it is annotated ${UNMANAGED}` : whyKeptWithItsValues(live, index);
}
