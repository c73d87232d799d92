import { beforeAll, expect, it } from 'vitest';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { crd, csv, deployment, generated, webhookDefinition } from '../support/manifests.ts';
import { isPayloadWrite, siteOf } from '../support/site.ts';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster();
});

const payloadOf = async (name: string, version: string, operators: Record<string, any>) =>
  (await generated(operators, { name, version, namespace: name, controller: { image: 'registry.example.com/init' } }))
    .output;

it('writes nothing on a cluster that lacks what a bundle requires, unless its operator is disabled', async () => {
  const site = siteOf(cluster, 'picky');
  const nativeAPIs = [
    { group: 'apps', version: 'v1', kind: 'Deployment' },
    { group: 'example.com', version: 'v1', kind: 'Gadget' },
    { group: 'policy', version: 'v1beta1', kind: 'PodDisruptionBudget' },
  ];
  const payload = await payloadOf('picky', '1', {
    easy: [crd('Gadget'), csv('easy', { minKubeVersion: '1.9.0' })],
    hard: [csv('hard', { minKubeVersion: '1.100.0', nativeAPIs })],
  });
  const writes = await site.writesFromNow();
  for (const command of ['plan', 'apply']) {
    const { code, stdout, stderr } = await site.run(command, '--payload', payload);
    expect(code).toBe(1);
    expect(stdout + stderr).toContain('hard needs Kubernetes 1.100.0 or later, and the cluster runs v1.');
    expect(stdout + stderr).toContain('hard needs PodDisruptionBudget in policy/v1beta1, which the cluster does not');
  }
  await site.deploy(payload);
  await site.until('Stalled', { status: 'True', reason: 'KubernetesTooOld' });
  expect((await writes()).filter((write) => isPayloadWrite(write) && write.resource !== 'namespaces')).toEqual([]);

  await site.set({ operators: { hard: { enabled: false } } });
  await site.untilReady('1');
});

it("gives and takes back what OLM gave, under the controller's own account", async () => {
  const site = siteOf(cluster, 'given');
  const server = deployment(
    'a',
    { volumeMounts: [{ name: 'apiservice-cert', mountPath: '/certs' }] },
    { serviceAccountName: 'a' },
  );
  const objects = [
    crd('Widget'),
    csv('a', {
      deployments: [server],
      webhookdefinitions: [webhookDefinition('a')],
      customresourcedefinitions: { owned: [{ name: 'widgets.example.com', version: 'v1', kind: 'Widget' }] },
    }),
  ];
  const may = async (user: string, verb: string, group: string, resource: string, namespace = 'given', name = '') => {
    const spec = { user, resourceAttributes: { verb, group, resource, namespace, name } };
    const review = { apiVersion: 'authorization.k8s.io/v1', kind: 'SubjectAccessReview', spec };
    const { body }: any = await cluster.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', review);
    return body.status.allowed;
  };
  const account = 'system:serviceaccount:given:a';
  const access = () =>
    Promise.all([
      may(account, 'create', 'authentication.k8s.io', 'tokenreviews', ''),
      may(account, 'get', '', 'configmaps', 'kube-system', 'extension-apiserver-authentication'),
      may('view', 'list', 'example.com', 'widgets'),
      may('edit', 'create', 'example.com', 'widgets'),
      may('admin', 'deletecollection', 'example.com', 'widgets'),
    ]);

  const settings = { operatorConditionName: 'auto', aggregatedRoles: true, authDelegation: true };
  await site.deploy(await payloadOf('given', '1', { a: { objects, ...settings } }));
  await site.untilReady('1');
  for (const role of ['view', 'edit', 'admin']) {
    await site.kubectl('create', 'rolebinding', role, `--clusterrole=${role}`, `--user=${role}`);
  }
  await expect.poll(access).toEqual([true, true, true, true, true]);
  expect(await may('view', 'create', 'example.com', 'widgets')).toBe(false);

  await site.deploy(await payloadOf('given', '2', { a: objects }));
  await site.untilReady('2');
  await expect.poll(access).toEqual([false, false, false, false, false]);
});
