import type { Inventory } from '../../core/generated/inventory.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { isInRange } from '../../core/ranges.ts';
import { storedRevision } from '../model/records.ts';

/** Why the versions in the cluster may not update to this payload. In mid-update there are two of them. */
export function upgradeFault({ index }: Payload, inventory: Inventory): string | undefined {
  const { upgradeFrom, version, digest } = index;
  if (upgradeFrom === undefined || inventory.target === digest) return undefined;
  const stored = storedRevision(inventory, digest);
  const isRollbackFrom = (installed: string): boolean =>
    stored !== undefined && !stored.offered && !isInRange(version, `>${installed}`);
  const refused = inventory.revisions.find(
    (it) =>
      [inventory.deployed, inventory.target].includes(it.digest) &&
      it.version !== version &&
      !isInRange(it.version, upgradeFrom) &&
      !isRollbackFrom(it.version),
  );
  return (
    refused &&
    `Version ${version} updates only from "${upgradeFrom}", and the cluster has ${refused.version}. ` +
      'Update to a version in that range first, and let it become ready'
  );
}
