import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { InputError } from '../core/problems.ts';
import { FetchFailure } from './failure.ts';
import { bundleFor, proxyVariablesFor } from './git-network.ts';
import { MAX_SOURCE_BYTES, MIB, SILENCE_LIMIT_MS } from './limits.ts';
import { runProgram } from './exec.ts';
import { quotable, secretsIn } from './redact.ts';

/** Git sets these for its hooks, where they would point us at the user's own repository. */
const OWN_REPOSITORY =
  /^GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES)|NAMESPACE|PREFIX)$/;

/** Files come out as they were committed, whatever the repository's attributes and the user's settings say. */
const AS_COMMITTED = '* -text -ident -filter -working-tree-encoding -export-ignore -export-subst\n';

const SETTINGS = [
  'protocol.ext.allow=never',
  'gc.auto=0',
  'maintenance.auto=false',
  'http.lowSpeedLimit=1',
  `http.lowSpeedTime=${(4 * SILENCE_LIMIT_MS) / 1000}`,
];

const CA_SETTINGS = [
  ['GIT_SSL_CAINFO', 'http.sslCAInfo'],
  ['GIT_PROXY_SSL_CAINFO', 'http.proxySSLCAInfo'],
] as const;

const says = (error: unknown, words: RegExp): boolean => error instanceof FetchFailure && words.test(error.message);

/** A remote repository, reached by the real git from a scratch repository. */
export class GitRemote {
  readonly #url: string;
  readonly #cwd: string;
  readonly #folder = mkdtempSync(join(tmpdir(), 'bindata-git-'));
  #network: NodeJS.ProcessEnv = {};

  /** A `url` that is a relative path counts from `cwd`. */
  static async use<T>(url: string, cwd: string, work: (remote: GitRemote) => Promise<T>): Promise<T> {
    const remote = new GitRemote(url, cwd);
    try {
      await remote.#git('init', '--quiet', '--bare', '--template=');
      mkdirSync(join(remote.#folder, 'info'));
      writeFileSync(join(remote.#folder, 'info/attributes'), AS_COMMITTED);
      if (/^https?:/i.test(url) && URL.canParse(url)) await remote.#shareNetwork(new URL(url));
      return await work(remote);
    } finally {
      rmSync(remote.#folder, { recursive: true, force: true });
    }
  }

  private constructor(url: string, cwd: string) {
    this.#url = url;
    this.#cwd = cwd;
  }

  async tags(): Promise<string[]> {
    const listing = (await this.#git('ls-remote', '--tags', '--refs', '--', this.#url)).toString();
    return [...listing.matchAll(/\trefs\/tags\/(.+)/g)].flatMap(([, tag]) => tag ?? []);
  }

  /** Fetches the tip of a branch or tag, without its history where the server can do that. Returns the commit. */
  async fetchRef(ref: string): Promise<string> {
    await this.#fetch(['--depth=1'], [ref]).catch((error: unknown) => {
      if (!says(error, /does not support shallow/)) throw error;
      return this.#fetch([], [ref]);
    });
    return this.#commitOf('FETCH_HEAD');
  }

  /** Fetches a commit, and returns its full name. */
  async fetchCommit(commit: string, ifAbsent: string): Promise<string> {
    // No server looks up an abbreviation. The history without its files has it, and is no use for anything else.
    const filter = isAbsolute(this.#url) ? [] : ['--filter=tree:0'];
    const lookUp = (scratch: GitRemote): Promise<string> => scratch.#findInHistory(commit, ifAbsent, ...filter);
    const full = commit.length === 40 ? commit : await GitRemote.use(this.#url, this.#cwd, lookUp);
    return this.fetchRef(full).catch((error: unknown) => {
      // Some servers give out only the tips of refs.
      if (!says(error, /unadvertised|not our ref|remote ref|Unable to find/)) throw error;
      return this.#findInHistory(full, ifAbsent);
    });
  }

  /** The files of a fetched commit, as a tar archive. */
  archive(commit: string): Promise<Buffer> {
    return this.#git('archive', '--format=tar', commit);
  }

  /** Gives git the proxy and the CAs that our own connections have. */
  async #shareNetwork(url: URL): Promise<void> {
    const { env } = process;
    this.#network = proxyVariablesFor(url, env);
    if (!env['SSL_CERT_FILE'] && !env['SSL_CERT_DIR']) return;
    for (const [variable, setting] of CA_SETTINGS) {
      const lookUp = ['config', '--type=path', '--get-urlmatch', setting, url.origin + url.pathname];
      const ownFile = env[variable] || (await this.#git(...lookUp).catch(() => '')).toString().trim();
      const bundle = join(this.#folder, `${setting}.pem`);
      writeFileSync(bundle, bundleFor(ownFile && resolve(this.#cwd, ownFile), env));
      this.#network[variable] = bundle;
    }
  }

  async #findInHistory(commit: string, ifAbsent: string, ...flags: string[]): Promise<string> {
    await this.#fetch(flags, ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*']);
    return this.#commitOf(commit).catch((error: unknown) => {
      if (says(error, /ambiguous/)) throw new FetchFailure(`several commits start with ${commit}`, 'Give more digits.');
      throw new FetchFailure(`no branch or tag has the commit ${commit}`, ifAbsent);
    });
  }

  async #fetch(flags: readonly string[], refs: readonly string[]): Promise<void> {
    await this.#git('fetch', '--quiet', '--no-tags', '--no-recurse-submodules', ...flags, '--', this.#url, ...refs);
  }

  async #commitOf(name: string): Promise<string> {
    return (await this.#git('rev-parse', '--verify', `${name}^{commit}`)).toString().trim();
  }

  async #git(...args: string[]): Promise<Buffer> {
    const inherited = Object.entries(process.env).filter(([name]) => !OWN_REPOSITORY.test(name));
    // Fetches run side by side, so none may ask for a password on the terminal.
    const env = { ...Object.fromEntries(inherited), ...this.#network, GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C' };
    const settings = [`--git-dir=${this.#folder}`, ...SETTINGS.flatMap((setting) => ['-c', setting])];
    const result = await runProgram('git', [...settings, ...args], { cwd: this.#cwd, env });
    if (result.outcome === 'done') return result.stdout;
    if (result.outcome === 'missing') {
      throw new InputError({ message: 'a source is a git repository, and git is missing', remedy: 'Install git.' });
    }
    if (result.outcome === 'flooded') {
      throw new FetchFailure(`it holds more than ${MAX_SOURCE_BYTES / MIB} MiB`, 'Use a release manifest or a bundle.');
    }
    const cause = quotable(result.reason.replace(/^(fatal|error): /gm, ''), secretsIn(this.#url));
    const remedy = cause.includes('find remote ref')
      ? 'Name a branch or tag as ref, or a commit as commit.'
      : 'Check the URL, and that "git ls-remote" reaches it without a prompt.';
    throw new FetchFailure(cause, remedy);
  }
}
