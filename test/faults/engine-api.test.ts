import { beforeAll, describe, expect, it } from 'vitest';
import { bindata, PROGRAM, start } from '../support/cli.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { startFaultProxy, type ProxiedRequest } from '../support/fault-proxy.ts';
import { configMap, deployment, payloadOf, threeStages, widget, widgetCrd } from '../support/product.ts';
import { SOAK_ONLY } from '../support/shared.ts';
import { isPayloadWrite, siteOf } from '../support/site.ts';

const SEEDS = process.env['BINDATA_SOAK'] ? Array.from({ length: 25 }, (_item, n) => n + 1) : [1];
const RATES = {
  throttle: 0.01,
  error: 0.04,
  conflict: 0.04,
  'drop-before': 0.03,
  'drop-after': 0.03,
  hang: 0.005,
  expire: 0.2,
};

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ certManager: false });
});

const isLease = ({ path }: ProxiedRequest) => path.includes('/leases/');

/** A converged controller behind the proxy, under its own account. */
async function behindProxy(name: string, ...flags: string[]) {
  const site = siteOf(cluster, name);
  const payload = await payloadOf(name, '1', { api: { objects: [deployment('api'), configMap('settings')] } });
  await site.install(payload);
  const proxy = await startFaultProxy(await cluster.kubeconfigFor(name, `${name}-bindata`));
  const controller = await site.startController(payload, ['--recheck-interval', '1h', ...flags], proxy.kubeconfig);
  await site.untilReady();
  const expectRepair = async () => {
    await site.kubectl('delete', 'configmap', 'settings');
    await expect.poll(() => site.get('configmaps', 'settings')).toBeDefined();
  };
  return { site, proxy, controller, expectRepair };
}

/** The time from the first to the last of the next `count` chosen requests. Load can only make it longer. */
async function spanOf(requests: ProxiedRequest[], count: number, where: (request: ProxiedRequest) => boolean) {
  const chosen = () => requests.filter((request) => request.fault !== undefined && where(request));
  await expect.poll(() => chosen().length).toBeGreaterThanOrEqual(count);
  return chosen()[count - 1]!.time - chosen()[0]!.time;
}

