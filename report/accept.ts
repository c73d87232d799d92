import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import type { Cause } from '../core/generated/report.ts';
import { InputError } from '../core/problems.ts';
import { readInput, writingTo } from '../io/files.ts';
import { ACCEPTANCES_FILE, acceptedIn, parseAcceptances, sideOf, withAccepted } from './findings/acceptances.ts';
import type { Acceptance, Bump } from './findings/acceptances.ts';
import type { Named } from './input/snapshot.ts';
import { Repository } from './input/git.ts';

/** The record of accepted breaks in a folder, as it bears on one comparison. */
export class AcceptanceFile {
  /** Relative to the current folder. */
  readonly name: string;
  readonly #cwd: string;
  readonly #folder: string;
  readonly #base: Named;
  readonly #head: Named;

  constructor(cwd: string, folder: string, base: Named, head: Named) {
    this.name = join(folder, ACCEPTANCES_FILE);
    this.#cwd = cwd;
    this.#folder = resolve(cwd, folder);
    this.#base = base;
    this.#head = head;
  }

  get exists(): boolean {
    return existsSync(this.#path);
  }

  /** The ids that it accepts, or undefined if it has nothing on this bump. */
  async read(): Promise<Set<string> | undefined> {
    return this.exists ? acceptedIn(this.#bump, this.#own, await this.#merged()) : undefined;
  }

  async record(causes: readonly Cause[]): Promise<void> {
    const text = withAccepted(this.#bump, causes, this.#own, await this.#merged());
    await writingTo(this.name, () => (text ? writeFileSync(this.#path, text) : rmSync(this.#path, { force: true })));
  }

  get #path(): string {
    return join(this.#folder, ACCEPTANCES_FILE);
  }

  get #bump(): Bump {
    const path = relative(this.#folder, resolve(this.#cwd, this.#head.name)).replaceAll(sep, '/') || '.';
    return { path, base: sideOf(this.#base), head: sideOf(this.#head) };
  }

  get #own(): readonly Acceptance[] {
    return this.exists ? parseAcceptances(readInput(this.#path, this.name), this.name) : [];
  }

  /** The base's copy, in a commit or another checkout. A damaged one must not block the change that repairs it. */
  async #merged(): Promise<readonly Acceptance[]> {
    const { name } = this.#base;
    const checkout = resolve(this.#cwd, name);
    try {
      const bytes = existsSync(checkout)
        ? checkout !== this.#folder && readInput(join(checkout, ACCEPTANCES_FILE), name)
        : await new Repository(this.#folder).fileAt(name, ACCEPTANCES_FILE);
      return bytes ? parseAcceptances(bytes, name) : [];
    } catch (error) {
      if (error instanceof InputError) return [];
      throw error;
    }
  }
}
