import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { pollUntil } from '../../io/retry.ts';

type Environment = Record<string, string | undefined>;
export type RunOptions = {
  readonly input?: string;
  readonly env?: Environment;
  readonly cwd?: string;
  /** Those that count as success. Default: 0. */
  readonly exitCodes?: readonly number[];
};

function endOf(output: string): string {
  return output.split('\n').slice(-30).join('\n');
}

/** Resolves to the program's output, and rejects with the end of what it printed if it fails. */
export function run(command: string, args: readonly string[], options: RunOptions = {}): Promise<string> {
  const { input, env, cwd, exitCodes = [0] } = options;
  const child = spawn(command, args, { cwd, env: { ...process.env, ...env } });
  let stdout = '';
  let stderr = '';
  child.stdout.setEncoding('utf8').on('data', (text: string) => (stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr += text));
  child.stdin.on('error', () => {}).end(input);
  return new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (code, signal) => {
      if (code !== null && exitCodes.includes(code)) resolve(stdout);
      else reject(new Error(`${command} ${args.join(' ')} ended with ${code ?? signal}\n${endOf(stderr + stdout)}`));
    });
  });
}

/**
 * Runs a shell script once this process is gone, unless it is called off first. The script waits on a pipe that the
 * kernel closes, so it also runs after SIGKILL, which no exit handler survives.
 */
function afterOurDeath(script: string, argument: string): () => void {
  const shell = spawn('sh', ['-c', `read line; ${script}`, 'sh', argument], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  shell.unref();
  return () => void shell.kill('SIGKILL');
}

export type Folder = { readonly path: string; readonly remove: () => void };

export function temporaryFolder(prefix: string): Folder {
  const path = mkdtempSync(join(tmpdir(), prefix));
  // The pause lets the servers that write to it die first.
  const callOff = afterOurDeath('sleep 1; rm -rf "$1"', path);
  const remove = (): void => {
    rmSync(path, { recursive: true, force: true, maxRetries: 3 });
    callOff();
  };
  return { path, remove };
}

export type Daemon = {
  readonly pid: number | undefined;
  /** Waits for `isReady`, which may also reject. Fails with the end of the log if the daemon exits first. */
  readonly until: (isReady: () => Promise<boolean>, intervalMs?: number) => Promise<void>;
  readonly stop: (signal?: NodeJS.Signals) => Promise<void>;
};

const START_LIMIT_MS = 180_000;

/** Starts a server that cannot outlive this process. */
export function startDaemon(command: string, args: readonly string[], log: string, env?: Environment): Daemon {
  const output = openSync(log, 'a');
  const child = spawn(command, args, { env: { ...process.env, ...env }, stdio: ['ignore', output, output] });
  closeSync(output);
  const callOff = child.pid === undefined ? undefined : afterOurDeath('kill -9 "$1"', String(child.pid));
  let failure: string | undefined;
  const ended = new Promise<string>((resolve) => {
    child.on('error', (error) => resolve(`could not start (${error.message}). "make test" installs it in .tools/bin`));
    child.on('exit', (code, signal) => resolve(`ended with ${code ?? signal}`));
  }).then((reason) => {
    failure = reason;
    callOff?.();
  });

  async function until(isReady: () => Promise<boolean>, intervalMs = 100): Promise<void> {
    const deadline = Date.now() + START_LIMIT_MS;
    const look = async (): Promise<boolean> => {
      if (await isReady().catch(() => false)) return true;
      if (failure === undefined && Date.now() <= deadline) return false;
      const lastLines = endOf(readFileSync(log, 'utf8'));
      throw new Error(`${basename(command)} ${failure ?? 'did not become ready'}.\n${lastLines}`);
    };
    await pollUntil(look, { firstMs: intervalMs, mostMs: intervalMs });
  }

  async function stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    child.kill(signal);
    await ended;
  }

  return { pid: child.pid, until, stop };
}

const handedOut = new Set<number>();

/** A port below the ephemeral range, so that no outgoing connection takes it while its server starts or restarts. */
export async function freePort(): Promise<number> {
  const port = randomInt(12_000, 32_000);
  if (handedOut.has(port)) return freePort();
  handedOut.add(port);
  const isFree = await new Promise<boolean>((resolve, reject) => {
    const probe = createServer();
    probe.on('error', (error: NodeJS.ErrnoException) => (error.code === 'EADDRINUSE' ? resolve(false) : reject(error)));
    probe.listen(port, '127.0.0.1', () => probe.close(() => resolve(true)));
  });
  return isFree ? port : freePort();
}

/** `{a: 1}` gives `['--a=1']`. */
export function flags(values: Readonly<Record<string, string | number | boolean>>): string[] {
  return Object.entries(values).map(([name, value]) => `--${name}=${value}`);
}
