/** spec.rollbackOnFailure. The inventory notes the update as abandoned, and the next pass wants the earlier version. */
import type { Inventory } from '../../core/generated/inventory.ts';
import { isFrozen, objectsOf, type Plan } from '../model/plan.ts';
import { inventoryRef, storedRevision } from '../model/records.ts';
import type { Snapshot } from '../model/snapshot.ts';

const MOST_CHARACTERS = 1000;

/** The last version that was ready, while an update away from it is under way. A rollback has nothing to fall back to. */
function fallbackOf(inventory: Inventory, digest: string): string | undefined {
  const isUpdating = inventory.target === digest && !inventory.settled && inventory.deployed !== digest;
  const isGoingBack = inventory.history?.at(-1)?.action === 'Rollback';
  return isUpdating && !isGoingBack ? storedRevision(inventory, inventory.deployed)?.digest : undefined;
}

/** The plan that takes the place of one whose update has stalled. In `timed`, an overdue wait counts as a stall. */
export function planGivingUp(timed: Plan, { installation, inventory }: Snapshot): Plan | undefined {
  const { spec, requests } = installation;
  if (!spec.rollbackOnFailure || spec.suspend || isFrozen(timed.hold) || timed.recordFailure) return undefined;
  const { index } = timed.target;
  const fallback = fallbackOf(inventory, index.digest);
  const healths = objectsOf({ ...timed, leaving: [] }).map(({ health }) => health);
  const cause = healths.find((health) => health.state === 'stalled')?.message.slice(0, MOST_CHARACTERS);
  if (fallback === undefined || cause === undefined) return undefined;
  const abandoned = { digest: index.digest, version: index.version, fallback, request: requests?.forVersion, cause };
  const noted = { ...inventory, abandoned };
  const why = `the update to ${index.version} has stalled, and spec.rollbackOnFailure gives it up`;
  return {
    ...timed,
    changes: [],
    inventory: noted,
    steps: [{ action: 'saveInventory', ref: inventoryRef(index), why, inventory: noted }],
  };
}
