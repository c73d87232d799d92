import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { configMap, deployment, payloadOf, readsSecret, role, threeStages } from '../support/product.ts';
import { webhooks, widget, widgetCrd } from '../support/product.ts';
import { SOAK_ONLY } from '../support/shared.ts';
import { CLUSTER_ROLES, CRDS, isPayloadWrite, siteOf, WEBHOOKS } from '../support/site.ts';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster();
});

const logOf = (controller: { output: { stdout: string } }) =>
  controller.output.stdout
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

async function fetchFrom(controller: { output: { stdout: string } }, path: string) {
  await expect.poll(() => logOf(controller).length).toBeGreaterThan(0);
  return fetch(`http://127.0.0.1:${logOf(controller)[0].address.port}${path}`);
}

describe('rollouts', () => {
  it('reports a broken update as progressing and then stuck, holds later stages, and recovers', async () => {
    const site = siteOf(cluster, 'stuck');
    await site.deploy(await payloadOf('stuck', '1', threeStages('1')));
    await site.untilReady('1');

    const api = { stage: 'core', objects: [deployment('api', { tag: 'broken', spec: { replicas: 4 } })] };
    await site.deploy(
      await payloadOf('stuck', '2', threeStages('2', { api })),
      '--wait-timeout',
      '1s',
      '--recheck-interval',
      '1s',
    );
    const progress = /^api: rollout status: \d\/4 replicas updated \(Pod api-.*: ImagePullBackOff/;
    await site.until('Ready', { status: 'False', reason: 'StillWaiting', message: expect.stringMatching(progress) });
    expect(await site.condition('Stalled')).toMatchObject({ status: 'False' });
    expect(await site.condition('StageEdgeReady')).toMatchObject({ status: 'Unknown', message: 'api not yet ready' });

    const impatient = {
      stage: 'core',
      objects: [deployment('api', { tag: 'broken', spec: { progressDeadlineSeconds: 1 } })],
    };
    await site.deploy(await payloadOf('stuck', '3', threeStages('2', { api: impatient })));
    const timedOut =
      /^api ProgressDeadlineExceeded - ReplicaSet "api-\w+" has timed out progressing\..*ImagePullBackOff/;
    await site.until('Stalled', {
      status: 'True',
      reason: 'ProgressDeadlineExceeded',
      message: expect.stringMatching(timedOut),
    });
    expect(await site.condition('Ready')).toMatchObject({ status: 'False' });
    expect((await site.get('deployments', 'api')).status.availableReplicas).toBe(1);
    expect(await site.status()).toMatchObject({ deployedVersion: '1', availableVersion: '3' });
    expect(await site.tags('db', 'web')).toEqual(['2', '1']);

    await site.deploy(await payloadOf('stuck', '4', threeStages('4')));
    await site.untilReady('4');
    expect(await site.tags('db', 'api', 'web')).toEqual(['4', '4', '4']);
    await expect
      .poll(() => cluster.kubectl(['get', 'events']))
      .toMatch(/Warning +ProgressDeadlineExceeded +installation\/stuck/);
  });

  it('judges StatefulSets and DaemonSets too, and names a missing Secret', SOAK_ONLY, async () => {
    const site = siteOf(cluster, 'sets');
    const pod = { volumes: [{ name: 'key', secret: { secretName: 'key' } }] };
    const container = { volumeMounts: [{ name: 'key', mountPath: '/key' }] };
    const objects = [
      { ...deployment('store', { pod, container }), kind: 'StatefulSet' },
      { ...deployment('agent'), kind: 'DaemonSet' },
    ];
    await site.deploy(
      await payloadOf('sets', '1', { one: { objects } }),
      '--progress-deadline',
      '2s',
      '--recheck-interval',
      '1s',
    );
    const message = expect.stringMatching(
      /^store ProgressDeadlineExceeded - Pod "store-0".*Secret sets\/key does not exist/,
    );
    await site.until('Stalled', { status: 'True', message });
    await site.kubectl('create', 'secret', 'generic', 'key');
    await site.untilReady('1');
  });

  it('is not Ready on the status of a controller with another payload', async () => {
    const site = siteOf(cluster, 'digest');
    await site.deploy(await payloadOf('digest', '1', threeStages('1')));
    await site.untilReady('1');
    await site.install(await payloadOf('digest', '2', threeStages('2')));
    await site.until('Ready', { status: 'False', reason: 'WaitingForController' });
    expect(await site.condition('Stalled')).toMatchObject({ status: 'False' });
  });
});

describe('drift', () => {
  it('removes what people add, and leaves what controllers and restarts set', async () => {
    const site = siteOf(cluster, 'drift');
    const env = [{ name: 'MODE', value: 'safe' }];
    const objects = [
      deployment('api', { container: { env }, spec: { replicas: 1 } }),
      configMap('settings', { a: '1' }),
    ];
    await site.deploy(await payloadOf('drift', '1', { api: { objects } }));
    await site.untilReady();
    const spec = async () => (await site.get('deployments', 'api')).spec;
    const wanted = await spec();

    const sidecar = { name: 'sidecar', image: 'debug' };
    const fromField = { name: 'MODE', value: null, valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } };
    const containers = [sidecar, { name: 'manager', env: [fromField] }];
    for (const edit of [
      ['set', 'env', 'deployment/api', 'DEBUG=1'],
      ['patch', 'deployment/api', '-p', JSON.stringify({ spec: { paused: true, template: { spec: { containers } } } })],
      ['scale', 'deployment/api', '--replicas=0'],
    ]) {
      await site.kubectl(...edit);
      await expect.poll(spec).toEqual(wanted);
    }

    await site.kubectl('rollout', 'restart', 'deployment/api');
    await site.kubectl('annotate', 'deployment/api', 'note=mine');
    await cluster.patch(`${site.path('deployments', 'api')}/scale?fieldManager=autoscaler`, { spec: { replicas: 3 } });
    await cluster.patch(`${site.path('deployments', 'api')}?fieldManager=mesh`, {
      metadata: { labels: { mesh: 'on' } },
    });
    await site.kubectl('set', 'image', 'deployment/api', 'manager=other');
    await expect.poll(() => site.tags('api')).toEqual(['1']);
    expect(await site.get('deployments', 'api')).toMatchObject({
      metadata: { labels: { mesh: 'on' }, annotations: { note: 'mine' } },
      spec: {
        replicas: 3,
        template: { metadata: { annotations: { 'kubectl.kubernetes.io/restartedAt': expect.any(String) } } },
      },
    });

    await site.kubectl('annotate', 'configmap/settings', 'bindata.dev/unmanaged=true');
    await site.kubectl('patch', 'configmap/settings', '-p', '{"data":{"a":"2","b":"3"}}');
    await site.set({ suspend: false });
    await site.untilReady();
    expect(await site.notices()).toContain('ConfigMap drift/settings is annotated bindata.dev/unmanaged');
    expect((await site.get('configmaps', 'settings')).data).toEqual({ a: '2', b: '3' });
    await site.kubectl('annotate', 'configmap/settings', 'bindata.dev/unmanaged-');
    await expect.poll(async () => (await site.get('configmaps', 'settings')).data).toEqual({ a: '1' });
  });
});

