import type { Inventory, InventoryRecord, StoredRevision } from '../../core/generated/inventory.ts';
import { CRD, isBuiltIn, NAMESPACE, SECRET, VOLUME, VOLUME_CLAIM } from '../../core/kube/kinds.ts';
import { withoutOwnersOf } from '../../core/kube/ignored-fields.ts';
import { managedFieldsHash } from '../../core/kube/managed-fields.ts';
import { metadataOf, uidOf } from '../../core/kube/metadata.ts';
import { identityOf, isKind, labelOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { inventoryName, KEEP_UNTIL_SYNCED, revisionName } from '../../core/names.ts';
import { leftoversOf } from './change.ts';
import { endsChange, type ObjectStep, type Result } from './step.ts';

/** Where an Installation keeps its Lease and its records. */
export type Home = { readonly name: string; readonly namespace: string };

export function inventoryRef({ name, namespace }: Home): ObjectRef {
  return { ...SECRET, namespace, name: inventoryName(name) };
}

export type Slot = Pick<StoredRevision, 'slot' | 'parts'>;

export function revisionRefs({ name, namespace }: Home, { slot, parts }: Slot): ObjectRef[] {
  return Array.from({ length: parts }, (_item, n) => ({ ...SECRET, namespace, name: revisionName(name, slot, n) }));
}

/** Stands for what a rebuilt inventory cannot tell: an object's revision, or the uid of one that is gone. */
export const UNKNOWN = 'unknown';

export const INVENTORY_FORMAT = 2;

/** A reader of format 1 prunes what a hook has left, and every released object but these, so it has to refuse them. */
export function formatFor(records: readonly InventoryRecord[]): number {
  const isSpared = (record: InventoryRecord): boolean =>
    isKind(record, CRD, NAMESPACE, VOLUME, VOLUME_CLAIM) || (record.phase === 'resources' && !isBuiltIn(record));
  const isMisread = (record: InventoryRecord): boolean | undefined =>
    record.hook ?? (record.released && (record.provisional || !isSpared(record)));
  return records.some(isMisread) ? INVENTORY_FORMAT : 1;
}

/** The payloads that objects are still kept at. */
export function revisionsInUse({ target, objects }: Inventory): Set<string> {
  const held = objects.filter((record) => !record.released).map((record) => record.revision);
  return new Set(target === undefined ? held : [target, ...held]);
}

export function storedRevision({ revisions }: Inventory, digest: string | undefined): StoredRevision | undefined {
  return revisions.find((revision) => revision.digest === digest && revision.complete);
}

/** The Secrets that may have our finalizer. */
export function finalizedRefs({ guarded }: Inventory): ObjectRef[] {
  return guarded.map((key) => key.split('/')).map(([namespace, name = '']) => ({ ...SECRET, namespace, name }));
}

/** A Secret that has been handed on to another Installation keeps the finalizer for that one. */
export function hasOurFinalizer(secret: KubeObject | undefined, installation: string): boolean {
  const isOurs = (labelOf(secret, KEEP_UNTIL_SYNCED) ?? installation) === installation;
  return isOurs && metadataOf(secret).finalizers.includes(KEEP_UNTIL_SYNCED);
}

function recordsAfter({ step: { change }, live }: Result<ObjectStep>, before: InventoryRecord): InventoryRecord[] {
  if (change.action === 'prune') return change.leavesPods ? [{ ...before, uid: undefined }] : [];
  if (!live) return [];
  // Admission may fill in what the server's defaults would not, and will do so after every write.
  const refilled = leftoversOf({ ...change, live }).length > 0 || undefined;
  const record = { ...change.record, migration: undefined, droppedVersions: undefined, refilled };
  const { hash, ignored } = change.desired;
  return [{ ...record, uid: uidOf(live), applied: hash, seal: managedFieldsHash(withoutOwnersOf(live, ignored)) }];
}

export function withResults(inventory: Inventory, results: readonly Result[]): Inventory {
  const made = results.filter(endsChange).filter(({ failure }) => !failure);
  const changed = new Map(made.map((result) => [identityOf(result.step.ref), result]));
  const cursors = new Map(results.flatMap(({ step, cursor }) => (cursor ? [[identityOf(step.ref), cursor]] : [])));
  const objects = inventory.objects.flatMap((record) => {
    const [result, migration] = [changed.get(identityOf(record)), cursors.get(identityOf(record))];
    if (result) return recordsAfter(result, record);
    return migration ? { ...record, migration } : record;
  });
  return { ...inventory, objects };
}
