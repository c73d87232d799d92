import { describe, expect, it } from 'vitest';
import { escapedSize } from '../../core/crd/size.ts';
import {
  configMap,
  crd,
  csv,
  deployment,
  generated,
  object,
  role,
  webhookDefinition,
  yaml,
} from '../../test/support/manifests.ts';

const ARGO = 'argocd.argoproj.io';
const hooked = (name, deployments = [deployment(name)]) =>
  csv(name, { deployments, webhookdefinitions: [webhookDefinition(name)] });

describe('objects from several operators', () => {
  it('are kept once if they are the same, with the earliest stage', async () => {
    const objects = [role('ClusterRole', 'reader'), crd('Thing')];
    const { index } = await generated({
      a: objects,
      b: { objects, stage: 'infrastructure' },
      c: [...objects, ...objects],
    });
    expect(index.objects.slice(1)).toMatchObject([
      { file: 'crds/things.example.com.yaml', operator: 'b', sharedWith: ['a', 'c'] },
      { file: 'rbac/b/clusterrole-reader.yaml', operator: 'b', sharedWith: ['a', 'c'] },
    ]);
  });

  it('are refused if they differ, with both sources and the ways out', async () => {
    const result = generated({
      a: [configMap('c', { k: '1' }), crd('Thing')],
      b: [configMap('c', { k: '2' }), crd('Thing', { schema: { description: 'x' } })],
    });
    await expect(result).rejects.toThrow(
      /from a \(.*a\/all.yaml:1\) and from b \(.*b\/all.yaml:1\), and the two differ at data.k\n.*exclude.*namespace.*patch/,
    );
    await expect(result).rejects.toThrow('CustomResourceDefinition things.example.com comes from');
  });

  it('share a Namespace with the labels of both, unless they disagree on Pod security', async () => {
    const labelled = (labels) => [object('v1', 'Namespace', 'shared', { metadata: { labels } })];
    const { get, entry } = await generated({ a: labelled({ a: '1' }), b: labelled({ b: '2' }) });
    expect(get('Namespace', 'shared').metadata.labels).toMatchObject({ a: '1', b: '2' });
    expect(entry('Namespace', 'shared').operator).toBeUndefined();
    const [a, b] = ['restricted', 'privileged'].map((level) =>
      labelled({ 'pod-security.kubernetes.io/enforce': level }),
    );
    await expect(generated({ a, b })).rejects.toThrow('need different values');
  });

  it('may not write one Secret', async () => {
    const certificate = (name) => [object('cert-manager.io/v1', 'Certificate', name, { spec: { secretName: 'tls' } })];
    await expect(generated({ a: certificate('a'), b: certificate('b') })).rejects.toThrow(
      'the Secret test-system/tls would be written for both',
    );
  });

  it("are told apart where a webhook's Service would select another operator's Pods", async () => {
    const twin = { ...deployment('a'), metadata: { name: 'b' } };
    const { get } = await generated({ a: [hooked('a')], b: [twin] });
    const labels = { app: 'a', 'bindata.dev/operator': 'a' };
    expect(get('Service').spec.selector).toEqual(labels);
    expect(get('Deployment', 'a').spec).toMatchObject({
      selector: twin.spec.selector,
      template: { metadata: { labels } },
    });
    expect(get('Deployment', 'b').spec).toEqual(twin.spec);
  });

  it('get a warning if their CRD is not in the payload', async () => {
    const { messages } = await generated({ a: [object('other.com/v1', 'Monitor', 'm')] });
    expect(messages).toEqual(['the payload has no CRD for Monitor.other.com, used by a']);
  });

  it("can carry each other's images", async () => {
    const payload = await generated({
      a: { objects: [deployment('a')], exportImages: true },
      'b-x': [deployment('b')],
    });
    expect(payload.pod('a').containers[0].env).toEqual([
      { name: 'RELATED_IMAGE_B_X_MANAGER_IMAGE_URL', value: 'registry.example.com/b:v1' },
    ]);
    await expect(generated({ a: { objects: [deployment('a')], exportImages: ['b'] } })).rejects.toThrow(
      '"b", which is not an operator',
    );
  });
});

