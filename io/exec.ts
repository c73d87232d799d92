import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { codeOf, messageOf } from '../core/problems.ts';
import { MAX_SOURCE_BYTES, MIB, readAtMost, TIME_LIMIT_MS } from './limits.ts';

export type ProgramOptions = {
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  readonly input?: string;
  /** The streams of ours that it uses to talk to the user. */
  readonly inherit?: { readonly stdin?: boolean; readonly stderr?: boolean };
};

/** A `reason` never repeats the arguments, which may hold credentials. */
export type ProgramResult =
  | { readonly outcome: 'done'; readonly stdout: Buffer }
  | { readonly outcome: 'failed'; readonly reason: string; readonly stdout: Buffer }
  | { readonly outcome: 'missing' | 'flooded'; readonly reason: string };

/** Runs a program from PATH, without a shell. */
export async function runProgram(
  name: string,
  args: readonly string[],
  { input, inherit = {}, ...place }: ProgramOptions = {},
): Promise<ProgramResult> {
  const stdio = [inherit.stdin, false, inherit.stderr].map((isOurs) => (isOurs ? 'inherit' : 'pipe'));
  const child = spawn(name, args, { ...place, stdio, signal: AbortSignal.timeout(TIME_LIMIT_MS) });
  const read = async (stream: Readable | null): Promise<Buffer | undefined> => {
    const bytes = stream ? await readAtMost(stream, MAX_SOURCE_BYTES) : Buffer.alloc(0);
    if (!bytes) child.kill();
    return bytes;
  };
  // A program may exit without reading its input, and its exit code says whether that matters.
  child.stdin?.on('error', () => {}).end(input);
  try {
    const [stdout, stderr] = await Promise.all([read(child.stdout), read(child.stderr), once(child, 'close')]);
    if (!stdout || !stderr)
      return { outcome: 'flooded', reason: `${name} printed more than ${MAX_SOURCE_BYTES / MIB} MiB` };
    if (child.exitCode === 0) return { outcome: 'done', stdout };
    return { outcome: 'failed', reason: stderr.toString().trim() || describeExit(name, child), stdout };
  } catch (error) {
    // A program that this one started may still hold the pipes.
    for (const stream of [child.stdout, child.stderr]) stream?.destroy();
    return unfinished(name, error);
  }
}

function describeExit(name: string, { stderr, exitCode, signalCode }: ChildProcess): string {
  const hasToldUser = stderr === null;
  return hasToldUser ? `exit code ${exitCode ?? signalCode}` : `${name} failed without a message`;
}

function unfinished(name: string, error: unknown): ProgramResult {
  if (codeOf(error) === 'ENOENT') return { outcome: 'missing', reason: `${name} was not found` };
  const isLate = codeOf(error) === 'ABORT_ERR';
  const reason = isLate
    ? `${name} did not finish in ${TIME_LIMIT_MS / 60_000} minutes`
    : `${name}: ${messageOf(error)}`;
  return { outcome: 'failed', reason, stdout: Buffer.alloc(0) };
}
