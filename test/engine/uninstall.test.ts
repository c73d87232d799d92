import { beforeAll, describe, expect, it } from 'vitest';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { expectAsPlanned } from '../support/planned-writes.ts';
import { configMap, deployment, payloadOf, readsSecret, secret, webhooks } from '../support/product.ts';
import { widget, widgetCrd, type Operators } from '../support/product.ts';
import { SOAK_ONLY } from '../support/shared.ts';
import { CRDS, siteOf, WEBHOOKS } from '../support/site.ts';
import { onTerminal } from '../support/terminal.ts';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ certManager: false });
});

async function installed(name: string, objects: object[], rest: Partial<Operators[string]> = {}) {
  const site = siteOf(cluster, name);
  const payload = await payloadOf(name, '1', { api: { objects, ...rest } });
  await site.apply(payload);
  return { ...site, payload };
}

const widgetsOf = async (product: string) => (await cluster.get(`/apis/${product}.example.com/v1/widgets`))?.items;
const withMetadata = (object: any, metadata: object) => ({ ...object, metadata: { ...object.metadata, ...metadata } });
const finalized = (product: string, name: string) =>
  withMetadata(widget(product, name), { finalizers: ['example.com/clean-up'] });

describe('on a terminal', () => {
  const uninstall = (name: string, ...flags: string[]) => [
    'uninstall',
    name,
    '--kubeconfig',
    cluster.kubeconfig,
    ...flags,
  ];

  it('lists what will go and where, and goes on only after a yes', async () => {
    const site = await installed('asks', [deployment('api'), widgetCrd('asks'), configMap('a'), configMap('b')]);
    await cluster.apply(['a', 'b', 'c'].map((name) => widget('asks', name)));
    const clusterName = await cluster.kubectl(['config', 'view', '-o', 'jsonpath={.clusters[0].name}']);
    const writes = await site.writesFromNow();

    const declined = await onTerminal(uninstall('asks', '--delete-crds'), 'n\n');
    expect(declined.code).toBe(1);
    expect(declined.screen).toMatch(/^ {2}2 ConfigMap +asks\/a, asks\/b$/m);
    expect(declined.screen).toMatch(/^ {2}widgets.asks.example.com +3 custom resources$/m);
    expect(declined.screen).toMatch(new RegExp(`from the cluster "${clusterName}" \\(.*${cluster.server}\\)\\? `));
    const [enter, endOfInput, interrupt] = ['\n', '\u0004', '\u0003'];
    for (const keys of [enter, endOfInput, interrupt]) {
      const { code, screen } = await onTerminal(uninstall('asks'), keys);
      expect(screen).toContain('It keeps 1 CRD with 3 custom resources.');
      expect(code).not.toBe(0);
    }
    expect((await onTerminal(uninstall('asks'), 'no\n', '2>/dev/null')).code).toBe(1);
    expect(await writes()).toEqual([]);

    expect(await onTerminal(uninstall('asks'), 'y\n')).toMatchObject({ code: 0 });
    expect(await site.get('deployments', 'api')).toBeUndefined();
    expect(await widgetsOf('asks')).toHaveLength(3);

    const unasked = await onTerminal(uninstall('asks', '--delete-crds', '--yes'), 'n\n');
    expect(unasked).toEqual({ code: 0, screen: expect.not.stringContaining('[y/N]') });
    expect(await cluster.get(`${CRDS}/widgets.asks.example.com`)).toBeUndefined();
  });
});

