import { X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import { beforeAll, describe, expect, it } from 'vitest';
import { start } from '../../test/support/cli.ts';
import { startCluster, type TestCluster } from '../../test/support/cluster.ts';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster();
});

const CORE = '/api/v1/namespaces/default';

function workload(kind: string, name: string, container = {}, pod = {}) {
  const labels = { app: name };
  const spec = { containers: [{ name: 'main', image: 'example.com/app:1', ...container }], ...pod };
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}

const podsOf = async (name: string) => (await cluster.get(`${CORE}/pods?labelSelector=app=${name}`)).items;
const waitingOf = async (name: string) => (await podsOf(name))[0]?.status.containerStatuses?.[0].state.waiting;
const rolledOut = (target: string) => cluster.kubectl(['rollout', 'status', target]);

describe('the kubelet stand-in', () => {
  it.each(['Deployment', 'StatefulSet', 'DaemonSet'])('rolls a %s out, and then its update', async (kind) => {
    const name = kind.toLowerCase();
    for (const image of ['example.com/app:1', 'example.com/app:2']) {
      await cluster.apply(workload(kind, name, { image }));
      await rolledOut(`${name}/${name}`);
      await expect
        .poll(() => podsOf(name))
        .toMatchObject([{ status: { containerStatuses: [{ image, ready: true }] } }]);
    }
  });

  it('gives a Service ready endpoints', async () => {
    const spec = { selector: { app: 'web' }, ports: [{ port: 443 }] };
    await cluster.apply([
      workload('Deployment', 'web'),
      { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec },
    ]);
    const slices = '/apis/discovery.k8s.io/v1/endpointslices?labelSelector=kubernetes.io/service-name=web';
    await expect
      .poll(() => cluster.get(slices))
      .toMatchObject({ items: [{ endpoints: [{ conditions: { ready: true } }] }] });
  });

  it('completes a Job', async () => {
    await cluster.kubectl(['create', 'job', 'once', '--image=example.com/app:1']);
    await expect
      .poll(() => cluster.get('/apis/batch/v1/namespaces/default/jobs/once'))
      .toHaveProperty('status.succeeded', 1);
  });

  it.each([
    ['broken', 'ImagePullBackOff'],
    ['crashing', 'CrashLoopBackOff'],
  ])('leaves a %s image in %s', async (name, reason) => {
    await cluster.apply(workload('Deployment', name, { image: `example.com/${name}:1` }));
    await expect.poll(() => waitingOf(name)).toMatchObject({ reason });
  });

  it('starts a Pod only once its required Secrets exist', async () => {
    const envFrom = [{ secretRef: { name: 'settings' } }, { secretRef: { name: 'extra', optional: true } }];
    const volumes = [{ name: 'tls', secret: { secretName: 'mounted' } }];
    await cluster.apply(
      workload('Deployment', 'needy', { envFrom, volumeMounts: [{ name: 'tls', mountPath: '/tls' }] }, { volumes }),
    );
    await expect.poll(() => waitingOf('needy')).toEqual({ reason: 'ContainerCreating' });
    const { items } = await cluster.get(`${CORE}/events?fieldSelector=reason=FailedMount`);
    expect(items[0].message).toBe('MountVolume.SetUp failed for volume "tls" : secret "mounted" not found');

    await cluster.request('POST', `${CORE}/secrets`, { metadata: { name: 'mounted' } });
    await expect
      .poll(() => waitingOf('needy'))
      .toEqual({ reason: 'CreateContainerConfigError', message: 'secret "settings" not found' });
    await cluster.request('POST', `${CORE}/secrets`, { metadata: { name: 'settings' } });
    await rolledOut('deployment/needy');
  });

  it('holds only the chosen Pods, until they are released', async () => {
    const release = cluster.hold('held');
    await cluster.apply([workload('Deployment', 'held'), workload('Deployment', 'free')]);
    await rolledOut('deployment/free');
    await expect.poll(() => waitingOf('held')).toEqual({ reason: 'ContainerCreating' });
    release();
    await rolledOut('deployment/held');
  });
});

