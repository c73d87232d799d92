import { request as httpRequest, STATUS_CODES, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, messageOf, ProblemError } from '../core/problems.ts';
import { PROGRAM_VERSION } from '../core/version.ts';
import { FetchFailure } from './failure.ts';
import { MAX_SOURCE_BYTES, MIB, SILENCE_LIMIT_MS, TIME_LIMIT_MS } from './limits.ts';
import { allowsPlainHttp, connectionFor } from './proxy.ts';
import { quotable } from './redact.ts';
import type { FetchContext } from './context.ts';

const MAX_ATTEMPTS = 4;
const MAX_REDIRECTS = 10;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 30_000;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const PASSING_STATUSES = new Set([408, 429, 500, 502, 503, 504]);
const PASSING_ERRORS = new Set(['ECONNRESET', 'EPIPE', 'ETIMEDOUT', 'EAI_AGAIN']);

export type HttpRequest = {
  readonly url: URL;
  readonly accept?: string;
  /** Like `form`, sent to the origin of `url` and nowhere else. */
  readonly authorization?: string;
  /** Makes the request a POST. */
  readonly form?: URLSearchParams;
  readonly maxBytes?: number;
};

export type HttpResponse = {
  /** Where the redirects ended. */
  readonly url: URL;
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
};

/** No answer came. `code` is the system's. */
export class ConnectionFailure extends FetchFailure {
  readonly code: string;

  constructor(url: URL, error: unknown) {
    const code = codeOf(error) ?? '';
    super(`${url.host}: ${quotable(messageOf(error), [])}`, remedyFor(code, url.host));
    this.code = code;
  }
}

function remedyFor(code: string, host: string): string {
  if (/CERT|SIGNATURE|ISSUER/.test(code)) return `If it has a private CA, set registries."${host}".caFile.`;
  if (code === 'EPROTO') return `If it is a registry without TLS, set registries."${host}".plainHttp.`;
  return 'Check the address, the network and HTTPS_PROXY.';
}

export function describeStatus({ url, status }: HttpResponse): string {
  return `${url.host} answered ${status} ${STATUS_CODES[status] ?? ''}`.trim();
}

export function basicAuthorization(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

/** Follows redirects, and retries what may pass. Any final status is returned. */
export async function send(request: HttpRequest, context: FetchContext): Promise<HttpResponse> {
  const { accept, maxBytes } = request;
  let current = request;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects += 1) {
    const response = await withRetries(current, context);
    const { location } = response.headers;
    if (!REDIRECTS.has(response.status) || location === undefined) return response;
    const url = nextUrl(location, current.url, context);
    current = url.origin === current.url.origin ? { ...current, url } : { url, accept, maxBytes };
  }
  throw new FetchFailure(`${request.url.host} redirected more than ${MAX_REDIRECTS} times`, 'Check the address.');
}

/** A URL that a server told us to go to. It may not give up TLS. */
export function nextUrl(location: string, from: URL, context: FetchContext): URL {
  const url = URL.canParse(location, from.href) ? new URL(location, from) : undefined;
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:') {
    throw new FetchFailure(`${from.host} pointed to something that is not an HTTP URL`, 'Check the address.');
  }
  if (url.protocol === 'https:' || from.protocol === 'http:' || allowsPlainHttp(url, context)) return url;
  const remedy = `If that is intended, set registries."${url.host}".plainHttp.`;
  throw new FetchFailure(`${from.host} pointed from HTTPS to plain HTTP at ${url.host}`, remedy);
}

async function withRetries(request: HttpRequest, context: FetchContext): Promise<HttpResponse> {
  for (let attempt = 1; ; attempt += 1) {
    const outcome = await exchange(request, context).catch((error: unknown) => {
      if (error instanceof FetchFailure || error instanceof ProblemError) throw error;
      return new ConnectionFailure(request.url, error);
    });
    const failed = outcome instanceof ConnectionFailure;
    const mayPass = failed ? PASSING_ERRORS.has(outcome.code) : PASSING_STATUSES.has(outcome.status);
    if (!mayPass || attempt === MAX_ATTEMPTS) {
      if (failed) throw outcome;
      return outcome;
    }
    const pause = pauseBefore(attempt, failed ? undefined : outcome.headers['retry-after'], Date.now());
    context.onProgress(`${failed ? outcome.message : describeStatus(outcome)}; trying again in ${pause / 1000} s`);
    await sleep(pause);
  }
}

export function pauseBefore(attempt: number, retryAfter: string | undefined, now: number): number {
  const asked = /^\d+$/.test(retryAfter ?? '') ? Number(retryAfter) * 1000 : Date.parse(retryAfter ?? '') - now;
  return Number.isNaN(asked) ? FIRST_PAUSE_MS * 2 ** (attempt - 1) : Math.min(Math.max(asked, 0), LONGEST_PAUSE_MS);
}

function exchange(request: HttpRequest, context: FetchContext): Promise<HttpResponse> {
  const { url, accept = '*/*', authorization, form, maxBytes = MAX_SOURCE_BYTES } = request;
  const headers = {
    accept,
    'user-agent': `bindata/${PROGRAM_VERSION}`,
    ...(authorization === undefined ? {} : { authorization }),
    ...(form ? { 'content-type': 'application/x-www-form-urlencoded' } : {}),
  };
  const method = form ? 'POST' : 'GET';
  let silence: NodeJS.Timeout | undefined;
  return new Promise<HttpResponse>((resolve, reject) => {
    const options = { method, headers, signal: AbortSignal.timeout(TIME_LIMIT_MS), ...connectionFor(url, context) };
    const address = `${url.origin}${url.pathname}${url.search}`;
    const outgoing = (url.protocol === 'https:' ? httpsRequest : httpRequest)(address, options, (incoming) => {
      readBody(incoming, url, maxBytes, () => silence?.refresh()).then(
        (body) => resolve({ url, status: incoming.statusCode ?? 0, headers: incoming.headers, body }),
        reject,
      );
    });
    // A socket's own timeout does not cover the wait for a proxy's tunnel.
    silence = setTimeout(() => {
      reject(Object.assign(new Error(`no answer for ${SILENCE_LIMIT_MS / 1000} s`), { code: 'ETIMEDOUT' }));
      outgoing.destroy();
    }, SILENCE_LIMIT_MS);
    outgoing.on('error', reject).end(form?.toString());
  }).finally(() => clearTimeout(silence));
}

async function readBody(incoming: IncomingMessage, url: URL, limit: number, onData: () => void): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of incoming as AsyncIterable<Buffer>) {
    onData();
    size += chunk.length;
    if (size > limit) {
      throw new FetchFailure(`${url.host} sent more than ${Math.ceil(limit / MIB)} MiB`, 'Check the address.');
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