describe('--delete-crds', () => {
  it('refuses a CRD that other Installations use, until they are uninstalled', SOAK_ONLY, async () => {
    const owner = await installed('owner', [widgetCrd('owner')]);
    const rules = [{ apiGroups: ['owner.example.com'], resources: ['widgets'], verbs: ['watch'] }];
    await installed('lodger', [configMap('a')]);
    await installed('reader', [
      { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', metadata: { name: 'r' }, rules },
    ]);
    await installed('shipper', [configMap('a')], { resources: [widget('owner', 'shipped')] });
    await cluster.apply(withMetadata(widget('owner', 'theirs'), { namespace: 'lodger' }));

    const writes = await owner.writesFromNow();
    for (const flags of [[], ['--dry-run']]) {
      const { code, stderr } = await owner.run('uninstall', 'owner', '--delete-crds', ...flags);
      expect(code).toBe(1);
      expect(stderr.match(/(?<=is used by the Installation ).*/g)).toEqual([
        '"lodger": Widget lodger/theirs is in its namespace',
        '"reader": Role reader/r gives it access to the resources',
        '"shipper": its payload has Widget default/shipped',
      ]);
      expect(stderr).toContain('first run "bindata uninstall lodger"');
    }
    expect(await writes()).toEqual([]);

    for (const name of ['lodger', 'reader', 'shipper']) expect((await owner.run('uninstall', name)).code).toBe(0);
    const { stdout } = await owner.run('uninstall', 'owner', '--delete-crds', '--dry-run');
    expect(stdout).toContain('widgets.owner.example.com: deletes it, and 2 resources of its kind');
    expect((await owner.run('uninstall', 'owner', '--delete-crds')).code).toBe(0);
    expect(await cluster.get(`${CRDS}/widgets.owner.example.com`)).toBeUndefined();
  });

  it('names the finalizer and its resources when time is up, and gives a way on', SOAK_ONLY, async () => {
    const site = await installed('slow', [widgetCrd('slow')], { resources: [widget('slow', 'shipped')] });
    await cluster.apply(finalized('slow', 'stuck'));
    let stderr = '';
    // On a busy machine, time can be up before the deletion has begun.
    await expect
      .poll(async () => ({ stderr } = await site.run('uninstall', 'slow', '--delete-crds', '--timeout', '3s')).stderr)
      .toContain('waits for 1 resource (Widget default/stuck) with the finalizer example.com/clean-up');
    expect(stderr).toContain('error: timed out');
    expect(stderr).not.toContain('Nothing is lost');

    const remedy = /run: kubectl (.*)/.exec(stderr)![1]!.replace('NAMESPACE', 'default').replace('NAME', 'stuck');
    await cluster.kubectl(remedy.replaceAll("'", '').split(' '));
    const done = await site.run('uninstall', 'slow', '--delete-crds');
    expect(done).toMatchObject({ code: 0, stderr: expect.not.stringContaining('warning') });
  });
});

describe('what stays', () => {
  const claim = {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'data' },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  };
  const KEPT = ['claim', 'filled', 'hooks', 'marked', 'used'];

  /** One object for each reason to be kept, and two that go. */
  async function withKeptObjects(name: string, deploy = false) {
    const site = siteOf(cluster, name);
    const payload = await payloadOf(name, '1', {
      api: {
        objects: [
          deployment('api', readsSecret('own')),
          ...['own', 'filled', 'used'].map((each) => secret(each, 'a')),
          configMap('marked'),
          webhooks(`${name}-hooks`, 'a'),
          withMetadata(claim, { name: 'claim' }),
          widgetCrd(name),
        ],
      },
    });
    await (deploy ? site.deploy(payload) : site.apply(payload));
    await site.untilReady();
    const hooks = `validatingwebhookconfiguration/${name}-hooks`;
    await site.kubectl('annotate', 'configmap/marked', hooks, 'helm.sh/resource-policy=keep');
    await site.kubectl('patch', 'secret/filled', '--field-manager=operator', '-p', '{"stringData":{"key":"b"}}');
    await cluster.apply([
      withMetadata(deployment('operand', readsSecret('used')), { namespace: name }),
      finalized(name, 'a'),
      finalized(name, 'b'),
    ]);
    await expect.poll(async () => (await site.get('pods')).items).toHaveLength(deploy ? 3 : 2);

    async function expectKept(output: string) {
      const removals = [...output.matchAll(/To remove it, run: kubectl delete (\S+) ([\w-]+)/g)];
      expect(removals.map((match) => match[2]!.replace(`${name}-`, '')).toSorted()).toEqual(KEPT);
      await site.kubectl('get', ...removals.map(([, kind, object]) => `${kind}/${object}`));
      expect((await cluster.get(`${WEBHOOKS}/${name}-hooks`)).metadata.ownerReferences).toBeUndefined();
      expect(output).toMatch(/No operator is left for 2 resources .* with the finalizer example.com\/clean-up/);
      expect((await site.get('secrets')).items.map((item: any) => item.metadata.name)).toEqual(['filled', 'used']);
      expect(await site.get('deployments', 'api')).toBeUndefined();
    }
    return { site, expectKept };
  }

  it.each([
    ['with', 'listed'],
    ['without', 'lost'],
  ])('is named with the way to remove it, %s an inventory', async (has, name) => {
    const { site, expectKept } = await withKeptObjects(name);
    if (has === 'without') await site.kubectl('delete', 'secret', `${name}-bindata-inventory`);
    const forecast = JSON.parse((await site.run('uninstall', name, '--dry-run', '--format', 'json')).stdout);
    const writes = await site.writesFromNow();
    const { code, stdout, stderr } = await site.run('uninstall', name, '--format', 'json');
    expect(code, stderr).toBe(0);
    expectAsPlanned(forecast.steps, await writes());
    expect(JSON.parse(stdout).notices).toEqual(forecast.notices);
    await expectKept(stderr);
  });

  it('is named by the command and in the log when a controller does the work', SOAK_ONLY, async () => {
    const { site, expectKept } = await withKeptObjects('logged', true);
    await expect
      .poll(async () => (await cluster.get(`${WEBHOOKS}/logged-hooks`)).metadata.ownerReferences)
      .toBeUndefined();
    const { code, stderr } = await site.run('uninstall', 'logged');
    expect(code, stderr).toBe(0);
    await expectKept(stderr);
    await expectKept((await site.stopController())!.stdout);
  });

  it('includes a Secret that gains a value after the plan was made', SOAK_ONLY, async () => {
    const site = await installed('late', [widgetCrd('late'), secret('login', 'a'), configMap('settings')]);
    await cluster.apply(finalized('late', 'a'));
    const uninstalling = site.run('uninstall', 'late', '--delete-crds');
    await expect.poll(async () => (await widgetsOf('late'))[0].metadata.deletionTimestamp).toBeDefined();
    await site.kubectl('patch', 'secret/login', '--field-manager=operator', '-p', '{"stringData":{"backup":"b"}}');
    await cluster.patch('/apis/late.example.com/v1/namespaces/default/widgets/a', { metadata: { finalizers: null } });

    const { code, stderr } = await uninstalling;
    expect(code, stderr).toBe(0);
    expect(stderr).toMatch(/Secret late\/login is not deleted, because .*\(backup\)\. To remove it, run: /);
    expect((await site.get('secrets')).items.map((item: any) => item.metadata.name)).toEqual(['login']);
    expect(await site.get('configmaps', 'settings')).toBeUndefined();
  });
});

