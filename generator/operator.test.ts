import { describe, expect, it } from 'vitest';
import {
  binding,
  configMap,
  crd,
  csv,
  deployment,
  generated,
  inNamespace,
  object,
  role,
  service,
  webhookDefinition,
  webhooks,
  yaml,
} from '../test/support/manifests.ts';

describe('what is dropped', () => {
  it('is only what does harm', async () => {
    const metadata = {
      uid: 'u',
      resourceVersion: '1',
      creationTimestamp: null,
      managedFields: [],
      finalizers: ['keep'],
    };
    const ca = btoa('-----BEGIN CERTIFICATE-----\n');
    const { get } = await generated(
      {
        a: [
          { ...crd('Thing', { preserveUnknownFields: false }), status: { storedVersions: [] } },
          object('v1', 'ConfigMap', 'c', { metadata, data: { status: '{{ kept }}' }, unknown: [null, 2n ** 63n - 1n] }),
          role('ClusterRole', 'sum', { aggregationRule: { clusterRoleSelectors: [] } }),
          webhooks('real', { url: 'https://example.com', caBundle: ca }),
          webhooks('blank', { url: 'https://example.com', caBundle: '' }),
        ],
      },
      { defaults: { uncheckedFields: ['unknown'] } },
    );
    expect(get('CustomResourceDefinition').spec).toEqual(crd('Thing').spec);
    expect(get('CustomResourceDefinition')).not.toHaveProperty('status');
    expect(Object.keys(get('ConfigMap').metadata)).toEqual([
      'annotations',
      'finalizers',
      'labels',
      'name',
      'namespace',
    ]);
    expect(get('ConfigMap')).toMatchObject({ data: { status: '{{ kept }}' }, unknown: [null, 2n ** 63n - 1n] });
    expect(get('ClusterRole')).not.toHaveProperty('rules');
    expect(
      ['real', 'blank'].map((name) => get('ValidatingWebhookConfiguration', name).webhooks[0].clientConfig.caBundle),
    ).toEqual([ca, undefined]);
  });

  it('includes, with a warning, container settings that have no effect', async () => {
    const env = [{ placeholder: 'replace me' }, { name: 'A', value: '1' }, { name: 'B' }, { name: 'A', value: '2' }];
    const resources = { limits: { cpu: 1, custom: 'replace me' } };
    const { pod, messages } = await generated({ a: [deployment('a', { env, resources })] });
    expect([pod('a').containers[0].env, pod('a').containers[0].resources]).toEqual([
      env.slice(2),
      { limits: { cpu: 1 } },
    ]);
    expect(messages).toEqual([
      expect.stringContaining('"replace me"}, the earlier env entry for A, resources.limits.custom'),
    ]);
  });

  it('includes descriptions on request, but never a property of that name', async () => {
    const schema = { description: 'One. Two.', properties: { description: { type: 'string', description: 'Text.' } } };
    const schemaWith = async (descriptions) =>
      (await generated({ a: { objects: [crd('Thing', { schema })], descriptions } })).get('CustomResourceDefinition')
        .spec.versions[0].schema.openAPIV3Schema;
    expect((await schemaWith('drop')).properties).toEqual({ description: { type: 'string' } });
    expect(await schemaWith(6)).toMatchObject({ ...schema, description: 'One.' });
  });
});

