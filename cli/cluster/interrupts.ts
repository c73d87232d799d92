const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** How long a signal waits for the Lease to be released. One that is left runs out by itself. */
const GRACE_MS = 800;

/** Asks a command to stop on a signal, and ends it if it does not do so in time. */
export class Interrupts {
  readonly #stop: () => void;
  readonly #end: () => void;
  #isListening = false;
  #isInterrupted = false;
  #guarded = 0;
  #grace: NodeJS.Timeout | undefined;

  constructor(stop: () => void, end: () => void) {
    this.#stop = stop;
    this.#end = end;
  }

  /** Until then, a signal kills the process. */
  listen(): void {
    if (!this.#isListening) for (const signal of SIGNALS) process.once(signal, this.#onSignal);
    this.#isListening = true;
  }

  /** A signal does not end the process during `work`, which has to limit its own time once it is asked to stop. */
  async guard<T>(work: () => Promise<T>): Promise<T> {
    this.listen();
    this.#guarded++;
    try {
      return await work();
    } finally {
      this.#guarded--;
      this.#startGrace();
    }
  }

  close(): void {
    this.#isInterrupted = false;
    clearTimeout(this.#grace);
    for (const signal of SIGNALS) process.off(signal, this.#onSignal);
  }

  readonly #onSignal = (): void => {
    this.#isInterrupted = true;
    this.#stop();
    this.#startGrace();
  };

  #startGrace(): void {
    if (this.#isInterrupted && this.#guarded === 0) this.#grace ??= setTimeout(this.#end, GRACE_MS);
  }
}
