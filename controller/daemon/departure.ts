import type { Logger } from 'pino';
import type { Inventory } from '../../core/generated/inventory.ts';
import { INSTALLATION_CRD } from '../../core/install/crds.ts';
import { INSTALLATION } from '../../core/kube/kinds.ts';
import { isTerminating } from '../../core/kube/metadata.ts';
import { describeRef } from '../../core/kube/object.ts';
import { apply } from '../apply/apply.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import { installationRef } from '../model/installation.ts';
import type { Home } from '../model/records.ts';
import { findFinalized, observeRemains } from '../observe/remains.ts';
import { planOrphaning, planReleases, planRemoval } from '../plan/uninstall.ts';
import { InventoryStore } from '../state/inventory.ts';
import { isRemoval, tearDown } from '../teardown.ts';

const LAST_WORDS_MS = 5000;

/**
 * The Installation has no finalizer, which nobody would be left to remove if install/ were deleted as a whole. An
 * inventory without an Installation takes its place.
 */
export async function followDeletion(client: Client, home: Home, log: Logger): Promise<void> {
  const store = new InventoryStore(client, home);
  const inventory = await store.load();
  if (!inventory || inventory.orphaned) return;
  // A 404 alone could come from a server that is still starting, and too much hangs on this answer.
  const found = await unless([404], client.list({ ...INSTALLATION, name: home.name }));
  const crd = await client.get(INSTALLATION_CRD, { metadataOnly: true });
  if (!crd || isTerminating(crd)) {
    log.warn(`the Installation went with its CRD. The operators stay until "bindata uninstall ${home.name}"`);
    await apply(planOrphaning(home, inventory, await findFinalized(client, home.name, inventory)), { client, store });
  } else if (found?.every(isTerminating)) {
    await tearDown(planRemoval(await observeRemains(client, home, inventory)), home.name, { client }, (result) => {
      if (isRemoval(result)) log.info({ action: 'remove' }, `remove ${describeRef(result.step.ref)}`);
    });
  }
}

/** A controller that is stopped because install/ is being deleted will have no successor to take its finalizers off. */
export async function releaseIfRemoved(stopped: Client, name: string, inventory: Inventory | undefined): Promise<void> {
  if (!inventory?.guarded.length) return;
  const client = stopped.until(AbortSignal.timeout(LAST_WORDS_MS));
  if (await unless([403], client.get(installationRef(name)))) return;
  await apply(planReleases(await findFinalized(client, name, inventory), name), { client });
}
