import { X509Certificate } from 'node:crypto';
import { beforeAll, describe, expect, it } from 'vitest';
import { issueCertificate } from '../../scripts/cluster/certificates.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { csv, object, webhookDefinition } from '../support/manifests.ts';
import { keepCalling, serveFromPods } from '../support/pod-webhook.ts';
import { deployment, payloadOf, webhooks, widget, widgetCrd } from '../support/product.ts';
import { hasPreviousRelease, previousRelease } from '../support/release.ts';
import { SOAK_ONLY } from '../support/shared.ts';
import { CRDS, siteOf, WEBHOOKS } from '../support/site.ts';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster();
  await cluster.installServiceCa();
});

const SECRET = 'lamp-service-cert';
const SERVICE_CA = { certificates: { provider: 'openshift-service-ca' } };

/** A bundle whose operator admits and converts Widgets. */
function lamp(name: string) {
  const group = `${name}.example.com`;
  const rules = [{ apiGroups: [group], apiVersions: ['*'], operations: ['UPDATE'], resources: ['widgets'] }];
  const conversion = { type: 'ConversionWebhook', conversionCRDs: [`widgets.${group}`], webhookPath: '/convert' };
  const webhookdefinitions = [{ rules }, conversion].map((rest) =>
    webhookDefinition('lamp', { containerPort: 9443, ...rest }),
  );
  return { [name]: { objects: [csv('lamp', { webhookdefinitions }), widgetCrd(name, undefined, ['v2', 'v1'])] } };
}

async function calling(name: string) {
  await serveFromPods(cluster, name, 'lamp-service');
  const path = (version: string) => `/apis/${name}.example.com/${version}/namespaces/default/widgets`;
  await expect.poll(async () => (await cluster.request('POST', path('v1'), widget(name, 'a'))).status).toBe(201);
  const calls = keepCalling(cluster, { admission: `${path('v1')}/a`, conversion: `${path('v2')}/a` });
  await calls.untilAnswered();
  calls.failures.length = 0;
  return calls;
}

const podsIn = (name: string) => cluster.readyPods().filter(({ pod }) => pod.metadata.namespace === name);
const servedIn = (name: string) =>
  podsIn(name).map(({ files }) => [...files].find(([path]) => path.endsWith('/tls.crt'))?.[1]);
const issuedIn = async (name: string) => atob((await siteOf(cluster, name).get('secrets', SECRET)).data['tls.crt']);

/** No volume is refreshed, so calls succeed again only if the Pod was restarted on the new certificate. */
async function expectOnlyRestart(name: string, calls: Awaited<ReturnType<typeof calling>>, payload: string) {
  const before = await issuedIn(name);
  await siteOf(cluster, name).apply(payload);
  await calls.untilAnswered();
  expect(await issuedIn(name)).not.toBe(before);
  expect(servedIn(name)).toEqual([await issuedIn(name)]);
  expect(calls.failures.filter(({ isUnchecked }) => isUnchecked)).toEqual([]);
}

async function leaveSecret(name: string, metadata: object, more = {}) {
  const { cert, key } = await issueCertificate({ hosts: [`lamp-service.${name}.svc`] });
  await cluster.request('POST', '/api/v1/namespaces', { metadata: { name } });
  const data = { 'tls.crt': btoa(cert), 'tls.key': btoa(key), ...more };
  await cluster.request('POST', siteOf(cluster, name).path('secrets'), {
    metadata: { name: SECRET, ...metadata },
    data,
  });
}

// This comes first, since the previous release refuses a cluster that has today's CRDs.
describe('a new issuer costs only a restart', () => {
  it.skipIf(!hasPreviousRelease)('coming from the previous release, and going back to its payload', async () => {
    const old = await previousRelease();
    const [before, after] = await Promise.all([
      old.payloadOf('move', '1', lamp('move')),
      payloadOf('move', '2', lamp('move')),
    ]);
    await old.succeed(['apply', '--payload', before, '--kubeconfig', cluster.kubeconfig]);
    const calls = await calling('move');
    await expectOnlyRestart('move', calls, after);
    expect(new X509Certificate(await issuedIn('move')).issuer).toBe('CN=move serving CA');
    await expectOnlyRestart('move', calls, before);
  });

  it('for the service CA, an issuer of the cluster, and the default again', SOAK_ONLY, async () => {
    await cluster.apply(object('cert-manager.io/v1', 'ClusterIssuer', 'corp', { spec: { selfSigned: {} } }));
    const corp = { certificates: { issuerRef: { kind: 'ClusterIssuer', name: 'corp' } } };
    await siteOf(cluster, 'switch').apply(await payloadOf('switch', '0', lamp('switch')));
    const calls = await calling('switch');
    for (const [version, config] of [SERVICE_CA, corp, {}, SERVICE_CA].entries()) {
      await expectOnlyRestart('switch', calls, await payloadOf('switch', `${version + 1}`, lamp('switch'), config));
    }
    expect(await siteOf(cluster, 'switch').kubectl('get', 'certificates,issuers', '--output=name')).toBe('');
  });

  it("under the controller's own permissions", SOAK_ONLY, async () => {
    const site = siteOf(cluster, 'account');
    await site.deploy(await payloadOf('account', '1', lamp('account')));
    await site.untilReady('1');
    const calls = await calling('account');
    await site.deploy(await payloadOf('account', '2', lamp('account'), SERVICE_CA));
    await site.untilReady('2');
    await calls.untilAnswered();
    expect(await site.notices()).toBe('');
  });
});

