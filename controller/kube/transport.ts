import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { codeOf, FailedError, messageOf, ProblemError, UnreachableError } from '../../core/problems.ts';
import { PROGRAM_VERSION } from '../../core/version.ts';
import { backoff, retryAfterMs, sleep, withRetry } from '../../io/retry.ts';
import { ProxyError } from '../../io/route.ts';
import { isDistrust } from '../../io/trust.ts';
import { Credentials } from './credentials.ts';
import { Dialer, type Call } from './dialer.ts';
import { ApiError } from './errors.ts';
import type { Connection } from './kubeconfig.ts';
import { warningsIn } from './warnings.ts';

export type Request = {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string | Uint8Array;
  readonly signal?: AbortSignal;
  /** The longest silence before the request is given up. */
  readonly timeoutMs?: number;
  readonly attempts?: number;
  /** A longer answer is not read to its end, and throws a TooLargeError. */
  readonly maxBytes?: number;
  readonly onWarning?: (text: string) => void;
};

export type Response = { readonly code: number; readonly headers: IncomingHttpHeaders; readonly text: string };

export type Place = { readonly cluster?: string; readonly context?: string; readonly server: string };

export class TooLargeError extends FailedError {}

const ATTEMPTS = 5;
/** Like kubectl, we try again up to ten times when the server asks for that. `send` makes the pauses. */
const SCHEDULE = { attempts: 11, firstMs: 10, mostMs: 10 };
const MAX_REDIRECTS = 10;
const GUNZIP = { chunkSize: 128 * 1024 };

/** HTTP to one API server, over kept-alive connections. */
export class Transport {
  readonly #connection: Connection;
  readonly #credentials: Credentials;
  readonly #timeoutMs: number;
  readonly #dialer: Dialer;

  constructor(connection: Connection, timeoutMs: number) {
    this.#connection = connection;
    this.#credentials = new Credentials(connection);
    this.#timeoutMs = timeoutMs;
    this.#dialer = new Dialer(connection, timeoutMs);
  }

  /** In a Pod there is no kubeconfig to give names. */
  get place(): Place {
    const { names, server } = this.#connection;
    return { ...names, server: server.origin };
  }

  /** Which cluster this is, for a person. */
  get description(): string {
    const { names, server } = this.#connection;
    const context = names && names.context !== names.cluster ? `context "${names.context}", ` : '';
    return names ? `the cluster "${names.cluster}" (${context}${server.origin})` : `the cluster at ${server.origin}`;
  }

  /** Retries what may pass. That is safe because each of our writes is idempotent or has a precondition. */
  async send(request: Request): Promise<Response> {
    const encoding = this.#connection.cluster.values['disable-compression'] ? 'identity' : 'gzip';
    const compressed = { ...request, headers: { 'accept-encoding': encoding, ...request.headers } };
    const { signal, attempts = ATTEMPTS } = request;
    // A request that is sent once, or has a time limit of its own, is of no use later.
    const isUrgent = attempts === 1 || request.timeoutMs !== undefined;
    let askedMs: number | undefined;
    let failures = 0;
    const goesOn = (error: Error): boolean =>
      mayPass(error) && ((!isUrgent && invitesRetry(error, askedMs)) || ++failures < attempts);
    const attempt = async (): Promise<Response> => {
      askedMs = undefined;
      const incoming = await this.open(compressed);
      for (const warning of warningsIn(incoming.headers.warning)) request.onWarning?.(warning);
      const text = await textOf(incoming, request.maxBytes);
      const response = { code: incoming.statusCode ?? 0, headers: incoming.headers, text };
      if (response.code < 300 || response.code === 304) return response;
      askedMs = retryAfterMs(incoming.headers['retry-after'], Date.now());
      throw new ApiError(response.code, response.text);
    };
    const onRetry = (_error: Error, made: number): Promise<void> =>
      sleep(askedMs ?? backoff(made - 1, 100, 2000), signal);
    try {
      return await withRetry(attempt, { ...SCHEDULE, signal, mayPass: goesOn, onRetry });
    } catch (error) {
      signal?.throwIfAborted();
      throw this.explain(error);
    }
  }

