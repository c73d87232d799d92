import { parseJson, type Json } from '../../core/json/json.ts';
import { fields, listOf, text, withDefault } from '../../core/json/view.ts';
import { SECRET, type Kind } from '../../core/kube/kinds.ts';
import { isKind } from '../../core/kube/object.ts';
import { ProblemError } from '../../core/problems.ts';
import { withRetry } from '../../io/retry.ts';

/** Server-side apply reports these faults of a manifest as faults of the server. */
const BAD_MANIFEST = /failed to (create typed|convert new object|merge config)|request is too large/;

const statusView = fields({
  message: text,
  reason: text,
  metadata: fields({ continue: text }),
  details: fields({ causes: listOf(fields({ field: withDefault(text, '') })) }),
});

/** The API server answered, and said no. */
export class ApiError extends ProblemError {
  override readonly name = 'ApiError';
  readonly exitCode: number;
  readonly code: number;
  readonly reason: string | undefined;
  /** The field of each of the refusal's causes. */
  readonly refusedFields: readonly string[];
  /** For a list whose snapshot has expired: a token for the rest of it, as that is now. */
  readonly continue: string | undefined;

  constructor(code: number, body: string) {
    const { message, reason, metadata, details } = statusView(statusIn(body));
    super({ message: message ?? `the API server answered ${code}: ${body.slice(0, 200).trim()}` });
    this.code = code;
    this.reason = reason;
    this.exitCode = code === 401 || code === 429 || code > 500 ? 3 : 1;
    this.refusedFields = details.causes.map(({ field }) => field);
    this.continue = metadata.continue || undefined;
  }

  /** The server's complaint about a Secret may quote its data. */
  messageAbout(kind: Kind): string {
    const mayBeShown = !isKind(kind, SECRET) || [403, 404, 409].includes(this.code);
    return mayBeShown ? this.message : `the API server answered ${this.code}`;
  }

  /** An admission or conversion webhook could not be called. The server says so only in words. */
  get isFromWebhook(): boolean {
    return this.code >= 500 && this.message.includes('webhook');
  }

  /** The same request will fail again until someone changes something. */
  get isPermanent(): boolean {
    if (this.code === 500) return BAD_MANIFEST.test(this.message);
    return [400, 403, 405, 413, 415, 422].includes(this.code) && !this.message.includes('being terminated');
  }
}

function statusIn(body: string): Json {
  try {
    return parseJson(body);
  } catch {
    return null;
  }
}

export function hasCode(error: unknown, ...codes: readonly number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

/** Gives undefined where the server answers with one of `codes`. */
export async function unless<T>(codes: readonly number[], request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (hasCode(error, ...codes)) return undefined;
    throw error;
  }
}

/** Gives the server's refusal in place of throwing it. */
export function orRefusal<T>(request: Promise<T>): Promise<T | ApiError> {
  return request.catch((error: unknown) => {
    if (error instanceof ApiError) return error;
    throw error;
  });
}

/** For a write with a precondition. `work` has to read the object again when it is told that this is a retry. */
export function retryOnConflict(work: (isRetry: boolean) => Promise<unknown>): Promise<unknown> {
  const policy = { attempts: 5, firstMs: 10, mostMs: 100, mayPass: (error: Error): boolean => hasCode(error, 409) };
  return withRetry((attempt) => work(attempt > 1), policy);
}
