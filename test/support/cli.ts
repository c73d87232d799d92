import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { ROOT } from './shared.ts';

export const PROGRAM = join(ROOT, 'out/bindata.js');

const scratchRoot = join(tmpdir(), `bindata-test-${randomUUID().slice(0, 8)}`);
export const removeScratch = () => rmSync(scratchRoot, { recursive: true, force: true });

/** A new folder with these files, removed after the test file. */
export function scratch(files: Record<string, string | Uint8Array> = {}) {
  mkdirSync(scratchRoot, { recursive: true, mode: 0o700 });
  const folder = mkdtempSync(join(scratchRoot, 'case-'));
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder: string, files: Record<string, string | Uint8Array>) {
  for (const [file, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), content);
  }
}

export type RunOptions = { cwd?: string; env?: Record<string, string | undefined>; input?: string };

/** Starts a program. It never sees the user's kubeconfig or cache. */
export function start(command: string, args: string[], { cwd, env, input }: RunOptions = {}) {
  const isolated = { KUBECONFIG: join(scratchRoot, 'no-kubeconfig'), XDG_CACHE_HOME: join(scratchRoot, 'cache') };
  // Node takes a tenth of a second over these at every start, and no server of the tests needs them.
  const trust = args.includes(PROGRAM) ? { NODE_EXTRA_CA_CERTS: undefined } : {};
  const child = spawn(command, args, { cwd, env: { ...process.env, ...isolated, ...trust, ...env } });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  child.stdin.on('error', () => {}).end(input);
  const done = new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve, reject) => {
    child.on('error', reject).on('close', (code) => resolve({ code, ...output }));
  });
  return { child, output, done };
}

export const run = (command: string, args: string[], options?: RunOptions) => start(command, args, options).done;

/** Runs the built program, as users do. */
export const bindata = (args: string[], options?: RunOptions) => run(process.execPath, [PROGRAM, ...args], options);
