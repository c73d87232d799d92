import { realpathSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { InputError, UnreachableError } from '../../core/problems.ts';
import { runProgram, type ProgramResult } from '../../io/exec.ts';
import { isManifestPath, type Files } from './files.ts';

/** The git repository around a file or folder. Nothing here touches its work tree or index. */
export class Repository {
  readonly #folder: string;
  /** Set when the path is a single file. */
  readonly #file: string | undefined;

  constructor(path: string) {
    const real = realpathSync(path);
    const isFolder = statSync(real).isDirectory();
    this.#folder = isFolder ? real : dirname(real);
    this.#file = isFolder ? undefined : basename(real);
  }

  commitOf(ref: string): Promise<string | undefined> {
    return this.#ask('rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`);
  }

  /** Read from the commit itself, since a shallow clone hides the parents from other commands. */
  async parentsOf(ref: string): Promise<string[]> {
    const [header = ''] = ((await this.#ask('cat-file', 'commit', ref)) ?? '').split('\n\n');
    return header.match(/(?<=^parent )\w+$/gm) ?? [];
  }

  async fetch(commit: string): Promise<void> {
    const depth = (await this.#isShallow()) ? ['--depth=1'] : [];
    const result = await this.#git(['fetch', '--no-tags', ...depth, '--end-of-options', 'origin', commit]);
    if (result.outcome === 'done') return;
    const remedy = 'Set "fetch-depth: 0" on actions/checkout, so that nothing is left to fetch.';
    throw new UnreachableError({ message: `cannot fetch the base commit ${commit}: ${result.reason}`, remedy });
  }

  /** The same path as it is in a commit. It has no contents if the commit lacks it. */
  async filesAt(ref: string): Promise<Files> {
    const commit = await this.commitOf(ref);
    if (!commit) throw await this.#unknown(ref);
    const prefix = (await this.#ask('rev-parse', '--show-prefix')) ?? '';
    const listed = (await this.#must(['ls-tree', '-r', '-z', commit, '--', this.#file ?? '.'])).toString();
    const entries = [...listed.matchAll(/(\d+) blob (\w+)\t([^\0]+)\0/g)]
      .map(([, mode, id = '', name = '']) => ({ name, object: mode === '120000' ? `${commit}:${prefix}${name}` : id }))
      .filter(({ name }) => (this.#file === undefined ? isManifestPath(name) : name === this.#file));
    const blobs = await this.#blobs(entries.map(({ object }) => object));
    const contents = new Map(entries.flatMap(({ name }, i) => (blobs[i] ? [[name, blobs[i]] as const] : [])));
    return { place: `${ref}:${prefix}${this.#file ?? ''}`, isFolder: this.#file === undefined, contents };
  }

  /** A file of the folder as it is in a commit. */
  fileAt(ref: string, name: string): Promise<Buffer> {
    return this.#must(['cat-file', 'blob', '--end-of-options', `${ref}:./${name}`]);
  }

  /** One answer for each object. A link that leads to no file in the repository gives undefined. */
  async #blobs(objects: readonly string[]): Promise<(Uint8Array | undefined)[]> {
    const input = objects.map((object) => `${object}\n`).join('');
    const output = await this.#must(['cat-file', '--batch', '--follow-symlinks'], input);
    let offset = 0;
    return objects.map(() => {
      const start = output.indexOf('\n', offset) + 1;
      const header = output.toString('utf8', offset, start - 1);
      const [, type, size] = /(\w+) (\d+)$/.exec(header) ?? [];
      if (size === undefined) throw new InputError({ message: `git: ${header}`, remedy: 'Fetch the base again.' });
      offset = start + Number(size) + 1;
      return type === 'blob' ? output.subarray(start, offset - 1) : undefined;
    });
  }

  async #unknown(ref: string): Promise<InputError> {
    const result = await this.#git(['rev-parse', '--git-dir']);
    if (result.outcome !== 'done') {
      const remedy = 'Give --base a file or folder that exists, or run the report in a git clone.';
      return new InputError({
        message: `the base "${ref}" is no path, and cannot be a git ref: ${result.reason}`,
        remedy,
      });
    }
    const isShallow = await this.#isShallow();
    const command = fetchCommand(ref, isShallow);
    return new InputError({
      message: `the base "${ref}" is neither a path nor a commit in this ${isShallow ? 'shallow clone' : 'repository'}`,
      remedy: isShallow
        ? `Fetch it with "${command}", or clone all history (GitHub: "fetch-depth: 0", GitLab: "GIT_DEPTH: 0").`
        : `Check the spelling, or fetch it with "${command}".`,
    });
  }

  async #isShallow(): Promise<boolean> {
    return (await this.#ask('rev-parse', '--is-shallow-repository')) === 'true';
  }

  async #ask(...args: string[]): Promise<string | undefined> {
    const result = await this.#git(args);
    return result.outcome === 'done' ? result.stdout.toString().replace(/\n$/, '') : undefined;
  }

  async #must(args: readonly string[], input?: string): Promise<Buffer> {
    const result = await this.#git(args, input);
    if (result.outcome === 'done') return result.stdout;
    throw new InputError({ message: `git ${args[0]} failed: ${result.reason}`, remedy: 'Fetch the base again.' });
  }

  #git(args: readonly string[], input?: string): Promise<ProgramResult> {
    // Hooks set GIT_DIR, which would make git take the current folder for the top of the work tree.
    const env = { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_LITERAL_PATHSPECS: '1' };
    return runProgram('git', args, { cwd: this.#folder, env, input });
  }
}

/** A command after which `ref` resolves. A single-branch clone keeps a fetched name only if it is given a target. */
function fetchCommand(ref: string, isShallow: boolean): string {
  if (/[~^]/.test(ref)) return isShallow ? 'git fetch --unshallow' : 'git fetch';
  const fetch = `git fetch ${isShallow ? '--depth=1 ' : ''}origin`;
  if (/^[0-9a-f]{40,64}$/.test(ref)) return `${fetch} ${ref}`;
  if (ref.startsWith('origin/')) return `${fetch} ${ref.slice('origin/'.length)}:refs/remotes/${ref}`;
  return `${fetch} ${ref}:${ref}`;
}
