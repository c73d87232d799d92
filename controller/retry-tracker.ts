import { describeRef, identityOf } from '../core/kube/object.ts';
import { backoff } from '../io/retry.ts';
import type { ObjectStatus } from './model/change.ts';
import { endsChange, hashOf, type Failure, type Result, type Retry } from './model/step.ts';

/** More writes than this, each soon after the last, mean that something else is fighting over the object. */
const FREE_WRITES = 10;
const FIGHT_GAP_MS = 2000;
const LONGEST_WAIT_MS = 30_000;

type History = { readonly count: number; readonly dueAt: number };

/** Remembers which writes failed or keep being undone, so that neither becomes a hot loop. */
export class RetryTracker {
  readonly current = new Map<string, Retry>();
  readonly #history = new Map<string, History>();

  note(result: Result, now: number): void {
    const { step, failure, cursor } = result;
    if (cursor) this.current.delete(identityOf(step.ref));
    const hash = endsChange(result) ? hashOf(result.step.change) : step.action === 'grant' && step.role.hash;
    if (!hash) return;
    const identity = identityOf(step.ref);
    const retryAt = this.#schedule(identity, failure, now);
    const message = `${describeRef(step.ref)} keeps being changed by something else; repairing it less often`;
    const fight = { reason: 'Contested', message, isPermanent: false };
    if (retryAt > now) this.current.set(identity, { ...(failure ?? fight), hash, retryAt });
    else this.current.delete(identity);
  }

  #schedule(identity: string, failure: Failure | undefined, now: number): number {
    const before = this.#history.get(identity);
    const continues = before !== undefined && (failure !== undefined || now - before.dueAt < FIGHT_GAP_MS);
    const count = continues ? before.count + 1 : 1;
    const strikes = failure ? count : count - FREE_WRITES;
    const dueAt = strikes > 0 ? now + backoff(strikes, failure?.isPermanent ? 500 : 100, LONGEST_WAIT_MS) : now;
    this.#history.set(identity, { count, dueAt });
    return dueAt;
  }

  /** When the next write that was put off is due. */
  nextRetry(now: number): number {
    return Math.min(...[...this.current.values()].map(({ retryAt }) => retryAt).filter((time) => time > now));
  }

  /** For objects that have come right, by our hand or another's. */
  forgetHealed(objects: readonly ObjectStatus[], now: number): void {
    for (const { identity, hasFailed, change, notice } of objects) {
      if (hasFailed || change || notice) continue;
      const dueAt = this.#history.get(identity)?.dueAt;
      if (dueAt === undefined || now - dueAt < FIGHT_GAP_MS) continue;
      this.#history.delete(identity);
      this.current.delete(identity);
    }
  }

  /** A change of settings may be the remedy, so everything is tried again at once. */
  clear(): void {
    this.current.clear();
    this.#history.clear();
  }
}