describe('namespaces', () => {
  const objects = [
    object('v1', 'Namespace', 'home', { metadata: { labels: { team: 'a' } } }),
    ...inNamespace(
      'home',
      deployment('a', { args: ['--api=https://s.home.svc:443', '--lock=home'] }),
      service('s', 'a'),
    ),
    ...inNamespace('other', configMap('c')),
    binding('ClusterRoleBinding', 'b', ['a', 'home'], ['prometheus', 'other']),
    webhooks(
      'w',
      { service: { name: 's', namespace: 'home' } },
      { metadata: { annotations: { 'cert-manager.io/inject-ca-from': 'home/c' } } },
    ),
  ];

  it('stay as the manifests name them', async () => {
    const payload = await generated({ a: objects });
    expect([payload.index.operators[0].namespace, payload.names('Namespace')]).toEqual([
      'home',
      ['home', 'test-system'],
    ]);
    expect(payload.pod('a')).toEqual(objects[1].spec.template.spec);
  });

  it('move on request, with the references that are certain and a warning for the rest', async () => {
    const { get, pod, names, messages } = await generated({ a: { objects, namespace: 'new' } });
    expect([names('Namespace'), get('Namespace', 'new').metadata.labels.team]).toEqual([['new', 'test-system'], 'a']);
    expect(['Deployment', 'Service', 'ConfigMap'].map((kind) => get(kind).metadata.namespace)).toEqual([
      'new',
      'new',
      'other',
    ]);
    expect(get('ClusterRoleBinding').subjects.map(({ namespace }) => namespace)).toEqual(['new', 'other']);
    expect(get('ValidatingWebhookConfiguration')).toMatchObject({
      metadata: { annotations: { 'cert-manager.io/inject-ca-from': 'new/c' } },
      webhooks: [{ clientConfig: { service: { namespace: 'new' } } }],
    });
    expect(pod('a').containers[0].args).toEqual(['--api=https://s.new.svc:443', '--lock=home']);
    expect(messages).toEqual(['a moved to new, but Deployment new/a still mentions "home"']);
  });

  it("follow each kind's scope, whichever operator defines it", async () => {
    const resources = [object('example.com/v1', 'Wide', 'w'), object('example.com/v1', 'Narrow', 'n')];
    const payload = await generated({
      a: [crd('Wide', { scope: 'Cluster' }), crd('Narrow')],
      b: [...resources, ...inNamespace('x', role('ClusterRole', 'r')), deployment('b')],
    });
    expect(['Wide', 'Narrow', 'ClusterRole'].map((kind) => payload.entry(kind).namespace)).toEqual([
      undefined,
      'test-system',
      undefined,
    ]);
  });

  it("are not made where they are Kubernetes' own", async () => {
    expect((await generated({ a: inNamespace('kube-system', deployment('a')) })).names('Namespace')).toEqual([
      'test-system',
    ]);
  });
});

describe('exclude and patches', () => {
  const objects = [deployment('a'), configMap('keep'), configMap('drop-1'), configMap('drop-2')];
  const patched = (patch) => generated({ a: { objects, patches: [{ target: { kind: 'Deployment' }, patch }] } });

  it('exclude by pattern, and warn of an exclusion that matches nothing', async () => {
    const payload = await generated({ a: { objects, exclude: [{ name: 'drop-*' }, { kind: 'Secret' }] } });
    expect([payload.names('ConfigMap'), payload.messages]).toEqual([
      ['keep'],
      ['the exclusion {"kind":"Secret"} matches no object'],
    ]);
  });

  it('reach generated objects too', async () => {
    const patches = [{ target: { kind: 'Certificate' }, patch: { spec: { duration: '24h' } } }];
    const a = {
      objects: [csv('a', { webhookdefinitions: [webhookDefinition('a')] })],
      patches,
      exclude: [{ kind: 'Issuer' }],
    };
    const payload = await generated({ a });
    expect([payload.get('Certificate').spec.duration, payload.all('Issuer')]).toEqual(['24h', []]);
  });

  it.each([
    [{ spec: { replicas: 3 } }],
    [[{ op: 'add', path: '/spec/replicas', value: 3 }]],
    ['spec:\n  replicas: 3\n'],
  ])('take patch form %#', async (patch) => {
    expect((await patched(patch)).get('Deployment').spec).toEqual({ ...deployment('a').spec, replicas: 3 });
  });

  it.each([
    [
      [{ op: 'remove', path: '/spec/templat' }],
      /bindata.yaml:\d+: the patch does not fit Deployment test-system\/a.*\n.*Did you mean "template"/,
    ],
    [{ spec: { template: { spec: { containers: [{ name: 'manager', args: [] }] } } } }, /no image\n.*type: strategic/],
    [{ $patch: 'delete' }, /strategic merge/],
    [{ metadata: null }, /leaves no apiVersion, kind or name/],
    ['patch.yaml', /not a patch/],
  ])('refuse patch %#', async (patch, message) => {
    await expect(patched(patch)).rejects.toThrow(message);
  });

  it('refuse a patch that matches nothing, unless it is a default that matches elsewhere', async () => {
    const patches = [{ target: { kind: 'Deployment', name: 'b' }, patch: { spec: { replicas: 2 } } }];
    await expect(generated({ a: { objects, patches } })).rejects.toThrow(/matches no object\n.*Names of that kind: a/);
    const payload = await generated({ a: objects, b: [deployment('b')] }, { defaults: { patches } });
    expect(payload.all('Deployment').map(({ spec }) => spec.replicas)).toEqual([undefined, 2]);
  });
});

describe('resources', () => {
  it('wait for the operator, apart from what its Pods need to start', async () => {
    const objects = [
      crd('Thing'),
      deployment('a', { envFrom: [{ secretRef: { name: 'login' } }] }),
      object('example.com/v1', 'Thing', 'shipped'),
    ];
    const files = {
      'extra/all.yaml': yaml(
        object('example.com/v1', 'Thing', 'main'),
        object('v1', 'Secret', 'login'),
        configMap('later'),
      ),
    };
    const { index, messages } = await generated({ a: { objects, resources: ['extra'] } }, { files });
    expect(index.objects.slice(2).map(({ name, phase }) => `${name} ${phase}`)).toEqual([
      'login config',
      'a workloads',
      'later resources',
      'main resources',
      'shipped resources',
    ]);
    expect(messages).toEqual([]);
  });
});

