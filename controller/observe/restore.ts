import { describeRef } from '../../core/kube/object.ts';
import { hasRunHere, recordsMissing, restoreHold, stillToCome } from '../compare/restore.ts';
import type { Installation } from '../model/installation.ts';
import type { Hold } from '../model/plan.ts';
import { inventoryRef, type Home } from '../model/records.ts';
import type { Observed, Records } from '../model/snapshot.ts';

const PATIENCE_MS = 30_000;

/** Nothing says that a restore is over. It counts as over once it has brought nothing that we wait for in a while. */
export class RestoreWatch {
  readonly #patienceMs: number;
  #uid: string | undefined;
  #state = '';
  #until = 0;
  #isWaiting = false;
  /** From then on our own writes change what is missing, and that is no arrival. */
  #hasGoneOn = false;

  constructor(patienceMs = PATIENCE_MS) {
    this.#patienceMs = patienceMs;
  }

  /** When the current wait ends. */
  get deadline(): number {
    return this.#isWaiting ? this.#until : Infinity;
  }

  /** Revisions beside an Installation that has never run tell of a restore too. */
  forInventory(installation: Installation, home: Home, revisions: number): Hold | undefined {
    const isExpected = installation.origin === 'restored' || (revisions > 0 && !hasRunHere(installation));
    const hold = this.#holdFor(installation, isExpected ? [describeRef(inventoryRef(home))] : [], revisions);
    if (hold || !isExpected || revisions > 0) return hold;
    this.#hasGoneOn = false;
    return recordsMissing(home);
  }

  forObjects(records: Records, cluster: Observed): Hold | undefined {
    const awaited = records.installation.origin === 'restored' ? stillToCome(records, cluster) : [];
    return this.#holdFor(records.installation, awaited);
  }

  #holdFor({ uid }: Installation, awaited: readonly string[], revisions = 0): Hold | undefined {
    const now = Date.now();
    if (uid !== this.#uid) [this.#uid, this.#state, this.#hasGoneOn] = [uid, '', false];
    const state = `${awaited.join()} ${revisions}`;
    if (state !== this.#state) [this.#state, this.#until] = [state, now + this.#patienceMs];
    this.#hasGoneOn ||= awaited.length > 0 && now >= this.#until;
    this.#isWaiting = awaited.length > 0 && !this.#hasGoneOn;
    return this.#isWaiting ? restoreHold(awaited) : undefined;
  }
}
