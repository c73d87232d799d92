import { setTimeout as delay } from 'node:timers/promises';
import pRetry from 'p-retry';

/** Pauses that double from `firstMs` up to `mostMs`. */
export type Schedule = {
  readonly firstMs: number;
  readonly mostMs: number;
  /** Without it, only the signal ends the trying. */
  readonly attempts?: number;
  readonly signal?: AbortSignal;
};

export type RetryPolicy = Schedule & {
  /** Whether the same work may succeed next time. */
  readonly mayPass: (error: Error) => boolean;
  /** Runs before each pause, and may make it longer, as a server's Retry-After asks. */
  readonly onRetry?: (error: Error, attempt: number) => Promise<void> | void;
};

/** Runs `work` until it succeeds. Attempts count from 1. The last one's error is thrown as it is. */
export function withRetry<T>(work: (attempt: number) => Promise<T>, policy: RetryPolicy): Promise<T> {
  const { attempts = Infinity, firstMs, mostMs, signal, mayPass, onRetry } = policy;
  return pRetry(work, {
    retries: attempts - 1,
    // The library stretches each pause by up to as much again.
    minTimeout: firstMs / 2,
    maxTimeout: mostMs,
    randomize: true,
    signal,
    shouldRetry: async ({ error, attemptNumber }) => {
      if (!mayPass(error)) return false;
      await onRetry?.(error, attemptNumber);
      return true;
    },
  });
}

/** Looks until there is an answer. Gives undefined once the attempts are used up, and throws if the signal aborts. */
export async function pollUntil<T>(
  look: (attempt: number) => Promise<T | undefined | false>,
  schedule: Schedule & { readonly attempts?: undefined },
): Promise<T>;
export async function pollUntil<T>(
  look: (attempt: number) => Promise<T | undefined | false>,
  schedule: Schedule,
): Promise<T | undefined>;
export async function pollUntil<T>(
  look: (attempt: number) => Promise<T | undefined | false>,
  { attempts = Infinity, firstMs, mostMs, signal }: Schedule,
): Promise<T | undefined> {
  for (let attempt = 1; ; attempt++) {
    signal?.throwIfAborted();
    const answer = await look(attempt);
    if (answer !== undefined && answer !== false) return answer;
    if (attempt >= attempts) return undefined;
    await sleep(backoff(attempt - 1, firstMs, mostMs), signal);
  }
}

/** Doubles with each attempt, and is jittered so that clients that failed together do not retry together. */
export function backoff(attempt: number, firstMs: number, mostMs: number): number {
  return Math.min(mostMs, firstMs * 2 ** attempt) * (0.5 + Math.random() / 2);
}

export const mayPassByStatus = (status: number): boolean => [408, 429, 500, 502, 503, 504].includes(status);

export const mayPassByCode = (code = ''): boolean =>
  /^(ECONNRESET|EPIPE|ETIMEDOUT|EAI_AGAIN|UND_ERR_(SOCKET|RES_CONTENT_LENGTH_MISMATCH))$/.test(code);

/** The pause that a Retry-After header asks for, up to half a minute. */
export function retryAfterMs(header: string | undefined, now: number): number | undefined {
  const asked = /^\d+$/.test(header ?? '') ? Number(header) * 1000 : Date.parse(header ?? '') - now;
  return Number.isNaN(asked) ? undefined : Math.min(Math.max(asked, 0), 30_000);
}

/** Ends early, and quietly, when the signal aborts. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  await delay(ms, undefined, { signal }).catch(() => undefined);
}

/** Unlike AbortSignal.any, which leaks on Node 20, this lets go of its parent once it is aborted. */
export function childOf(parent: AbortSignal): AbortController {
  const child = new AbortController();
  if (parent.aborted) child.abort(parent.reason);
  else parent.addEventListener('abort', () => child.abort(parent.reason), { signal: child.signal });
  return child;
}