describe('what the API server would refuse', () => {
  const huge = crd('Thing', { schema: { description: '<'.repeat(250_000) } });
  const sharing = (versions) => crd('Thing', { versions, schema: { description: '<'.repeat(150_000) } });
  const env = (...values) => deployment('a', { env: values.map((value) => ({ name: 'X', value })) });

  it.each([
    [{ ...crd('Thing'), apiVersion: 'apiextensions.k8s.io/v1beta1' }, 'v1beta1, which Kubernetes no longer serves'],
    [huge, /takes 1,502,\d+ bytes.*\n.*descriptions: drop/],
    [
      crd('Thing', {
        schema: { properties: { spec: { properties: { light: {}, heavy: { enum: ['<'.repeat(250_000)] } } } } },
      }),
      /\n {2}v1.spec.heavy takes 1,500,\d+ bytes. With a patch, replace [^,]*$/,
    ],
    [configMap('c', { light: '', heavy: '<'.repeat(250_000) }), 'data.heavy takes 1,500,002 bytes'],
    [sharing(['v1', 'v2', 'v3', 'v4']), /takes 3,600,\d+ bytes to send/],
    [crd('Thing', { group: 'other.com' }), 'Name it things.other.com'],
    [crd('Thing', { versions: [] }), 'lacks spec.group'],
    [configMap('../../escape'), 'has a name that Kubernetes refuses'],
    [configMap('Upper'), 'has a name that Kubernetes refuses'],
    [inNamespace('../x', configMap('c'))[0], 'has a namespace that Kubernetes refuses'],
    [object('v1', '../Kind', 'k'), 'malformed apiVersion or kind'],
    [object('v1', 'Secret', 's', { metadata: { labels: { version: 1.1 } } }), 'needs text at metadata.labels.version'],
    [env('1', '$(X)2'), 'has name "X" twice in spec.template.spec.containers[0].env'],
    [deployment('a', { env: [{ value: 'x' }] }), 'an env entry without a name'],
    [object('example.com/v1', 'Thing', 'two words'), 'has a name that Kubernetes refuses'],
    [object('v1', 'deployment', 'd'), 'Write "apps/v1" and "Deployment"'],
    [
      deployment('a', { ports: [{ containerPort: '80' }] }),
      /needs a whole number at .*containerPort\n.*without quotes/,
    ],
    [deployment('a', { resources: { limits: { memory: '64MB' } } }), /needs a quantity .*resources.limits.memory/],
    [deployment('a', { resources: { limits: { cpus: '1' } } }), 'an unknown resource at resources.limits.cpus'],
    [service('s'.repeat(64), 'a'), 'Use up to 63'],
    [configMap('c', { port: 8080 }), 'needs text at data.port'],
    [object('v1', 'Secret', 's', { stringData: { pin: 1234 } }), 'needs text at stringData.pin'],
    [deployment('a', { args: ['--port', 8080] }), /needs text at .*args\[1\]\n.*in quotes/],
    [deployment('a', {}, { nodeSelector: { gpu: true } }), 'needs text at spec.template.spec.nodeSelector.gpu'],
    [
      object('batch/v1', 'CronJob', 'j', {
        spec: { jobTemplate: { spec: { template: { metadata: { labels: { v: 1 } } } } } },
      }),
      'needs text at spec.jobTemplate.spec.template.metadata.labels.v',
    ],
    [env(true), /needs text at .*env\[0\].value/],
  ])('is refused with its file and line: case %#', async (faulty, message) => {
    const result = generated({ a: [faulty] });
    await expect(result).rejects.toThrow(message);
    await expect(result).rejects.toThrow(/a\/all.yaml:\d+: /);
  });

  it('does not include a CRD that fits because its versions share a schema', async () => {
    const payload = await generated({ a: [sharing(['v1', 'v2'])] });
    expect(payload.entry('CustomResourceDefinition').size).toBeGreaterThan(1_800_000);
  });

  it('is accepted once a setting has dealt with it', async () => {
    const old = object('policy/v1beta1', 'PodSecurityPolicy', 'old');
    const payload = await generated({ a: { objects: [huge, old], descriptions: 'drop', exclude: [{ name: 'old' }] } });
    expect(payload.entry('CustomResourceDefinition').size).toBeLessThan(1000);
  });
});
