import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { PROGRAM, run, scratch, start, type RunOptions } from '../test/support/cli.ts';
import { startCluster, type TestCluster } from '../test/support/cluster.ts';
import { payloadOf, threeStages, widgetCrd } from '../test/support/product.ts';
import { siteOf } from '../test/support/site.ts';

const LOST = /^error: cannot write to standard output: E[A-Z]+: .*\n {2}The output is incomplete\. .*\n$/;
const hasFullDevice = existsSync('/dev/full');

/** Runs the program as `"$@"` of a shell script. */
const inShell = (script: string, args: string[], options: RunOptions) =>
  run('sh', ['-c', script, 'sh', process.execPath, PROGRAM, ...args], options);

/** Closes these pipes before the program can write to them, as `| true` does. */
function withClosed(streams: ('stdout' | 'stderr')[], args: string[], options: RunOptions) {
  const { child, done } = start(process.execPath, [PROGRAM, ...args], options);
  for (const stream of streams) child[stream].destroy();
  return done;
}

describe('without a cluster', () => {
  let cwd: string;
  beforeAll(async () => {
    cwd = dirname(await payloadOf('shop', '1', threeStages('1', { crds: { objects: [widgetCrd('shop')] } })));
  });

  const COMMANDS = [
    ['--help', 0],
    ['--version', 0],
    ['images --help', 0],
    ['images', 0],
    ['generate', 0],
    ['generate --check --output absent', 1],
    ['report --format json', 0],
    ['report --red 100', 1],
  ] as const;

  it.skipIf(!hasFullDevice).each(COMMANDS)('"%s" says that a full disk took none of its output', async (command) => {
    const result = await inShell('"$@" >/dev/full', command.split(' '), { cwd });
    expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(LOST) });
  });

  it.each(['report --format html', 'report --help'])('"%s" says that a file took only a part', async (command) => {
    const env = { FILE: join(scratch(), 'output') };
    const result = await inShell('ulimit -f 1; "$@" >"$FILE"', command.split(' '), { cwd, env });
    expect(statSync(env.FILE).size).toBeGreaterThan(0);
    expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(LOST) });
  });

  it.each(COMMANDS)('"%s" ends quietly, with %i, when its reader has gone', async (command, code) => {
    expect(await withClosed(['stdout'], command.split(' '), { cwd })).toMatchObject({ code, stderr: '' });
  });

  it('keeps the exit code of an error that nobody reads', async () => {
    expect((await withClosed(['stderr'], ['images', '--payload', 'absent'], { cwd })).code).toBe(2);
  });
});

describe('with a cluster', () => {
  let cluster: TestCluster;
  beforeAll(async () => {
    cluster = await startCluster({ certManager: false });
  });

  async function product(name: string) {
    const cwd = dirname(await payloadOf(name, '1', threeStages('1')));
    return { site: siteOf(cluster, name), options: { cwd, env: { KUBECONFIG: cluster.kubeconfig } } };
  }

  it('closed pipes leave plan its exit code, let apply finish, and end a watch', async () => {
    const { site, options } = await product('closed');
    expect(await withClosed(['stdout'], ['plan'], options)).toMatchObject({ code: 1, stderr: '' });
    expect((await withClosed(['stdout', 'stderr'], ['apply'], options)).code).toBe(0);
    expect(await site.status()).toMatchObject({ deployedVersion: '1' });
    expect(await withClosed(['stdout'], ['status', '--watch'], options)).toMatchObject({ code: 0, stderr: '' });
  });

  it.skipIf(!hasFullDevice)('a full disk lets apply finish, and fails every command', async () => {
    const { site, options } = await product('full');
    expect((await inShell('"$@" >/dev/full 2>&1', ['apply'], options)).code).toBe(2);
    expect(await site.status()).toMatchObject({ deployedVersion: '1' });
    for (const command of ['plan', 'status', 'status --watch', 'rollout full', 'uninstall full']) {
      const { code, stderr } = await inShell('"$@" >/dev/full', command.split(' '), options);
      expect([code, stderr.slice(stderr.indexOf('error:'))], command).toEqual([2, expect.stringMatching(LOST)]);
    }
    expect(await site.get('deployments', 'db')).toBeUndefined();
  });

  it.skipIf(!hasFullDevice)('a full disk is reported once by the controller, which goes on working', async () => {
    const { site, options } = await product('logless');
    const command = [process.execPath, PROGRAM, 'controller', '--payload', 'bindata', '--bootstrap'];
    const script = 'exec "$@" --listen 127.0.0.1:0 >/dev/full';
    const { child, done } = start('sh', ['-c', script, 'sh', ...command], options);
    onTestFinished(() => void child.kill('SIGKILL'));
    await expect.poll(site.status).toMatchObject({ deployedVersion: '1' });
    child.kill('SIGTERM');
    expect(await done).toMatchObject({ code: 2, stderr: expect.stringMatching(LOST) });
  });
});