it('apply claims that nothing is lost only while no loss is allowed', async () => {
  const site = siteOf(cluster, 'claims');
  const payload = await payloadOf('claims', '1', { api: { objects: [deployment('api', { tag: 'broken' })] } });
  const ending = async (...flags: string[]) =>
    (await site.run('apply', '--payload', payload, '--timeout', '2s', ...flags)).stderr;
  expect(await ending()).toContain('Nothing is lost');
  await expect
    .poll(() => ending('--allow-data-loss', 'widgets.example.com'))
    .toMatch(/timed out.*\n {2}Data of widgets.example.com may be gone, as allowDataLoss permits\. Run the/);
});

it('a new install takes back the values for which an uninstall kept an object', async () => {
  const site = siteOf(cluster, 'again');
  const payload = await payloadOf('again', '1', { app: { objects: [configMap('state', { a: '1' })] } });
  await site.apply(payload);
  await site.kubectl('patch', 'configmap', 'state', '--patch', JSON.stringify({ data: { a: '2', note: 'by hand' } }));
  await site.run('uninstall', 'again');
  const stopped = await site.run('apply', '--payload', payload);
  expect([stopped.code, stopped.stderr]).toEqual([1, expect.stringContaining('would overwrite the value of a')]);

  await site.apply(payload, '--allow-data-loss', 'ConfigMap/again/state');
  await site.apply(payload);
  expect((await site.get('configmaps', 'state')).data).toEqual({ a: '1', note: 'by hand' });
});
