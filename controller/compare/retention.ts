import type { Notice } from '../../core/generated/installation.ts';
import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { describeRef, groupKindOf, identityOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { isReplaceableKind, keepMarkOf, whyKept, type Retention } from '../../core/kube/retention.ts';
import { objectOf } from '../../core/payload/facts.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import type { Payload } from '../../core/payload/payload.ts';

/** The record of an object that stays in the cluster and is no longer repaired. It outlasts its payload's copy. */
export function released(record: InventoryRecord, payload: Payload | undefined, retention: Retention): InventoryRecord {
  return { ...record, released: true, keepMark: keepMarkIn(payload, record, retention) };
}

function keepMarkIn(payload: Payload | undefined, record: InventoryRecord, retention: Retention): string | undefined {
  if (record.released || !isReplaceableKind(record, retention)) return record.keepMark;
  const entry = payload && layoutOf(payload).byIdentity.get(identityOf(record));
  return entry && keepMarkOf(objectOf(entry, payload));
}

/** `payload` is the one that the object was last written from. Its mark holds even if the live object has lost it. */
export function whyRecordIsKept(
  record: InventoryRecord,
  live: KubeObject,
  payload: Payload | undefined,
  retention: Retention,
): string | undefined {
  const mark = keepMarkIn(payload, record, retention);
  return whyKept(live, retention) ?? (mark && `it is marked ${mark}`);
}

export function removalCommand(ref: ObjectRef): string {
  const namespace = ref.namespace === undefined ? '' : ` --namespace ${ref.namespace}`;
  return `kubectl delete ${groupKindOf(ref).toLowerCase()} ${ref.name}${namespace}`;
}

export function keptNotice(ref: ObjectRef, because: string): Notice {
  const kept = `${describeRef(ref)} is no longer wanted, and is kept because ${because}`;
  return { reason: 'Kept', message: `${kept}. To remove it, run: ${removalCommand(ref)}` };
}
