import { describe, expect, it } from 'vitest';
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

const ALL = { operatorConditionName: 'auto', aggregatedRoles: true, authDelegation: true };
const VARIABLE = { name: 'OPERATOR_CONDITION_NAME', value: 'a.v1.0.0' };
const owned = [{ name: 'widgets.example.com', version: 'v1', kind: 'Widget' }];
const bundle = (spec = {}) => [
  crd('Widget'),
  csv('a', { customresourcedefinitions: { owned }, webhookdefinitions: [webhookDefinition('a')], ...spec }),
];
const allowed = (resource, ...verbs) => ({
  install: { clusterPermissions: [{ rules: [{ apiGroups: ['operators.coreos.com'], resources: [resource], verbs }] }] },
});

describe('what OLM gives an operator', () => {
  it('is not granted unasked', async () => {
    const { all, pod } = await generated({ a: bundle() });
    expect([all('ClusterRole'), all('ClusterRoleBinding'), all('RoleBinding')]).toEqual([[], [], []]);
    expect(pod('a').containers[0].env).toBeUndefined();
  });

  it('reaches only the bundles from defaults, and is refused on another format', async () => {
    const { pod, names } = await generated({ a: bundle(), b: [deployment('b')] }, { defaults: ALL });
    expect([pod('a').containers[0].env, pod('b').containers[0].env]).toEqual([[VARIABLE], undefined]);
    expect(names('ClusterRole')).toEqual(['a-owned-kinds-admin', 'a-owned-kinds-edit', 'a-owned-kinds-view']);
    await expect(generated({ b: { objects: [configMap('b')], ...ALL } })).rejects.toThrow(
      'aggregatedRoles has no effect',
    );
  });

  it('has no delegation for webhooks that are switched off', async () => {
    const { all } = await generated({ a: { objects: bundle(), ...ALL, webhooks: false } });
    expect([all('ClusterRoleBinding'), all('RoleBinding')]).toEqual([[], []]);
  });

  it.each([
    ['auto', allowed('operatorconditions', 'get', 'update'), undefined],
    [true, allowed('operatorconditions', 'get', 'update'), [VARIABLE]],
    ['auto', allowed('operatorconditions', 'get', 'list'), [VARIABLE]],
    ['auto', allowed('*', '*'), [VARIABLE]],
    ['auto', { deployments: [deployment('a', { env: [{ ...VARIABLE, value: 'old' }] })] }, [VARIABLE]],
  ])('operatorConditionName: %s, with %j', async (operatorConditionName, spec, env) => {
    const { pod } = await generated({ a: { objects: bundle(spec), operatorConditionName } });
    expect(pod('a').containers[0].env).toEqual(env);
  });
});

describe('requirements', () => {
  const nativeAPIs = [
    { group: '', version: 'v1', kind: 'Pod' },
    { group: 'apps', version: 'v1', kind: 'Deployment' },
  ];
  const objects = bundle({ minKubeVersion: 'v1.28.0-0', nativeAPIs });

  it('go into the index', async () => {
    const { index } = await generated({ a: objects, b: [configMap('b')] });
    expect(index.operators.map(({ requires }) => requires)).toEqual([
      {
        minKubeVersion: '1.28.0',
        nativeAPIs: [
          { apiVersion: 'v1', kind: 'Pod' },
          { apiVersion: 'apps/v1', kind: 'Deployment' },
        ],
      },
      undefined,
    ]);
  });

  it('give way to the settings', async () => {
    const { index } = await generated({ a: { objects, minKubeVersion: '1.20', nativeAPIs: [] } });
    expect(index.operators[0].requires).toEqual({ minKubeVersion: '1.20.0' });
  });
});

describe("OLM's volumes, mounted by name", () => {
  const mounts = [
    { name: 'apiservice-cert', mountPath: '/api' },
    { name: 'webhook-cert', mountPath: '/hook' },
  ];
  const initContainers = [{ name: 'import', image: 'registry.example.com/import:v1', volumeMounts: mounts }];

  it.each([
    ['a container', deployment('a', { volumeMounts: mounts })],
    ['an init container', deployment('a', {}, { initContainers })],
    [
      'a container that has a placeholder',
      deployment('a', { volumeMounts: mounts }, { volumes: [{ name: 'webhook-cert', emptyDir: {} }] }),
    ],
  ])('hold the certificate for %s', async (_where, one) => {
    const { pod, get } = await generated({ a: bundle({ deployments: [one] }) });
    const { secretName } = get('Certificate', 'a-service-cert').spec;
    const items = [
      { key: 'tls.crt', path: 'apiserver.crt' },
      { key: 'tls.key', path: 'apiserver.key' },
    ];
    expect(pod('a').volumes.toSorted((a, b) => a.name.localeCompare(b.name))).toEqual([
      { name: 'apiservice-cert', secret: { secretName, items } },
      { name: 'webhook-cert', secret: { secretName } },
    ]);
  });

  it('are not mounted once webhooks are off', async () => {
    const objects = bundle({ deployments: [deployment('a', { volumeMounts: mounts })] });
    const { pod } = await generated({ a: { objects, webhooks: false } });
    expect(pod('a').containers[0].volumeMounts).toBeUndefined();
  });
});

describe('what OLM lets pass', () => {
  it.each(['v1alpha1', 'other.example.com/v1', undefined])('a ClusterServiceVersion of %s', async (apiVersion) => {
    expect((await generated({ a: [{ ...csv('a'), apiVersion }] })).names('Deployment')).toEqual(['a']);
  });

  it.each(['rbac.authorization.k8s.io/v1beta1', undefined])('a role of %s', async (apiVersion) => {
    const objects = [csv('a'), { ...role('ClusterRole', 'r'), apiVersion }];
    const { get } = await generated({ a: { objects, format: 'bundle' } });
    expect(get('ClusterRole').apiVersion).toBe('rbac.authorization.k8s.io/v1');
  });

  it("a sample whose kind is named like one of Kubernetes' own", async () => {
    const { all, messages } = await generated({ a: [csv('a'), object('iam.example.com/v1', 'Role', 'r')] });
    expect([all('Role'), messages]).toEqual([[], [expect.stringContaining('Role.iam.example.com r is left out')]]);
  });

  it('a broken file of dependencies', async () => {
    const files = { 'a/manifests/csv.yaml': yaml(csv('a')), 'a/metadata/dependencies.yaml': 'a: b\n  c: d\n' };
    const { warnings } = await generated({ a: {} }, { files });
    expect(warnings).toMatchObject([{ line: 2, message: expect.stringContaining('not valid YAML') }]);
  });
});