describe('settings', () => {
  it('applies overrides by name, mirrors images, disables operators, and writes nothing while suspended', async () => {
    const site = siteOf(cluster, 'tuned');
    const env = [
      { name: 'A', value: '1' },
      { name: 'RELATED_IMAGE_DB', value: 'registry.example.com/postgres:16' },
    ];
    const api = deployment('api', { container: { env } });
    api.spec.template.spec.containers.unshift({ name: 'proxy', image: 'proxy:1' });
    await site.deploy(await payloadOf('tuned', '1', threeStages('1', { api: { stage: 'core', objects: [api] } })));
    await site.untilReady();
    const original = (await site.get('deployments', 'api')).spec;

    const tolerations = [{ key: 'spot', operator: 'Exists' }];
    const override = {
      replicas: 2,
      tolerations,
      env: [{ name: 'A', value: '2' }],
      resources: { limits: { memory: '1Gi' } },
    };
    await site.set({
      operators: { api: override, web: { enabled: false }, dbb: { replicas: 1 } },
      imageMirrors: [{ source: 'registry.example.com', mirror: 'mirror.example.com/all' }],
      imagePullSecrets: [{ name: 'pull' }],
    });
    await site.untilReady();
    const manager = {
      image: 'mirror.example.com/all/api:1',
      env: [
        { name: 'A', value: '2' },
        { name: 'RELATED_IMAGE_DB', value: 'mirror.example.com/all/postgres:16' },
      ],
      resources: override.resources,
    };
    expect((await site.get('deployments', 'api')).spec).toMatchObject({
      replicas: 2,
      template: {
        spec: { tolerations, imagePullSecrets: [{ name: 'pull' }], containers: [{ image: 'proxy:1' }, manager] },
      },
    });
    expect(await site.get('deployments', 'web')).toBeUndefined();
    expect(await site.notices()).toContain('spec.operators.dbb names no operator of this payload. Did you mean "db"?');

    await site.set({ suspend: true });
    await site.until('Paused', { status: 'True', reason: 'Suspended' });
    const writes = await site.writesFromNow();
    await site.kubectl('delete', 'deployment/db');
    await site.set({ operators: null, imageMirrors: null, imagePullSecrets: null });
    await site.until('Ready', { status: 'False', reason: 'Suspended' });
    expect(
      (await writes()).filter(({ resource }) => !['leases', 'installations', 'events'].includes(resource)),
    ).toEqual([]);

    await site.set({ suspend: false });
    await site.untilReady();
    expect((await site.get('deployments', 'api')).spec).toEqual(original);
    expect(await site.tags('db', 'web')).toEqual(['1', '1']);
  });
});

