import { rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { hasCommit, PREVIOUS_RELEASE, provideRelease } from '../../scripts/tools/release.ts';
import { scratch, start, type RunOptions } from './cli.ts';
import { payloadOf } from './product.ts';

/** For `it.skipIf(!hasPreviousRelease)`. */
export const hasPreviousRelease = hasCommit(PREVIOUS_RELEASE);

if (!hasPreviousRelease) {
  console.warn(
    `Skipping the tests that run the previous release: this clone lacks commit ${PREVIOUS_RELEASE}. ` +
      'In a shallow clone, run "git fetch --unshallow".',
  );
}

/** The program of the previous release, built from git history on first use. */
export async function previousRelease() {
  const program = await provideRelease(PREVIOUS_RELEASE);
  const XDG_CACHE_HOME = scratch();

  /** Starts it, and kills it after the test at the latest. */
  function startProgram(args: string[], { env, ...options }: RunOptions = {}) {
    const started = start(process.execPath, [program, ...args], { ...options, env: { XDG_CACHE_HOME, ...env } });
    onTestFinished(({ task }) => {
      started.child.kill('SIGKILL');
      if (task.result?.state === 'fail') console.log(started.output.stdout.slice(-4000), started.output.stderr);
    });
    return started;
  }

  /** Runs it, and expects it to succeed. */
  async function succeed(args: string[], options?: RunOptions) {
    const result = await startProgram(args, options).done;
    expect(result.code, result.stderr).toBe(0);
    return result;
  }

  return {
    program,
    start: startProgram,
    succeed,

    /** As `payloadOf`, but every file of the payload is written by that release. */
    async payloadOf(...product: Parameters<typeof payloadOf>) {
      const payload = await payloadOf(...product);
      rmSync(payload, { recursive: true });
      await succeed(['generate'], { cwd: dirname(payload) });
      return payload;
    },

    startController: (payload: string, kubeconfig: string) =>
      startProgram(['controller', '--payload', payload, '--listen', '127.0.0.1:0', '--kubeconfig', kubeconfig]),
  };
}
