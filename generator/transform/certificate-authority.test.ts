import { describe, expect, it } from 'vitest';
import {
  csv,
  deployment,
  generated,
  object,
  service,
  webhookDefinition,
  webhooks,
  webhookServer,
} from '../../test/support/manifests.ts';

const bundle = (name) => [csv(name, { webhookdefinitions: [webhookDefinition(name)] })];
const client = { service: { name: 'a', namespace: 'system' } };
const waveOf = ({ metadata }) => Number(metadata.annotations['argocd.argoproj.io/sync-wave']);
const issuerOf = ({ spec }) => spec.template.metadata.annotations?.['bindata.dev/certificate-issuer'];

describe('the long-lived CA', () => {
  it('is shared in a namespace, keeps its key, and issues before the Pods start', async () => {
    const { get, entry } = await generated({ a: bundle('a'), b: bundle('b') });
    expect(get('Certificate', 'test-serving-ca').spec).toMatchObject({
      isCA: true,
      commonName: 'test serving CA',
      duration: '87600h',
      privateKey: { rotationPolicy: 'Never' },
      issuerRef: { name: 'test-selfsigned' },
    });
    expect(get('Issuer', 'test-serving-ca').spec).toEqual({ ca: { secretName: 'test-serving-ca' } });
    expect(entry('Certificate', 'test-serving-ca')).toMatchObject({ operator: 'a', sharedWith: ['b'] });
    expect(issuerOf(get('Deployment'))).toBe('Issuer/test-serving-ca');
    expect(waveOf(get('Certificate'))).toBeLessThan(waveOf(get('Deployment')));
  });

  it('takes the subject and both lives from the config', async () => {
    const certificates = { days: 30, caDays: 90, subject: { commonName: 'hooks', organizations: ['Example'] } };
    const { get } = await generated({ a: bundle('a') }, { certificates });
    expect(get('Certificate', 'a-service-cert').spec).toMatchObject({
      commonName: 'hooks',
      subject: { organizations: ['Example'] },
      duration: '720h',
    });
    expect(get('Certificate', 'test-serving-ca').spec.duration).toBe('2160h');
  });

  it('gives a long Service a common name that fits', async () => {
    const name = 'a'.repeat(50);
    expect((await generated({ a: bundle(name) })).get('Certificate', `${name}-service-cert`).spec.commonName).toBe(
      `${name}-service`,
    );
  });

  it.each([
    [{ caDays: 1000 }, 'could end before a certificate of 730 days'],
    [{ caDays: 9000, issuerRef: { name: 'a' } }, 'no meaning beside issuerRef'],
    [{ days: 30, provider: 'openshift-service-ca' }, 'days has no meaning'],
  ])('refuses %j', async (certificates, message) => {
    await expect(generated({ a: bundle('a') }, { certificates })).rejects.toThrow(message);
  });

  it("is out of reach of one operator's patch for its Certificates", async () => {
    const patches = [{ target: { kind: 'Certificate' }, patch: { spec: { duration: '48h', literalSubject: 'CN=a' } } }];
    const { get } = await generated({ a: { objects: bundle('a'), patches }, b: bundle('b') });
    expect(get('Certificate', 'a-service-cert').spec).toMatchObject({ duration: '48h' });
    expect(get('Certificate', 'a-service-cert').spec).not.toHaveProperty('commonName');
    expect(get('Certificate', 'test-serving-ca').spec.duration).toBe('87600h');
  });

  it.each([
    [{ duration: '876000h' }, '854100h'],
    [{ duration: '26280h', renewBefore: '720h' }, '4380h'],
    [{ duration: '26280h', renewBeforePercentage: 5 }, '4380h'],
    [{ duration: '26280h', renewBefore: '8760h0m0s' }, '8760h0m0s'],
    [{ duration: '26280h' }, undefined],
  ])('reaches the bundles before it ends, for a certificate with %j', async (spec, renewBefore) => {
    const patches = [{ target: { kind: 'Certificate' }, patch: { spec } }];
    const { spec: made } = (await generated({ a: { objects: bundle('a'), patches } })).get(
      'Certificate',
      'a-service-cert',
    );
    expect([made.duration, made.renewBefore, made.renewBeforePercentage]).toEqual([
      spec.duration,
      renewBefore,
      undefined,
    ]);
  });

  it.each([
    [['SERVICE_NAME.SERVICE_NAMESPACE.svc'], [expect.stringContaining('does not name a-service.test-system.svc')]],
    [['*.test-system.svc'], []],
  ])('signs for %j, with a warning if the Service is not among them', async (dnsNames, expected) => {
    const patches = [{ target: { kind: 'Certificate' }, patch: { spec: { dnsNames } } }];
    expect((await generated({ a: { objects: bundle('a'), patches } })).messages).toEqual(expected);
  });

  it.each([
    [{ selfSigned: {} }, 'test-serving-ca'],
    [{ ca: { secretName: 'theirs' } }, 'own'],
  ])("for a source's injected Certificate from the Issuer %j, the issuer is %s", async (spec, name) => {
    const a = [
      webhookServer('a'),
      service('a', 'a'),
      webhooks('a', client, { metadata: { annotations: { 'cert-manager.io/inject-ca-from': 'system/serving' } } }),
      object('cert-manager.io/v1', 'Issuer', 'own', { spec }),
      object('cert-manager.io/v1', 'Certificate', 'serving', {
        spec: { secretName: 'webhook-server-cert', issuerRef: { name: 'own' } },
      }),
    ];
    expect((await generated({ a })).get('Certificate', 'serving').spec.issuerRef.name).toBe(name);
  });
});