describe('permissions', () => {
  it('has no wildcard, and names every object that it may write, apart from custom resources and its finalizer', async () => {
    const objects = [
      deployment('api', readsSecret('login')),
      role('reader'),
      role('wide', 'pods', 'ClusterRole'),
      widgetCrd('least'),
    ];
    const payload = await payloadOf('least', '1', { api: { objects } });
    const documents = parseYaml(readFileSync(join(payload, 'install/permissions.yaml'), 'utf8'), 'permissions.yaml');
    const rules = documents.flatMap(({ value }: any) =>
      (value.rules ?? []).map((rule: any) => ({ kind: value.kind, ...rule })),
    );
    expect(JSON.stringify(rules)).not.toContain('*');
    const unnamedWrites = rules
      .filter((rule) => !rule.resourceNames)
      .flatMap((rule) =>
        rule.verbs
          .filter((verb: string) => !['get', 'list', 'watch'].includes(verb))
          .map((verb: string) => `${rule.kind} ${verb} ${rule.resources}`),
      );
    expect(new Set(unnamedWrites)).toEqual(
      new Set([
        'ClusterRole create events',
        'ClusterRole patch events',
        'ClusterRole patch rollouts',
        'ClusterRole patch rollouts/status',
        'ClusterRole patch widgets',
        'Role patch secrets',
      ]),
    );
  });

  it('lists every missing right before the first write, and goes on once they are granted', async () => {
    const site = siteOf(cluster, 'denied');
    const payload = await payloadOf('denied', '1', {
      api: { objects: [deployment('api'), configMap('settings'), role('reader')] },
    });
    await site.install(payload);
    const { rules } = await site.get('roles', 'denied-bindata');
    const fewer = rules.filter((rule: any) => !['api', 'settings'].some((name) => rule.resourceNames?.includes(name)));
    await cluster.patch(site.path('roles', 'denied-bindata'), { rules: fewer });

    const writes = await site.writesFromNow();
    await site.startController(payload);
    await site.until('Stalled', { status: 'True', reason: 'MissingRights' });
    const { message } = await site.condition('Stalled');
    expect(message).toContain('get, create, patch on configmaps in denied (settings)');
    expect(message).toContain('get, create, patch on deployments.apps in denied (api)');
    expect((await writes()).filter(isPayloadWrite)).toEqual([]);
    await site.install(payload);
    await site.untilReady();
  });

  it('names what it may not prune when RBAC is preinstalled', SOAK_ONLY, async () => {
    const site = siteOf(cluster, 'strict');
    const config = { controller: { image: 'registry.example.com/init', rbac: 'preinstalled' } };
    const budget = {
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { name: 'old' },
      spec: { minAvailable: 0 },
    };
    const staying = { api: { objects: [deployment('api'), role('reader')] } };
    await site.deploy(
      await payloadOf('strict', '1', { ...staying, old: { objects: [deployment('old'), budget] } }, config),
    );
    await site.untilReady('1');
    await site.deploy(await payloadOf('strict', '2', staying, config));
    await site.untilReady('2');
    expect(await site.get('deployments', 'old')).toBeUndefined();
    expect(await site.notices()).toMatch(
      /PodDisruptionBudget strict\/old .* needs: delete poddisruptionbudgets\.policy old in strict/,
    );

    await site.kubectl('create', 'configmap', 'not-ours');
    const asController = ['--as', 'system:serviceaccount:strict:strict-bindata'];
    await expect(site.kubectl('delete', 'configmap', 'not-ours', ...asController)).rejects.toThrow(
      'may delete only objects labelled',
    );
    await expect(site.kubectl('label', 'role', 'reader', 'a=b', ...asController)).rejects.toThrow('forbidden');
  });
});

