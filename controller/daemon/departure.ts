import type { Logger } from 'pino';
import type { Notice } from '../../core/generated/installation.ts';
import type { Inventory } from '../../core/generated/inventory.ts';
import { INSTALLATION_CRD } from '../../core/install/crds.ts';
import { CRD, INSTALLATION } from '../../core/kube/kinds.ts';
import { isTerminating } from '../../core/kube/metadata.ts';
import { describeRef, isKind } from '../../core/kube/object.ts';
import { apply, RecordError } from '../apply/apply.ts';
import { finalizedResources } from '../check/finalized-resources.ts';
import { abandonedNotice } from '../compare/abandoned.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import { installationRef } from '../model/installation.ts';
import type { Home } from '../model/records.ts';
import { findFinalized, observeRemains } from '../observe/remains.ts';
import { planDeparture, planOrphaning, planReleases, planRemoval } from '../plan/uninstall.ts';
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
 * The Installation has no finalizer, which nobody would be left to remove if install/ were deleted as a whole. Its mere
 * absence proves nothing, since a restore may bring it last. So the operators go only if we saw it go, or `uninstall`
 * has left word in the inventory.
 */
export class Departure {
  readonly #client: Client;
  readonly #home: Home;
  readonly #log: Logger;
  #hasSeenInstallation = false;
  #hasExplained = false;

  constructor(client: Client, home: Home, log: Logger) {
    this.#client = client;
    this.#home = home;
    this.#log = log;
  }

  noteInstallation(): void {
    this.#hasSeenInstallation = true;
    this.#hasExplained = false;
  }

  /** For a pass that has found no Installation. */
  async follow(): Promise<void> {
    const [client, home, log] = [this.#client, this.#home, this.#log];
    const store = new InventoryStore(client, home);
    const inventory = await store.load();
    if (!inventory || inventory.orphaned) this.#hasSeenInstallation = false;
    else if (!this.#hasSeenInstallation && !store.isRemoving) this.#explain();
    else if (await this.#isDeleted(store, inventory)) {
      // A webhook that refuses Secrets may be one of those that are about to go.
      await apply(planDeparture(home, inventory, store.uid), { client, store }).catch((error: unknown) => {
        if (!(error instanceof RecordError)) throw error;
      });
      await removeOperators(client, home, inventory, log);
      this.#hasSeenInstallation = false;
    }
  }

  /** A controller that is stopped because install/ is being deleted will have no successor to take its finalizers off. */
  async releaseIfRemoved(inventory: Inventory | undefined): Promise<void> {
    if (!this.#hasSeenInstallation || !inventory?.guarded.length) return;
    const [client, { name }] = [this.#client.until(AbortSignal.timeout(LAST_WORDS_MS)), this.#home];
    if (await unless([403], client.get(installationRef(name)))) return;
    await apply(planReleases(await findFinalized(client, name, inventory), name), { client });
  }

  async #isDeleted(store: InventoryStore, inventory: Inventory): Promise<boolean> {
    const [client, home] = [this.#client, this.#home];
    // A 404 alone could come from a server that is still starting, and too much hangs on this answer.
    const found = await unless([404], client.list({ ...INSTALLATION, name: home.name }));
    const crd = await client.get(INSTALLATION_CRD, { metadataOnly: true });
    if (crd && !isTerminating(crd)) return found?.every(isTerminating) === true;
    if (store.isRemoving) return true;
    this.#log.warn(`the Installation went with its CRD. The operators stay until "bindata uninstall ${home.name}"`);
    await apply(planOrphaning(home, inventory, await findFinalized(client, home.name, inventory)), { client, store });
    return false;
  }

  #explain(): void {
    if (this.#hasExplained) return;
    this.#hasExplained = true;
    const { name } = this.#home;
    const remedy = `Restore or create it, or run "bindata uninstall ${name}"`;
    const message = `waiting for the Installation "${name}". Nothing is removed, as its deletion was not seen. ${remedy}`;
    this.#log.warn({ reason: 'InstallationMissing' }, message);
  }
}
