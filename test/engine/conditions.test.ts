import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { PROGRAM, start } from '../support/cli.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { startFaultProxy } from '../support/fault-proxy.ts';
import { configMap, deployment, payloadOf, readsSecret, secret, threeStages } from '../support/product.ts';
import { widget, widgetCrd } from '../support/product.ts';
import { SOAK_ONLY } from '../support/shared.ts';
import { CRDS, isPayloadWrite, siteOf } from '../support/site.ts';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ certManager: false });
});

const one = (...objects: object[]) => ({ api: { objects } });

describe('a wait is Stalled after the deadline, with its cause', () => {
  it('for the Pods that admission refuses a StatefulSet, a DaemonSet and a Job', async () => {
    const site = siteOf(cluster, 'refused');
    const { spec } = deployment('a', { pod: { hostPID: true } });
    const job = { template: { spec: { ...spec.template.spec, restartPolicy: 'Never' } } };
    const payload = await payloadOf('refused', '1', {
      set: { objects: [{ apiVersion: 'apps/v1', kind: 'StatefulSet', metadata: { name: 'set' }, spec }] },
      daemon: { objects: [{ apiVersion: 'apps/v1', kind: 'DaemonSet', metadata: { name: 'daemon' }, spec }] },
      job: { objects: [{ apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'job' }, spec: job }] },
    });
    await site.kubectl('create', 'namespace', 'refused');
    await site.kubectl('label', 'namespace', 'refused', 'pod-security.kubernetes.io/enforce=baseline');
    await site.deploy(payload, '--progress-deadline', '1s');
    const stuck = { state: 'ProgressDeadlineExceeded', message: expect.stringContaining('violates PodSecurity') };
    await expect.poll(async () => (await site.status())?.operators).toMatchObject([stuck, stuck, stuck]);
    expect(await site.condition('Stalled')).toMatchObject({ status: 'True', reason: 'ProgressDeadlineExceeded' });
  });

  it('for a custom resource, until that is ready, and for a controller that does not come', async () => {
    const site = siteOf(cluster, 'slow');
    const crd: any = widgetCrd('slow');
    const conditions = { type: 'array', items: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    crd.spec.versions[0].schema.openAPIV3Schema.properties.status = { type: 'object', properties: { conditions } };
    const payload = await payloadOf('slow', '1', { api: { objects: [crd], resources: [widget('slow', 'a')] } });
    await site.deploy(payload, '--progress-deadline', '1s');
    await site.until('Stalled', {
      reason: 'ProgressDeadlineExceeded',
      message: expect.stringContaining('has no status yet'),
    });
    const status = { conditions: [{ type: 'Ready', status: 'True' }] };
    await cluster.patch('/apis/slow.example.com/v1/namespaces/default/widgets/a', { status });
    await site.untilReady('1');
    await site.set({ payloadDigest: 'f'.repeat(64) });
    await site.until('Stalled', { status: 'True', reason: 'WaitingForController' });
  });
});

describe('SecretsInSync is False', () => {
  async function installed(name: string, operators: Parameters<typeof payloadOf>[2], namespace = name) {
    const site = siteOf(cluster, name);
    const rotate = (value: string) => cluster.apply(secret('login', value, { namespace }));
    await site.kubectl('create', 'namespace', namespace);
    await rotate('old');
    await site.apply(await payloadOf(name, '1', operators));
    return { site, rotate };
  }
  const notKnown = (user: string) => ({
    status: 'False',
    message: expect.stringContaining(`not known to be current in ${user}`),
  });

  it('while a workload that was kept has an old value', async () => {
    const [api, old] = ['api', 'old'].map((name) => deployment(name, readsSecret('login')));
    const { site, rotate } = await installed('kept', one(api!, old!));
    await site.kubectl('annotate', 'deployment', 'old', 'helm.sh/resource-policy=keep');
    const next = await payloadOf('kept', '2', one(api!));
    await site.apply(next);
    expect(await site.condition('SecretsInSync')).toMatchObject({ status: 'True' });
    await rotate('new');
    await site.apply(next);
    expect(await site.condition('SecretsInSync')).toMatchObject(notKnown('Deployment kept/old'));
  });

  it(
    'while the last Pod of a pruned workload has one, in a namespace that has left the payload',
    SOAK_ONLY,
    async () => {
      const far = { namespace: 'pruned-far', objects: [deployment('far', readsSecret('login'))] };
      const { site, rotate } = await installed('pruned', { ...one(configMap('a')), far }, 'pruned-far');
      const pods = '/api/v1/namespaces/pruned-far/pods';
      const { name } = (await cluster.get(pods)).items[0].metadata;
      await cluster.patch(`${pods}/${name}`, { metadata: { finalizers: ['example.com/slow'] } });
      await site.deploy(await payloadOf('pruned', '2', one(configMap('a'))));
      await site.untilReady('2');
      await rotate('new');
      await site.until('SecretsInSync', notKnown(`Pod pruned-far/${name}`));
      await cluster.patch(`${pods}/${name}`, { metadata: { finalizers: null } });
      await site.until('SecretsInSync', { status: 'True' });
      await expect.poll(() => site.status()).toMatchObject({ secretHashes: {} });
    },
  );

  it('while the stored payload that says what a pinned version reads is lost', async () => {
    const { site, rotate } = await installed('pinned', one(deployment('api', readsSecret('login'))));
    await site.set({ targetVersion: '1' });
    await site.kubectl('delete', 'secret', 'pinned-bindata-revision-0-0');
    await rotate('new');
    await site.run('apply', '--payload', await payloadOf('pinned', '2', one(deployment('api'))));
    expect(await site.condition('SecretsInSync')).toMatchObject(notKnown('Deployment pinned/api'));
  });
});

