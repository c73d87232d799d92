import type { Notice } from '../../core/generated/installation.ts';
import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { CRD, NAMESPACE } from '../../core/kube/kinds.ts';
import {
  describeRef,
  groupKindOf,
  identityOf,
  isKind,
  type KubeObject,
  type ObjectRef,
} from '../../core/kube/object.ts';
import { isReplaceableKind, keepMarkOf, whyKept, type Retention } from '../../core/kube/retention.ts';
import { objectOf } from '../../core/payload/facts.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import type { Payload } from '../../core/payload/payload.ts';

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
  // Its owner has been told that it stays, and may have come to rely on that.
  return record.released && !record.provisional ? 'its kind counted as holding data when it left' : undefined;
}

export function whyRecordIsKept(
  record: InventoryRecord,
  live: KubeObject,
  payload: Payload | undefined,
  retention: Retention,
): string | undefined {
  return whyKept(live, retention) ?? whyKeptForGood(record, payload, retention);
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
