import { appendFileSync, cpSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync } from 'node:zlib';
import { beforeAll, describe, expect, it } from 'vitest';
import { bindata, PROGRAM, scratch, start } from '../support/cli.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { configMap, deployment, payloadOf, readsSecret, role, secret, threeStages } from '../support/product.ts';
import { webhooks, widget, widgetCrd } from '../support/product.ts';
import { ROOT, SOAK_ONLY } from '../support/shared.ts';
import { CLUSTER_ROLES, CRDS, isPayloadWrite, siteOf, WEBHOOKS } from '../support/site.ts';

const EXAMPLE = join(ROOT, 'bindata');

/** So that it is the server which refuses. */
const UNCHECKED = { defaults: { uncheckedFields: ['spec.template.spec'] } };

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ certManager: false });
});

describe('apply', () => {
  const example = () => siteOf(cluster, 'example', 'example-system');

  it('says that cert-manager is missing before any write', async () => {
    const writes = await example().writesFromNow();
    const result = await example().run('apply', '--payload', EXAMPLE);
    expect(result.code).toBe(1);
    expect(result.stderr).toContain('This payload needs cert-manager');
    expect(await writes()).toEqual([]);
  });

  it('installs in order, and then has nothing to write', async () => {
    await cluster.installCertManager();
    const site = example();
    const first = await site.writesFromNow();
    expect((await site.apply(EXAMPLE)).stdout).toBe('example: Version 1.0.0 is ready (26 created)\n');
    const order = (await first()).filter(isPayloadWrite).map(({ resource, name }) => `${resource}/${name}`);
    const landmarks = [
      'namespaces/example-system',
      'customresourcedefinitions/shops.example.com',
      'deployments/database-operator',
      'databases/orders',
      'deployments/queue-operator',
      'deployments/shop-operator',
      'validatingwebhookconfigurations/shop-operator-validating',
    ];
    expect([...new Set(order)].filter((write) => landmarks.includes(write))).toEqual(landmarks);
    expect((await cluster.get(`${WEBHOOKS}/shop-operator-validating`)).webhooks[0].clientConfig.caBundle).toBeTruthy();

    const second = await site.writesFromNow();
    const again = await site.apply(EXAMPLE, '--format', 'json');
    expect(JSON.parse(again.stdout)).toMatchObject({
      result: 'ready',
      changes: [],
      status: { deployedVersion: '1.0.0' },
    });
    expect(new Set((await second()).map((write) => write.resource))).toEqual(new Set(['leases']));
    expect((await site.run('plan', '--payload', EXAMPLE)).code).toBe(0);
  });

  it('has a status that kubectl and bindata show', async () => {
    await cluster.kubectl(['wait', '--for=condition=Ready', 'installation/example']);
    expect(await cluster.kubectl(['get', 'installations'])).toMatch(
      /example +1\.0\.0 +1\.0\.0 +True +Version 1\.0\.0 is ready/,
    );
    expect((await example().run('status')).stdout).toMatch(/ {2}shop-operator +Complete +1\.0\.0/);
    const typo = await example().run('status', 'exampel');
    expect([typo.code, typo.stderr]).toEqual([2, expect.stringContaining('Did you mean "example"?')]);

    const watch = start(process.execPath, [PROGRAM, 'status', 'example', '--watch'], {
      env: { KUBECONFIG: cluster.kubeconfig },
    });
    await expect.poll(() => watch.output.stdout).toContain('example: Ready');
    await example().set({ suspend: false });
    await expect.poll(() => watch.output.stdout).toContain('Is the controller running?');
    watch.child.kill('SIGINT');
    expect((await watch.done).code).toBe(0);
  });

  it('refuses a damaged payload, an unknown stage and an unreachable cluster, each with its exit code', async () => {
    const damaged = scratch();
    cpSync(EXAMPLE, damaged, { recursive: true });
    appendFileSync(join(damaged, 'crds/shops.example.com.yaml'), '# edited\n');
    const writes = await example().writesFromNow();
    for (const command of ['apply', 'controller']) {
      const result = await example().run(command, '--payload', damaged);
      expect([result.code, result.stderr]).toEqual([2, expect.stringContaining('shops.example.com.yaml: damaged')]);
    }
    const typo = await example().run('apply', '--payload', EXAMPLE, '--target-stage', 'mesaging');
    expect([typo.code, typo.stderr]).toEqual([2, expect.stringContaining('Did you mean "messaging"?')]);
    expect(await writes()).toEqual([]);

    const config = { 'current-context': 'a', contexts: [{ name: 'a', context: { cluster: 'a' } }] };
    const clusters = [{ name: 'a', cluster: { server: 'https://127.0.0.1:1' } }];
    const kubeconfig = join(scratch({ config: JSON.stringify({ ...config, clusters }) }), 'config');
    const down = await bindata(['apply', '--payload', EXAMPLE, '--kubeconfig', kubeconfig]);
    expect([down.code, down.stderr]).toEqual([
      3,
      expect.stringContaining('cannot reach the cluster at https://127.0.0.1:1'),
    ]);
  });

  it('times out saying what it waits for, while --no-wait does not wait', async () => {
    const site = siteOf(cluster, 'slow');
    const payload = await payloadOf(
      'slow',
      '1',
      threeStages('broken', {
        kinds: { objects: [widgetCrd('slow'), webhooks('slow', 'a')], resources: [widget('slow', 'main')] },
      }),
    );
    expect((await site.apply(payload, '--no-wait')).stdout).toContain('Version 1 is applied, and not yet ready');
    expect(await site.tags('db', 'api', 'web')).toEqual(['broken', 'broken', 'broken']);
    expect(await cluster.get('/apis/slow.example.com/v1/namespaces/default/widgets/main')).toBeDefined();
    expect(await site.status()).not.toHaveProperty('deployedVersion');

    const result = await site.run('apply', '--payload', payload, '--timeout', '5s');
    expect([result.code, result.stderr]).toEqual([1, expect.stringContaining('error: timed out')]);
    expect((await site.get('leases', 'slow-bindata')).spec.holderIdentity).toBeUndefined();
  });

  it('stalls on what the server will never accept, and leaves the later stages alone', async () => {
    const invalid = {
      stage: 'core',
      objects: [deployment('api', { container: { noSuchField: true } }), webhooks('invalid', 'a')],
    };
    const site = siteOf(cluster, 'invalid');
    const payload = await payloadOf('invalid', '1', threeStages('1', { api: invalid }), UNCHECKED);
    const result = await site.run('apply', '--payload', payload, '--no-wait');
    expect(await cluster.get(`${WEBHOOKS}/invalid`)).toBeUndefined();
    expect([result.code, result.stderr]).toEqual([
      1,
      expect.stringMatching(/error: api: cannot create Deployment invalid\/api.*noSuchField/),
    ]);
    expect(await site.tags('db', 'api', 'web')).toEqual(['1', undefined, undefined]);
  });

  it('stalls at once on a value that the server cannot convert', async () => {
    const payload = await payloadOf(
      'sized',
      '1',
      {
        api: { objects: [deployment('api', { pod: { overhead: { cpu: 'lots' } } })] },
      },
      UNCHECKED,
    );
    const result = await siteOf(cluster, 'sized').run('apply', '--payload', payload);
    expect([result.code, result.stderr]).toEqual([
      1,
      expect.stringMatching(/error: api: cannot create .*quantities must match/),
    ]);
  });

  it('keeps a failed Job as the reason to stall, though it asks to be cleaned up', async () => {
    const site = siteOf(cluster, 'chore');
    const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'broken' }] } };
    const spec = { template, activeDeadlineSeconds: 1, ttlSecondsAfterFinished: 0 };
    const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'migrate' }, spec };
    const payload = await payloadOf('chore', '1', threeStages('1', { db: { stage: 'data', objects: [job] } }));
    for (const _run of [1, 2])
      expect((await site.run('apply', '--payload', payload)).stderr).toContain('error: db: Job chore/migrate failed');
    expect(await site.tags('api')).toEqual([undefined]);
  });

  it('repairs and trims a Secret given as stringData, and stores a lost revision again', async () => {
    const site = siteOf(cluster, 'plain');
    const version = (tag: string, stringData: object, more = {}) =>
      payloadOf('plain', tag, {
        api: { objects: [{ ...secret('login', ''), data: undefined, stringData }, deployment('api', more)] },
      });
    const first = await version('1', { old: 'a', new: 'é' }, readsSecret('login'));
    await site.apply(first);
    await site.kubectl('patch', 'secret', 'login', '-p', '{"data":{"new":null}}');
    await site.kubectl('delete', 'secret', 'plain-bindata-revision-0-0');
    await site.apply(first);
    expect((await site.get('secrets', 'login')).data).toEqual({ old: 'YQ==', new: 'w6k=' });
    expect(await site.get('secrets', 'plain-bindata-revision-0-0')).toBeDefined();

    await site.apply(await version('2', { new: 'é' }));
    expect([(await site.get('secrets', 'login')).data, (await site.status()).secretHashes]).toEqual([
      { new: 'w6k=' },
      {},
    ]);
  });

  it('installs a CRD that is too large to send as YAML', SOAK_ONLY, async () => {
    let schema: object = { type: 'string', enum: Array.from({ length: 25_000 }, (_item, n) => `v${n}`) };
    for (let depth = 0; depth < 30; depth++) schema = { type: 'object', properties: { inner: schema } };
    const payload = await payloadOf('deep', '1', { kinds: { objects: [widgetCrd('deep', { inner: schema })] } });
    expect(statSync(join(payload, 'crds/widgets.deep.example.com.yaml')).size).toBeGreaterThan(3 * 2 ** 20);
    await siteOf(cluster, 'deep').apply(payload);
  });

  it('never takes an object of another Installation', async () => {
    const operators = { one: { objects: [role('contested', 'pods', 'ClusterRole')] } };
    await siteOf(cluster, 'owner').apply(await payloadOf('owner', '1', operators));
    const result = await siteOf(cluster, 'rival').run(
      'apply',
      '--adopt',
      '--payload',
      await payloadOf('rival', '1', operators),
    );
    expect([result.code, result.stderr]).toEqual([1, expect.stringContaining('belongs to the Installation "owner"')]);
    expect((await cluster.get(`${CLUSTER_ROLES}/contested`)).metadata.labels['bindata.dev/installation']).toBe('owner');
  });

  it('refuses an inventory of a later release, and finds its objects again without one', async () => {
    const site = siteOf(cluster, 'records');
    const payload = await payloadOf('records', '1', { one: { objects: [configMap('settings')] } });
    await site.apply(payload);
    const newer = brotliCompressSync(JSON.stringify({ formatVersion: 99 })).toString('base64');
    await cluster.patch(site.path('secrets', 'records-bindata-inventory'), { data: { 'inventory.json.br': newer } });
    const result = await site.run('apply', '--payload', payload);
    expect([result.code, result.stderr]).toEqual([2, expect.stringContaining('format version 99 is newer')]);

    const before = await site.get('configmaps', 'settings');
    await site.kubectl('delete', 'secret', 'records-bindata-inventory');
    await site.apply(payload);
    expect(await site.get('configmaps', 'settings')).toEqual(before);
  });
});