  /** One attempt, with the body left to the caller. */
  async open({ method, path, query, headers, body, signal, timeoutMs }: Request): Promise<IncomingMessage> {
    const { server } = this.#connection;
    const identity = await this.#credentials.current();
    const url = new URL(server.pathname.replace(/\/$/, '') + path, server);
    for (const [name, value] of Object.entries(query ?? {})) if (value !== undefined) url.searchParams.set(name, value);
    const incoming = await this.#follow({
      method,
      url,
      body,
      identity,
      signal,
      timeoutMs: timeoutMs ?? this.#timeoutMs,
      headers: {
        'user-agent': `bindata/${PROGRAM_VERSION}`,
        accept: 'application/json',
        ...(body === undefined ? {} : { 'content-length': Buffer.byteLength(body) }),
        ...identity.headers,
        ...headers,
      },
    });
    if (incoming.statusCode === 401) this.#credentials.forget(identity);
    return incoming;
  }

  /** Follows redirects within the server, as a gateway may send them. The credentials go nowhere else. */
  async #follow(call: Call, redirects = 0): Promise<IncomingMessage> {
    const incoming = await this.#dialer.send(call);
    const { statusCode = 0, headers } = incoming;
    const keepsMethod = call.method === 'GET' ? [301, 302, 303, 307, 308] : [307, 308];
    if (!keepsMethod.includes(statusCode) || !URL.canParse(headers.location ?? '//', call.url.href)) return incoming;
    incoming.resume();
    const [{ origin }, url] = [call.url, new URL(headers.location ?? '', call.url)];
    if (url.origin === origin && redirects < MAX_REDIRECTS) return this.#follow({ ...call, url }, redirects + 1);
    throw new UnreachableError({
      message: `the cluster at ${origin} redirects ${url.origin === origin ? 'without end' : `to ${url.origin}`}`,
      remedy: 'Put the address of the API server itself into the kubeconfig.',
    });
  }

  explain(error: unknown): ProblemError {
    const { server, user } = this.#connection;
    if (error instanceof ApiError && error.code === 401) {
      const remedy = user.values['auth-provider'].config['id-token']
        ? 'Run "kubectl version", which renews the token of an auth-provider.'
        : 'Renew them, or use another kubeconfig or context.';
      return new UnreachableError({ message: `the cluster at ${server.origin} refused the credentials`, remedy });
    }
    if (error instanceof ProblemError) return error;
    const message = `cannot reach the cluster at ${server.origin}: ${messageOf(error)}`;
    return new UnreachableError({ message, remedy: remedyFor(error) });
  }
}

function remedyFor(error: unknown): string {
  if (error instanceof ProxyError) return error.remedy;
  if (codeOf(error) === 'ERR_TLS_CERT_ALTNAME_INVALID')
    return 'Correct "server" or "tls-server-name" in the kubeconfig.';
  if (isDistrust(error)) return 'Check "certificate-authority" in the kubeconfig. Without it, SSL_CERT_FILE counts.';
  return 'Check that it is running, and that --kubeconfig and --context name it.';
}

function mayPass(error: unknown): boolean {
  if (error instanceof ProxyError) return error.mayPass || codeOf(error.cause) === 'ECONNREFUSED';
  if (!(error instanceof ApiError)) {
    return !(error instanceof ProblemError) && !isDistrust(error) && !/CERT|TLS/.test(codeOf(error) ?? '');
  }
  // A webhook that is down has used up its own timeout already.
  const isServerFault = error.code >= 500 && !error.isPermanent && !error.isFromWebhook;
  return error.code === 401 || error.code === 429 || isServerFault;
}

/** The server's cache of a kind also answers 429 while it cannot fill, which lasts as long as its webhook is down. */
function invitesRetry(error: Error, askedMs: number | undefined): boolean {
  if (!(error instanceof ApiError) || error.message.includes('(re)initializing')) return false;
  return error.code === 429 || (error.code >= 500 && askedMs !== undefined);
}

export async function textOf(incoming: IncomingMessage, maxBytes = Infinity): Promise<string> {
  const body =
    incoming.headers['content-encoding'] === 'gzip' ? pipeline(incoming, createGunzip(GUNZIP), () => {}) : incoming;
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    if ((bytes += chunk.length) > maxBytes) throw new TooLargeError({ message: 'the answer is too large' });
  }
  return Buffer.concat(chunks).toString();
}
