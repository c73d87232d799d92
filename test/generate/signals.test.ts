import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { PROGRAM, scratch, start, writeFiles } from '../support/cli.ts';
import { configMap, project, yaml } from '../support/manifests.ts';

it('is ended by a signal in the middle of a long computation, and has written nothing', async () => {
  const folder = project({ a: [configMap('first')], b: [configMap('other')] });
  writeFiles(folder, { 'b/many.yaml': yaml(...Array.from({ length: 20_000 }, (_item, n) => configMap(`c${n}`))) });
  const cache = scratch();
  const { child, done } = start(process.execPath, [PROGRAM, 'generate', '--cache-dir', cache], { cwd: folder });
  // The first operator is built, and the second has begun.
  await expect.poll(() => readdirSync(cache), { interval: 10 }).toContain('operators');
  child.kill('SIGTERM');
  await done;
  expect([child.signalCode, readdirSync(folder).includes('bindata')]).toEqual(['SIGTERM', false]);
});

it('does not lose a signal that comes while the sources are read', async () => {
  const folder = project({ a: [configMap('first')] });
  // The handler of SIGINT is in place when that of SIGTERM is added.
  const interrupt = `let seen = 0;
    process.on('newListener', (name) => name === 'SIGTERM' && !seen++ && process.kill(process.pid, 'SIGINT'));`;
  const preload = `data:text/javascript,${encodeURIComponent(interrupt)}`;
  const args = ['--import', preload, PROGRAM, 'generate', '--cache-dir', scratch()];
  const { code } = await start(process.execPath, args, { cwd: folder }).done;
  expect([code, readdirSync(folder).includes('bindata')]).toEqual([130, false]);
});