describe('the cert-manager stand-in', () => {
  const resource = (kind: string, name: string, spec: object) => ({
    apiVersion: 'cert-manager.io/v1',
    kind,
    metadata: { name },
    spec,
  });
  const certificate = (name: string, issuer: string, spec = {}) =>
    resource('Certificate', name, {
      secretName: name,
      dnsNames: [`${name}.svc`],
      issuerRef: { name: issuer },
      ...spec,
    });
  const readyOf = async (name: string) =>
    (await cluster.get(`/apis/cert-manager.io/v1/namespaces/default/certificates/${name}`)).status?.conditions[0]
      .status;
  const dataOf = async (name: string) => (await cluster.get(`${CORE}/secrets/${name}`))?.data;

  it('issues a certificate once its issuer exists, signed by that issuer', async () => {
    await cluster.apply(certificate('leaf', 'ca'));
    await expect.poll(() => readyOf('leaf')).toBe('False');
    await cluster.apply([
      resource('Issuer', 'ca', { ca: { secretName: 'root' } }),
      resource('Issuer', 'self', { selfSigned: {} }),
      certificate('root', 'self', { isCA: true }),
    ]);
    await expect.poll(() => readyOf('leaf')).toBe('True');
    const data = await dataOf('leaf');
    const leaf = new X509Certificate(atob(data['tls.crt']));
    expect(leaf.checkHost('leaf.svc')).toBe('leaf.svc');
    expect(data['ca.crt']).toBe((await dataOf('root'))['tls.crt']);
    expect(leaf.verify(new X509Certificate(atob(data['ca.crt'])).publicKey)).toBe(true);
  });

  it("overwrites another's Secret, and renews it while a Pod keeps the files that it started with", async () => {
    const metadata = { name: 'left', labels: { by: 'another' } };
    const left = await cluster.request('POST', `${CORE}/secrets`, { metadata, data: { other: btoa('kept') } });
    const spec = { commonName: 'name', duration: '72h' };
    await cluster.apply([resource('Issuer', 'self', { selfSigned: {} }), certificate('left', 'self', spec)]);
    await expect.poll(() => readyOf('left')).toBe('True');
    const first = await cluster.get(`${CORE}/secrets/left`);
    expect(first).toMatchObject({ metadata: { ...metadata, uid: left.body.metadata.uid }, data: left.body.data });
    expect(new X509Certificate(atob(first.data['tls.crt'])).subject).toBe('CN=name');
    const { status } = await cluster.get('/apis/cert-manager.io/v1/namespaces/default/certificates/left');
    expect(Date.parse(status.notAfter) - Date.parse(status.renewalTime)).toBe(24 * 3600_000);

    const volumes = ['left', 'unmounted'].map((name) => ({ name, secret: { secretName: name } }));
    const volumeMounts = [{ name: 'left', mountPath: '/tls' }];
    await cluster.apply(workload('Deployment', 'late', { volumeMounts }, { volumes }));
    const mounted = () => cluster.readyPods().flatMap(({ files }) => files.get('/tls/tls.crt') ?? []);
    await expect.poll(mounted).toEqual([atob(first.data['tls.crt'])]);
    await cluster.renew('default', 'left');
    const renewed = atob((await dataOf('left'))['tls.crt']);
    expect(mounted()).not.toEqual([renewed]);
    await cluster.refreshVolumes();
    expect(mounted()).toEqual([renewed]);
  });

  it('injects the CA into each kind of target, and again when the Secret is reissued', async () => {
    const annotations = { 'cert-manager.io/inject-ca-from': 'default/serving' };
    const service = { namespace: 'default', name: 'absent' };
    const hook = { clientConfig: { service } };
    const targets = [
      {
        apiVersion: 'admissionregistration.k8s.io/v1',
        kind: 'ValidatingWebhookConfiguration',
        metadata: { name: 'hooks', annotations },
        webhooks: [{ name: 'a.example.com', sideEffects: 'None', admissionReviewVersions: ['v1'], ...hook }],
      },
      {
        apiVersion: 'apiextensions.k8s.io/v1',
        kind: 'CustomResourceDefinition',
        metadata: { name: 'things.example.com', annotations },
        spec: {
          group: 'example.com',
          scope: 'Cluster',
          names: { kind: 'Thing', plural: 'things' },
          versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
          conversion: { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], ...hook } },
        },
      },
      {
        apiVersion: 'apiregistration.k8s.io/v1',
        kind: 'APIService',
        metadata: { name: 'v1.extra.example.com', annotations },
        spec: { group: 'extra.example.com', version: 'v1', groupPriorityMinimum: 1, versionPriority: 1, service },
      },
    ];
    await cluster.apply([resource('Issuer', 'self', { selfSigned: {} }), certificate('serving', 'self'), ...targets]);
    const read = () =>
      Promise.all(
        targets.map(({ apiVersion, kind, metadata }) =>
          cluster.get(`/apis/${apiVersion}/${kind.toLowerCase()}s/${metadata.name}`),
        ),
      );
    const injected = async () => {
      const ca = (await dataOf('serving'))?.['ca.crt'];
      return (await read()).map((object) => JSON.stringify(object).includes(`"caBundle":"${ca}"`));
    };
    await expect.poll(injected).toEqual([true, true, true]);
    await cluster.request('DELETE', `${CORE}/secrets/serving`);
    await expect.poll(injected).toEqual([true, true, true]);
    for (const { metadata } of await read()) {
      expect(metadata.managedFields).toContainEqual(expect.objectContaining({ manager: 'cert-manager-cainjector' }));
    }
    await cluster.request('DELETE', '/apis/apiregistration.k8s.io/v1/apiservices/v1.extra.example.com');
  });
});

