import { parseJson, stringifyJson, type Json } from '../../core/json/json.ts';
import { fields, text } from '../../core/json/view.ts';
import { messageOf, ProblemError, UnreachableError } from '../../core/problems.ts';
import type { Network } from '../../io/context.ts';
import { ConnectionFailure, nextPageOf, sendWithoutRedirects } from '../../io/http.ts';

export type Answer = { readonly status: number; readonly body: Json; readonly next?: string };

const NETWORK: Network = { root: '.', registries: {}, onProgress: () => {} };
const errorView = fields({ message: text });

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
    const request = {
      url,
      method,
      accept: 'application/vnd.github+json',
      authorization: `Bearer ${this.#token}`,
      headers: { 'content-type': 'application/json', 'x-github-api-version': '2022-11-28' },
      body: body === undefined ? undefined : stringifyJson(body),
      // A POST that failed may still have been carried out, and a second one would add a second comment.
      attempts: method === 'POST' ? 1 : 3,
    };
    try {
      const response = await sendWithoutRedirects(request, NETWORK);
      const content = response.header('content-type')?.includes('json') ? parseJson(response.body.toString()) : null;
      const answer = { status: response.status, body: content, next: nextPageOf(response) };
      if (answer.status >= 500) throw new Error(describeAnswer(answer));
      return answer;
    } catch (error) {
      if (error instanceof ProblemError) throw error;
      const cause = error instanceof ConnectionFailure ? error.reason : messageOf(error);
      const remedy = 'Run the job again. The report is in the job summary.';
      throw new UnreachableError({ message: `cannot update the comment at ${url.host}: ${cause}`, remedy });
    }
  }
}

export function describeAnswer({ status, body }: Answer): string {
  return `${status} ${errorView(body).message ?? ''}`.trim();
}
