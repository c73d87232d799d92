import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { Api } from '../../scripts/cluster/api.ts';
import { ControlLoop } from '../../scripts/cluster/control-loop.ts';
import { AKS_EXPRESSIONS, startAksStandIn, startOpenShiftStandIn } from '../../scripts/cluster/platform-stand-ins.ts';
import { PROGRAM, start } from '../support/cli.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { configMap, deployment, payloadOf, role, threeStages, webhooks } from '../support/product.ts';
import { SOAK_ONLY } from '../support/shared.ts';
import { isPayloadWrite, siteOf, WEBHOOKS } from '../support/site.ts';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ certManager: false });
});

const productOf = (name: string) => ({
  site: siteOf(cluster, name),
  release: (version: string, ...objects: object[]) => payloadOf(name, version, { api: { objects } }),
});
const patchAs = (manager: string, path: string, patch: object) =>
  cluster.patch(`${path}?fieldManager=${manager}`, patch);
const object = (kind: string, name: string, rest: object, apiVersion = 'v1') => ({
  apiVersion,
  kind,
  metadata: { name },
  ...rest,
});

describe('what a program adds to a field of ours', () => {
  it('stays on AKS and OpenShift, where an idle controller writes nothing and an update completes', async () => {
    onTestFinished(await startAksStandIn(cluster.access));
    onTestFinished(await startOpenShiftStandIn(cluster.access));
    const { site, release } = productOf('managed');
    const own = (key: string) => ({ key, operator: 'Exists' });
    const version = (tag: string, key: string, ...pullSecrets: string[]) => {
      const hooks: any = webhooks('managed', 'a', 'plain');
      hooks.webhooks[0].namespaceSelector = { matchExpressions: [own(key)] };
      hooks.webhooks[0].timeoutSeconds = Number(tag);
      const imagePullSecrets = pullSecrets.length > 0 ? pullSecrets.map((name) => ({ name })) : undefined;
      return release(tag, hooks, object('ServiceAccount', 'api', { imagePullSecrets }), configMap('marker', { tag }));
    };
    const state = async () => [
      (await cluster.get(`${WEBHOOKS}/managed`))?.webhooks.map((hook: any) => hook.namespaceSelector.matchExpressions),
      (await site.get('serviceaccounts', 'api'))?.imagePullSecrets?.map(({ name }: any) => name),
    ];
    const expected = (key: string, ...pullSecrets: string[]) => [
      [[own(key), ...AKS_EXPRESSIONS], AKS_EXPRESSIONS],
      [...pullSecrets, 'api-dockercfg'],
    ];
    const first = await version('1', 'old', 'mirror');
    await site.deploy(first);
    await site.untilReady('1');
    await expect.poll(state).toEqual(expected('old', 'mirror'));

    // The marker's repair shows that the controller has looked at everything since.
    const writes = await site.writesFromNow();
    await site.kubectl('delete', 'configmap', 'marker');
    await expect.poll(() => site.get('configmaps', 'marker')).toBeDefined();
    await site.untilReady('1');
    expect((await writes()).filter(isPayloadWrite).map(({ name }) => name)).toEqual(['marker']);
    expect(await site.run('plan', '--payload', first)).toMatchObject({ code: 0 });

    await site.kubectl(
      'patch',
      'serviceaccount',
      'api',
      '--type=json',
      '-p',
      '[{"op":"add","path":"/imagePullSecrets/-","value":{"name":"by-hand"}}]',
    );
    await expect.poll(state).toEqual(expected('old', 'mirror'));

    const platformWrites = async () =>
      (await cluster.writes()).filter(({ userAgent }) => /^(admissions|openshift)/.test(userAgent));
    const before = (await platformWrites()).length;
    await site.deploy(await version('2', 'new'));
    await site.untilReady('2');
    expect([await state(), (await platformWrites()).length]).toEqual([expected('new'), before]);
  });

  it('is repaired once what we asked for is gone from it, and stays through the repair of another field', async () => {
    const { site, release } = productOf('rules');
    const payload = await release('1', role('reader'), deployment('api', { container: { args: ['--a'] } }));
    await site.apply(payload);
    const [own, added] = [role('reader').rules[0], role('', 'pods').rules[0]];
    await patchAs('enforcer', site.path('roles', 'reader'), { rules: [added, own] });
    await site.kubectl(
      'patch',
      'deployment',
      'api',
      '--field-manager=enforcer',
      '--type=json',
      '-p',
      '[{"op":"add","path":"/spec/template/spec/containers/0/args/-","value":"--b"}]',
    );
    expect((await site.apply(payload)).stdout).toContain('nothing changed');

    await patchAs('enforcer', site.path('roles', 'reader'), { rules: [added] });
    await site.kubectl('set', 'image', 'deployment/api', '*=debug:9');
    const { steps } = JSON.parse((await site.run('plan', '--payload', payload, '--format', 'json')).stdout);
    expect(steps).toContainEqual(expect.objectContaining({ name: 'reader', why: 'enforcer changed rules' }));
    await site.apply(payload);
    expect((await site.get('roles', 'reader')).rules).toEqual([own]);
    expect((await site.get('deployments', 'api')).spec.template.spec.containers).toMatchObject([
      { image: 'registry.example.com/api:1', args: ['--a', '--b'] },
    ]);
  });
});