describe('apply', () => {
  it('writes nothing more once it has slept through its Lease, and leaves the release that was made meanwhile', async () => {
    const site = siteOf(cluster, 'nap');
    const [first, second, third] = await Promise.all(
      ['1', '2', '3'].map((tag) => payloadOf('nap', tag, threeStages(tag))),
    );
    await site.apply(first!);
    const proxy = await startFaultProxy(cluster.kubeconfig);
    const args = [PROGRAM, 'apply', '--payload', second!, '--lease-duration', '4s', '--kubeconfig', proxy.kubeconfig];
    const { child, done } = start(process.execPath, args);
    onTestFinished(() => void child.kill('SIGKILL'));
    proxy.afterWrite(1, () => child.kill('SIGSTOP'), { where: ({ path }) => path.endsWith('/deployments/db') });
    await expect.poll(() => site.tags('db')).toEqual(['2']);
    await site.apply(third!);

    const writes = await site.writesFromNow();
    child.kill('SIGCONT');
    expect(await done).toMatchObject({ code: 1, stderr: expect.stringContaining('another run has asked for payload') });
    expect((await writes()).filter(({ resource }) => resource !== 'leases')).toEqual([]);
    expect(await site.tags('db', 'api', 'web')).toEqual(['3', '3', '3']);
  });

  it('waits for a kind whose CRD is not served yet', async () => {
    const site = siteOf(cluster, 'early');
    const payload = await payloadOf('early', '1', {
      api: { objects: [configMap('a')], resources: [widget('early', 'a')] },
    });
    const [proxy, crd] = [await startFaultProxy(cluster.kubeconfig), widgetCrd('early')];
    await cluster.apply({ ...crd, spec: { ...crd.spec, versions: [{ ...crd.spec.versions[0], served: false }] } });
    const applying = site.apply(payload, '--kubeconfig', proxy.kubeconfig);
    await expect.poll(() => proxy.requests.some(({ path }) => path === CRDS)).toBe(true);
    await cluster.apply(crd);
    expect((await applying).stdout).toContain('Version 1 is ready');
  });
});

describe('the controller', () => {
  it('counts an Event that repeats, and makes no request for the Pods of others', async () => {
    const site = siteOf(cluster, 'quiet');
    const payload = await payloadOf('quiet', '1', one(deployment('api'), configMap('settings')));
    await site.install(payload);
    const proxy = await startFaultProxy(await cluster.kubeconfigFor('quiet', 'quiet-bindata'));
    await site.startController(payload, ['--recheck-interval', '1h'], proxy.kubeconfig);
    await site.untilReady('1');
    const passes = () => proxy.requests.filter(({ path }) => path === site.installationPath).length;
    const counts = async () =>
      (
        await cluster.get('/api/v1/namespaces/default/events?fieldSelector=involvedObject.name=quiet,reason=Repaired')
      ).items.map(({ count }: any) => count);
    for (const count of [1, 2]) {
      await site.kubectl('delete', 'configmap', 'settings');
      await expect.poll(counts).toEqual([count]);
      await site.untilReady('1');
    }

    const [before, writes] = [passes(), await site.writesFromNow()];
    await cluster.apply({ ...deployment('theirs'), metadata: { name: 'theirs', namespace: 'quiet' } });
    for (const replicas of [2, 3, 4, 5, 6, 7, 8, 9]) {
      await cluster.patch(site.path('deployments', 'theirs'), { spec: { replicas } });
      await expect.poll(() => site.get('deployments', 'theirs')).toMatchObject({ status: { readyReplicas: replicas } });
    }
    // The last repair may still be followed by a pass or two.
    expect(passes() - before).toBeLessThan(4);
    expect((await writes()).filter(isPayloadWrite)).toEqual([]);
  });
});
