import { beforeAll, describe, expect, it } from 'vitest';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { liveObjects, restore } from '../support/end-state.ts';
import { expectAsPlanned } from '../support/planned-writes.ts';
import { configMap, deployment, payloadOf, secret, webhooks, widget, widgetCrd } from '../support/product.ts';
import { previousRelease } from '../support/release.ts';
import { sampled, SOAK_ONLY } from '../support/shared.ts';
import { isPayloadWrite, siteOf, WEBHOOKS } from '../support/site.ts';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ certManager: false });
});

function productOf(name: string) {
  const site = siteOf(cluster, name);
  const version = (number: string, objects: object[], resources?: object[]) =>
    payloadOf(name, number, { all: { objects, resources } });
  async function applyAsPlanned(payload: string) {
    const plan = JSON.parse((await site.run('plan', '--payload', payload, '--format', 'json')).stdout);
    expect(plan.changes.filter(({ warning }: any) => warning)).toEqual([]);
    const writes = await site.writesFromNow();
    await site.apply(payload);
    expectAsPlanned(plan.steps, await writes());
    return plan.steps.filter(isOnPayload).map((step: any) => `${step.action} ${step.name}`);
  }
  const podOf = async (workload: string) => (await site.get('deployments', workload)).spec.template.spec;
  return { site, version, applyAsPlanned, podOf };
}

const isOnPayload = ({ name, kind }: any) => !name.includes('bindata') && kind !== 'Installation';
const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'app' } };
const patchAs = async (manager: string, path: string, patch: object, type = 'strategic-merge-patch') => {
  const headers = { 'content-type': `application/${type}+json` };
  const { status, body } = await cluster.request('PATCH', `${path}?fieldManager=${manager}`, patch as any, headers);
  expect(status, JSON.stringify(body)).toBe(200);
};

describe('what the server has filled in', () => {
  const before = [
    account,
    deployment('app', { tag: 'latest', pod: { serviceAccountName: 'app' } }),
    deployment('plain'),
  ];
  const after = [deployment('app', { tag: '2' }), deployment('plain', { tag: '2' })];

  // This comes first, since the previous release refuses a cluster that has our newer CRDs.
  it('is mended where the previous release has left it, and nothing else is written', SOAK_ONLY, async () => {
    const [{ site, podOf }, old] = [productOf('left'), await previousRelease()];
    let payload = '';
    for (const [number, objects] of [
      ['1', before],
      ['2', after],
    ] as const) {
      payload = await old.payloadOf('left', number, { all: { objects: [...objects] } });
      await old.succeed(['apply', '--payload', payload, '--kubeconfig', cluster.kubeconfig]);
    }
    expect((await podOf('app')).serviceAccountName).toBe('app');
    const writes = await site.writesFromNow();
    await site.apply(payload);
    expect((await podOf('app')).serviceAccountName).toBeUndefined();
    expect((await writes()).filter(isPayloadWrite).map(({ name }) => name)).toEqual(['app', 'app']);
  });

  it('goes with its cause in one rollout, and an ordinary update has no extra write', async () => {
    const { site, version, applyAsPlanned, podOf } = productOf('filled');
    await site.apply(await version('1', before));
    expect(await applyAsPlanned(await version('2', after))).toEqual([
      'takeFields app',
      'update app',
      'update plain',
      'prune app',
    ]);
    const pod = await podOf('app');
    expect([pod.serviceAccountName, pod.serviceAccount, pod.containers[0].imagePullPolicy]).toEqual([
      undefined,
      undefined,
      'IfNotPresent',
    ]);
    expect((await site.get('deployments', 'app')).metadata.annotations['deployment.kubernetes.io/revision']).toBe('2');
  });

  it("gives way when a union changes, though a program has set it, and keeps a custom resource's empty mapping", async () => {
    const { site, version, applyAsPlanned, podOf } = productOf('union');
    const crd = widgetCrd('union', { tls: { type: 'object', properties: { mode: { type: 'string' } } } });
    const release = (number: string, livenessProbe: object, tls: object) =>
      version(number, [crd, deployment('app', { container: { livenessProbe } })], [widget('union', 'a', { tls })]);
    await site.apply(await release('1', { httpGet: { port: 80 } }, { mode: 'strict' }));
    const containers = [{ name: 'manager', livenessProbe: { httpGet: { scheme: 'HTTPS' } } }];
    await patchAs('mesh', site.path('deployments', 'app'), { spec: { template: { spec: { containers } } } });
    await applyAsPlanned(await release('2', { tcpSocket: { port: 80 } }, {}));
    expect((await podOf('app')).containers[0].livenessProbe).not.toHaveProperty('httpGet');
    expect((await cluster.get('/apis/union.example.com/v1/namespaces/default/widgets/a')).spec).toEqual({ tls: {} });
  });
});

