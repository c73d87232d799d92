import type { Payload } from '../../core/payload/payload.ts';
import { ProblemError, UnreachableError } from '../../core/problems.ts';
import { Engine, type EngineOptions, type Pass } from '../engine.ts';
import type { Client } from '../kube/client.ts';
import { ApiError } from '../kube/errors.ts';
import { LeaseLostError, type Lease } from '../kube/lease.ts';
import { pollUntil, withRetry } from '../../io/retry.ts';

export const DEFAULT_PROGRESS_DEADLINE_MS = 600_000;

/** Told what a command is waiting for or retrying. */
export type OnWait = (message: string) => void;

export function mayPassByItself(error: unknown): error is ProblemError {
  if (error instanceof ApiError) return !error.isPermanent && error.code !== 404;
  return error instanceof UnreachableError || error instanceof LeaseLostError;
}

/** Tries again after faults that may pass. When time is up, the fault that was in the way is the one thrown. */
export async function retrying<T>(client: Client, onWait: OnWait, work: () => Promise<T>): Promise<T> {
  const { signal } = client;
  let lastFault: Error | undefined;
  const attempt = (): Promise<T> => ((lastFault = undefined), work());
  const onRetry = (error: Error): void => {
    lastFault = error;
    if (mayPassByItself(error)) onWait(`retrying: ${error.problems[0]?.message}`);
  };
  const mayPass = (error: Error): boolean => !signal.aborted && mayPassByItself(error);
  try {
    return await withRetry(attempt, { firstMs: 200, mostMs: 5000, signal, mayPass, onRetry });
  } catch (error) {
    throw lastFault ?? error;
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
  const tryOnce = async (): Promise<{ result: T } | undefined> => {
    const holder = await lease.claim();
    if (holder === undefined) return { result: await lease.hold(client, work) };
    if (!instead) onWait(`waiting for the Lease ${lease.ref.namespace}/${lease.ref.name}, held by ${holder}`);
    const result = await instead?.();
    return result === undefined ? undefined : { result };
  };
  const schedule = { firstMs: 100, mostMs: 1000, signal: client.signal };
  return retrying(client, onWait, async () => (await pollUntil(tryOnce, schedule)).result);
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
      const pass = await retrying(client, options.onWait, () => engine.pass());
      const result = pass?.isQuiet === false ? undefined : await resultOf(pass);
      if (result !== undefined) return result;
      await engine.rest(pass);
    }
  } finally {
    engine.stop();
  }
}
