import type { Notice } from '../../core/generated/installation.ts';
import type { Inventory, StoredRevision } from '../../core/generated/inventory.ts';
import { REVISION_SLOTS } from '../../core/names.ts';
import type { Findings } from '../model/findings.ts';
import { inventoryRef, revisionRefs, revisionsInUse, storedRevision, type Home } from '../model/records.ts';
import type { Records } from '../model/snapshot.ts';
import type { RecordStep } from '../model/step.ts';

export type RevisionPlan = { readonly steps: readonly RecordStep[]; readonly revisions: StoredRevision[] };

const HISTORY = 5;

/** What has to go to make room for one more: one that has never run, and the oldest that nothing depends on. */
export function revisionsToDrop(inventory: Inventory): StoredRevision[] {
  const inUse = revisionsInUse(inventory);
  const isSpent = ({ complete, offered, digest }: StoredRevision): boolean =>
    !complete || (offered === true && !inUse.has(digest));
  const complete = inventory.revisions.filter((revision) => !isSpent(revision));
  const candidates = complete.filter(({ digest }) => digest !== inventory.deployed && digest !== inventory.target);
  const unused = candidates.filter(({ digest }) => !inUse.has(digest));
  const surplus = unused.slice(0, Math.max(0, complete.length + 1 - HISTORY));
  const isFull = complete.length - surplus.length >= REVISION_SLOTS;
  return [...inventory.revisions.filter(isSpent), ...(isFull ? candidates.slice(0, 1) : surplus)];
}

export function dropRevision(home: Home, revision: StoredRevision, why: string): RecordStep[] {
  return revisionRefs(home, revision).map((ref) => ({ action: 'dropRevision', ref, why }));
}

/** The inventory lists each Secret before it is written and until it is deleted, so a crash leaves none behind. */
export function planRevisions(inventory: Inventory, { unstored }: Pick<Findings, 'unstored'>): RevisionPlan {
  if (!unstored) return { steps: [], revisions: inventory.revisions };
  const { payload, parts, isOffered } = unstored;
  const { version, digest } = payload.index;
  const why = `objects are repaired from, and rolled back to, a copy of version ${version}`;
  const store = (revision: StoredRevision): RecordStep[] =>
    revisionRefs(payload.index, revision).map((ref, part) => ({ action: 'storeRevision', ref, why, payload, part }));

  const listed = storedRevision(inventory, digest);
  if (listed) {
    const restored = { ...listed, parts };
    const surplus = dropRevision(payload.index, listed, 'the new copy has fewer parts').slice(parts);
    return {
      steps: [...store(restored), ...surplus],
      revisions: inventory.revisions.map((it) => (it === listed ? restored : it)),
    };
  }
  const dropped = revisionsToDrop(inventory);
  const kept = inventory.revisions.filter((revision) => !dropped.includes(revision));
  let slot = 0;
  while (kept.some((revision) => revision.slot === slot)) slot++;
  const revision = { version, digest, slot, parts, complete: true, ...(isOffered && { offered: true }) };
  const steps: RecordStep[] = [
    ...dropped.flatMap((old) => dropRevision(payload.index, old, `version ${old.version} makes room for ${version}`)),
    {
      action: 'saveInventory',
      ref: inventoryRef(payload.index),
      why: 'a revision is listed before it is stored',
      inventory: { ...inventory, revisions: [...kept, { ...revision, complete: false }] },
    },
    ...store(revision),
  ];
  return { steps, revisions: [...kept, revision] };
}

export function withBegun(revisions: readonly StoredRevision[], target: string | undefined): StoredRevision[] {
  return revisions.map((it) => (it.offered && it.digest === target ? { ...it, offered: undefined } : it));
}

/** What has been lost of the records. */
export function recordNotices({ inventory }: Records, { lostVersions = [] }: Findings): Notice[] {
  const lost = (version: string): string =>
    `the stored copy of version ${version} is missing, so there is no rollback to it. Restore its Secrets from a backup`;
  return [
    ...(inventory.rebuilt ?? []).map((message) => ({ reason: 'InventoryRebuilt', message })),
    ...lostVersions.map((version) => ({ reason: 'RevisionMissing', message: lost(version) })),
  ];
}
