import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { codeOf, FailedError, messageOf, ProblemError, UnreachableError } from '../../core/problems.ts';
import { PROGRAM_VERSION } from '../../core/version.ts';
import { proxyFor } from '../../io/proxy.ts';
import { retryAfterMs, sleep, withRetry } from '../../io/retry.ts';
import { Credentials } from './credentials.ts';
import { ApiError } from './errors.ts';
import { bytesAt, type Connection } from './kubeconfig.ts';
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

export class TooLargeError extends FailedError {}

const ATTEMPTS = 5;
const GUNZIP = { chunkSize: 128 * 1024 };

/** HTTP to one API server, over kept-alive connections. */
export class Transport {
  readonly #connection: Connection;
  readonly #credentials: Credentials;
  readonly #timeoutMs: number;
  readonly #tls: https.RequestOptions;
  readonly #agent: Promise<http.Agent>;

  constructor(connection: Connection, timeoutMs: number) {
    const { server, cluster } = connection;
    this.#connection = connection;
    this.#credentials = new Credentials(connection);
    this.#timeoutMs = timeoutMs;
    this.#tls = {
      ca: bytesAt(cluster, 'certificate-authority'),
      servername: cluster.values['tls-server-name'],
      rejectUnauthorized: cluster.values['insecure-skip-tls-verify'] !== true,
    };
    this.#agent = agentFor(server, cluster.values['proxy-url'] ?? proxyFor(server));
  }

  /** Which cluster this is, for a person. */
  get description(): string {
    const { names, server } = this.#connection;
    const context = names && names.context !== names.cluster ? `context "${names.context}", ` : '';
    return names ? `the cluster "${names.cluster}" (${context}${server.origin})` : `the cluster at ${server.origin}`;
  }

  /** Retries what may pass. That is safe because each of our writes is idempotent or has a precondition. */
  async send(request: Request): Promise<Response> {
    const compressed = { ...request, headers: { 'accept-encoding': 'gzip', ...request.headers } };
    const { signal, attempts = ATTEMPTS } = request;
    let askedMs: number | undefined;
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
    const onRetry = (): Promise<void> => sleep(askedMs ?? 0, signal);
    try {
      return await withRetry(attempt, { attempts, firstMs: 100, mostMs: 2000, signal, mayPass, onRetry });
    } catch (error) {
      signal?.throwIfAborted();
      throw this.explain(error);
    }
  }

  /** One attempt, with the body left to the caller. */
  async open({ method, path, query, headers, body, signal, timeoutMs }: Request): Promise<IncomingMessage> {
    const { server } = this.#connection;
    const [identity, agent] = await Promise.all([this.#credentials.current(), this.#agent]);
    signal?.throwIfAborted();
    const url = new URL(server.pathname.replace(/\/$/, '') + path, server);
    for (const [name, value] of Object.entries(query ?? {})) if (value !== undefined) url.searchParams.set(name, value);
    const timeout = timeoutMs ?? this.#timeoutMs;
    const outgoing = (server.protocol === 'https:' ? https : http).request(url, {
      ...this.#tls,
      cert: identity.cert,
      key: identity.key,
      agent,
      method,
      timeout,
      headers: {
        'user-agent': `bindata/${PROGRAM_VERSION}`,
        accept: 'application/json',
        ...(body === undefined ? {} : { 'content-length': Buffer.byteLength(body) }),
        ...identity.headers,
        ...headers,
      },
    });
    const abort = (): void => void outgoing.destroy(new Error('aborted'));
    signal?.addEventListener('abort', abort);
    outgoing.on('close', () => signal?.removeEventListener('abort', abort));
    outgoing.on('timeout', () => outgoing.destroy(new Error(`no answer in ${timeout / 1000} s`)));
    const incoming = await new Promise<IncomingMessage>((resolve, reject) => {
      outgoing.on('response', resolve).on('error', reject).end(body);
    });
    if (incoming.statusCode === 401) this.#credentials.forget();
    return incoming;
  }

  explain(error: unknown): ProblemError {
    const { origin } = this.#connection.server;
    if (error instanceof ApiError && error.code === 401) {
      const remedy = 'Renew them, or use another kubeconfig or context.';
      return new UnreachableError({ message: `the cluster at ${origin} refused the credentials`, remedy });
    }
    if (error instanceof ProblemError) return error;
    const remedy = 'Check that it is running, and that --kubeconfig and --context name it.';
    return new UnreachableError({ message: `cannot reach the cluster at ${origin}: ${messageOf(error)}`, remedy });
  }
}

function mayPass(error: unknown): boolean {
  if (!(error instanceof ApiError)) return !(error instanceof ProblemError) && !/CERT|TLS/.test(codeOf(error) ?? '');
  // A webhook that is down has used up its own timeout already.
  const isServerFault = error.code >= 500 && !error.isPermanent && !error.isFromWebhook;
  return error.code === 401 || error.code === 429 || isServerFault;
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

async function agentFor(server: URL, proxy: string | URL | undefined): Promise<http.Agent> {
  const options = { keepAlive: true, noDelay: true };
  if (proxy) return new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, options);
  return server.protocol === 'https:' ? new https.Agent(options) : new http.Agent(options);
}
