import { STATUS_CODES } from 'node:http';
import type { Dispatcher } from 'undici';
import { memoized } from '../core/memoized.ts';
import { codeOf, messageOf } from '../core/problems.ts';
import { PROGRAM_VERSION } from '../core/version.ts';
import { authoritiesFor } from './authorities.ts';
import { authorizationIn } from './authorization.ts';
import { settingsFor, type Network } from './context.ts';
import { FetchFailure } from './failure.ts';
import { MAX_SOURCE_BYTES, MIB, readAtMost, SILENCE_LIMIT_MS, TIME_LIMIT_MS } from './limits.ts';
import { isLoopback, proxyFor } from './proxy.ts';
import { quotable } from './redact.ts';
import { retryAfterMs, sleep, withRetry } from './retry.ts';

const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const PASSING_STATUSES = new Set([408, 429, 500, 502, 503, 504]);
const PASSING_ERRORS = /^(ECONNRESET|EPIPE|ETIMEDOUT|EAI_AGAIN|UND_ERR_(SOCKET|RES_CONTENT_LENGTH_MISMATCH))$/;
const SILENCE = /^UND_ERR_\w+_TIMEOUT$/;
const NOT_TLS = /^(EPROTO|ERR_SSL_WRONG_VERSION_NUMBER|ERR_SSL_PACKET_LENGTH_TOO_LONG)$/;

export type HttpRequest = {
  readonly url: URL;
  readonly accept?: string;
  readonly maxBytes?: number;
  readonly attempts?: number;
  /** This and the rest are sent to the origin of `url` and nowhere else. */
  readonly authorization?: string;
  readonly method?: 'GET' | 'POST' | 'PATCH';
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
};

export type HttpResponse = {
  /** Where the redirects ended. */
  readonly url: URL;
  readonly status: number;
  /** A header that came several times is one list, with commas. */
  readonly header: (name: string) => string | undefined;
  readonly body: Buffer;
};

/** No answer came. */
export class ConnectionFailure extends FetchFailure {
  readonly reason: string;
  readonly mayPass: boolean;
  /** Nothing listens there, or what does speaks no TLS. */
  readonly hasNoTls: boolean;

  constructor({ host }: URL, thrown: unknown) {
    const error = thrown instanceof Error && codeOf(thrown)?.startsWith('UND_ERR_PRX') ? thrown.cause : thrown;
    const code = codeOf(error) ?? '';
    const reason = SILENCE.test(code) ? `no answer for ${SILENCE_LIMIT_MS / 1000} s` : quotable(messageOf(error), []);
    super(`${host}: ${reason}`, remedyFor(code, host));
    // The status with which a proxy refused a tunnel is nowhere but in undici's message.
    const proxyStatus = Number(/^Proxy response \((\d+)\)/.exec(reason)?.[1]);
    this.reason = reason;
    this.mayPass = PASSING_ERRORS.test(code) || SILENCE.test(code) || PASSING_STATUSES.has(proxyStatus);
    this.hasNoTls = NOT_TLS.test(code) || code === 'ECONNREFUSED';
  }
}

function remedyFor(code: string, host: string): string {
  if (/CERT|SIGNATURE|ISSUER/.test(code)) return `If it has a private CA, set registries."${host}".caFile.`;
  if (NOT_TLS.test(code)) return `If it is a registry without TLS, set registries."${host}".plainHttp.`;
  return 'Check the address, the network and HTTPS_PROXY.';
}

export function describeStatus({ url, status }: HttpResponse): string {
  return `${url.host} answered ${status} ${STATUS_CODES[status] ?? ''}`.trim();
}

/** Where a paged listing goes on. */
export function nextPageOf({ header }: HttpResponse): string | undefined {
  return /<([^<>]+)>\s*;\s*rel="?next\b/.exec(header('link') ?? '')?.[1];
}

/** Follows redirects, and retries what may pass. Any final status is returned. */
export async function send(request: HttpRequest, network: Network): Promise<HttpResponse> {
  const { accept, maxBytes, attempts } = request;
  let current = request;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects += 1) {
    const response = await sendWithoutRedirects(current, network);
    const location = response.header('location');
    if (!REDIRECTS.has(response.status) || location === undefined) return response;
    const url = nextUrl(location, current.url, network);
    current = url.origin === current.url.origin ? { ...current, url } : { url, accept, maxBytes, attempts };
  }
  throw new FetchFailure(`${request.url.host} redirected more than ${MAX_REDIRECTS} times`, 'Check the address.');
}

