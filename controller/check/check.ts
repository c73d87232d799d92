import type { Client } from '../kube/client.ts';
import type { Block, Situation } from '../model/snapshot.ts';
import { payloadToBegin, preflight, withKeptCrds } from './preflight.ts';
import type { InventoryStore } from '../state/inventory.ts';
import { storeRevision } from '../state/revisions.ts';
import { backoff } from '../../io/retry.ts';

/** Lets an install or update begin only once it can be finished without loss, and its payload is stored. */
export class Starter {
  readonly #client: Client;
  readonly #store: InventoryStore;
  readonly #recheckMs: number;
  #blocked: { blocks: readonly Block[]; attempts: number; until: number } | undefined;
  #hasCheckedImage = false;

  constructor(client: Client, store: InventoryStore, recheckMs: number) {
    this.#client = client;
    this.#store = store;
    this.#recheckMs = recheckMs;
  }

  /** The checks read every stored resource, so those that failed are not made again before this time. */
  get nextCheck(): number {
    return this.#blocked?.until ?? Infinity;
  }

  forget(): void {
    this.#blocked = undefined;
  }

  async prepare(situation: Situation): Promise<Pick<Situation, 'blocks' | 'inventory'>> {
    const { inventory, image, now } = situation;
    const [before, wanted] = [this.#blocked, payloadToBegin(situation)];
    if (wanted && before && now < before.until) return { inventory, blocks: before.blocks };
    this.forget();
    if (!wanted) {
      // The next update will need this payload's stored copy, and only now is the original at hand.
      const mustCheck = !this.#hasCheckedImage && inventory.target === image.index.digest;
      const checked = mustCheck ? await storeRevision(this.#client, this.#store, inventory, image) : inventory;
      this.#hasCheckedImage = true;
      return { inventory: checked, blocks: [] };
    }

    const { blocks, keptCrds } = await preflight(this.#client, situation, wanted);
    if (blocks.length > 0) {
      const attempts = (before?.attempts ?? 0) + 1;
      this.#blocked = { blocks, attempts, until: Date.now() + backoff(attempts, 1000, this.#recheckMs) };
      return { inventory, blocks };
    }
    const withRevision = await storeRevision(this.#client, this.#store, inventory, wanted);
    return { inventory: withKeptCrds(withRevision, keptCrds, wanted), blocks };
  }
}
