import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { isCopy, managedFieldsHash, managedFieldsOf, manages } from '../../core/kube/managed-fields.ts';
import { isTerminating, uidOf } from '../../core/kube/metadata.ts';
import { annotationOf, labelOf, type KubeObject } from '../../core/kube/object.ts';
import { unique } from '../../core/lists.ts';
import { FIELD_MANAGER, GENERATED_MANAGER, INSTALLATION_LABEL, UNMANAGED } from '../../core/names.ts';

export type Owner =
  | { readonly is: 'us' }
  | { readonly is: 'another installation'; readonly name: string }
  | { readonly is: 'another tool'; readonly name: string };

export const isExempt = (live: KubeObject): boolean => annotationOf(live, UNMANAGED) === 'true';

/** The label alone proves nothing: kubectl and Argo CD set it too when they apply the payload folder. */
export function ownerOf(live: KubeObject, record: InventoryRecord | undefined, installation: string): Owner {
  const label = labelOf(live, INSTALLATION_LABEL);
  if (label !== undefined && label !== installation) return { is: 'another installation', name: label };
  const isRecorded = record?.uid !== undefined && (record.uid === uidOf(live) || label !== undefined);
  if (isRecorded || (label !== undefined && managedFieldsHash(live) !== undefined)) return { is: 'us' };
  return record && isHalfGenerated(live) ? { is: 'us' } : { is: 'another tool', name: installerOf(live) };
}

/** A crash has come between the values of a generated Secret and its label. We may have taken its fields meanwhile. */
function isHalfGenerated(live: KubeObject): boolean {
  const [first, ...others] = writersOf(live).filter((manager) => manager !== FIELD_MANAGER);
  return first === GENERATED_MANAGER && others.length === 0;
}

function writersOf(live: KubeObject): string[] {
  const writers = managedFieldsOf(live).filter(({ manager, subresource }) => manager && subresource === undefined);
  return unique(writers.map(({ manager }) => manager));
}

/**
 * The uid by which a recorded object is deleted, if it is there to be deleted by us. A restore gives it another uid,
 * and leaves its label. A record has none if a crash came between the write and the record.
 */
export function uidToDelete(
  live: KubeObject | undefined,
  record: InventoryRecord,
  installation: string,
): string | undefined {
  if (!live || isTerminating(live)) return undefined;
  return ownerOf(live, record, installation).is === 'us' ? uidOf(live) : undefined;
}

/** Whether someone else has installed a CRD of ours again. Our label outlasts that. */
export function isTakenOver(crd: KubeObject): boolean {
  return managedFieldsOf(crd).some(
    (entry) => entry.manager !== FIELD_MANAGER && !isCopy(entry, crd) && manages(entry, 'spec', 'versions'),
  );
}

function installerOf(live: KubeObject): string {
  if (labelOf(live, 'olm.managed') ?? labelOf(live, 'olm.owner')) return 'OLM';
  if (labelOf(live, 'app.kubernetes.io/managed-by') === 'Helm') return 'Helm';
  return writersOf(live).join(', ') || 'someone else';
}
