import { describe, expect, it } from 'vitest';
import {
  crd,
  csv,
  deployment,
  generated,
  object,
  service,
  webhookDefinition,
  webhooks,
  webhookServer,
} from '../../test/support/manifests.ts';

const INJECT = 'cert-manager.io/inject-ca-from';
const SERVING_SECRET = 'service.beta.openshift.io/serving-cert-secret-name';
const certManager = (kind, name, spec) => object('cert-manager.io/v1', kind, name, { spec });

const scaffold = (name, { secret = undefined as any, annotations = undefined as any } = {}) => [
  webhookServer(name, secret),
  service(`${name}-hooks`, name),
  webhooks(
    name,
    { caBundle: 'Cg==', service: { name: `${name}-hooks`, namespace: 'system' } },
    { metadata: { annotations } },
  ),
];
const withOwnCertificate = (name) => [
  ...scaffold(name, { annotations: { [INJECT]: `system/${name}-serving` } }),
  certManager('Issuer', name, { selfSigned: {} }),
  certManager('Certificate', `${name}-serving`, { secretName: 'webhook-server-cert', issuerRef: { name } }),
];
const metricsVolume = {
  name: 'metrics-certs',
  secret: { secretName: 'metrics-server-cert', items: ['ca.crt', 'tls.crt'].map((key) => ({ key, path: key })) },
};
const withMetrics = [
  deployment('a', {}, { volumes: [metricsVolume] }),
  service('a-metrics', 'a'),
  service('a-web', 'a'),
];

describe('certificates from cert-manager', () => {
  it('gives each operator in a namespace a Secret of its own, from one Issuer', async () => {
    const payload = await generated({ a: scaffold('a'), b: scaffold('b') });
    for (const name of ['a', 'b']) {
      const secretName = `${name}-webhook-server-cert`;
      expect(payload.pod(name).volumes).toEqual([{ name: 'cert', secret: { secretName } }]);
      expect(payload.get('Certificate', secretName).spec).toEqual({
        secretName,
        dnsNames: [`${name}-hooks.test-system.svc`, `${name}-hooks.test-system.svc.cluster.local`],
        commonName: `${name}-hooks.test-system.svc`,
        duration: '17520h',
        issuerRef: { kind: 'Issuer', name: 'test-serving-ca' },
      });
      const configuration = payload.get('ValidatingWebhookConfiguration', name);
      expect(configuration.metadata.annotations[INJECT]).toBe(`test-system/${secretName}`);
      expect(configuration.webhooks[0].clientConfig).not.toHaveProperty('caBundle');
    }
    expect(payload.entry('Issuer')).toMatchObject({ operator: 'a', sharedWith: ['b'] });
    expect(payload.messages).toEqual([]);
  });

  it('uses issuerRef in place of its own Issuer', async () => {
    const issuerRef = { kind: 'ClusterIssuer', name: 'a: "b"\n= c' };
    const payload = await generated({ a: scaffold('a') }, { certificates: { issuerRef } });
    expect([payload.get('Certificate').spec.issuerRef, payload.all('Issuer')]).toEqual([issuerRef, []]);
  });

  it("keeps a source's own Certificates, with Secrets that do not collide", async () => {
    const payload = await generated({ a: withOwnCertificate('a'), b: withOwnCertificate('b') });
    expect(payload.all('Certificate').map(({ spec }) => spec.secretName)).toEqual([
      'a-webhook-server-cert',
      'b-webhook-server-cert',
      'test-serving-ca',
    ]);
    expect(payload.pod('b').volumes[0].secret.secretName).toBe('b-webhook-server-cert');
    expect(payload.get('ValidatingWebhookConfiguration', 'a').metadata.annotations[INJECT]).toBe(
      'test-system/a-serving',
    );
  });

  it.each([
    ['ships the Secret', [...scaffold('a'), object('v1', 'Secret', 'webhook-server-cert')]],
    ['starts without the Secret', scaffold('a', { secret: { secretName: 'webhook-server-cert', optional: true } })],
  ])('leaves alone an operator that %s, and so is its own CA', async (_case, a) => {
    const payload = await generated({ a });
    expect([payload.all('Certificate'), payload.messages]).toEqual([[], []]);
    expect(payload.pod('a').volumes[0].secret.secretName).toBe('webhook-server-cert');
  });

  it('issues a metrics certificate for the metrics Service', async () => {
    const { get } = await generated({ a: withMetrics });
    expect(get('Certificate', 'a-metrics-server-cert').spec.dnsNames).toEqual([
      'a-metrics.test-system.svc',
      'a-metrics.test-system.svc.cluster.local',
    ]);
  });

  it("stands in for OpenShift's service CA", async () => {
    const { get } = await generated({
      a: [service('s', 'a', { metadata: { annotations: { [SERVING_SECRET]: 'tls' } } })],
    });
    expect(get('Certificate', 'tls').spec.secretName).toBe('tls');
    expect(get('Service').metadata.annotations).not.toHaveProperty([SERVING_SECRET]);
  });

  it('only warns of a Secret whose purpose is not clear', async () => {
    const volumes = ['password', 'metrics-client-cert'].map((name) => ({ name, secret: { secretName: name } }));
    const payload = await generated({ a: [deployment('a', {}, { volumes })] });
    expect(payload.all('Certificate')).toEqual([]);
    expect(payload.messages).toEqual(volumes.map(({ name }) => expect.stringContaining(`needs the Secret ${name},`)));
  });

  it('warns of webhooks that have no certificate at all', async () => {
    const { messages } = await generated({ a: [deployment('a'), ...scaffold('a').slice(1)] });
    expect(messages).toEqual(['ValidatingWebhookConfiguration a has no CA, and a mounts no certificate']);
  });
});

