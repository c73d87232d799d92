import { spawnSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { openPayload } from '../../core/payload/payload.ts';
import { bindata, PROGRAM, run, scratch, start, writeFiles } from '../support/cli.ts';
import { contentsOf } from '../support/folder.ts';
import { configMap, crd, project } from '../support/manifests.ts';
import { ROOT } from '../support/shared.ts';

const SOAK = Boolean(process.env.BINDATA_SOAK);
const KILLER = pathToFileURL(join(ROOT, 'test/support/kill-at-write.mjs')).href;
const canMount = spawnSync('unshare', ['-rm', 'mount', '-t', 'tmpfs', 'none', scratch()]).status === 0;
if (!canMount) console.warn('Skipping the test that fills a file system: "unshare -rm" does not work here.');

/** Each release adds, changes and removes files of the one before. */
function release(n) {
  const maps = [n, n + 1, n + 2].map((i) => configMap(`map-${i}`, { n: String(n) }));
  const big = crd('Thing', { schema: { description: String(n).repeat(200_000) } });
  return join(project({ kept: [big, ...maps], [`only-${n}`]: [configMap('only')] }), 'bindata.yaml');
}

const configs = [release(1), release(2), release(3)];
const argsFor = (n, output) => ['generate', '--config', configs[n], '--output', output];
const withoutWorkspaces = (contents) =>
  Object.fromEntries(Object.entries(contents).filter(([file]) => !file.startsWith('.bindata-')));
let folders: string[];
let payloads: Record<string, string>[];

beforeAll(async () => {
  folders = configs.map(() => scratch({ 'crds/mine.txt': 'not written by bindata' }));
  for (const [n, folder] of folders.entries()) await bindata(argsFor(n, folder));
  payloads = folders.map(contentsOf);
});

function oldPayload() {
  const folder = realpathSync(scratch());
  cpSync(folders[0], folder, { recursive: true });
  return folder;
}

/** A reader gets the old payload or the new one, or refuses the folder; and any later run leaves exactly its own. */
async function expectRecoverable(folder, next) {
  const indexes = payloads.slice(0, 2).map((payload) => payload['index.json']);
  const now = withoutWorkspaces(contentsOf(folder));
  const isWhole = payloads.some((payload) => expect.objectContaining(payload).asymmetricMatch(now));
  const isRefused = await (async () => openPayload(folder, (file) => readFileSync(join(folder, file))))().then(
    () => false,
    () => true,
  );
  expect(indexes).toContain(now['index.json']);
  expect(isWhole || isRefused).toBe(true);
  expect((await bindata(argsFor(next, folder))).code).toBe(0);
  expect(contentsOf(folder)).toEqual(payloads[next]);
  expect(readdirSync(folder).filter((name) => name.startsWith('.'))).toEqual([]);
}

describe('generate', () => {
  it('can be killed before any one of its writes', async () => {
    const killedAt = (n, folder) =>
      run(process.execPath, ['--import', KILLER, PROGRAM, ...argsFor(1, folder)], {
        env: { KILL_AT_WRITE: String(n), KILL_IN_FOLDER: folder },
      });
    const total = Number(/writes: (\d+)/.exec((await killedAt(-1, oldPayload())).stderr)![1]);
    expect(total).toBeGreaterThan(20);
    for (let n = 2; n <= total; n += SOAK ? 1 : 4) {
      const folder = oldPayload();
      expect((await killedAt(n, folder)).code).toBeNull();
      await expectRecoverable(folder, n % 3);
    }
  });

  it('can be killed or interrupted at a random moment', async () => {
    const moments = fc.tuple(fc.integer({ min: 0, max: 600 }), fc.constantFrom('SIGKILL', 'SIGINT'));
    for (const [delay, signal] of fc.sample(moments, { seed: 1, numRuns: SOAK ? 100 : 3 })) {
      const folder = oldPayload();
      const { child, done } = start(process.execPath, [PROGRAM, ...argsFor(1, folder)]);
      await Promise.race([sleep(delay), done]);
      child.kill(signal as any);
      expect((await done).stderr).toBe('');
      await expectRecoverable(folder, 2);
    }
  });

  it('takes turns with other runs', async () => {
    for (let round = 0; round < (SOAK ? 50 : 2); round += 1) {
      const folder = oldPayload();
      const results = await Promise.all([1, 2, 1].map((n) => bindata(argsFor(n, folder))));
      expect(results.map(({ code }) => code)).toEqual([0, 0, 0]);
      expect(payloads.slice(1)).toContainEqual(contentsOf(folder));
    }
  });

  it('leaves the old payload when a write is cut short', async () => {
    const folder = oldPayload();
    const result = await run('sh', [
      '-c',
      'ulimit -f 100 && exec "$@"',
      'sh',
      process.execPath,
      PROGRAM,
      ...argsFor(1, folder),
    ]);
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('Free some space') });
    expect(contentsOf(folder)).toEqual(payloads[0]);
  });

  it.skipIf(!canMount).each(SOAK ? [260, 300, 340, 380, 420] : [300])(
    'leaves the old payload on a full disk of %i KiB',
    async (size) => {
      const cwd = scratch();
      writeFiles(cwd, { 'disk/.keep': '' });
      const script = `mount -t tmpfs -o size=${size}k none disk && cp -r "$OLD" disk/out && { "$@"; code=$?; cp -r disk/out after; exit $code; }`;
      const command = [process.execPath, PROGRAM, ...argsFor(1, 'disk/out'), '--cache-dir', 'disk/cache'];
      const result = await run('unshare', ['-rm', 'sh', '-c', script, 'sh', ...command], {
        cwd,
        env: { OLD: folders[0] },
      });
      expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(/ENOSPC.*\n.*Free some space/) });
      expect(contentsOf(join(cwd, 'after'))).toEqual(payloads[0]);
    },
  );
});
