import { appendFileSync, readFileSync } from 'node:fs';
import { numberAt, parseJson, stringAt, type Json } from '../../core/json/json.ts';
import { InputError, messageOf, ProblemError, type Problem } from '../../core/problems.ts';
import type { Report } from '../../core/generated/report.ts';
import { markerOf, renderFailure, renderMarkdown } from '../formats/markdown.ts';
import { Repository } from '../input/git.ts';
import { GitHubApi } from './api.ts';
import { keepComment } from './comment.ts';

/** GitHub drops a step's summary that is larger. */
const SUMMARY_LIMIT = 1024 * 1024;

/** The GitHub Actions job that the program runs in. */
export class GitHubJob {
  readonly #env: NodeJS.ProcessEnv;
  readonly #event: Json;

  constructor(env: NodeJS.ProcessEnv) {
    this.#env = env;
    const file = this.#required('GITHUB_EVENT_PATH');
    try {
      this.#event = parseJson(readFileSync(file, 'utf8'));
    } catch (error) {
      const remedy = 'Point GITHUB_EVENT_PATH at the JSON of the event.';
      throw new InputError({ file, message: `cannot read the event: ${messageOf(error)}`, remedy });
    }
  }

  /** The commit that a pull request or merge queue changes, fetched if the clone at `path` lacks it. */
  fetchBase(path: string): string | undefined {
    const named =
      stringAt(this.#event, 'pull_request', 'base', 'sha') ?? stringAt(this.#event, 'merge_group', 'base_sha');
    if (named === undefined) return undefined;
    const repository = new Repository(path);
    // A pull request is checked out merged into its target, which may have moved on since the event's base.
    const [target, merged] = repository.parentsOf('HEAD');
    const base = target && merged && merged === stringAt(this.#event, 'pull_request', 'head', 'sha') ? target : named;
    if (!repository.commitOf(base)) repository.fetch(base);
    return base;
  }

  /** Returns warnings. */
  publish(report: Report): Promise<Problem[]> {
    return this.#publish(report, renderMarkdown(report, SUMMARY_LIMIT), renderMarkdown(report));
  }

  /** Without this, the comment would go on showing an earlier commit's verdict. Returns warnings, so as not to hide `error`. */
  async publishFailure(path: string, error: unknown): Promise<readonly Problem[]> {
    const text = renderFailure(path, error instanceof ProblemError ? error.problems : []);
    try {
      return await this.#publish({ path, verdict: 'fail' }, text, text);
    } catch (refusal) {
      return refusal instanceof ProblemError ? refusal.problems : [{ message: messageOf(refusal) }];
    }
  }

  /** Writes the summary and the `verdict` output first, since they need no permission. */
  async #publish(report: Pick<Report, 'path' | 'verdict'>, summary: string, body: string): Promise<Problem[]> {
    this.#append('GITHUB_STEP_SUMMARY', summary);
    this.#append('GITHUB_OUTPUT', `verdict=${report.verdict}\n`);
    const pullRequest = numberAt(this.#event, 'pull_request', 'number');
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

  #append(variable: string, text: string): void {
    const file = this.#env[variable];
    try {
      if (file) appendFileSync(file, text);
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