/** A URL that a server told us to go to. It may not give up TLS. */
export function nextUrl(location: string, from: URL, network: Network): URL {
  const url = URL.canParse(location, from.href) ? new URL(location, from) : undefined;
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:') {
    throw new FetchFailure(`${from.host} pointed to something that is not an HTTP URL`, 'Check the address.');
  }
  const givesUpTls = url.protocol === 'http:' && from.protocol === 'https:';
  if (!givesUpTls || isLoopback(url) || settingsFor(url.host, network).plainHttp) return url;
  const remedy = `If that is intended, set registries."${url.host}".plainHttp.`;
  throw new FetchFailure(`${from.host} pointed from HTTPS to plain HTTP at ${url.host}`, remedy);
}

export function sendWithoutRedirects(request: HttpRequest, network: Network): Promise<HttpResponse> {
  const { attempts = 4 } = request;
  let askedMs: number | undefined;
  const attempt = async (number: number): Promise<HttpResponse> => {
    askedMs = undefined;
    const response = await exchange(request, network);
    if (number === attempts || !PASSING_STATUSES.has(response.status)) return response;
    askedMs = retryAfterMs(response.header('retry-after'), Date.now());
    throw new PassingStatus(describeStatus(response));
  };
  return withRetry(attempt, {
    attempts,
    firstMs: 250,
    mostMs: 1000,
    mayPass: (error) => error instanceof PassingStatus || (error instanceof ConnectionFailure && error.mayPass),
    onRetry: ({ message }) => {
      network.onProgress(`${message}; trying again${askedMs === undefined ? '' : ` in ${askedMs / 1000} s`}`);
      return sleep(askedMs ?? 0);
    },
  });
}

class PassingStatus extends Error {}

async function exchange(request: HttpRequest, network: Network): Promise<HttpResponse> {
  const { url, method = 'GET', accept = '*/*', authorization, maxBytes = MAX_SOURCE_BYTES } = request;
  const dispatchers = dispatchersOf(network);
  const dispatcher = dispatchers.get(url.origin) ?? dispatcherFor(url, network);
  dispatchers.set(url.origin, dispatcher);
  const connected = await dispatcher;
  try {
    const { statusCode, headers, body } = await connected.request({
      origin: url.origin,
      path: url.pathname + url.search,
      method,
      headers: { accept, authorization, 'user-agent': `bindata/${PROGRAM_VERSION}`, ...request.headers },
      body: request.body,
      signal: AbortSignal.timeout(TIME_LIMIT_MS),
    });
    const bytes = await readAtMost(body, maxBytes);
    if (bytes) return { url, status: statusCode, header: (name) => headers[name]?.toString(), body: bytes };
  } catch (error) {
    throw new ConnectionFailure(url, error);
  }
  throw new FetchFailure(`${url.host} sent more than ${Math.ceil(maxBytes / MIB)} MiB`, 'Check the address.');
}

const dispatchersOf = memoized((_network: Network) => new Map<string, Promise<Dispatcher>>());

async function dispatcherFor(url: URL, network: Network): Promise<Dispatcher> {
  const proxy = proxyFor(url);
  const ca = url.protocol === 'https:' ? authoritiesFor(url.host, network) : undefined;
  // Loading it takes time and memory that a run from the cache should not spend.
  const { Agent, Pool, ProxyAgent } = await import('./undici.js');
  const timeout = SILENCE_LIMIT_MS;
  const timeouts = { headersTimeout: timeout, bodyTimeout: timeout };
  if (!proxy) return new Agent({ ...timeouts, connect: { ca, timeout } });
  return new ProxyAgent({
    ...timeouts,
    uri: proxy.origin,
    token: authorizationIn(proxy),
    requestTls: { ca, timeout },
    proxyTls: { timeout },
    clientFactory: (origin, options) => new Pool(origin, { ...options, ...timeouts }),
  });
}