describe('a restored object', () => {
  it.each(sampled(1, ['restore-tool', 'kubectl-create']))(
    'from %s loses what the payload drops, and keeps what others own',
    async (manager) => {
      const { site, version, applyAsPlanned, podOf } = productOf(manager);
      const service = {
        apiVersion: 'v1',
        kind: 'Service',
        metadata: { name: 'app' },
        spec: { type: 'NodePort', ports: [{ port: 80 }] },
      };
      const release = (number: string, env: object[], data: object, spec: object, ...more: object[]) =>
        version(
          number,
          [
            widgetCrd(manager, { size: { type: 'integer' }, colour: { type: 'string' }, id: { type: 'string' } }),
            deployment('app', { container: { env }, spec: { replicas: 1 } }),
            { ...service, metadata: { name: 'app', labels: { number } } },
            { ...webhooks(manager, 'a'), metadata: { name: manager, labels: { number } } },
            configMap('settings', data),
            { ...secret('login', number), stringData: { filled: '' } },
            ...more,
          ],
          [widget(manager, 'a', spec)],
        );
      const first = await release(
        '1',
        [{ name: 'LEGACY', value: 'on' }],
        { a: '1', b: '1' },
        { size: 1, colour: 'red' },
        secret('ours', 'a'),
        secret('shared', 'a'),
        configMap('old', { a: '1' }),
      );
      await site.apply(first);
      const [app, resource] = [
        site.path('deployments', 'app'),
        `/apis/${manager}.example.com/v1/namespaces/default/widgets/a`,
      ];
      const annotations = { 'kubectl.kubernetes.io/restartedAt': '2026-01-01T00:00:00Z' };
      await patchAs('kubectl-rollout', app, { spec: { template: { metadata: { annotations } } } });
      await patchAs('autoscaler', `${app}/scale`, { spec: { replicas: 2 } }, 'merge-patch');
      await patchAs('operator', resource, { spec: { id: 'x' } }, 'merge-patch');
      await patchAs('operator', site.path('configmaps', 'settings'), { data: { theirs: '1' } });
      await patchAs('operator', site.path('secrets', 'login'), { data: { filled: btoa('x'), theirs: btoa('y') } });
      await patchAs('operator', site.path('secrets', 'shared'), { data: { password: btoa('new') } });
      await patchAs('injector', `${WEBHOOKS}/${manager}`, {
        webhooks: [{ name: 'a.example.com', clientConfig: { caBundle: btoa('ca') } }],
      });
      await site.apply(first);
      await patchAs('operator', site.path('secrets', 'shared'), { data: { password: btoa('new') } });
      const before = await liveObjects(cluster, first);

      await restore(cluster, first, manager);
      const second = await release('2', [], { a: '2' }, { size: 2 });
      await site.apply(second);
      const after = await liveObjects(cluster, first);
      expect((await podOf('app')).containers[0].env).toBeUndefined();
      expect(after['Deployment app'].spec).toMatchObject({ replicas: 2, template: { metadata: { annotations } } });
      expect(after['Service app'].spec).toEqual(before['Service app'].spec);
      expect(after[`ValidatingWebhookConfiguration ${manager}`].webhooks[0].clientConfig.caBundle).toBe(btoa('ca'));
      expect(after['Widget a'].spec).toEqual({ size: 2, id: 'x' });
      expect(after['ConfigMap settings'].data).toEqual({ a: '2', theirs: '1' });
      expect(after['Secret login'].data).toEqual({ password: btoa('2'), filled: btoa('x'), theirs: btoa('y') });
      expect([after['Secret ours'], after['ConfigMap old'], after['Secret shared'].data]).toEqual([
        undefined,
        undefined,
        { password: btoa('new') },
      ]);
      expect(await applyAsPlanned(second)).toEqual([]);
    },
  );

  it('restarts no Pod for what a program had added, and loses a setting that the Installation drops', async () => {
    const { site, version, podOf } = productOf('settings');
    const payload = await version('1', [deployment('app')]);
    await site.apply(payload);
    await site.set({
      operators: { all: { env: [{ name: 'DEBUG', value: '1' }], tolerations: [{ operator: 'Exists' }] } },
    });
    await site.apply(payload);
    const containers = [{ name: 'manager', env: [{ name: 'PROXY', value: 'none' }] }];
    await patchAs('platform', site.path('deployments', 'app'), { spec: { template: { spec: { containers } } } });
    const before = await podOf('app');
    await restore(cluster, payload);
    await site.apply(payload);
    expect(await podOf('app')).toEqual(before);

    await site.set({ operators: null });
    await site.apply(payload);
    const pod = await podOf('app');
    expect([pod.tolerations, pod.containers[0].env]).toEqual([undefined, undefined]);
  });
});