it('the service CA stand-in gives up on a Secret that it did not make, until its count of tries is removed', async () => {
  await cluster.installServiceCa();
  await cluster.request('POST', `${CORE}/secrets`, { metadata: { name: 'taken' } });
  const annotations = { 'service.beta.openshift.io/serving-cert-secret-name': 'taken' };
  const spec = { ports: [{ port: 443 }] };
  await cluster.request('POST', `${CORE}/services`, { metadata: { name: 'served', annotations }, spec });
  const counts = ['alpha', 'beta'].map((age) => `service.${age}.openshift.io/serving-cert-generation-error-num`);
  const counted = (value) => ({ metadata: { annotations: Object.fromEntries(counts.map((key) => [key, value])) } });
  await expect.poll(() => cluster.get(`${CORE}/services/served`)).toMatchObject(counted('10'));
  await cluster.request('DELETE', `${CORE}/secrets/taken`);
  await cluster.patch(`${CORE}/services/served`, counted(null));
  await expect.poll(() => cluster.get(`${CORE}/secrets/taken`)).toHaveProperty(['data', 'tls.crt']);
});

describe('the cluster', () => {
  it('lists each write as soon as it is answered', async () => {
    for (let count = 0; count < 20; count += 1) {
      const name = `written-${count}`;
      const dryRun = count % 2 === 0;
      await cluster.request('POST', `${CORE}/configmaps${dryRun ? '?dryRun=All' : ''}`, { metadata: { name } });
      expect((await cluster.writes()).filter((write) => write.name === name)).toMatchObject([
        { user: 'admin', verb: 'create', resource: 'configmaps', namespace: 'default', code: 201, dryRun },
      ]);
    }
  });

  it("gives a service account that account's rights only", async () => {
    const kubeconfig = await cluster.kubeconfigFor('default', 'default');
    await expect(cluster.kubectl(['--kubeconfig', kubeconfig, 'get', 'secrets'])).rejects.toThrow(
      'User "system:serviceaccount:default:default" cannot list',
    );
  });

  it('goes on after the API server restarts', async () => {
    await cluster.restartApiServer(() => expect(cluster.get('/version')).rejects.toThrow(/ECONN|hang up|EPIPE/));
    const spec = { containers: [{ name: 'main', image: 'example.com/app:1' }] };
    await cluster.request('POST', `${CORE}/pods`, { metadata: { name: 'later' }, spec });
    await expect.poll(() => cluster.get(`${CORE}/pods/later`)).toHaveProperty('status.phase', 'Running');
  });
});

it('leaves no server and no folder behind when its owner is killed', async () => {
  const script = `
    import { startDaemon, temporaryFolder } from ${JSON.stringify(`${import.meta.dirname}/processes.ts`)};
    const { path } = temporaryFolder('bindata-orphan-');
    console.log(JSON.stringify({ path, pid: startDaemon('sleep', ['600'], path + '/log').pid }));`;
  const owner = start(process.execPath, ['--import=tsx', '--input-type=module', '--eval', script]);
  await expect.poll(() => owner.output.stdout).toContain('}');
  const { path, pid } = JSON.parse(owner.output.stdout);
  const stateOf = async () => (await start('ps', ['-o', 'stat=', '-p', String(pid)]).done).stdout.trim();
  expect(await stateOf()).toMatch(/^[RSD]/);
  owner.child.kill('SIGKILL');
  await expect.poll(stateOf).toMatch(/^(Z.*)?$/);
  await expect.poll(() => existsSync(path)).toBe(false);
});
