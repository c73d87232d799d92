import type { Logger } from 'pino';
import type { Notice } from '../../core/generated/installation.ts';
import type { Inventory } from '../../core/generated/inventory.ts';
import { INSTALLATION_CRD } from '../../core/install/crds.ts';
import { CRD, INSTALLATION } from '../../core/kube/kinds.ts';
import { isTerminating } from '../../core/kube/metadata.ts';
import { describeRef, isKind } from '../../core/kube/object.ts';
import { apply } from '../apply/apply.ts';
import { finalizedResources } from '../check/finalized-resources.ts';
import { abandonedNotice } from '../compare/abandoned.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import { installationRef } from '../model/installation.ts';
import type { Home } from '../model/records.ts';
import { findFinalized, observeRemains } from '../observe/remains.ts';
import { planOrphaning, planReleases, planRemoval } from '../plan/uninstall.ts';
import { InventoryStore } from '../state/inventory.ts';
import { isRemoval, lateNotice, tearDown } from '../teardown.ts';

const LAST_WORDS_MS = 5000;

async function removeOperators(client: Client, home: Home, inventory: Inventory, log: Logger): Promise<void> {
  const warn = (notice: Notice | undefined): void => notice && log.warn({ reason: notice.reason }, notice.message);
  const removal = planRemoval(await observeRemains(client, home, inventory));
  const crds = inventory.objects.filter((record) => isKind(record, CRD) && !record.released).map(({ name }) => name);
  warn(abandonedNotice(await finalizedResources(client, { crds, going: new Set() })));
  for (const notice of removal.notices.values()) warn(notice);
  await tearDown(removal, home.name, { client }, (result) => {
    if (isRemoval(result)) log.info({ action: 'remove' }, `remove ${describeRef(result.step.ref)}`);
    warn(lateNotice(result));
  });
}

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
    await removeOperators(client, home, inventory, log);
  }
}

/** A controller that is stopped because install/ is being deleted will have no successor to take its finalizers off. */
export async function releaseIfRemoved(stopped: Client, name: string, inventory: Inventory | undefined): Promise<void> {
  if (!inventory?.guarded.length) return;
  const client = stopped.until(AbortSignal.timeout(LAST_WORDS_MS));
  if (await unless([403], client.get(installationRef(name)))) return;
  await apply(planReleases(await findFinalized(client, name, inventory), name), { client });
}