describe('a value that belongs to the cluster', () => {
  it('stays when it is the size of a claim', async () => {
    const { site, release } = productOf('grown');
    const storage = object(
      'StorageClass',
      'grown',
      { provisioner: 'example.com/disk', allowVolumeExpansion: true },
      'storage.k8s.io/v1',
    );
    const sized = (size: string) => ({ resources: { requests: { storage: size } } });
    const spec = { accessModes: ['ReadWriteOnce'], storageClassName: 'grown' };
    const version = (tag: string, size: string) =>
      release(tag, storage, object('PersistentVolumeClaim', 'data', { spec: { ...spec, ...sized(size) } }));
    await cluster.apply(
      object('PersistentVolume', 'grown', {
        spec: { ...spec, capacity: { storage: '1Gi' }, csi: { driver: 'example.com', volumeHandle: 'a' } },
      }),
    );
    const claim = () => site.get('persistentvolumeclaims', 'data');
    const first = await version('1', '1Gi');
    await site.apply(first);
    await expect.poll(claim).toMatchObject({ status: { phase: 'Bound' } });
    await patchAs('kubectl-patch', site.path('persistentvolumeclaims', 'data'), { spec: sized('5Gi') });

    for (const [payload, size] of [
      [first, '5Gi'],
      [await version('2', '2048Mi'), '5Gi'],
      [await version('3', '6Gi'), '6Gi'],
    ]) {
      await site.apply(payload!);
      expect((await claim()).spec).toMatchObject(sized(size!));
    }
  });

  it('stays when it is a replica count that passes to an autoscaler', async () => {
    const { site, release } = productOf('scaled');
    const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'api' };
    const autoscaler = object(
      'HorizontalPodAutoscaler',
      'api',
      { spec: { scaleTargetRef, minReplicas: 3, maxReplicas: 9 } },
      'autoscaling/v2',
    );
    await site.apply(
      await release('1', deployment('api', { spec: { replicas: 3 } }), deployment('solo', { spec: { replicas: 2 } })),
    );
    await site.apply(await release('2', deployment('api'), deployment('solo'), autoscaler));
    expect(await site.get('deployments', 'api')).toMatchObject({ spec: { replicas: 3 } });
    const scalings = (await cluster.writes()).filter(
      ({ namespace, subresource }) => namespace === 'scaled' && subresource === 'scale',
    );
    expect([scalings, (await site.get('deployments', 'solo')).spec.replicas]).toEqual([[], 1]);
  });
});

describe('a true fight', () => {
  it('backs off, names the field and the manager, and ends with the setting that it offers', async () => {
    const { site, release } = productOf('fight');
    const version = (tag: string) =>
      release(tag, deployment('api', { tag, spec: { minReadySeconds: 0, revisionHistoryLimit: Number(tag) } }));
    await site.deploy(await version('1'));
    await site.untilReady('1');
    const api = new Api(cluster.access, 'tuner');
    const loop = new ControlLoop(api);
    onTestFinished(() => loop.stop());
    const deployments = await loop.watch(site.path('deployments'));
    const tune = () => api.send('PATCH', site.path('deployments', 'api'), { spec: { revisionHistoryLimit: 7 } });
    loop.start(() => ((deployments.get('fight/api') as any).spec.revisionHistoryLimit === 7 ? [] : [tune]));

    const message = expect.stringContaining(
      'Deployment fight/api keeps being changed by tuner, at spec.revisionHistoryLimit',
    );
    let stall: any;
    await expect
      .poll(async () => (stall = await site.condition('Stalled')))
      .toMatchObject({ reason: 'Contested', message });
    await site.set({ ignoreFields: [JSON.parse(/\{.*\}/.exec(stall.message)![0])] });
    await site.untilReady('1');
    loop.stop();
    await site.deploy(await version('2'));
    await site.untilReady('2');
    expect([await site.tags('api'), (await site.get('deployments', 'api')).spec.revisionHistoryLimit]).toEqual([
      ['2'],
      7,
    ]);
  });
});