describe('plan', () => {
  it('shows field changes and stray additions, hides Secret values, and writes nothing', async () => {
    const site = siteOf(cluster, 'planned');
    const version = (tag: string, ...more: object[]) =>
      payloadOf('planned', tag, {
        api: { objects: [deployment('api', { tag }), secret('login', `hunter${tag}`), ...more] },
      });
    await site.apply(await version('1', configMap('old')));
    await site.kubectl('set', 'env', 'deployment/api', 'DEBUG=1');
    const next = await version('2', configMap('new'));

    const writes = await site.writesFromNow();
    const { code, stdout } = await site.run('plan', '--payload', next);
    const json = await site.run('plan', '--payload', next, '--format', 'json');
    expect((await writes()).filter((write) => !write.dryRun)).toEqual([]);
    expect(code).toBe(1);
    expect(stdout).toContain('containers[manager].image: "registry.example.com/api:1" -> "registry.example.com/api:2"');
    expect(stdout).toContain('- spec.template.spec.containers[manager].env[DEBUG]');
    expect(stdout).toContain('~ data.password: "(hidden)" -> "(hidden)"');
    for (const value of ['hunter1', 'hunter2']) expect(stdout + json.stdout).not.toContain(btoa(value));

    const brief = (output: string) =>
      JSON.parse(output)
        .changes.map((c: any) => `${c.action} ${c.name}`)
        .toSorted();
    expect(brief(json.stdout)).toEqual(['create new', 'prune old', 'update api', 'update login']);
    expect(brief((await site.apply(next, '--format', 'json')).stdout)).toEqual(brief(json.stdout));
  });
});

