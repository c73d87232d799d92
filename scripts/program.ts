import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { INDEX_FILE, parseIndex } from '../core/payload/payload.ts';
import { messageOf } from '../core/problems.ts';
import type { PayloadIndex } from '../core/generated/index.ts';

export const ROOT = resolve(import.meta.dirname, '..');
export const PROGRAM = join(ROOT, 'out/bindata.js');

export function readIndex(payload: string): PayloadIndex {
  const file = join(payload, INDEX_FILE);
  return parseIndex(readFileSync(file), file);
}

export type ShowOptions = { readonly env?: Record<string, string>; readonly exitCode?: number };

/** Prints a command as a person would type it, and runs it on this terminal. */
export function show(command: string, args: readonly string[], { env, exitCode = 0 }: ShowOptions = {}): Promise<void> {
  const line = [basename(command, '.js'), ...args.map((arg) => (/[*\s]/.test(arg) ? `'${arg}'` : arg))].join(' ');
  console.log(`\n$ ${line}`);
  const child = spawn(command, args, { cwd: ROOT, env: { ...process.env, ...env }, stdio: ['ignore', 1, 2] });
  return new Promise((done, fail) => {
    child.on('error', fail).on('exit', (code, signal) => {
      if (code === exitCode) done();
      else fail(new Error(`"${line}" ended with ${code ?? signal}`));
    });
  });
}

/** Runs a script's work, and reports a failure without a stack trace. */
export async function runScript(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    console.error(messageOf(error));
    process.exitCode = 1;
  }
}
