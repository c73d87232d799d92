import { isWorkload } from '../core/kube/kinds.ts';
import { HOLD, objectsOf, type Plan } from './model/plan.ts';

type Wait = { readonly since: number; readonly states: ReadonlySet<string> };

/** What is waited for, by identity. A workload's counts are its progress, whereas others' numbers may be mere times. */
function statesIn(plan: Plan): [string, string][] {
  const { hold, target } = plan;
  const objects = objectsOf(plan).flatMap(({ identity, ref, health }): [string, string][] => {
    if (health.state !== 'waiting' || health.isUntimed) return [];
    const message = isWorkload(ref) ? health.message : health.message.replace(/\d+/g, '');
    return [[identity, `${target.index.digest} ${message}`]];
  });
  return hold?.cause === 'passing' ? [...objects, [HOLD, hold.message]] : objects;
}

/** Times each wait from its last progress, which is a state that this wait has not been in before. */
export class WaitTracker {
  readonly #deadlineMs: number;
  #waits = new Map<string, Wait>();

  constructor(deadlineMs: number) {
    this.#deadlineMs = deadlineMs;
  }

  /** Gives the identities of what is overdue. Without a plan nothing is waited for. */
  note(plan: Plan | undefined, now: number): string[] {
    const waits = (plan ? statesIn(plan) : []).map(([identity, state]): [string, Wait] => {
      const before = this.#waits.get(identity);
      return [
        identity,
        before?.states.has(state) ? before : { since: now, states: new Set(before?.states).add(state) },
      ];
    });
    this.#waits = new Map(waits);
    return waits.flatMap(([identity, { since }]) => (now - since >= this.#deadlineMs ? identity : []));
  }

  nextDeadline(now: number): number {
    return Math.min(...[...this.#waits.values()].map(({ since }) => since + this.#deadlineMs).filter((at) => at > now));
  }
}