describe('the files of an added certificate', () => {
  const reading = ({ items = undefined as any, ...container }, config = {}) =>
    generated(
      {
        a: [
          deployment(
            'a',
            { volumeMounts: [{ name: 'webhook-cert', mountPath: '/certs' }], ...container },
            { volumes: [{ name: 'webhook-cert', secret: { secretName: 'admission', items } }] },
          ),
          service('a', 'a'),
          webhooks('a', client),
        ],
      },
      config,
    );
  const usual = { 'tls.crt': 'tls.crt', 'tls.key': 'tls.key' };
  const short = { ...usual, cert: 'tls.crt', key: 'tls.key' };
  const subPaths = ['cert', 'key'].map((subPath) => ({ name: 'webhook-cert', mountPath: `/etc/${subPath}`, subPath }));

  it.each([
    [{ args: ['--cert-file=/certs/cert', '--key-file=/certs/key'] }, short],
    [
      { command: ['sh', '-c', 'run -certFile "/certs/a.pem" -keyFile /certs/b.pem'] },
      { ...usual, 'a.pem': 'tls.crt', 'b.pem': 'tls.key' },
    ],
    [{ env: ['cert', 'key', 'ca'].map((name) => ({ name, value: `/certs/${name}` })) }, { ...short, ca: 'ca.crt' }],
    [
      {
        args: [
          '--webhook-cert-path=/certs',
          '--webhook-cert-name=cert',
          '--webhook-cert-key=key',
          '--metrics-cert-name=m.crt',
        ],
      },
      short,
    ],
    [{ args: ['--a=$(DIR)/cert', '--b=${DIR}/key'], env: [{ name: 'DIR', value: '/certs' }] }, short],
    [{ volumeMounts: subPaths }, short],
    [
      {
        items: [
          { key: 'cert', path: 'a' },
          { key: 'key', path: 'b' },
        ],
      },
      { a: 'tls.crt', b: 'tls.key' },
    ],
    [{ args: ['--cert=/certs/tls.crt'] }, {}],
    [{ args: ['--cert-dir', '/certs'] }, {}],
  ])('are those that %j names', async (container, files) => {
    const { pod, messages } = await reading(container);
    expect(Object.fromEntries((pod('a').volumes[0].secret.items ?? []).map(({ key, path }) => [path, key]))).toEqual(
      files,
    );
    expect(messages).toEqual([]);
  });

  it.each([[['--keystore=/certs/server.jks']], [['--pem=/certs/cert.pem']], [['--a=/certs/one', '--b=/certs/two']]])(
    'cannot be told from %j, so none is added',
    async (args) => {
      const { all, messages } = await reading({ args });
      expect(all('Certificate')).toEqual([]);
      expect(messages[0]).toContain('no certificate is added for the Secret admission');
    },
  );

  it('lack the CA under the service CA, which is a warning', async () => {
    const container = { args: ['--cert=/certs/tls.crt', '--client-ca=/certs/ca.crt'] };
    const { messages } = await reading(container, { certificates: { provider: 'openshift-service-ca' } });
    expect(messages).toEqual([expect.stringContaining('reads ca.crt from the Secret admission')]);
    expect((await reading(container)).messages).toEqual([]);
  });

  it('are the usual ones, with a warning, for a Pod that names none', async () => {
    const { names, messages } = await reading({});
    expect(names('Certificate')).toContain('admission');
    expect(messages).toEqual([expect.stringContaining('does not say which files it reads from the Secret admission')]);
  });
});

describe('an operator that is its own CA', () => {
  const rule = { apiGroups: [''], operations: ['CREATE'], resources: ['pods'] };
  const covering = (rest) => {
    const configuration = webhooks('a', client);
    Object.assign(configuration.webhooks[0], { rules: [rule], ...rest });
    return generated({ a: { objects: [webhookServer('a'), service('a', 'a'), configuration], ownCa: true } });
  };

  it('gets no certificate under ownCa, and keeps the name of its Secret', async () => {
    const { all, pod, get } = await covering({});
    expect([all('Certificate'), pod('a').volumes[0].secret.secretName]).toEqual([[], 'webhook-server-cert']);
    expect(get('ValidatingWebhookConfiguration').metadata.annotations['bindata.dev/own-ca']).toBe('true');
  });

  it.each([
    [{}, true],
    [{ rules: [{ apiGroups: ['*'], operations: ['*'], resources: ['*/*'] }] }, true],
    [{ rules: [{ ...rule, apiGroups: ['apps'], resources: ['replicasets'] }] }, true],
    [{ objectSelector: { matchLabels: { app: 'a' } } }, true],
    [{ failurePolicy: 'Ignore' }, false],
    [{ rules: [{ ...rule, operations: ['UPDATE'] }] }, false],
    [{ rules: [{ ...rule, resources: ['pods/exec'] }] }, false],
    [{ objectSelector: { matchLabels: { inject: 'yes' } } }, false],
    [
      {
        namespaceSelector: {
          matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'NotIn', values: ['test-system'] }],
        },
      },
      false,
    ],
  ])('with a webhook on %j, covers its own Pods: %s', async (rest, isCovered) => {
    const { messages, get } = await covering(rest);
    expect(messages.some((message) => message.includes('a.example.com') && message.includes('its own Pods'))).toBe(
      isCovered,
    );
    expect(waveOf(get('ValidatingWebhookConfiguration')) - waveOf(get('Deployment'))).toBe(Number(isCovered));
  });
});
