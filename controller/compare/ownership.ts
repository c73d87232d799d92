import { objectsAt, stringAt } from '../../core/json/json.ts';
import { unique } from '../../core/lists.ts';
import { INSTALLATION_LABEL } from '../../core/names.ts';
import { labelOf, type KubeObject } from '../../core/kube/object.ts';
import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { managedFieldsHash } from './field-managers.ts';

export type Owner =
  | { readonly is: 'us' }
  | { readonly is: 'another installation'; readonly name: string }
  | { readonly is: 'another tool'; readonly name: string };

export const uidOf = (live: KubeObject | undefined): string | undefined => stringAt(live, 'metadata', 'uid');

/** The label alone proves nothing: kubectl and Argo CD set it too when they apply the payload folder. */
export function ownerOf(live: KubeObject, record: InventoryRecord | undefined, installation: string): Owner {
  const label = labelOf(live, INSTALLATION_LABEL);
  if (label !== undefined && label !== installation) return { is: 'another installation', name: label };
  const isRecorded = record?.uid !== undefined && (record.uid === uidOf(live) || label !== undefined);
  if (isRecorded || (label !== undefined && managedFieldsHash(live) !== undefined)) return { is: 'us' };
  return { is: 'another tool', name: installerOf(live) };
}

/** An object with another uid is someone else's. A record has none if a crash came between the write and the record. */
export function isOursToDelete(live: KubeObject, record: InventoryRecord, installation: string): boolean {
  return (record.uid ?? uidOf(live)) === uidOf(live) && ownerOf(live, record, installation).is === 'us';
}

function installerOf(live: KubeObject): string {
  if (labelOf(live, 'olm.managed') ?? labelOf(live, 'olm.owner')) return 'OLM';
  if (labelOf(live, 'app.kubernetes.io/managed-by') === 'Helm') return 'Helm';
  const writers = objectsAt(live, 'metadata', 'managedFields').filter((entry) => entry['subresource'] === undefined);
  return unique(writers.flatMap((entry) => stringAt(entry, 'manager') ?? [])).join(', ') || 'someone else';
}
