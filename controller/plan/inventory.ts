import type { Inventory, InventoryRecord } from '../../core/generated/inventory.ts';
import { CRD } from '../../core/kube/kinds.ts';
import { uidOf } from '../../core/kube/metadata.ts';
import { identityOf, isKind } from '../../core/kube/object.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { isSettledAt } from '../compare/target.ts';
import type { Findings } from '../model/findings.ts';
import type { Installation } from '../model/installation.ts';
import type { Hashes } from '../model/plan.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { ObjectPlan } from './objects.ts';

/** The records by identity. As an update begins, they take note of the CRDs that stay at their newer schema. */
export function recordsOf(
  { inventory, wanted, cluster }: Snapshot,
  { keptCrds }: Findings,
): Map<string, InventoryRecord> {
  const marked = (stored: InventoryRecord): InventoryRecord => {
    // A cursor means nothing to the cluster that the CRD was restored into.
    const isMoved = stored.migration && stored.uid && (uidOf(cluster.get(stored)) ?? stored.uid) !== stored.uid;
    const record = isMoved ? { ...stored, migration: undefined } : stored;
    if (!keptCrds || !isKind(record, CRD)) return record;
    return { ...record, keptFor: keptCrds.includes(record.name) ? wanted?.index.digest : undefined };
  };
  return new Map(inventory.objects.map((record) => [identityOf(record), marked(record)]));
}

/** How far the Installation has come. */
export function courseOf(
  inventory: Inventory,
  target: Payload,
  { stages, isFinished }: ObjectPlan,
): Partial<Inventory> {
  const { digest } = target.index;
  const rebuilt = (inventory.target ?? digest) === digest ? inventory.rebuilt : undefined;
  if (isFinished || isSettledAt(target, inventory)) {
    return { rebuilt, target: digest, deployed: digest, settled: true, reachedStage: undefined };
  }
  const before = inventory.target === digest ? inventory.reachedStage : undefined;
  const reached = stages.findLast(({ isOpen, stage }) => isOpen || stage.name === before);
  return { rebuilt, target: digest, settled: false, reachedStage: reached?.stage.name };
}

/** A mere change of order must not cause a write. */
export function inStoredOrder(records: readonly InventoryRecord[], stored: Inventory): InventoryRecord[] {
  const place = new Map(stored.objects.map((record, n) => [identityOf(record), n]));
  const ranked = records.map((record) => ({ record, rank: place.get(identityOf(record)) ?? stored.objects.length }));
  return ranked.toSorted((a, b) => a.rank - b.rank).map(({ record }) => record);
}

/** In Manual mode only a Rollout changes these hashes, so nothing could work them out again after a restore. */
export function hashesToKeep({ spec }: Installation, hashes: Hashes): Hashes | undefined {
  return spec.secretRollout === 'Manual' && Object.keys(hashes).length > 0 ? hashes : undefined;
}

/** With the hashes that a restore has taken out of the status. */
export function withKeptHashes(snapshot: Snapshot): Snapshot {
  const { installation, inventory } = snapshot;
  if (!inventory.secretHashes) return snapshot;
  const secretHashes = { ...inventory.secretHashes, ...installation.status.secretHashes };
  return { ...snapshot, installation: { ...installation, status: { ...installation.status, secretHashes } } };
}
