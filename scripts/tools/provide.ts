import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { unique } from '../../core/lists.ts';

export type Tool = {
  readonly program: string;
  /** The program must succeed with these arguments, and print something that `accepts` matches. */
  readonly versionArgs: readonly string[];
  readonly accepts?: RegExp;
  /** Its package on conda-forge. */
  readonly conda?: string;
  /** Its Debian package, for a program that conda-forge lacks. Only root can install that. */
  readonly debian?: string;
  /** It needs nothing but its own file, so its Debian package is only unpacked, which anyone can do. */
  readonly isSelfContained?: boolean;
  /** Its tests skip without it, so its absence is a notice and not an error. */
  readonly optional?: boolean;
};

const CONDA_CLIENTS = ['micromamba', 'mamba', 'conda'];

function pathFolders(): string[] {
  return (process.env['PATH'] ?? '').split(delimiter).filter(Boolean);
}

function onPath(program: string): string | undefined {
  return pathFolders()
    .map((folder) => join(folder, program))
    .find((file) => existsSync(file));
}

function works(file: string, { versionArgs, accepts }: Tool): boolean {
  if (!existsSync(file)) return false;
  const { status, stdout, stderr } = spawnSync(file, versionArgs, { encoding: 'utf8', timeout: 60_000 });
  return status === 0 && (accepts?.test(stdout + stderr) ?? true);
}

export function succeeds(command: string, args: readonly string[], env?: Record<string, string>): boolean {
  return spawnSync(command, args, { stdio: ['ignore', 2, 2], env: { ...process.env, ...env } }).status === 0;
}

export function installFromConda(packages: readonly string[], prefix: string): void {
  const client = CONDA_CLIENTS.map(onPath).find(Boolean);
  if (!client || packages.length === 0) return;
  console.error(`Installing ${packages.join(', ')} from conda-forge into ${prefix}`);
  const verb = existsSync(join(prefix, 'conda-meta')) ? 'install' : 'create';
  // What an interrupted first run left behind would be refused as a prefix.
  if (verb === 'create') rmSync(prefix, { recursive: true, force: true });
  const options = ['--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  succeeds(client, [verb, ...options, ...packages]);
}

function installFromDebian(packages: readonly string[]): void {
  if (packages.length === 0 || process.getuid?.() !== 0 || !onPath('apt-get')) return;
  console.error(`Installing ${packages.join(', ')} with apt-get`);
  succeeds('apt-get', ['update', '-qq']);
  const env = { DEBIAN_FRONTEND: 'noninteractive' };
  succeeds('apt-get', ['install', '-qq', '--yes', '--no-install-recommends', ...packages], env);
}

/** With package lists of its own, apt needs no root. */
function unpackFromDebian(packages: readonly string[], prefix: string): void {
  if (packages.length === 0 || !onPath('apt-get')) return;
  console.error(`Unpacking ${packages.join(', ')} from Debian into ${prefix}`);
  const work = join(prefix, 'apt');
  mkdirSync(join(work, 'lists/partial'), { recursive: true });
  const apt = ['-qq', '-o', `Dir::State::Lists=${work}/lists`, '-o', `Dir::Cache=${work}`];
  succeeds('apt-get', [...apt, 'update']);
  spawnSync('apt-get', [...apt, 'download', ...packages], { cwd: work, stdio: ['ignore', 2, 2] });
  for (const file of readdirSync(work).filter((name) => name.endsWith('.deb'))) {
    succeeds('dpkg-deb', ['--extract', join(work, file), prefix]);
  }
  rmSync(work, { recursive: true });
}

const packagesOf = (tools: readonly Tool[], from: 'conda' | 'debian'): string[] =>
  unique(tools.flatMap((tool) => tool[from] ?? []));

function remedyFor(tools: readonly Tool[]): string {
  const conda = packagesOf(tools, 'conda');
  const debian = packagesOf(tools, 'debian');
  const fromConda = CONDA_CLIENTS.some(onPath)
    ? 'The installation failed, as shown above. Run this again, or put the programs on PATH yourself.'
    : 'Install micromamba, mamba or conda and run this again, or put the programs on PATH yourself.';
  return [
    `Missing, or not the right version: ${tools.map(({ program }) => program).join(', ')}.`,
    ...(conda.length > 0 ? [fromConda, `Their packages on conda-forge: ${conda.join(' ')}`] : []),
    ...(debian.length > 0 ? [`On Debian or Ubuntu: sudo apt-get install ${debian.join(' ')}`] : []),
  ].join('\n  ');
}

/** Links each tool into `folder`/bin, from PATH where a fitting one is there, and installed otherwise. */
export function provide(tools: readonly Tool[], folder: string): void {
  const bin = join(folder, 'bin');
  const prefix = join(folder, 'conda');
  const unpacked = join(folder, 'debian');
  const places = [
    join(prefix, 'bin'),
    join(unpacked, 'usr/bin'),
    ...pathFolders().map((place) => resolve(place)),
  ].filter((place) => place !== bin);
  mkdirSync(bin, { recursive: true });

  function link(tool: Tool): boolean {
    const target = join(bin, tool.program);
    if (works(target, tool)) return true;
    const found = places.map((place) => join(place, tool.program)).find((file) => works(file, tool));
    rmSync(target, { force: true });
    if (found) symlinkSync(found, target);
    return found !== undefined;
  }

  const absent = tools.filter((tool) => !link(tool));
  // Apart, so that an optional package which this platform lacks does not take the others with it.
  for (const optional of [false, true]) {
    const group = absent.filter((tool) => (tool.optional ?? false) === optional);
    installFromConda(packagesOf(group, 'conda'), prefix);
    unpackFromDebian(
      packagesOf(
        group.filter((tool) => tool.isSelfContained),
        'debian',
      ),
      unpacked,
    );
    installFromDebian(
      packagesOf(
        group.filter((tool) => !tool.isSelfContained),
        'debian',
      ),
    );
    const missing = group.filter((tool) => !link(tool));
    if (missing.length === 0) continue;
    if (!optional) throw new Error(remedyFor(missing));
    console.error(`Some tests will be skipped. ${remedyFor(missing)}`);
  }
}