describe('spec.ignoreFields', () => {
  it('gives fields away whoever changes or removes them, and takes them back', SOAK_ONLY, async () => {
    const { site, release } = productOf('given');
    const container = (cpu: string) => ({
      resources: { limits: { cpu } },
      args: [cpu],
      env: [{ name: 'A', value: cpu }],
    });
    const version = (tag: string) =>
      release(tag, deployment('api', { tag, container: container(tag), labels: { 'example.com/tier': tag } }));
    const [first, second] = [await version('1'), await version('2')];
    await site.apply(first);
    const inContainer = ['[manager].resources', '[*].args[x]', '[manager].env[A]'].map(
      (path) => `spec.template.spec.containers${path}`,
    );
    const paths = [...inContainer, 'metadata.labels["example.com/tier"]'];
    await site.set({
      ignoreFields: [
        { kind: 'Deployment.apps', paths },
        { kind: 'Deploymnt', paths },
      ],
    });
    expect((await site.apply(first)).stderr).toContain('spec.ignoreFields[1] selects no object');
    await site.kubectl('set', 'resources', 'deployment/api', '--limits=cpu=5,memory=1Gi');
    await site.kubectl('set', 'env', 'deployment/api', 'A-');
    expect(await site.run('plan', '--payload', first)).toMatchObject({ code: 0 });

    const state = async () => {
      const { metadata, spec } = await site.get('deployments', 'api');
      const { resources, args, env, image } = spec.template.spec.containers[0];
      return { tier: metadata.labels['example.com/tier'], resources, args, env, tag: image.at(-1) };
    };
    await site.apply(second);
    expect(await state()).toEqual({
      tier: '1',
      resources: { limits: { cpu: '5', memory: '1Gi' } },
      args: ['1'],
      tag: '2',
    });
    await site.set({ ignoreFields: null });
    await site.apply(second);
    expect(await state()).toEqual({ tier: '2', ...container('2'), tag: '2' });
    await expect(site.set({ ignoreFields: [{ kind: 'Secret', paths: ['/data/a'] }] })).rejects.toThrow('paths[0]');
  });
});

async function refuseSecretsIn(name: string) {
  const broken: any = webhooks('broken', 'secrets');
  broken.webhooks[0].rules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['*'], resources: ['secrets'] }];
  broken.webhooks[0].namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': name } };
  await cluster.apply(broken);
  const probe = `${siteOf(cluster, name).path('secrets', `${name}-bindata-inventory`)}?dryRun=All`;
  await expect.poll(() => cluster.request('PATCH', probe, {})).toMatchObject({ status: 500 });
}

describe('the repair of the other objects goes on', () => {
  it('while a quota leaves no room for the next revision', SOAK_ONLY, async () => {
    const site = siteOf(cluster, 'full');
    await site.apply(await payloadOf('full', '1', threeStages('1')));
    await site.kubectl('create', 'quota', 'few', '--hard=secrets=2');
    await expect.poll(() => site.get('resourcequotas', 'few')).toMatchObject({ status: { used: { secrets: '2' } } });
    await site.kubectl('delete', 'deployment', 'db');
    const next = await payloadOf('full', '2', threeStages('2'));
    expect(await site.run('apply', '--payload', next)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('exceeded quota'),
    });
    expect([await site.tags('db'), (await site.condition('Stalled')).reason]).toEqual([['1'], 'RecordsNotStored']);
    await site.kubectl('delete', 'quota', 'few');
    await site.apply(next);
  });

  it('while a webhook for Secrets is down, each object once', async () => {
    const site = siteOf(cluster, 'down');
    await site.deploy(await payloadOf('down', '1', threeStages('1')));
    await site.untilReady('1');
    await refuseSecretsIn('down');

    const writes = await site.writesFromNow();
    for (const name of ['db', 'web']) {
      await site.kubectl('delete', 'deployment', name);
      await expect.poll(() => site.tags(name)).toEqual(['1']);
      await site.until('Stalled', {
        reason: 'RecordsNotStored',
        message: expect.stringContaining('secrets.example.com'),
      });
    }
    await cluster.request('DELETE', `${WEBHOOKS}/broken`);
    await site.untilReady('1');
    expect((await writes()).filter(isPayloadWrite).map(({ name }) => name)).toEqual(['db', 'web']);
  });
});

it('goes on with an apply once a webhook for Secrets is back', async () => {
  const { site, release } = productOf('back');
  await site.apply(await release('1', configMap('a')));
  await refuseSecretsIn('back');
  const args = ['apply', '--kubeconfig', cluster.kubeconfig, '--payload', await release('2', configMap('b'))];
  const { child, done } = start(process.execPath, [PROGRAM, ...args]);
  onTestFinished(() => void child.kill());
  await site.until('Stalled', { reason: 'RecordsNotStored' });
  await cluster.request('DELETE', `${WEBHOOKS}/broken`);
  expect(await done).toMatchObject({ code: 0 });
});
