import { execFile } from 'node:child_process';
import { codeOf, messageOf } from '../core/problems.ts';
import { MAX_SOURCE_BYTES, TIME_LIMIT_MS } from './limits.ts';

export type ProgramOptions = { readonly cwd?: string; readonly env?: NodeJS.ProcessEnv; readonly input?: string };

export type ProgramResult =
  | { readonly outcome: 'done'; readonly stdout: Buffer }
  | { readonly outcome: 'failed'; readonly reason: string; readonly stdout: Buffer }
  | { readonly outcome: 'missing' };

/** Runs a program from PATH, without a shell. */
export function runProgram(name: string, args: readonly string[], options: ProgramOptions): Promise<ProgramResult> {
  const { input, ...place } = options;
  const limits = { maxBuffer: MAX_SOURCE_BYTES, timeout: TIME_LIMIT_MS };
  return new Promise((resolve) => {
    const child = execFile(name, args, { ...place, ...limits, encoding: 'buffer' }, (error, stdout, stderr) => {
      if (!error) resolve({ outcome: 'done', stdout });
      else if (codeOf(error) === 'ENOENT') resolve({ outcome: 'missing' });
      else resolve({ outcome: 'failed', reason: reasonOf(name, error, stderr.toString().trim()), stdout });
    });
    // A program may exit without reading its input, and its exit code says whether that matters.
    child.stdin?.on('error', () => {}).end(input);
  });
}

/** Node's message for an exit code repeats the arguments, which may hold credentials. */
function reasonOf(name: string, error: Error & { killed?: boolean }, stderr: string): string {
  if (codeOf(error) !== undefined) return `${name}: ${messageOf(error)}`;
  if (error.killed) return `${name} did not finish in ${TIME_LIMIT_MS / 60_000} minutes`;
  return stderr || `${name} failed without a message`;
}
