import type { Logger } from 'pino';
import { INSTALLATION_CRD } from '../../core/install/crds.ts';
import { INSTALLATION } from '../../core/kube/kinds.ts';
import { describeRef } from '../../core/kube/object.ts';
import type { Inventory } from '../../core/generated/inventory.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import { isTerminating } from '../compare/workloads.ts';
import { releaseAll } from '../plan/finalizers.ts';
import { installationRef } from '../model/installation.ts';
import { InventoryStore, type Home } from '../state/inventory.ts';
import { tearDown } from '../teardown.ts';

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
    // All Installations share that CRD, so whoever deleted it may have meant only another one.
    log.warn(`the Installation went with its CRD. The operators stay until "bindata uninstall ${home.name}"`);
    await releaseAll(client, inventory, home.name);
    await store.save({ ...inventory, orphaned: true, guarded: [] });
  } else if (found?.every(isTerminating)) {
    await tearDown(client, home, (ref) => log.info({ action: 'remove' }, `remove ${describeRef(ref)}`));
  }
}

/** A controller that is stopped because install/ is being deleted will have no successor to take its finalizers off. */
export async function releaseIfRemoved(stopped: Client, name: string, inventory: Inventory | undefined): Promise<void> {
  if (!inventory?.guarded.length) return;
  const client = stopped.until(AbortSignal.timeout(LAST_WORDS_MS));
  if (!(await unless([403], client.get(installationRef(name))))) await releaseAll(client, inventory, name);
}
