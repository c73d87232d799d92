import { STATUS_CODES } from 'node:http';
import { Readable } from 'node:stream';
import { memoized } from '../core/memoized.ts';
import { codeOf, messageOf } from '../core/problems.ts';
import { PROGRAM_VERSION } from '../core/version.ts';
import { settingsFor, type Network } from './context.ts';
import { openChannel, type Channel, type ChannelRequest } from './channel.ts';
import { FetchFailure } from './failure.ts';
import { MAX_SOURCE_BYTES, MIB, readAtMost, SILENCE_LIMIT_MS, TIME_LIMIT_MS } from './limits.ts';
import { isLoopback } from './proxy.ts';
import { quotable } from './redact.ts';
import { mayPassByCode, mayPassByStatus, retryAfterMs, sleep, withRetry } from './retry.ts';
import { ProxyError } from './route.ts';
import { isDistrust } from './trust.ts';

const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const SILENCE = /^UND_ERR_\w+_TIMEOUT$/;
const NOT_TLS = /^(EPROTO|ERR_SSL_WRONG_VERSION_NUMBER|ERR_SSL_PACKET_LENGTH_TOO_LONG)$/;

export type HttpRequest = {
  readonly url: URL;
  readonly accept?: string;
  readonly maxBytes?: number;
  readonly attempts?: number;
  /** Takes the body of a 200 answer as it comes, in place of `body`. A new attempt calls it again, from the start. */
  readonly consume?: (body: AsyncIterable<Buffer>) => Promise<void>;
  /** This and the rest are sent to the origin of `url` and nowhere else. */
  readonly authorization?: string;
  readonly method?: 'GET' | 'HEAD' | 'POST' | 'PATCH' | 'PUT';
  readonly headers?: Readonly<Record<string, string>>;
  /** A stream can be sent only once. */
  readonly body?: string | Buffer | AsyncIterable<Buffer>;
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

  constructor({ host }: URL, error: unknown) {
    const code = codeOf(error) ?? '';
    const reason = SILENCE.test(code) ? `no answer for ${SILENCE_LIMIT_MS / 1000} s` : quotable(messageOf(error), []);
    super(`${host}: ${reason}`, remedyFor(error, host));
    this.reason = reason;
    this.mayPass = error instanceof ProxyError ? error.mayPass : mayPassByCode(code) || SILENCE.test(code);
    this.hasNoTls = NOT_TLS.test(code) || code === 'ECONNREFUSED';
  }
}

function remedyFor(error: unknown, host: string): string {
  if (error instanceof ProxyError) return error.remedy;
  if (isDistrust(error)) return `If it has a private CA, set registries."${host}".caFile.`;
  if (NOT_TLS.test(codeOf(error) ?? '')) return `If it is a registry without TLS, set registries."${host}".plainHttp.`;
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
  const { accept, maxBytes, attempts, consume } = request;
  let current = request;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects += 1) {
    const response = await sendWithoutRedirects(current, network);
    const location = response.header('location');
    if (!REDIRECTS.has(response.status) || location === undefined) return response;
    const url = nextUrl(location, current.url, network);
    const method = current.method === 'HEAD' ? 'HEAD' : 'GET';
    current =
      url.origin === current.url.origin ? { ...current, url } : { url, method, accept, maxBytes, attempts, consume };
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
    if (number === attempts || !mayPassByStatus(response.status)) return response;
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

/** A stream may take as long as it keeps moving, and a registry may take minutes to store what it was sent. */
function transferOf({ body, consume }: HttpRequest): Pick<ChannelRequest, 'body' | 'signal' | 'headersTimeout'> {
  if (typeof body === 'object' && Symbol.asyncIterator in body) {
    return { body: Readable.from(body, { objectMode: false }), headersTimeout: TIME_LIMIT_MS };
  }
  return { body, signal: consume ? undefined : AbortSignal.timeout(TIME_LIMIT_MS) };
}

async function exchange(request: HttpRequest, network: Network): Promise<HttpResponse> {
  const { url, method = 'GET', accept = '*/*', authorization, maxBytes = MAX_SOURCE_BYTES } = request;
  const channels = channelsOf(network);
  const opening = channels.get(url.origin) ?? openChannel(url, network);
  channels.set(url.origin, opening);
  const channel = await opening;
  const lost = (error: unknown): never => {
    throw new ConnectionFailure(url, error);
  };
  const { statusCode, headers, body } = await channel({
    path: url.pathname + url.search,
    method,
    headers: { accept, authorization, 'user-agent': `bindata/${PROGRAM_VERSION}`, ...request.headers },
    // The library would close the connection after each HEAD, and a copy asks that of every blob.
    reset: method === 'HEAD' ? false : undefined,
    ...transferOf(request),
  }).catch(lost);
  const answer = { url, status: statusCode, header: (name: string) => headers[name]?.toString() };
  if (request.consume && statusCode === 200) {
    await request.consume(failingWith(body, lost)).finally(() => body.destroy());
    return { ...answer, body: Buffer.alloc(0) };
  }
  const bytes = await readAtMost(body, maxBytes).catch(lost);
  if (bytes) return { ...answer, body: bytes };
  throw new FetchFailure(`${url.host} sent more than ${Math.ceil(maxBytes / MIB)} MiB`, 'Check the address.');
}

async function* failingWith(body: AsyncIterable<Buffer>, fail: (error: unknown) => never): AsyncIterable<Buffer> {
  try {
    yield* body;
  } catch (error) {
    fail(error);
  }
}

const channelsOf = memoized((_network: Network) => new Map<string, Promise<Channel>>());
