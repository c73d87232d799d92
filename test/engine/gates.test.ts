import { randomBytes } from 'node:crypto';
import { beforeAll, describe, expect, it } from 'vitest';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { startFaultProxy } from '../support/fault-proxy.ts';
import { configMap, deployment, payloadOf, threeStages, webhooks, widget, widgetCrd } from '../support/product.ts';
import { SOAK_ONLY } from '../support/shared.ts';
import { GATE, isPayloadWrite, PAUSE, siteOf, WEBHOOKS } from '../support/site.ts';

const PAUSED = 'Infrastructure ready - deployment paused. Remove annotation to resume deployment of services';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ certManager: false });
});

describe('pausing after infrastructure', () => {
  it('pauses, waits and resumes, with a message for each', async () => {
    const site = siteOf(cluster, 'pause');
    const payload = await payloadOf('pause', '1', {
      'db-operator': {
        stage: 'data',
        objects: [deployment('db-operator'), widgetCrd('pause')],
        resources: [widget('pause', 'main')],
      },
      'queue-operator': { stage: 'data', objects: [deployment('queue-operator')] },
      'cache-operator': { stage: 'data', objects: [deployment('cache-operator')] },
      api: { stage: 'core', objects: [deployment('api')] },
      web: { objects: [deployment('web')] },
    });
    await site.install(payload);
    // As a GitOps tool does it, which can remove the annotation only while it still owns it.
    const sync = (annotations?: object) =>
      cluster.kubectl(
        ['apply', '--server-side', '--field-manager=gitops', '-f', '-'],
        JSON.stringify({
          apiVersion: 'bindata.dev/v1alpha1',
          kind: 'Installation',
          metadata: { name: 'pause', annotations },
        }),
      );
    await sync({ [PAUSE]: 'infrastructure-only' });
    await site.set({ operators: { 'cache-operator': { enabled: false } } });
    const release = cluster.hold();
    await site.startController(payload);
    const message = 'Infrastructure in progress - waiting for: db-operator, queue-operator';
    await site.until('InfrastructureReady', { status: 'False', reason: 'Requested', message });

    release();
    await site.kubectl('wait', '--for=condition=InfrastructureReady', 'installation/pause', '--timeout=90s');
    expect(await site.condition('InfrastructureReady')).toMatchObject({ status: 'True', message: PAUSED });
    expect(await site.condition('Ready')).toMatchObject({ status: 'False', message: PAUSED });
    expect(await site.condition('Paused')).toMatchObject({ status: 'True' });
    for (const type of ['StageCoreReady', 'StageEdgeReady'])
      expect(await site.condition(type)).toMatchObject({ status: 'Unknown' });
    expect(await cluster.get('/apis/pause.example.com/v1/namespaces/default/widgets/main')).toBeDefined();
    expect(await site.tags('api', 'web')).toEqual([undefined, undefined]);

    await sync();
    await site.untilReady('1');
    expect(await site.condition('InfrastructureReady')).toMatchObject({
      status: 'True',
      message: 'Infrastructure ready',
    });

    await site.annotate(PAUSE, 'infrastructure-only');
    await site.set({ suspend: false });
    await site.untilReady('1');
    expect(await site.tags('api', 'web')).toEqual(['1', '1']);
    await expect(site.annotate(PAUSE, 'infra')).rejects.toThrow('the only value is');
  });
});

