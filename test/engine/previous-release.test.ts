import { beforeAll, expect, it } from 'vitest';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { csv, webhookDefinition } from '../support/manifests.ts';
import { configMap, deployment, payloadOf, readsSecret, secret, widget, widgetCrd } from '../support/product.ts';
import { hasPreviousRelease, previousRelease } from '../support/release.ts';
import { CRDS, isPayloadWrite, siteOf, WEBHOOKS } from '../support/site.ts';

const NAME = 'shop';
const WORKLOADS = ['db', 'api', 'web'];
const KEEP = 'bindata.dev/keep-until-synced';
const WIDGET = `/apis/${NAME}.example.com/v1/namespaces/default/widgets/first`;

let cluster: TestCluster;
beforeAll(async () => {
  if (hasPreviousRelease) cluster = await startCluster();
});

/** No Pod runs, so the webhook is for a kind that does not exist. */
const rules = [
  { apiGroups: ['none.example.com'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['nothings'] },
];

function operatorsAt(tag: string) {
  const fields = { size: { type: 'integer' }, ...(tag === '2' && { colour: { type: 'string' } }) };
  const bundle = csv('api', {
    deployments: [deployment('api', { tag })],
    webhookdefinitions: [webhookDefinition('api', { rules })],
  });
  return {
    db: {
      stage: 'data',
      objects: [widgetCrd(NAME, fields), deployment('db', { tag, ...readsSecret('login') })],
      resources: [widget(NAME, 'first', { size: Number(tag) })],
    },
    api: { stage: 'core', objects: [bundle] },
    web: { stage: 'edge', objects: [deployment('web', { tag, ...readsSecret('token') }), configMap(`only-${tag}`)] },
  };
}

it.skipIf(!hasPreviousRelease)('takes over from the previous release, and rolls back to what it stored', async () => {
  const old = await previousRelease();
  const site = siteOf(cluster, NAME);
  const [first, second] = [
    await old.payloadOf(NAME, '1', operatorsAt('1')),
    await old.payloadOf(NAME, '2', operatorsAt('2')),
  ];

  /** Returns once a controller has made a whole pass after the change, and has finished what follows from it. */
  async function changeLogin(patch: object) {
    const { resourceVersion } = (await cluster.patch(site.path('secrets', 'login'), patch)).metadata;
    await expect.poll(async () => (await site.status()).secretVersions[`${NAME}/login`]).toBe(resourceVersion);
    await site.until('SecretsInSync', { status: 'True' });
    await site.untilReady();
  }
  const rotate = (value: string) => changeLogin({ data: { password: btoa(value) } });

  const workloads = () =>
    Promise.all(
      WORKLOADS.map(async (name) => {
        const { metadata, spec } = await site.get('deployments', name);
        const { items } = await site.get('pods', `?labelSelector=app=${name}`);
        const pods = items.map((pod: any) => pod.metadata.uid);
        return { uid: metadata.uid, generation: metadata.generation, template: spec.template, pods };
      }),
    );
  const onePodEach = () =>
    expect.poll(async () => (await workloads()).map(({ pods }) => pods.length)).toEqual([1, 1, 1]);

  // The previous release installs version 1 from the command line. Its controller updates to 2 and rotates a Secret.
  await cluster.apply([
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAME } },
    secret('login', 'first', { namespace: NAME }),
    secret('token', 'first', { namespace: NAME }),
    secret('retired', 'first', { namespace: NAME, labels: { [KEEP]: NAME } }),
  ]);
  await old.succeed(['apply', '--payload', first, '--timeout', '3m', '--kubeconfig', cluster.kubeconfig]);
  const atFirst = await workloads();
  await site.install(second);
  const oldController = old.startController(second, await cluster.kubeconfigFor(NAME, `${NAME}-bindata`));
  await site.untilReady('2');
  await rotate('second');
  await onePodEach();
  oldController.child.kill('SIGTERM');
  expect((await oldController.done).code).toBe(0);

  const [before, { secretHashes, knownVersions }] = [await workloads(), await site.status()];
  const caBundle = async () => (await cluster.get(`${WEBHOOKS}/api-validating`)).webhooks[0].clientConfig.caBundle;
  const ca = await caBundle();
  expect(atob(ca)).toContain('BEGIN CERTIFICATE');
  expect(Object.keys(secretHashes)).toEqual([`${NAME}/login`, `${NAME}/token`]);
  expect((await site.get('secrets', 'retired')).metadata.finalizers).toEqual([KEEP]);

  // Today's program takes over: first with the payload and permissions of the previous release, then with its own.
  const writes = await site.writesFromNow();
  const planned = await site.run('plan', '--payload', second);
  expect(planned.code, planned.stdout + planned.stderr).toBe(0);
  await site.deploy(second);
  await changeLogin({ metadata: { labels: { seen: 'once' } } });
  await site.stopController();
  expect([await workloads(), await caBundle()]).toEqual([before, ca]);

  const regenerated = await payloadOf(NAME, '2', operatorsAt('2'));
  await site.apply(regenerated);
  await site.deploy(regenerated);
  await changeLogin({ metadata: { labels: { seen: 'twice' } } });

  expect((await writes()).map(({ resource }) => resource)).toContain('installations');
  // Today's payload marks what holds data to be kept, and moves the webhook to a long-lived CA. Nothing else is written.
  const written = (await writes()).filter(isPayloadWrite).map(({ name }) => name);
  expect(new Set(written)).toEqual(
    new Set([
      `widgets.${NAME}.example.com`,
      'first',
      `${NAME}-selfsigned`,
      `${NAME}-serving-ca`,
      'api-service-cert',
      'api',
    ]),
  );
  const withoutWebhook = (all: typeof before) => all.filter((_, place) => WORKLOADS[place] !== 'api');
  expect(withoutWebhook(await workloads())).toEqual(withoutWebhook(before));
  expect(await site.status()).toMatchObject({ deployedVersion: '2', secretHashes });
  expect((await site.status()).knownVersions).toEqual(expect.arrayContaining(knownVersions));

  // Today's program was never given version 1, so it can only come from the revision that the previous release stored.
  await site.set({ targetVersion: '1' });
  await site.untilReady('1');
  await expect.poll(site.status).toMatchObject({ deployedVersion: '1', availableVersion: '2', secretHashes });
  const podSpecs = (all: typeof before) => all.map(({ uid, template }) => ({ uid, spec: template.spec }));
  expect(await site.tags(...WORKLOADS)).toEqual(['1', '1', '1']);
  expect(podSpecs(await workloads())).toEqual(podSpecs(atFirst));
  expect(await site.get('configmaps', 'only-1')).toBeDefined();
  expect(await site.get('configmaps', 'only-2')).toBeUndefined();
  expect((await cluster.get(WIDGET)).spec).toEqual({ size: 1 });
  expect(JSON.stringify((await cluster.get(`${CRDS}/widgets.${NAME}.example.com`)).spec)).not.toContain('colour');
  expect(await caBundle()).toBe((await site.get('secrets', 'api-service-cert')).data['ca.crt']);

  // It also goes on with the Secrets where the previous release left off.
  await onePodEach();
  const [db, ...others] = await workloads();
  await rotate('third');
  const [restarted, ...untouched] = await workloads();
  expect(restarted!.pods).not.toContain(db!.pods[0]);
  expect(untouched).toEqual(others);
  await site.kubectl('delete', 'secret', 'retired', '--wait=false');
  await expect.poll(() => site.get('secrets', 'retired')).toBeUndefined();
});

it.skipIf(!hasPreviousRelease)(
  "sends no hook annotation or delete hook of the previous release's payload",
  async () => {
    const hook = (object: any, events: string) => ({
      ...object,
      metadata: { ...object.metadata, annotations: { 'helm.sh/hook': events } },
    });
    const objects = [hook(widgetCrd('hooked'), 'pre-install'), hook(deployment('remove-all'), 'pre-delete')];
    const payload = await (await previousRelease()).payloadOf('hooked', '1', { db: { objects } });
    const site = siteOf(cluster, 'hooked');
    await site.apply(payload);
    expect(await site.get('deployments', 'remove-all')).toBeUndefined();
    expect(await site.notices()).toContain('Deployment hooked/remove-all is not written');
    expect((await cluster.get(`${CRDS}/widgets.hooked.example.com`)).metadata.annotations).not.toHaveProperty([
      'helm.sh/hook',
    ]);
  },
);
