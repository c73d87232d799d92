import { expect, it } from 'vitest';
import { configMap, crd, csv, deployment, generated, yaml } from '../../test/support/manifests.ts';
import { serve } from '../../test/support/sources.ts';

const [HELM, ARGO] = ['helm.sh/hook', 'argocd.argoproj.io/hook'];
const annotated = (one, annotations) => ({ ...one, metadata: { ...one.metadata, annotations } });
const hook = (name, key, events) => annotated(configMap(name), { [key]: events, [`${key}-delete-policy`]: 'any' });
const leftOut = (name) => expect.stringMatching(`ConfigMap test-system/${name} is left out`);

const server = deployment('server');
const objects = [
  annotated(crd('Thing'), { [HELM]: 'pre-install', [`${HELM}-weight`]: '-5', [ARGO]: 'PostDelete' }),
  {
    ...server,
    spec: { ...server.spec, template: annotated(server.spec.template, { [HELM]: 'post-install' }) },
  },
  hook('seed', HELM, 'pre-install,pre-delete'),
  hook('clean-up', HELM, 'pre-delete'),
  hook('sync', ARGO, 'PreSync'),
  hook('skipped', ARGO, 'Skip'),
];
const text = yaml(...objects);

it.each<[string, () => any, object?]>([
  ['plain files', () => ({ objects })],
  ['kustomize', () => ({ objects }), { 'a/kustomization.yaml': 'resources: [all.yaml]' }],
  ['a bundle', () => ({ objects: [annotated(csv('a'), { [HELM]: 'pre-install' }), ...objects] })],
  ['a URL', async () => ({ source: { url: `${(await serve((_request, reply) => reply.end(text))).url}/all.yaml` } })],
  ['resources', () => ({ objects: [deployment('a')], resources: ['more.yaml'] }), { 'more.yaml': text }],
])('no hook annotation comes through from %s, and only install hooks do', async (_source, operator, files) => {
  const result = await generated({ a: await operator() }, { files });
  expect(result.names('ConfigMap')).toEqual(['seed', 'sync']);
  expect(result.names('CustomResourceDefinition')).toEqual(['things.example.com']);
  expect(result.messages).toEqual([leftOut('clean-up'), leftOut('skipped')]);
  expect(JSON.stringify(result.objects)).not.toContain('/hook');
});

it("leaves out all of a chart's Helm hooks, even one with no name", async () => {
  const nameless = { ...configMap(''), metadata: { generateName: 'once-', annotations: { [HELM]: 'post-install' } } };
  const files = {
    'a/Chart.yaml': 'apiVersion: v2\nname: a\nversion: 1.0.0\n',
    'a/crds/other.yaml': yaml(annotated(crd('Other'), { [HELM]: 'crd-install' })),
    'a/templates/all.yaml': yaml(...objects, nameless),
  };
  const result = await generated({ a: {} }, { files });
  expect([result.names('ConfigMap'), result.all('CustomResourceDefinition').length]).toEqual([['sync'], 2]);
  expect(result.messages).toEqual([
    'a: Helm hooks are left out: ConfigMap seed, ConfigMap clean-up, ConfigMap once-',
    leftOut('skipped'),
  ]);
  expect(JSON.stringify(result.objects)).not.toContain('/hook');
});

it('judges an object as the patches leave it, and is silent about an excluded one', async () => {
  const patches = [
    { target: { name: 'clean-up' }, patch: [{ op: 'remove', path: '/metadata/annotations/helm.sh~1hook' }] },
    { target: { name: 'sync' }, patch: { metadata: { annotations: { [HELM]: 'test' } } } },
    { target: { kind: 'Namespace' }, patch: { metadata: { annotations: { [ARGO]: 'PreSync' } } } },
  ];
  const result = await generated({ a: { objects, patches, exclude: [{ name: 'skipped' }] } });
  expect([result.names('ConfigMap'), result.messages]).toEqual([['clean-up', 'seed'], [leftOut('sync')]]);
  expect(JSON.stringify(result.objects)).not.toContain('/hook');
});