describe('gates', () => {
  it('work through apply and show in plan and status', async () => {
    const site = siteOf(cluster, 'cli');
    const [one, two] = [await payloadOf('cli', '1', threeStages('1')), await payloadOf('cli', '2', threeStages('2'))];
    expect((await site.apply(one, '--infrastructure-only')).stdout).toContain(PAUSED);
    await site.apply(one, '--resume');

    const planned = JSON.parse(
      (await site.run('plan', '--payload', two, '--target-stage', 'core', '--format', 'json')).stdout,
    );
    expect(planned).toMatchObject({
      changes: [{ name: 'db' }, { name: 'api' }],
      held: expect.stringContaining('after stage core'),
    });
    await site.apply(two, '--target-stage', 'core');
    expect(await site.tags('db', 'api', 'web')).toEqual(['2', '2', '1']);
    expect((await site.run('status', 'cli')).stdout).toMatch(/cli: Paused\. Update to 2 is held[^]* web +Held +1/);

    const back = await site.run('apply', '--payload', two, '--target-stage', 'data');
    expect([back.code, back.stderr]).toEqual([2, expect.stringContaining('has already reached stage "core"')]);
    await site.apply(two, '--resume');
    await site.set({ targetVersion: '1' });
    await site.apply(two);
    expect(await site.tags('db', 'api', 'web')).toEqual(['1', '1', '1']);
  });

  it(
    'follow targetVersion, hold the next update too, and hold everything on a value that slipped through',
    SOAK_ONLY,
    async () => {
      const site = siteOf(cluster, 'pinned');
      await site.deploy(await payloadOf('pinned', '1', threeStages('1')));
      await site.untilReady('1');
      await site.set({ targetVersion: '1' });
      const writes = await site.writesFromNow();
      await site.deploy(await payloadOf('pinned', '2', threeStages('2')));
      await site.untilReady('1');
      expect(await site.status()).toMatchObject({ availableVersion: '2', deployedVersion: '1' });
      await site.set({ targetVersion: '7' });
      await site.until('Stalled', {
        status: 'True',
        message: 'spec.targetVersion "7" is unknown. Known versions: 1, 2',
      });

      await site.kubectl('delete', 'validatingadmissionpolicybinding', 'pinned-bindata');
      await expect.poll(() => site.annotate(GATE, 'tyop')).toBeDefined();
      await site.set({ targetVersion: '2' });
      await site.until('Stalled', {
        reason: 'InvalidAnnotation',
        message: expect.stringContaining('Use one of: data, core, edge'),
      });
      expect((await writes()).filter(isPayloadWrite)).toEqual([]);

      await site.annotate(GATE, 'edge');
      await site.untilReady('2');
      await site.annotate(GATE, 'data');
      await site.set({ targetVersion: '1' });
      await site.until('StageCoreReady', { status: 'False', reason: 'Requested' });
      expect(await site.tags('db', 'api', 'web')).toEqual(['1', '2', '2']);
      expect(await site.status()).toMatchObject({ deployedVersion: '2', targetVersion: '1' });
    },
  );

  it('converge when a third version with other stages arrives in mid-update', SOAK_ONLY, async () => {
    const site = siteOf(cluster, 'third');
    const web = (tag: string, ...more: object[]) => ({ stage: 'edge', objects: [deployment('web', { tag }), ...more] });
    await site.deploy(
      await payloadOf(
        'third',
        '1',
        threeStages('1', { web: web('1', webhooks('third', 'a'), configMap('only-in-1')) }),
      ),
    );
    await site.untilReady('1');
    await site.annotate(GATE, 'core');
    const db = { stage: 'data', objects: [deployment('db', { tag: '2' }), configMap('only-in-2')] };
    await site.deploy(await payloadOf('third', '2', threeStages('2', { db })));
    await site.until('Paused', { status: 'True' });

    await site.annotate(GATE, 'core');
    const stages = [{ name: 'storage' }, { name: 'auth' }, { name: 'core' }, { name: 'front' }];
    const operators = {
      db: { stage: 'storage', objects: [deployment('db', { tag: '3' })] },
      login: { stage: 'auth', objects: [deployment('login', { tag: '3' })] },
      api: { stage: 'core', objects: [deployment('api', { tag: '3' })] },
      web: { ...web('3'), stage: 'front' },
    };
    await site.deploy(await payloadOf('third', '3', operators, { stages }));
    await site.until('StageFrontReady', { status: 'False', reason: 'Requested' });
    await site.kubectl('delete', 'configmap', 'only-in-1', 'only-in-2');
    await site.set({ operators: { web: { replicas: 2 } } });
    await expect.poll(async () => (await site.get('deployments', 'web')).spec.replicas).toBe(2);
    for (const name of ['only-in-1', 'only-in-2']) await expect.poll(() => site.get('configmaps', name)).toBeDefined();
    expect(await site.tags('db', 'login', 'api', 'web')).toEqual(['3', '3', '3', '1']);

    const writes = await site.writesFromNow();
    await site.annotate(GATE, null);
    await site.untilReady('3');
    expect(
      (await writes())
        .filter(isPayloadWrite)
        .map(({ name }) => name)
        .slice(0, 2),
    ).toEqual(['third', 'web']);
    expect(await cluster.get(`${WEBHOOKS}/third`)).toBeUndefined();
    expect(await site.kubectl('get', 'configmaps', '-o', 'name')).not.toContain('only-in');
    expect(await site.condition('StageEdgeReady')).toBeUndefined();
    await expect.poll(() => site.get('roles', 'third-bindata-retained')).toBeUndefined();
  });
});

describe('a gate that is set while a pass is under way', () => {
  it('is not passed', async () => {
    const site = siteOf(cluster, 'raced');
    await site.apply(await payloadOf('raced', '1', threeStages('1')));
    const proxy = await startFaultProxy(cluster.kubeconfig);
    // The engine has read the Installation by the time it stores the new revision.
    proxy.afterWrite(1, () => site.annotate(PAUSE, 'infrastructure-only'), {
      where: ({ path }) => path.includes('-revision-'),
    });
    await site.apply(await payloadOf('raced', '2', threeStages('2')), '--no-wait', '--kubeconfig', proxy.kubeconfig);
    expect(await site.tags('db', 'api', 'web')).toEqual(['2', '1', '1']);
  });
});

describe('revisions', () => {
  it('are split over Secrets when large, and only the last few are kept', SOAK_ONLY, async () => {
    const site = siteOf(cluster, 'history');
    const noise = ['a', 'b', 'c'].map((name) => configMap(name, { noise: randomBytes(400_000).toString('base64') }));
    await site.apply(await payloadOf('history', 'large', { one: { objects: noise } }));
    const stored = async () => (await site.kubectl('get', 'secrets', '-o', 'name')).match(/revision-\d-\d/g);
    expect(await stored()).toEqual(['revision-0-0', 'revision-0-1']);

    const small = (version: string) =>
      payloadOf('history', version, { one: { objects: [configMap('a', { version })] } });
    const first = await small('1');
    await site.apply(first);
    await site.set({ targetVersion: 'large' });
    await site.apply(first);
    expect((await site.get('configmaps', 'c')).data).toEqual(noise[2]!.data);

    await site.set({ targetVersion: null });
    for (const version of ['2', '3', '4', '5']) await site.apply(await small(version));
    expect((await site.status()).knownVersions).toEqual(['1', '2', '3', '4', '5']);
    expect(await stored()).toHaveLength(5);
  });
});