describe('pruning and removal', () => {
  it('prunes only its own objects, and keeps custom resources through prune and removal', async () => {
    const site = siteOf(cluster, 'pruned');
    const claimSpec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    const claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data' }, spec: claimSpec };
    const old = {
      objects: [
        deployment('old'),
        role('pruned-old', 'pods', 'ClusterRole'),
        configMap('moved'),
        configMap('reused'),
        claim,
        widgetCrd('pruned'),
      ],
      resources: [widget('pruned', 'shipped')],
    };
    const far = { namespace: 'pruned-far', objects: [deployment('far'), configMap('far')] };
    await site.deploy(await payloadOf('pruned', '1', { old, far, api: { objects: [deployment('api')] } }));
    await site.untilReady('1');
    await cluster.apply(widget('pruned', 'mine', { size: 3 }));
    const uids = async () => [
      ...(await cluster.get('/apis/pruned.example.com/v1/widgets')).items.map((item: any) => item.metadata.uid),
      (await site.get('persistentvolumeclaims', 'data')).metadata.uid,
    ];
    const [before, moved] = [await uids(), await site.get('configmaps', 'moved')];

    await site.stopController();
    await site.kubectl('delete', 'configmap', 'reused');
    await site.kubectl('create', 'configmap', 'reused');
    await site.deploy(
      await payloadOf('pruned', '2', {
        api: { objects: [deployment('api'), configMap('moved'), webhooks('pruned', 'a')] },
      }),
    );
    await site.untilReady('2');
    expect(await site.get('deployments', 'old')).toBeUndefined();
    expect(await cluster.get(`${CLUSTER_ROLES}/pruned-old`)).toBeUndefined();
    expect((await cluster.get('/apis/apps/v1/namespaces/pruned-far/deployments')).items).toEqual([]);
    expect(await site.get('configmaps', 'reused')).toBeDefined();
    expect((await site.get('configmaps', 'moved')).metadata.uid).toBe(moved.metadata.uid);
    for (const kept of [
      'CustomResourceDefinition widgets',
      'PersistentVolumeClaim pruned/data',
      'Namespace pruned-far',
      'Widget default/shipped',
    ]) {
      expect(await site.notices()).toContain(kept);
    }

    await cluster.kubectl(['delete', 'installation', 'pruned']);
    await expect.poll(() => site.get('secrets', 'pruned-bindata-inventory')).toBeUndefined();
    expect([await site.get('deployments', 'api'), await cluster.get(`${WEBHOOKS}/pruned`)]).toEqual([
      undefined,
      undefined,
    ]);
    expect(await cluster.get(`${CLUSTER_ROLES}/pruned-bindata-retained`)).toBeUndefined();
    expect(await uids()).toEqual(before);
  });

  it('lets the controller do the removing for uninstall, CRDs included when asked', SOAK_ONLY, async () => {
    const site = siteOf(cluster, 'asked');
    await site.deploy(await payloadOf('asked', '1', { api: { objects: [deployment('api'), widgetCrd('asked')] } }));
    await site.untilReady();
    await cluster.apply(widget('asked', 'mine'));
    expect((await site.run('uninstall', 'asked', '--delete-crds')).code).toBe(0);
    expect([await site.get('deployments', 'api'), await cluster.get(`${CRDS}/widgets.asked.example.com`)]).toEqual([
      undefined,
      undefined,
    ]);
    expect(await site.get('deployments', 'asked-bindata')).toBeDefined();
  });
});

