import { appendFileSync, readFileSync } from 'node:fs';
import { parseJson } from '../../core/json/json.ts';
import { fields, number, text, type Viewed } from '../../core/json/view.ts';
import { InputError, messageOf, ProblemError, type Problem } from '../../core/problems.ts';
import type { Report } from '../../core/generated/report.ts';
import { markerOf, renderFailure, renderMarkdown } from '../formats/markdown.ts';
import { Repository } from '../input/git.ts';
import { GitHubApi } from './api.ts';
import { keepComment } from './comment.ts';

/** GitHub drops a step's summary that is larger. */
const SUMMARY_LIMIT = 1024 * 1024;

const eventView = fields({
  pull_request: fields({ number, base: fields({ sha: text }), head: fields({ sha: text }) }),
  merge_group: fields({ base_sha: text }),
});

/** The GitHub Actions job that the program runs in. */
export class GitHubJob {
  readonly #env: NodeJS.ProcessEnv;
  readonly #event: Viewed<typeof eventView>;

  constructor(env: NodeJS.ProcessEnv) {
    this.#env = env;
    const file = this.#required('GITHUB_EVENT_PATH');
    try {
      this.#event = eventView(parseJson(readFileSync(file, 'utf8')));
    } catch (error) {
      const remedy = 'Point GITHUB_EVENT_PATH at the JSON of the event.';
      throw new InputError({ file, message: `cannot read the event: ${messageOf(error)}`, remedy });
    }
  }

  /** The commit that a pull request or merge queue changes, fetched if the clone at `path` lacks it. */
  async fetchBase(path: string): Promise<string | undefined> {
    const { pull_request: pullRequest, merge_group: mergeGroup } = this.#event;
    const named = pullRequest.base.sha ?? mergeGroup.base_sha;
    if (named === undefined) return undefined;
    const repository = new Repository(path);
    // A pull request is checked out merged into its target, which may have moved on since the event's base.
    const [target, merged] = await repository.parentsOf('HEAD');
    const base = target && merged && merged === pullRequest.head.sha ? target : named;
    if (!(await repository.commitOf(base))) await repository.fetch(base);
    return base;
  }

  /** Returns warnings. */
  publish(report: Report): Promise<Problem[]> {
    return this.#publish(report, renderMarkdown(report, SUMMARY_LIMIT), renderMarkdown(report));
  }

  /** Without this, the comment would go on showing an earlier commit's verdict. Returns warnings, so as not to hide `error`. */
  async publishFailure(path: string, error: unknown): Promise<readonly Problem[]> {
    const failure = renderFailure(path, error instanceof ProblemError ? error.problems : []);
    try {
      return await this.#publish({ path, verdict: 'fail' }, failure, failure);
    } catch (refusal) {
      return refusal instanceof ProblemError ? refusal.problems : [{ message: messageOf(refusal) }];
    }
  }

  /** Writes the summary and the `verdict` output first, since they need no permission. */
  async #publish(report: Pick<Report, 'path' | 'verdict'>, summary: string, body: string): Promise<Problem[]> {
    this.#append('GITHUB_STEP_SUMMARY', summary);
    this.#append('GITHUB_OUTPUT', `verdict=${report.verdict}\n`);
    const pullRequest = this.#event.pull_request.number;
    if (pullRequest === undefined) return [];
    const token = this.#env['GITHUB_TOKEN'];
    if (!token) return [{ message: 'no comment is written without a token', remedy: 'Set GITHUB_TOKEN to get one.' }];
    return keepComment(new GitHubApi(this.#required('GITHUB_API_URL'), token), {
      repository: this.#required('GITHUB_REPOSITORY'),
      pullRequest,
      marker: markerOf(report),
      body,
    });
  }

  #append(variable: string, content: string): void {
    const file = this.#env[variable];
    try {
      if (file) appendFileSync(file, content);
    } catch (error) {
      throw new InputError({
        file,
        message: messageOf(error),
        remedy: `Point ${variable} at a file that can be written.`,
      });
    }
  }

  #required(variable: string): string {
    const value = this.#env[variable];
    if (value) return value;
    throw new InputError({ message: `${variable} is not set`, remedy: 'Use --github only in a GitHub Actions job.' });
  }
}