describe('a Service that is in the way', () => {
  const service = (name: string, nodePort: number, spec = {}, metadata = {}) => ({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name, ...metadata },
    spec: { type: 'NodePort', selector: { app: name }, ports: [{ port: 80, nodePort }], ...spec },
  });

  it('goes first, or gives up its port first', async () => {
    const { site, version, applyAsPlanned } = productOf('ports');
    const address = { clusterIP: '127.77.0.9' };
    const before = [service('old', 30_001), deployment('old'), service('fixed', 30_002, address)];
    await site.apply(await version('1', [...before, service('x', 30_003), service('y', 30_004), service('z', 30_005)]));
    const { clusterIP } = (await site.get('services', 'x')).spec;
    const after = [
      service('new', 30_001),
      deployment('new'),
      service('moved', 30_006, address),
      service('heir', 30_005),
    ];
    await applyAsPlanned(
      await version('2', [...after, service('x', 30_004), service('y', 30_003), service('z', 30_007)]),
    );
    const { items } = await site.get('services');
    const ports = Object.fromEntries(items.map(({ metadata, spec }: any) => [metadata.name, spec.ports[0].nodePort]));
    expect(ports).toEqual({ new: 30_001, moved: 30_006, heir: 30_005, x: 30_004, y: 30_003, z: 30_007 });
    expect((await site.get('services', 'x')).spec.clusterIP).toBe(clusterIP);
  });

  it('is named with the command that removes it, if it is kept', async () => {
    const { site, version } = productOf('kept');
    await site.apply(
      await version('1', [service('old', 30_011, {}, { annotations: { 'helm.sh/resource-policy': 'keep' } })]),
    );
    const second = await version('2', [service('new', 30_011)]);
    const command = 'kubectl delete service old --namespace kept';
    const message = `Service kept/new needs the node port 30011, which Service kept/old has. To free it, run: ${command}`;
    const planned = await site.run('plan', '--payload', second, '--format', 'json');
    expect(JSON.parse(planned.stdout).blocks).toEqual([{ reason: 'InTheWay', message }]);
    expect(await site.run('apply', '--payload', second)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(message),
    });
    await cluster.kubectl(command.split(' ').slice(1));
    await site.apply(second);
  });
});

it("deletes a StatefulSet's broken Pod after a rollback, under the controller's account", async () => {
  const { site, version } = productOf('stuck');
  const set = (tag: string) => ({ ...deployment('db', { tag, spec: { replicas: 2 } }), kind: 'StatefulSet' });
  const podOf = async (name: string) => {
    const pod = await site.get('pods', name);
    return { uid: pod?.metadata.uid, image: pod?.spec.containers[0].image };
  };
  await site.apply(await version('1', [set('1')]));
  const healthy = await podOf('db-0');
  await site.deploy(await version('2', [set('broken')]));
  await expect.poll(() => podOf('db-1')).toMatchObject({ image: 'registry.example.com/db:broken' });
  await site.set({ targetVersion: '1' });
  await site.untilReady('1');
  expect([await podOf('db-0'), (await podOf('db-1')).image]).toEqual([healthy, healthy.image]);
});
