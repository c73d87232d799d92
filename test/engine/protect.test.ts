import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { expectAsPlanned } from '../support/planned-writes.ts';
import { deployment, payloadOf, widget, widgetCrd } from '../support/product.ts';
import { SOAK_ONLY } from '../support/shared.ts';
import { CRDS, GATE, siteOf } from '../support/site.ts';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ certManager: false });
});

const protectedPayload = (name: string, version = '1', config: object = { protect: true }, more: object[] = []) =>
  payloadOf(name, version, { api: { objects: [deployment('api'), widgetCrd(name), ...more] } }, config);

/** Empty if the command succeeds. */
const refusalOf = (...args: string[]) =>
  cluster.kubectl(args).then(
    () => '',
    (error: Error) => error.message,
  );
const refusalToDelete = (object: string) => refusalOf('delete', object, '--dry-run=server');

/** Admission learns of a policy through a watch. */
const untilProtected = (object: string) => expect.poll(() => refusalToDelete(object)).toContain('it is protected');
const untilUnprotected = (object: string) => expect.poll(() => refusalToDelete(object)).toBe('');

const policiesOf = async (name: string) => {
  const kinds = 'validatingadmissionpolicies,validatingadmissionpolicybindings';
  return (await cluster.kubectl(['get', kinds, '-l', `bindata.dev/installation=${name}`, '-o', 'name'])).trim();
};

async function storeWidget(name: string) {
  await cluster.apply({ ...widget(name, 'a'), metadata: { name: 'a', namespace: name } });
  return async () => {
    const paths = [`/apis/${name}.example.com/v1/namespaces/${name}/widgets/a`, `/api/v1/namespaces/${name}`];
    for (const path of [...paths, `${CRDS}/widgets.${name}.example.com`]) {
      expect((await cluster.get(path)).metadata, path).not.toHaveProperty('deletionTimestamp');
    }
  };
}

it('refuses each deletion until its remedy is followed, also for a CRD that has left the payload', async () => {
  const site = siteOf(cluster, 'safe');
  await site.apply(await protectedPayload('safe', '1', { protect: true }, [widgetCrd('departed')]));
  await site.apply(await protectedPayload('safe', '2'));
  await siteOf(cluster, 'open').apply(await protectedPayload('open', '1', {}));

  await untilProtected('installation/safe');
  for (const path of [CRDS, '/apis/bindata.dev/v1alpha1/installations']) {
    const all = await cluster.request('DELETE', `${path}?dryRun=All&labelSelector=bindata.dev/installation%3Dsafe`);
    expect(all).toMatchObject({ status: 403, body: { message: expect.stringContaining('it is protected') } });
  }
  const crds = ['widgets.safe.example.com', 'widgets.departed.example.com', 'rollouts.bindata.dev'];
  for (const object of ['installation/safe', 'namespace/safe', ...crds.map((name) => `crd/${name}`)]) {
    const remedy = /it is protected.* run: kubectl (.*=true)/.exec(await refusalToDelete(object))![1]!.split(' ');
    await cluster.kubectl(remedy);
    expect(await refusalToDelete(object)).toBe('');
    await cluster.kubectl(['annotate', '--overwrite', object, 'bindata.dev/allow-delete=false']);
    expect(await refusalToDelete(object)).toContain('it is protected');
  }
  for (const object of ['installation/open', 'namespace/open', 'crd/widgets.open.example.com']) {
    expect(await refusalToDelete(object)).toBe('');
  }
  expect(await refusalOf('annotate', 'installation/safe', `${GATE}=nowhere`)).toContain('there is no stage');

  await site.apply(await protectedPayload('safe', '3', {}));
  for (const object of ['installation/safe', 'crd/widgets.departed.example.com']) await untilUnprotected(object);
});

it.each([
  ['keeps', []],
  ['deletes', ['--delete-crds']],
])('lets an uninstall through that %s the CRDs, in the steps of its plan', async (name, flags) => {
  const site = siteOf(cluster, name);
  await site.apply(await protectedPayload(name));
  await untilProtected(`installation/${name}`);
  const { steps } = JSON.parse((await site.run('uninstall', name, ...flags, '--dry-run', '--format', 'json')).stdout);
  const writes = await site.writesFromNow();
  const { code, stderr } = await site.run('uninstall', name, ...flags);
  expect(code, stderr).toBe(0);
  expectAsPlanned(steps, await writes());
  expect(await policiesOf(name)).toBe('');
  expect((await cluster.get(`${CRDS}/widgets.${name}.example.com`)) === undefined).toBe(flags.length > 0);
});

it('loses nothing to "kubectl delete -k" of install/, however often, and recovers', SOAK_ONLY, async () => {
  const site = siteOf(cluster, 'slip');
  const payload = await protectedPayload('slip');
  // This controller loses its account, and with it the means to give up its Lease.
  await site.deploy(payload, '--lease-duration', '6s');
  await site.untilReady();
  const expectWhole = await storeWidget('slip');
  await untilProtected('namespace/slip');

  for (const _attempt of [1, 2]) {
    const refused = await refusalOf('delete', '-k', join(payload, 'install'));
    expect(refused.match(/it is protected/g)).toHaveLength(4);
    await expectWhole();
  }
  expect(await site.get('deployments', 'slip-bindata')).toBeUndefined();
  expect(await site.tags('api')).toEqual(['1']);

  await site.deploy(payload);
  await site.kubectl('delete', 'validatingadmissionpolicybinding', 'slip-bindata-protect');
  await expect.poll(() => policiesOf('slip')).toMatch(/binding.*slip-bindata-protect/);
  const { code, stderr } = await site.run('uninstall', 'slip', '--delete-crds');
  expect(code, stderr).toBe(0);
  expect(await cluster.get(`${CRDS}/widgets.slip.example.com`)).toBeUndefined();
});

it.each([
  ['managed', {}],
  ['preinstalled', { protect: false }],
])(
  'is in force with install/ alone, and is switched off under a controller with %s RBAC',
  SOAK_ONLY,
  async (rbac, off) => {
    const site = siteOf(cluster, rbac);
    const controller = { image: 'registry.example.com/init', rbac };
    const payload = await protectedPayload(rbac, '1', { controller, protect: true });
    await site.install(payload);
    await untilProtected(`namespace/${rbac}`);
    await site.deploy(payload);
    await site.untilReady('1');

    await site.deploy(await protectedPayload(rbac, '2', { controller, ...off }));
    await site.untilReady('2');
    await untilUnprotected(`namespace/${rbac}`);
    expect(await policiesOf(rbac)).not.toContain('protect');
  },
);

it('guards a payload that is applied directly', async () => {
  const payload = await protectedPayload('direct', '1', { protect: true, controller: undefined });
  await cluster.kubectl(['apply', '--server-side', '-k', payload]);
  await cluster.kubectl(['wait', '--for=condition=Established', 'crd/widgets.direct.example.com']);
  const expectWhole = await storeWidget('direct');
  await untilProtected('namespace/direct');
  expect((await refusalOf('delete', '-k', payload)).match(/it is protected/g)).toHaveLength(2);
  await expectWhole();
});