describe("certificates from OpenShift's service CA", () => {
  const config = { certificates: { provider: 'openshift-service-ca' } };

  it('need annotations only', async () => {
    const payload = await generated({ a: [csv('a', { webhookdefinitions: [webhookDefinition('a')] })] }, config);
    expect(payload.get('Service').metadata.annotations[SERVING_SECRET]).toBe(
      payload.pod('a').volumes[0].secret.secretName,
    );
    expect(
      payload.get('ValidatingWebhookConfiguration').metadata.annotations['service.beta.openshift.io/inject-cabundle'],
    ).toBe('true');
    expect(JSON.stringify(payload.objects)).not.toContain('cert-manager');
    expect(payload.messages).toEqual([]);
  });

  it('have no ca.crt for a Pod to ask for', async () => {
    expect((await generated({ a: withMetrics }, config)).pod('a').volumes[0].secret.items).toEqual([
      { key: 'tls.crt', path: 'tls.crt' },
    ]);
  });

  it('cannot be had without a Service', async () => {
    await expect(generated({ a: withMetrics.slice(0, 1) }, config)).rejects.toThrow('one Secret for one Service');
  });
});

describe('webhooks: false', () => {
  const bundle = [csv('a', { deployments: [webhookServer('a')], webhookdefinitions: [webhookDefinition('a')] })];
  const converted = (versions) =>
    crd('Thing', {
      versions,
      conversion: {
        strategy: 'Webhook',
        webhook: { clientConfig: { service: { name: 'a-hooks', namespace: 'system' } } },
      },
    });

  it.each([
    ['a bundle', bundle],
    ['a scaffold', scaffold('a')],
    ['a source with its own Certificate', withOwnCertificate('a')],
  ])('leaves of %s only a Deployment that starts', async (_case, objects) => {
    const payload = await generated({ a: { objects, webhooks: false } });
    expect(payload.objects.map(({ kind }) => kind)).toEqual(['Namespace', 'Deployment']);
    const env = [{ name: 'ENABLE_WEBHOOKS', value: 'false' }];
    expect(payload.pod('a')).toEqual({
      containers: [{ name: 'manager', image: 'registry.example.com/a:v1', args: ['--leader-elect'], env }],
    });
    expect(payload.messages).toEqual([]);
  });

  it('leaves an operator without webhooks as it is', async () => {
    expect((await generated({ a: { objects: [deployment('a')], webhooks: false } })).pod('a')).toEqual(
      deployment('a').spec.template.spec,
    );
  });

  it('warns where the operator may not know the switch', async () => {
    const objects = [csv('a', { webhookdefinitions: [webhookDefinition('a')] })];
    expect((await generated({ a: { objects, webhooks: false } })).messages).toEqual([
      expect.stringContaining('no sign of knowing it'),
    ]);
  });

  it('drops a conversion that one version does not need, and refuses to drop one that two need', async () => {
    const off = (versions) => generated({ a: { objects: [...scaffold('a'), converted(versions)], webhooks: false } });
    expect((await off(['v1'])).get('CustomResourceDefinition').spec.conversion).toEqual({ strategy: 'None' });
    await expect(off(['v1', 'v2'])).rejects.toThrow(
      /bindata.yaml:\d+: .*things.example.com needs one to convert between v1 and v2/,
    );
  });

  it('can give way to an exclusion, which keeps the conversion working', async () => {
    const objects = [...scaffold('a'), converted(['v1', 'v2'])];
    const payload = await generated({ a: { objects, exclude: [{ kind: 'ValidatingWebhookConfiguration' }] } });
    expect(payload.get('CustomResourceDefinition').metadata.annotations[INJECT]).toBe(
      'test-system/a-webhook-server-cert',
    );
  });
});