describe('an unreliable API server', () => {
  it.each(SEEDS)('does not keep an install, an update or an uninstall from finishing (seed %i)', async (seed) => {
    const name = `noisy${seed}`;
    const site = siteOf(cluster, name);
    const proxy = await startFaultProxy(cluster.kubeconfig);
    proxy.injectAtRandom(seed, RATES);
    for (const object of ['configmaps/only-1', 'deployments/api']) {
      proxy.inject('conflict', { where: ({ method, path }) => method === 'DELETE' && path.endsWith(object), times: 1 });
    }
    const run = async (...args: string[]) => {
      const result = await bindata([
        ...args,
        '--kubeconfig',
        proxy.kubeconfig,
        '--request-timeout',
        '2s',
        '--timeout',
        '3m',
      ]);
      expect(result.code, result.stderr).toBe(0);
    };
    const kinds = (tag: string) => ({
      objects: [widgetCrd(name), configMap(`only-${tag}`)],
      resources: [widget(name, 'main')],
    });
    const path = `/apis/${name}.example.com/v1/namespaces/default/widgets/main`;
    let uid: string | undefined;
    for (const tag of ['1', '2']) {
      await run('apply', '--payload', await payloadOf(name, tag, threeStages(tag, { kinds: kinds(tag) })));
      expect([await site.tags('db', 'api', 'web'), (await site.status()).deployedVersion]).toEqual([
        [tag, tag, tag],
        tag,
      ]);
      uid ??= (await cluster.get(path)).metadata.uid;
    }
    expect(await site.get('configmaps', 'only-1')).toBeUndefined();
    await run('uninstall', name);
    expect([(await site.get('deployments')).items, (await cluster.get(path)).metadata.uid]).toEqual([[], uid]);
    expect(new Set(proxy.requests.map(({ fault }) => fault)).size).toBeGreaterThan(5);
  });

  it('does not make a pass forget what it wrote before the connection broke', async () => {
    const site = siteOf(cluster, 'broken');
    const payload = await payloadOf('broken', '1', { api: { objects: [configMap('fine'), configMap('cut')] } });
    const proxy = await startFaultProxy(cluster.kubeconfig);
    // One more than a request's own attempts, so that the pass fails.
    proxy.inject('drop-before', { where: ({ path }) => path.endsWith('/configmaps/cut'), times: 6 });
    const writes = await site.writesFromNow();
    await site.apply(payload, '--kubeconfig', proxy.kubeconfig);
    const written = (await writes()).filter(({ resource }) => resource === 'configmaps');
    expect(written.map(({ name }) => name)).toEqual(['fine', 'cut']);
  });

  it('is waited for as long as it asks, and a write that keeps failing is never shown as done', SOAK_ONLY, async () => {
    const { site, proxy } = await behindProxy('patient');
    const where = ({ method, path }: ProxiedRequest) => method === 'PATCH' && path.endsWith('/configmaps/settings');
    proxy.inject('throttle', { where, times: 2 });
    const stop = proxy.inject('error', { where });
    await site.kubectl('delete', 'configmap', 'settings');
    expect(await spanOf(proxy.requests, 3, where)).toBeGreaterThanOrEqual(1990);
    await site.until('Ready', {
      status: 'False',
      message: expect.stringContaining('cannot repair ConfigMap patient/settings'),
    });
    expect(await spanOf(proxy.requests, 15, where)).toBeGreaterThan(4000);
    stop();
    await site.untilReady();
    expect(await site.get('configmaps', 'settings')).toBeDefined();
  });

  it('loses no change to expired or dropped watches, which are not reopened in a hot loop', SOAK_ONLY, async () => {
    const { proxy, expectRepair } = await behindProxy('watchful');
    proxy.expireWatches();
    await expectRepair();
    proxy.dropWatches();
    await expectRepair();

    const where = ({ isWatch, path }: ProxiedRequest) => isWatch && path.endsWith('/configmaps');
    const stop = proxy.inject('expire', { where });
    proxy.expireWatches(where);
    expect(await spanOf(proxy.requests, 4, where)).toBeGreaterThan(500);
    await expectRepair();
    stop();
  });

  it('stops claiming Ready while it cannot see', async () => {
    const { site, proxy } = await behindProxy('blinded');
    const where = ({ path }: ProxiedRequest) => path.endsWith('/deployments');
    const stop = proxy.inject('unavailable', { where });
    proxy.dropWatches(where);
    await site.until('Ready', { status: 'False', reason: 'Error' });
    expect(await site.condition('SecretsInSync')).toMatchObject({ status: 'Unknown' });
    stop();
    await site.untilReady();
  });

  it('stops writing when the Lease cannot be renewed, and leads again afterwards', async () => {
    const { site, proxy, controller } = await behindProxy('deposed', '--lease-duration', '3s');
    const stop = proxy.inject('hang', { where: isLease });
    await expect.poll(() => proxy.requests.filter(({ fault }) => fault === 'hang').length).toBeGreaterThan(1);
    await expect.poll(() => controller.output.stdout.match(/leading|lost the Lease/g)?.at(-1)).toBe('lost the Lease');
    const writes = await site.writesFromNow();
    await site.kubectl('delete', 'configmap', 'settings');
    const claims = proxy.requests.filter(isLease).length;
    await expect.poll(() => proxy.requests.filter(isLease).length).toBeGreaterThan(claims + 1);
    expect((await writes()).filter(isPayloadWrite)).toEqual([]);
    stop();
    await expect.poll(() => site.get('configmaps', 'settings')).toBeDefined();
  });

  it('goes on through a restart of the API server and an aggregated API that is down', SOAK_ONLY, async () => {
    const { site, expectRepair } = await behindProxy('steady');
    const spec = {
      group: 'down.example.com',
      version: 'v1',
      groupPriorityMinimum: 1,
      versionPriority: 1,
      insecureSkipTLSVerify: true,
    };
    const service = { namespace: 'default', name: 'none' };
    await cluster.apply({
      apiVersion: 'apiregistration.k8s.io/v1',
      kind: 'APIService',
      metadata: { name: 'v1.down.example.com' },
      spec: { ...spec, service },
    });
    const { uid } = (await site.get('deployments', 'api')).metadata;
    await cluster.restartApiServer();
    await expectRepair();
    await site.untilReady();
    expect((await site.get('deployments', 'api')).metadata.uid).toBe(uid);
  });
});

it('lets a signal end apply though the API server never answers the release of the Lease', async () => {
  const payload = await payloadOf('silent', '1', { api: { objects: [configMap('settings')] } });
  const proxy = await startFaultProxy(cluster.kubeconfig);
  proxy.inject('hang', { where: ({ path }) => path.endsWith('/configmaps/settings') });
  const args = [PROGRAM, 'apply', '--payload', payload, '--lease-duration', '1h'];
  const { child, done } = start(process.execPath, args, { env: { KUBECONFIG: proxy.kubeconfig } });
  await expect.poll(() => proxy.requests.some(({ fault }) => fault === 'hang')).toBe(true);
  proxy.inject('hang');
  child.kill('SIGINT');
  expect(await done).toMatchObject({ code: 1, stderr: expect.stringContaining('error: interrupted') });
});
