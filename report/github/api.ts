import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { text as readText } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { getProxyForUrl } from 'proxy-from-env';
import { parseJson, stringAt, stringifyJson, type Json } from '../../core/json/json.ts';
import { messageOf, UnreachableError } from '../../core/problems.ts';
import { PROGRAM_VERSION } from '../../core/version.ts';

export type Answer = { readonly status: number; readonly body: Json; readonly next?: string };

const ATTEMPTS = 3;
const TIME_LIMIT_MS = 30_000;
const REMEDY = 'Run the job again. The report is in the job summary.';

/** GitHub's REST API. The token goes to its origin and nowhere else. */
export class GitHubApi {
  readonly #root: string;
  readonly #token: string;

  constructor(root: string, token: string) {
    this.#root = root.replace(/\/$/, '');
    this.#token = token;
  }

  /** `target` is a path, or the `next` of an earlier answer. Returns any status below 500. */
  async send(method: 'GET' | 'POST' | 'PATCH', target: string, body?: Json): Promise<Answer> {
    const url = new URL(target.startsWith('/') ? `${this.#root}${target}` : target);
    if (url.origin !== new URL(this.#root).origin) {
      throw new UnreachableError({ message: `GitHub pointed to ${url.origin}`, remedy: 'Check GITHUB_API_URL.' });
    }
    for (let attempt = 1; ; attempt += 1) {
      const outcome = await this.#exchange(method, url, body).catch(messageOf);
      if (typeof outcome !== 'string' && outcome.status < 500) return outcome;
      // A POST that failed may still have been carried out, and a second one would add a second comment.
      if (attempt === ATTEMPTS || method === 'POST') {
        const cause = typeof outcome === 'string' ? outcome : describeAnswer(outcome);
        throw new UnreachableError({ message: `cannot update the comment at ${url.host}: ${cause}`, remedy: REMEDY });
      }
      await sleep(500 * attempt);
    }
  }

  async #exchange(method: string, url: URL, body: Json | undefined): Promise<Answer> {
    const proxy = getProxyForUrl(url.href);
    const options = {
      method,
      agent: proxy ? new HttpsProxyAgent(proxy) : undefined,
      signal: AbortSignal.timeout(TIME_LIMIT_MS),
      headers: {
        accept: 'application/vnd.github+json',
        authorization: `Bearer ${this.#token}`,
        'content-type': 'application/json',
        'user-agent': `bindata/${PROGRAM_VERSION}`,
        'x-github-api-version': '2022-11-28',
      },
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const request = (url.protocol === 'https:' ? httpsRequest : httpRequest)(url, options, resolve);
      request.on('error', reject).end(body === undefined ? undefined : stringifyJson(body));
    });
    const text = await readText(response);
    return {
      status: response.statusCode ?? 0,
      body: response.headers['content-type']?.includes('json') ? parseJson(text) : null,
      next: /<([^>]+)>;\s*rel="next"/.exec(String(response.headers['link']))?.[1],
    };
  }
}

export function describeAnswer({ status, body }: Answer): string {
  return `${status} ${stringAt(body, 'message') ?? ''}`.trim();
}
