import type { Payload } from '../../core/payload/payload.ts';
import { ProblemError, UnreachableError } from '../../core/problems.ts';
import { Engine, type EngineOptions, type Pass } from '../engine.ts';
import type { Client } from '../kube/client.ts';
import { ApiError } from '../kube/errors.ts';
import { LeaseLostError, type Lease } from '../kube/lease.ts';
import { backoff, sleep } from '../../io/retry.ts';

/** Told what a command is waiting for or retrying. */
export type OnWait = (message: string) => void;

export function mayPassByItself(error: unknown): error is ProblemError {
  if (error instanceof ApiError) return !error.isPermanent && error.code !== 404;
  return error instanceof UnreachableError || error instanceof LeaseLostError;
}

/** Tries again after faults that may pass. When time is up, the fault that was in the way is the one thrown. */
export async function persist<T>(client: Client, onWait: OnWait, work: () => Promise<T>): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (client.signal.aborted || !mayPassByItself(error)) throw error;
      onWait(`retrying: ${error.problems[0]?.message}`);
      await sleep(backoff(attempt, 200, 5000), client.signal);
      if (client.signal.aborted) throw error;
    }
  }
}

/** Runs `work` under the Lease, unless `instead` gives a result while someone else holds it. */
export function underLease<T>(
  client: Client,
  lease: Lease,
  onWait: OnWait,
  work: (leader: Client) => Promise<T>,
  instead?: () => Promise<T | undefined>,
): Promise<T> {
  return persist(client, onWait, async () => {
    for (let attempt = 0; ; attempt++) {
      client.signal.throwIfAborted();
      const holder = await lease.claim();
      if (holder === undefined) return lease.hold(client, work);
      const result = await instead?.();
      if (result !== undefined) return result;
      if (!instead) onWait(`waiting for the Lease ${lease.ref.namespace}/${lease.ref.name}, held by ${holder}`);
      await sleep(backoff(attempt, 100, 1000), client.signal);
    }
  });
}

/** Runs the engine until `resultOf` has a result. It is given undefined if the Installation is gone. */
export async function runEngine<T>(
  client: Client,
  payload: Payload,
  options: EngineOptions & { readonly onWait: OnWait },
  resultOf: (pass: Pass | undefined) => Promise<T | undefined> | T | undefined,
): Promise<T> {
  const engine = new Engine(client, payload, options);
  try {
    for (;;) {
      const pass = await persist(client, options.onWait, () => engine.pass());
      const result = pass?.isQuiet === false ? undefined : await resultOf(pass);
      if (result !== undefined) return result;
      await engine.rest(pass);
    }
  } finally {
    engine.stop();
  }
}
