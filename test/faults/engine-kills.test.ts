import { beforeAll, describe, expect, it } from 'vitest';
import { PROGRAM, start } from '../support/cli.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { startFaultProxy, type FaultProxy } from '../support/fault-proxy.ts';
import { binding, configMap, deployment, payloadOf, role, SIZE_AND_COLOUR } from '../support/product.ts';
import { webhooks, widget, widgetCrd } from '../support/product.ts';
import { CRDS, isPayloadWrite, siteOf } from '../support/site.ts';

const IS_SOAK = Boolean(process.env['BINDATA_SOAK']);
const KINDS = 'deployments,configmaps,roles,rolebindings,secrets,validatingwebhookconfigurations';

let cluster: TestCluster;
let proxy: FaultProxy;
beforeAll(async () => {
  cluster = await startCluster({ certManager: false });
  proxy = await startFaultProxy(cluster.kubeconfig);
});

/** The second release moves a storage version, changes an immutable field, and trades one object for another. */
const release = (name: string, tag: '1' | '2') =>
  payloadOf(name, tag, {
    db: {
      stage: 'data',
      objects: [deployment('db', { tag }), widgetCrd(name, SIZE_AND_COLOUR, [`v${tag}`]), configMap(`db-${tag}`)],
      resources: [widget(name, 'shipped', { size: 1 }, `v${tag}`)],
    },
    api: { stage: 'core', objects: [deployment('api', { tag }), role(`api-${tag}`), binding('api', `api-${tag}`)] },
    web: { stage: 'edge', objects: [deployment('web', { tag }), webhooks(`${name}-${tag}`, 'a')] },
  });

/**
 * Runs a command, killing it after its `first` write and then after every `stride` more, until a run gets through.
 * Each run has a few writes more than the last, as some steps take several writes that a restart has to repeat.
 */
async function withKills(name: string, args: string[], first: number, stride: number, afterKill = async () => {}) {
  const site = siteOf(cluster, name);
  for (let kills = 0; ; kills++) {
    const { child, done } = start(process.execPath, [PROGRAM, ...args], { env: { KUBECONFIG: proxy.kubeconfig } });
    const kill = () => (child.kill('SIGKILL'), done);
    proxy.afterWrite(kills === 0 ? first : stride + kills, kill, { where: ({ path }) => !path.includes('/leases/') });
    const { code, stderr } = await done;
    proxy.clear();
    expect(code ?? 0, stderr).toBe(0);
    if (code !== null) return kills;
    // Stands for the Lease's expiry, which the controller's tests wait for in earnest.
    await cluster.request('DELETE', site.path('leases', `${name}-bindata`));
    await afterKill();
  }
}

// A soak's first kill falls on every write of each command in turn.
const FIRST_KILLS = IS_SOAK ? Array.from({ length: 32 }, (_item, n) => n + 1) : [3];

describe('a killed engine', () => {
  it.each(FIRST_KILLS)('converges after a kill at write %i and at every few after it', async (first) => {
    const name = `kill${first}`;
    const site = siteOf(cluster, name);
    const [one, two] = [await release(name, '1'), await release(name, '2')];
    const stride = IS_SOAK ? 12 : 8;
    const objects = async () => {
      const listed = await site.kubectl('get', KINDS, '-l', `bindata.dev/installation=${name}`, '-o', 'name');
      return listed.replaceAll(name, 'x').match(/(?<=\/).+/g) ?? [];
    };
    const records = (...slots: number[]) => [
      'x-bindata-inventory',
      ...slots.map((slot) => `x-bindata-revision-${slot}-0`),
    ];
    const stateAt = (tag: string, ...slots: number[]) => [
      'api',
      'db',
      'web',
      `db-${tag}`,
      `api-${tag}`,
      'api',
      ...records(...slots),
      `x-${tag}`,
    ];
    const widgets = async () =>
      JSON.parse(
        await cluster.kubectl(['get', '--raw', `/apis/${name}.example.com/${await storedVersion()}/widgets`]),
      ).items.map(({ metadata, spec }: any) => [metadata.uid, spec]);
    const storedVersion = async () =>
      (await cluster.get(`${CRDS}/widgets.${name}.example.com`)).status.storedVersions.join();

    let kills = await withKills(name, ['apply', '--payload', one], first, stride);
    expect(await objects()).toEqual(stateAt('1', 0));
    await cluster.apply(widget(name, 'mine', { colour: 'red' }));
    const data = await widgets();

    const writes = await site.writesFromNow();
    kills += await withKills(name, ['apply', '--payload', two, '--target-stage', 'core'], first, stride, async () => {
      expect((await site.status()).deployedVersion).toBe('1');
    });
    expect(await site.tags('db', 'api', 'web')).toEqual(['2', '2', '1']);
    expect(
      (await writes()).filter((write) => isPayloadWrite(write) && ['web', `${name}-2`].includes(write.name!)),
    ).toEqual([]);
    kills += await withKills(name, ['apply', '--payload', two, '--resume'], first, stride);
    expect([await objects(), await storedVersion(), await widgets()]).toEqual([stateAt('2', 0, 1), 'v2', data]);

    await site.set({ targetVersion: '1' });
    kills += await withKills(name, ['apply', '--payload', two], first, stride);
    expect([await objects(), await storedVersion(), await widgets()]).toEqual([stateAt('1', 0, 1), 'v1', data]);
    expect(await site.tags('db', 'api', 'web')).toEqual(['1', '1', '1']);

    kills += await withKills(name, ['uninstall', name], first, stride);
    expect([await objects(), await widgets()]).toEqual([[], data]);
    expect(kills).toBeGreaterThan(0);
  });
});
