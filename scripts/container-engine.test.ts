import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { bindata, run, scratch } from '../test/support/cli.ts';
import { ROOT } from './program.ts';

/** PATH holds these scripts and nothing else, so no real engine is ever asked. */
function runWith(engines: Record<string, string>, script: string, env = {}) {
  const PATH = scratch(Object.fromEntries(Object.entries(engines).map(([name, body]) => [name, `#!/bin/sh\n${body}`])));
  for (const name of Object.keys(engines)) chmodSync(join(PATH, name), 0o755);
  const options = { cwd: ROOT, env: { PATH, CONTAINER_TOOL: undefined, CONTAINER_ENGINE: undefined, ...env } };
  return run(process.execPath, ['--import=tsx', `scripts/${script}.ts`, 'example.com/init:1'], options);
}

it.each(['image', 'e2e-kind'])('make %s says that it needs a container engine, and fails', async (script) => {
  const { code, stderr } = await runWith({ docker: 'exit 1' }, script);
  expect(stderr).toContain('This needs a container engine, and "docker info" and "podman info" failed.');
  expect(code).toBe(1);
});

it('builds with the first engine that answers', async () => {
  const { code, stdout } = await runWith({ docker: 'exit 1', podman: 'echo "ran $*"' }, 'image');
  expect(stdout).toContain(`ran build --file ${ROOT}/Dockerfile --tag example.com/init:1 ${ROOT}\n`);
  expect(code).toBe(0);
});

const CHOICES = [
  [{}, 'docker'],
  [{ CONTAINER_TOOL: 'tool' }, 'tool'],
  [{ CONTAINER_ENGINE: 'engine' }, 'engine'],
  [{ CONTAINER_TOOL: 'tool', CONTAINER_ENGINE: 'engine' }, 'tool'],
] as const;

it.each(CHOICES)('with %j, builds with %s', async (env, expected) => {
  const engines = Object.fromEntries(['docker', 'tool', 'engine'].map((name) => [name, `echo "ran ${name} $1"`]));
  expect((await runWith(engines, 'image', env)).stdout).toContain(`ran ${expected} build\n`);
});

it.each(CHOICES)('with %j, the Makefile that init writes would build and push with %s', async (variables, expected) => {
  const cwd = scratch();
  expect((await bindata(['init'], { cwd })).code).toBe(0);
  const unset = { CONTAINER_TOOL: undefined, CONTAINER_ENGINE: undefined, MAKEFLAGS: undefined };
  const asArguments = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
  for (const { stdout } of [
    await run('make', ['--dry-run', 'bindata-push'], { cwd, env: { ...unset, ...variables } }),
    await run('make', ['--dry-run', 'bindata-push', ...asArguments], { cwd, env: unset }),
  ]) {
    expect(stdout).toMatch(new RegExp(`^${expected} build .*\n${expected} push `, 'm'));
  }
});