describe('uninstall', () => {
  it('removes webhooks first and then in reverse, and keeps the data unless told otherwise', async () => {
    const site = siteOf(cluster, 'leaving');
    const db = {
      stage: 'data',
      objects: [deployment('db'), widgetCrd('leaving'), webhooks('leaving', 'a'), configMap('settings')],
      resources: [
        widget('leaving', 'main'),
        { apiVersion: 'cert-manager.io/v1', kind: 'Issuer', metadata: { name: 'kept' }, spec: { selfSigned: {} } },
      ],
    };
    const payload = await payloadOf('leaving', '1', threeStages('1', { db }));
    await site.apply(payload);
    const main = '/apis/leaving.example.com/v1/namespaces/default/widgets/main';
    const { uid } = (await cluster.get(main)).metadata;

    const before = (await cluster.writes()).length;
    expect((await site.run('uninstall', 'leaving')).stdout).toBe(
      'leaving is uninstalled. Kept: 1 CRD, with all custom resources.\n',
    );
    const deleted = (await cluster.writes())
      .slice(before)
      .filter((write) => write.verb === 'delete' && write.code === 200 && isPayloadWrite(write))
      .filter(({ resource }) => resource !== 'pods' && resource !== 'replicasets');
    expect(deleted.map((write) => write.name)).toEqual(['leaving', 'web', 'api', 'db', 'settings']);
    expect((await site.get('secrets')).items).toEqual([]);
    expect(await site.get('leases', 'leaving-bindata')).toBeUndefined();
    expect(await cluster.kubectl(['get', 'validatingadmissionpolicies', '-o', 'name'])).not.toContain('leaving');

    await site.apply(payload);
    expect((await cluster.get(main)).metadata.uid).toBe(uid);
    expect((await site.run('uninstall', 'leaving', '--delete-crds')).code).toBe(0);
    expect(await cluster.get(`${CRDS}/widgets.leaving.example.com`)).toBeUndefined();
    expect((await site.run('uninstall', 'nothing')).code).toBe(2);
  });
});
