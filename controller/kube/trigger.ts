import { childOf, sleep } from '../../io/retry.ts';

/** Wakes a loop. If it fires while the loop is busy, the next wait ends at once, so no change is missed. */
export class Trigger {
  #hasFired = false;
  #waiting: AbortController | undefined;

  readonly fire = (): void => {
    this.#hasFired = true;
    this.#waiting?.abort();
  };

  async wait(mostMs: number, signal: AbortSignal): Promise<void> {
    if (!this.#hasFired) {
      this.#waiting = childOf(signal);
      await sleep(mostMs, this.#waiting.signal);
      this.#waiting.abort();
    }
    this.#hasFired = false;
  }
}
