import type { Notice } from '../../core/generated/installation.ts';
import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { CRD, NAMESPACE } from '../../core/kube/kinds.ts';
import { metadataOf, uidOf } from '../../core/kube/metadata.ts';
import { dependentsAmong, ownsData } from '../../core/kube/needs.ts';
import {
  describeRef,
  groupKindOf,
  identityOf,
  isKind,
  type KubeObject,
  type ObjectRef,
} from '../../core/kube/object.ts';
import { isReplaceableKind, keepMarkOf, whyKept, whyNotRecreated, type Retention } from '../../core/kube/retention.ts';
import { objectOf } from '../../core/payload/facts.ts';
import { phaseOf } from '../../core/payload/phases.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { Source } from '../model/change.ts';
import type { Snapshot } from '../model/snapshot.ts';

/** The record of an object that stays in the cluster and is no longer repaired. It outlasts its payload's copy. */
export function released(record: InventoryRecord, payload: Payload | undefined, retention: Retention): InventoryRecord {
  if (record.released) return record;
  if (!isReplaceableKind(record, retention)) return { ...record, released: true };
  const keepMark = keepMarkIn(payload, record);
  return { ...record, released: true, ...(keepMark ? { keepMark } : { provisional: true }) };
}

function keepMarkIn(payload: Payload | undefined, record: InventoryRecord): string | undefined {
  const entry = payload && layoutOf(payload).byIdentity.get(identityOf(record));
  return entry && keepMarkOf(objectOf(entry, payload));
}

/** Why an object stays, whatever the cluster holds. `payload` is the one that it was last written from. */
export function whyKeptForGood(
  record: InventoryRecord,
  payload: Payload | undefined,
  retention: Retention,
): string | undefined {
  if (!isReplaceableKind(record, retention)) return 'it holds data';
  const mark = record.released ? record.keepMark : keepMarkIn(payload, record);
  if (mark) return `it is marked ${mark}`;
  if (record.released && record.stray) return 'the inventory that said why it stayed was lost';
  // Its owner has been told that it stays, and may have come to rely on that.
  if (record.released && !record.provisional) return 'its kind counted as holding data when it left';
  // An operator's own Issuers and Certificates serve only that operator. One that the config adds serves others.
  const isForOthers = record.phase === 'resources' && phaseOf(record) === 'certificates';
  return isForOthers ? 'it is listed under "resources", for others to use' : undefined;
}

export function whyRecordIsKept(
  record: InventoryRecord,
  live: KubeObject,
  payload: Payload | undefined,
  retention: Retention,
): string | undefined {
  return whyKept(live, retention) ?? whyKeptForGood(record, payload, retention);
}

/** By the uid of an owner, an object of ours that is kept and that it owns, directly or through others of ours. */
export function keptDependents({ inventory, cluster, revisions }: Snapshot, retention: Retention): Map<string, string> {
  const owned = inventory.objects.flatMap((record) => {
    const live = cluster.get(record);
    return live && metadataOf(live).ownerReferences.length > 0 ? { record, live } : [];
  });
  const kept = owned.filter(({ record, live }) =>
    whyRecordIsKept(record, live, revisions.get(record.revision), retention),
  );
  const dependents = new Map(dependentsAmong(kept.map(({ live }) => live)));
  // A Map's loop also reaches the entries that are added on the way.
  for (const [uid, dependent] of dependents) {
    const owner = owned.find(({ live }) => uidOf(live) === uid)?.live;
    for (const above of metadataOf(owner).ownerReferences) dependents.set(above.uid, dependent);
  }
  return dependents;
}

/** Why a live object is not deleted to make way for its successor. */
export function whyIrreplaceable(
  live: KubeObject,
  { entry, payload }: Source,
  snapshot: Snapshot,
  dependents: ReadonlyMap<string, string> = new Map(),
): string | undefined {
  const because = whyNotRecreated(live, payload.index);
  if (because) return because;
  // The live object may have lost a mark that the payload had and still has.
  const record = snapshot.inventory.objects.find((candidate) => identityOf(candidate) === identityOf(entry));
  const wasMarked = record && (record.keepMark ?? keepMarkIn(snapshot.revisions.get(record.revision), record));
  const mark = wasMarked && keepMarkOf(objectOf(entry, payload));
  if (mark) return `it is marked ${mark}`;
  const dependent = new Map([...dependents, ...keptDependents(snapshot, payload.index)]).get(uidOf(live) ?? '');
  return dependent && ownsData(dependent);
}

export function removalCommand(ref: ObjectRef): string {
  // The names of roles and bindings may hold almost anything.
  const name = /^[\w.:-]+$/.test(ref.name) ? ref.name : `'${ref.name.replaceAll("'", String.raw`'\''`)}'`;
  const namespace = ref.namespace === undefined ? '' : ` --namespace ${ref.namespace}`;
  return `kubectl delete ${groupKindOf(ref).toLowerCase()} ${name}${namespace}`;
}

export function keptNotice(ref: ObjectRef, because: string): Notice {
  const kept = `${describeRef(ref)} is no longer wanted, and is kept because ${because}`;
  const content = isKind(ref, CRD) ? ' and every resource of its kind' : isKind(ref, NAMESPACE) && ' and all in it';
  return { reason: 'Kept', message: `${kept}. To remove it${content || ''}, run: ${removalCommand(ref)}` };
}