/** For a renewal that brings another CA. */
async function expectOutageSeen(name: string) {
  const [site, calls] = [siteOf(cluster, name), await calling(name)];
  // Certificates and Pods tell their times in whole seconds.
  const later = Date.now() + 1000;
  await expect.poll(Date.now).toBeGreaterThan(later);
  await cluster.renew(name, SECRET);
  await site.until('Ready', { status: 'False', message: expect.stringContaining('may serve the old certificate') });
  await expect.poll(() => JSON.stringify(calls.failures.slice(-4))).toContain('unknown authority');
  await site.kubectl('delete', 'pods', '--selector=app=lamp');
  await site.untilReady();
  await calls.untilAnswered();
}

describe('a renewal', () => {
  it('fails no call, nor does that of the CA, and Ready follows what the bundles trust', async () => {
    const site = siteOf(cluster, 'renew');
    const controller = await site.deploy(await payloadOf('renew', '1', lamp('renew')));
    await site.untilReady();
    const calls = await calling('renew');
    for (const renewed of [[SECRET], ['renew-serving-ca', SECRET]]) {
      for (const certificate of renewed) await cluster.renew('renew', certificate);
      const { data } = await site.get('secrets', SECRET);
      await expect
        .poll(async () => JSON.stringify(await cluster.get(`${CRDS}/widgets.renew.example.com`)))
        .toContain(data['ca.crt']);
      await calls.untilAnswered();
      expect(servedIn('renew')).not.toEqual([await issuedIn('renew')]);
      await cluster.refreshVolumes();
      await calls.untilAnswered();
    }
    expect(await calls.stop()).toEqual([]);
    await site.untilReady();

    const end = Date.parse(new X509Certificate(await issuedIn('renew')).validTo) / 1000;
    const port = /"port":(\d+)/.exec(controller.output.stdout)?.[1];
    const metrics = async () => (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
    await expect.poll(metrics).toContain(`secret="${SECRET}",installation="renew"} ${end}`);
    expect(await metrics()).toContain(
      'expiration_timestamp_seconds{secret_namespace="renew",secret="renew-serving-ca"',
    );

    const { cert } = await issueCertificate({ hosts: ['lamp-service.renew.svc'] });
    await cluster.patch(site.path('secrets', SECRET), { data: { 'tls.crt': btoa(cert) } });
    await site.until('Ready', { status: 'False', message: expect.stringContaining('does not trust the certificate') });
  });

  it.skipIf(!hasPreviousRelease)(
    "of the previous release's certificate is not Ready while its Pod has the old one",
    SOAK_ONLY,
    async () => {
      const site = siteOf(cluster, 'self');
      const payload = await (await previousRelease()).payloadOf('self', '1', lamp('self'));
      await site.deploy(payload);
      await site.untilReady();
      await expectOutageSeen('self');
      expect(servedIn('self')).toContain(await issuedIn('self'));
    },
  );

  it("after the CA's Secret was lost is not Ready either", SOAK_ONLY, async () => {
    const site = siteOf(cluster, 'lost');
    await site.deploy(await payloadOf('lost', '1', lamp('lost')));
    await site.untilReady();
    await site.kubectl('delete', 'secret', 'lost-serving-ca');
    await expect.poll(() => site.get('secrets', 'lost-serving-ca')).toBeDefined();
    await expectOutageSeen('lost');
  });
});

describe('a Secret that someone else has left', () => {
  it.each([
    ['olm', {}],
    ['openshift', SERVICE_CA],
  ])("is deleted if it is OLM's, before any Pod starts: %s", async (name, config) => {
    const owner = await cluster.request('POST', '/apis/rbac.authorization.k8s.io/v1/clusterroles', {
      metadata: { name: `csv-${name}` },
    });
    const ownerReferences = [
      { apiVersion: owner.body.apiVersion, kind: 'ClusterRole', name: `csv-${name}`, uid: owner.body.metadata.uid },
    ];
    await leaveSecret(name, { labels: { 'olm.managed': 'true' }, ownerReferences }, { olmCAKey: btoa('ca') });
    const [site, payload] = [siteOf(cluster, name), await payloadOf(name, '1', lamp(name), config)];
    expect((await site.run('plan', '--payload', payload)).stdout).toMatch(
      new RegExp(`prune +Secret ${name}/${SECRET}`),
    );
    await site.apply(payload);
    expect(JSON.stringify(await site.get('secrets', SECRET))).not.toMatch(/olmCAKey|csv-/);
    expect(servedIn(name)).toEqual([await issuedIn(name)]);
  });

  it("stalls with the service CA's error if it may be someone's own, and is issued once it has gone", async () => {
    await leaveSecret('taken', {});
    const [site, payload] = [siteOf(cluster, 'taken'), await payloadOf('taken', '1', lamp('taken'), SERVICE_CA)];
    const { code, stderr } = await site.run('apply', '--payload', payload);
    expect(code).not.toBe(0);
    expect(stderr).toContain(`"secret taken/${SECRET} does not have corresponding service UID`);
    expect(await site.get('deployments', 'lamp')).toBeUndefined();
    await expect
      .poll(async () => JSON.stringify(await site.get('services', 'lamp-service')))
      .toContain('error-num":"10"');
    await site.kubectl('delete', 'secret', SECRET);
    await site.apply(payload);
    expect(servedIn('taken')).toEqual([await issuedIn('taken')]);
  });
});

/** An operator whose webhook fails closed on every new Pod of its namespace. */
function guardingItself(name: string, pod = {}, container = {}) {
  const [configuration] = [webhooks(name, 'pods') as any];
  Object.assign(configuration.webhooks[0], {
    clientConfig: { service: { name: 'shop', namespace: name, port: 9443 } },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } },
    rules: [
      { apiGroups: ['', 'apps'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods', 'replicasets'] },
    ],
  });
  const service = object('v1', 'Service', 'shop', { spec: { selector: { app: 'shop' }, ports: [{ port: 9443 }] } });
  const shop: any = deployment('shop', { pod });
  Object.assign(shop.spec.template.spec.containers[0], container);
  return { shop: { objects: [shop, service, configuration] } };
}

it('an operator that is its own CA finds its webhook configuration, which does not keep its Pod out', async () => {
  const payload = await payloadOf('own', '1', guardingItself('own'));
  const release = cluster.hold('shop');
  const applying = siteOf(cluster, 'own').apply(payload);
  await expect.poll(() => cluster.get(`${WEBHOOKS}/own`)).toBeDefined();
  release();
  await applying;
  expect(podsIn('own')).toHaveLength(1);
});

describe('a webhook that covers its own Pods', SOAK_ONLY, () => {
  const conditionsOf = async (name: string) => (await cluster.get(`${WEBHOOKS}/${name}`)).webhooks[0].matchConditions;

  it('lets in the successor of its last Pod, and no other', async () => {
    const [site, payload] = [siteOf(cluster, 'last'), await payloadOf('last', '1', guardingItself('last'))];
    await site.apply(payload);
    await site.kubectl('delete', 'pods', '--all');
    await expect.poll(async () => JSON.stringify(await site.get('deployments', 'shop'))).toContain('failed calling');
    await site.kubectl('create', 'quota', 'full', '--hard=pods=0');
    await site.apply(payload, '--no-wait');
    const refusalOf = async (labels?: object) => {
      const pod = { metadata: { name: 'a', labels }, spec: deployment('a').spec.template.spec };
      return (await cluster.request('POST', `${site.path('pods')}?dryRun=All`, pod)).body.message;
    };
    await expect.poll(() => refusalOf({ app: 'shop' })).toContain('quota');
    for (const labels of [undefined, { app: 'other' }]) expect(await refusalOf(labels)).toContain('failed calling');

    await site.kubectl('delete', 'quota', 'full');
    await site.apply(payload);
    expect([podsIn('last').length, await conditionsOf('last')]).toEqual([1, undefined]);
  });

  it('lets in the Pod that restarts for a new issuer', async () => {
    const operators = guardingItself(
      'self-move',
      { volumes: [{ name: 'cert', secret: { secretName: SECRET } }] },
      { volumeMounts: [{ name: 'cert', mountPath: '/tmp/k8s-webhook-server/serving-certs' }] },
    );
    const site = siteOf(cluster, 'self-move');
    await serveFromPods(cluster, 'self-move', 'shop');
    await site.apply(await payloadOf('self-move', '1', operators));
    await site.apply(await payloadOf('self-move', '2', operators, SERVICE_CA));
    expect([servedIn('self-move'), await conditionsOf('self-move')]).toEqual([
      [await issuedIn('self-move')],
      undefined,
    ]);
  });
});
