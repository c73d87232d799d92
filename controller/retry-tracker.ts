import { describeRef, identityOf } from '../core/kube/object.ts';
import { summarize } from '../core/lists.ts';
import { backoff } from '../io/retry.ts';
import { entryFor } from './compare/ignored.ts';
import type { ObjectStatus } from './model/change.ts';
import {
  endsChange,
  hashOf,
  isMark,
  MARK,
  RECORDS,
  type Failure,
  type Result,
  type Retry,
  type Step,
} from './model/step.ts';

/** More than `free` writes, each within `gapMs` of the last, mean that something else is fighting over the object. */
type Patience = { readonly free: number; readonly gapMs: number; readonly firstMs: number };

/** A person may well edit an object ten times in a row. A program that undoes three repairs will undo the fourth. */
const WITH_ANYONE: Patience = { free: 10, gapMs: 2000, firstMs: 100 };
const WITH_A_PROGRAM: Patience = { free: 3, gapMs: 300_000, firstMs: 4000 };
const WITH_DELETIONS: Patience = { free: 10, gapMs: 60_000, firstMs: 500 };
const LONGEST_WAIT_MS = 30_000;

type History = { readonly count: number; readonly dueAt: number; readonly patience: Patience };

function fightOver(step: Step): { readonly failure: Failure; readonly patience: Patience } {
  const repair = 'change' in step && step.change.action === 'repair' ? step.change : undefined;
  if (repair && !repair.live) {
    const message = `${describeRef(step.ref)} keeps being deleted; restoring it less often. The API server's audit log says by whom`;
    return { failure: { reason: 'Contested', message, isPermanent: true }, patience: WITH_DELETIONS };
  }
  const { manager = 'something else', fields = [] } = repair?.contest ?? {};
  const fight = `${describeRef(step.ref)} keeps being changed by ${manager}`;
  if (fields.length === 0) {
    const message = `${fight}; repairing it less often`;
    return { failure: { reason: 'Contested', message, isPermanent: false }, patience: WITH_ANYONE };
  }
  const remedy = `Stop that, or add ${entryFor(step.ref, fields)} to spec.ignoreFields`;
  const message = `${fight}, at ${summarize(fields)}; repairing it less often. ${remedy}`;
  return { failure: { reason: 'Contested', message, isPermanent: true }, patience: WITH_A_PROGRAM };
}

/** Remembers which writes failed or keep being undone, so that neither becomes a hot loop. */
export class RetryTracker {
  readonly current = new Map<string, Retry>();
  readonly #history = new Map<string, History>();

  note(result: Result, now: number): void {
    const { step, failure, cursor } = result;
    const identity = identityOf(step.ref);
    if (cursor) this.current.delete(identity);
    if (isMark(step)) return this.#noteMark(identity, failure, now);
    const hash = endsChange(result) ? hashOf(result.step.change) : step.action === 'grant' && step.role.hash;
    if (!hash) return;
    const fight = fightOver(step);
    const retryAt = this.#schedule(identity, failure, fight.patience, now);
    if (retryAt > now) this.current.set(identity, { ...(failure ?? fight.failure), hash, retryAt });
    else this.current.delete(identity);
  }

  noteRecordFailure({ message, isPermanent }: Omit<Failure, 'reason'>, now: number): void {
    const failure = { reason: 'RecordsNotStored', message, isPermanent };
    // Repairs are made in the pause, so it is always the longer one.
    const retryAt = this.#schedule(RECORDS, { ...failure, isPermanent: true }, WITH_ANYONE, now);
    this.current.set(RECORDS, { ...failure, hash: '', retryAt });
  }

  forgetRecordFailure(): void {
    this.current.delete(RECORDS);
    this.#history.delete(RECORDS);
  }

  #noteMark(identity: string, failure: Failure | undefined, now: number): void {
    if (!failure) return void this.current.delete(identity);
    this.current.set(identity, {
      ...failure,
      hash: MARK,
      retryAt: this.#schedule(identity, failure, WITH_ANYONE, now),
    });
  }

  #schedule(identity: string, failure: Failure | undefined, patience: Patience, now: number): number {
    const before = this.#history.get(identity);
    const isSameFight = before?.patience === patience && now - before.dueAt < patience.gapMs;
    const count = before && (failure !== undefined || isSameFight) ? before.count + 1 : 1;
    const strikes = failure ? count : count - patience.free;
    const firstMs = failure ? (failure.isPermanent ? 500 : 100) : patience.firstMs;
    const dueAt = strikes > 0 ? now + backoff(strikes, firstMs, LONGEST_WAIT_MS) : now;
    this.#history.set(identity, { count, dueAt, patience });
    return dueAt;
  }

  /** When the next write that was put off is due. */
  nextRetry(now: number): number {
    return Math.min(...[...this.current.values()].map(({ retryAt }) => retryAt).filter((time) => time > now));
  }

  /** For objects that have come right, by our hand or another's. */
  forgetHealed(objects: readonly ObjectStatus[], now: number): void {
    for (const { identity, hasFailed, change, notice } of objects) {
      const history = this.#history.get(identity);
      if (!history || hasFailed || change || notice) continue;
      if (now - history.dueAt >= WITH_ANYONE.gapMs) this.current.delete(identity);
      if (now - history.dueAt >= history.patience.gapMs) this.#history.delete(identity);
    }
  }

  /** A change of settings may be the remedy, so everything is tried again at once. */
  clear(): void {
    this.current.clear();
    this.#history.clear();
  }
}