describe('the payload', () => {
  it('gives objects with awkward names a portable file each', async () => {
    const { index } = await generated({ a: ['a:b', 'a_b', 'A:B', '..\\x'].map((name) => role('ClusterRole', name)) });
    const files = index.objects.slice(1).map(({ file }) => file.replace('rbac/a/clusterrole-', ''));
    expect(files).toEqual(['.._x.yaml', 'a_b.yaml', 'a_b+2.yaml', 'a_b+3.yaml']);
  });

  it('labels every object, and records what a CRD defines and takes', async () => {
    const payload = await generated({ a: [hooked('a'), crd('Thing')] });
    for (const { metadata } of payload.objects) expect(metadata.labels['bindata.dev/installation']).toBe('test');
    expect(payload.entry('CustomResourceDefinition')).toMatchObject({
      defines: 'Thing',
      size: escapedSize(payload.get('CustomResourceDefinition')),
    });
    expect(payload.index.version).toBe(payload.index.digest.slice(0, 12));
  });

  it('orders sync waves by stage and phase', async () => {
    const a = { objects: [hooked('a'), crd('Thing')], stage: 'infrastructure', resources: ['thing.yaml'] };
    const { get } = await generated(
      { b: [deployment('b')], a },
      { files: { 'thing.yaml': yaml(object('example.com/v1', 'Thing', 't')) } },
    );
    const order = [
      get('Namespace'),
      get('CustomResourceDefinition'),
      get('Certificate'),
      get('Deployment', 'a'),
      get('ValidatingWebhookConfiguration'),
      get('Thing'),
      get('Deployment', 'b'),
    ];
    expect(order.map(({ metadata }) => metadata.annotations[`${ARGO}/sync-wave`])).toEqual([
      '-1',
      '-1',
      '9',
      '10',
      '11',
      '12',
      '20',
    ]);
    expect(get('Thing').metadata.annotations[`${ARGO}/sync-options`]).toBe(
      'ServerSideApply=true,Prune=false,Delete=false,SkipDryRunOnMissingResource=true',
    );
  });

  it('keeps GitOps tools from pruning, replacing or rewriting a CRD', async () => {
    const annotations = { [`${ARGO}/sync-options`]: 'Replace=true, Validate=false' };
    const { get } = await generated({
      a: [{ ...crd('Thing'), metadata: { name: 'things.example.com', annotations } }],
    });
    expect(get('CustomResourceDefinition').metadata.annotations).toMatchObject({
      [`${ARGO}/sync-options`]: 'ServerSideApply=true,Prune=false,Delete=false,Validate=false',
      'kustomize.toolkit.fluxcd.io/prune': 'disabled',
      'kustomize.toolkit.fluxcd.io/substitute': 'disabled',
    });
  });

  it('files preinstalled RBAC under install/, in no later wave than the Installation', async () => {
    const controller = { image: 'registry.example.com/init', rbac: 'preinstalled' };
    const { entry, get } = await generated(
      { a: [role('ClusterRole', 'r'), object('v1', 'ServiceAccount', 's')] },
      { controller },
    );
    expect(entry('ClusterRole')).toMatchObject({ file: 'install/rbac/a/clusterrole-r.yaml', preinstalled: true });
    expect(get('ClusterRole').metadata.annotations).not.toHaveProperty([`${ARGO}/sync-wave`]);
    expect(entry('ServiceAccount').preinstalled).toBeUndefined();
  });
});

it.each([
  [{ replaceableKinds: ['Thing.example.com'] }, 1],
  [{ protect: false }, 1],
  [{ protect: true }, 2],
])('writes a payload with %j in format %i', async (config, format) => {
  expect((await generated({ a: [configMap('c')] }, config)).index.formatVersion).toBe(format);
});