describe('the process', () => {
  it('has one writer among two, hands over when the leader is killed, and stops cleanly', async () => {
    const site = siteOf(cluster, 'pair');
    const payload = await payloadOf('pair', '1', { api: { objects: [configMap('settings')] } });
    const leader = await site.deploy(payload, '--lease-duration', '6s');
    await site.untilReady();
    const standby = await site.startController(payload, ['--lease-duration', '6s']);
    await expect.poll(() => standby.output.stdout).toContain('standing by');
    await site.kubectl('delete', 'configmap', 'settings');
    await expect.poll(() => leader.output.stdout).toContain('repair ConfigMap pair/settings');
    expect(logOf(standby).map((line) => line.msg)).toEqual(['started', 'standing by']);
    expect(logOf(standby)[0]).toMatchObject({
      cluster: expect.any(String),
      context: expect.any(String),
      server: expect.stringMatching(/^https:\/\/127\./),
    });

    expect((await fetchFrom(standby, '/readyz')).status).toBe(200);
    expect((await fetchFrom(standby, '/healthz')).status).toBe(200);
    expect(await (await fetchFrom(standby, '/metrics')).text()).toContain('bindata_leader{installation="pair"} 0');
    expect(await (await fetchFrom(leader, '/metrics')).text()).toMatch(
      /bindata_steps_total\{action="repair",result="success".*\} 1/,
    );
    const waiting = await site.run('apply', '--payload', payload, '--timeout', '3s');
    expect(waiting.code).toBe(1);

    leader.child.kill('SIGKILL');
    await leader.done;
    await site.kubectl('delete', 'configmap', 'settings');
    await expect.poll(() => standby.output.stdout).toContain('repair ConfigMap pair/settings');
    standby.child.kill('SIGTERM');
    expect((await standby.done).code).toBe(0);
    expect((await site.get('leases', 'pair-bindata')).spec.holderIdentity).toBeUndefined();
  });

  it('installs no second copy when the namespace changes', SOAK_ONLY, async () => {
    const site = siteOf(cluster, 'mover');
    await site.apply(await payloadOf('mover', '1', threeStages('1')));
    const moved = siteOf(cluster, 'mover', 'mover-new');
    await moved.deploy(await payloadOf('mover', '2', threeStages('2'), { namespace: 'mover-new' }));
    await site.until('Stalled', { status: 'True', reason: 'NamespaceChanged' });
    expect([await moved.tags('db'), (await site.status()).namespace]).toEqual([[undefined], 'mover']);
    expect((await moved.get('secrets')).items).toEqual([]);
  });

  it('runs outside the cluster with --bootstrap', SOAK_ONLY, async () => {
    const site = siteOf(cluster, 'local');
    await site.startController(await payloadOf('local', '1', threeStages('1')), ['--bootstrap'], cluster.kubeconfig);
    await site.untilReady('1');
    expect(await site.tags('web')).toEqual(['1']);
  });
});

// Last, since it takes every Installation with it.
it('leaves the operators running when the Installation goes with the CRD that all share', SOAK_ONLY, async () => {
  const site = siteOf(cluster, 'bystander');
  const controller = await site.deploy(await payloadOf('bystander', '1', threeStages('1')));
  await site.untilReady();
  await cluster.kubectl(['delete', 'crd', 'installations.bindata.dev']);
  await expect.poll(() => controller.output.stdout).toContain('the Installation went with its CRD');
  expect(await site.tags('db', 'api', 'web')).toEqual(['1', '1', '1']);
  expect((await site.run('uninstall', 'bystander')).code).toBe(0);
  expect(await site.tags('db', 'api', 'web')).toEqual([undefined, undefined, undefined]);
});
