import { spawnSync } from 'node:child_process';
import { realpathSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { codeOf, InputError, messageOf, UnreachableError } from '../../core/problems.ts';
import { isManifestPath, type Files } from './files.ts';

type Result = { readonly ok: boolean; readonly stdout: Buffer; readonly stderr: string };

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

  commitOf(ref: string): string | undefined {
    return this.#ask('rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`);
  }

  /** Read from the commit itself, since a shallow clone hides the parents from other commands. */
  parentsOf(ref: string): string[] {
    const [header = ''] = (this.#ask('cat-file', 'commit', ref) ?? '').split('\n\n');
    return header.match(/(?<=^parent )\w+$/gm) ?? [];
  }

  fetch(commit: string): void {
    const depth = this.#isShallow() ? ['--depth=1'] : [];
    const { ok, stderr } = this.#git(['fetch', '--no-tags', ...depth, '--end-of-options', 'origin', commit]);
    if (ok) return;
    const remedy = 'Set "fetch-depth: 0" on actions/checkout, so that nothing is left to fetch.';
    throw new UnreachableError({ message: `cannot fetch the base commit ${commit}: ${stderr}`, remedy });
  }

  /** The same path as it is in a commit. It has no contents if the commit lacks it. */
  filesAt(ref: string): Files {
    const commit = this.commitOf(ref);
    if (!commit) throw this.#unknown(ref);
    const prefix = this.#ask('rev-parse', '--show-prefix') ?? '';
    const listed = this.#must(['ls-tree', '-r', '-z', commit, '--', this.#file ?? '.']).toString();
    const entries = [...listed.matchAll(/(\d+) blob (\w+)\t([^\0]+)\0/g)]
      .map(([, mode, id = '', name = '']) => ({ name, object: mode === '120000' ? `${commit}:${prefix}${name}` : id }))
      .filter(({ name }) => (this.#file === undefined ? isManifestPath(name) : name === this.#file));
    const blobs = this.#blobs(entries.map(({ object }) => object));
    const contents = new Map(entries.flatMap(({ name }, i) => (blobs[i] ? [[name, blobs[i]] as const] : [])));
    return { place: `${ref}:${prefix}${this.#file ?? ''}`, isFolder: this.#file === undefined, contents };
  }

  /** One answer for each object. A link that leads to no file in the repository gives undefined. */
  #blobs(objects: readonly string[]): (Uint8Array | undefined)[] {
    const input = objects.map((object) => `${object}\n`).join('');
    const output = this.#must(['cat-file', '--batch', '--follow-symlinks'], input);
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

  #unknown(ref: string): InputError {
    const { ok, stderr } = this.#git(['rev-parse', '--git-dir']);
    if (!ok) {
      const remedy = 'Give --base a file or folder that exists, or run the report in a git clone.';
      return new InputError({ message: `the base "${ref}" is no path, and cannot be a git ref: ${stderr}`, remedy });
    }
    const isShallow = this.#isShallow();
    const command = fetchCommand(ref, isShallow);
    return new InputError({
      message: `the base "${ref}" is neither a path nor a commit in this ${isShallow ? 'shallow clone' : 'repository'}`,
      remedy: isShallow
        ? `Fetch it with "${command}", or clone all history (GitHub: "fetch-depth: 0", GitLab: "GIT_DEPTH: 0").`
        : `Check the spelling, or fetch it with "${command}".`,
    });
  }

  #isShallow(): boolean {
    return this.#ask('rev-parse', '--is-shallow-repository') === 'true';
  }

  #ask(...args: string[]): string | undefined {
    const { ok, stdout } = this.#git(args);
    return ok ? stdout.toString().replace(/\n$/, '') : undefined;
  }

  #must(args: readonly string[], input?: string): Buffer {
    const { ok, stdout, stderr } = this.#git(args, input);
    if (ok) return stdout;
    throw new InputError({ message: `git ${args[0]} failed: ${stderr}`, remedy: 'Fetch the base again.' });
  }

  #git(args: readonly string[], input?: string): Result {
    // Hooks set GIT_DIR, which would make git take the current folder for the top of the work tree.
    const env = { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_LITERAL_PATHSPECS: '1' };
    const { error, status, stdout, stderr } = spawnSync('git', args, {
      cwd: this.#folder,
      env,
      input,
      maxBuffer: Infinity,
    });
    if (error && codeOf(error) !== 'EPIPE') return { ok: false, stdout: Buffer.alloc(0), stderr: messageOf(error) };
    return { ok: status === 0, stdout, stderr: stderr.toString().trim() };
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
