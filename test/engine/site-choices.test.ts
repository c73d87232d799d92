import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { mergeKeyAt } from '../../core/kube/strategic-merge.ts';
import { bindata, scratch } from '../support/cli.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { configMap, deployment, payloadOf, role, secret, widget, widgetCrd } from '../support/product.ts';
import { hasShared, SHARED, SOAK_ONLY } from '../support/shared.ts';
import { CLUSTER_ROLES, CRDS, isPayloadWrite, siteOf } from '../support/site.ts';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster();
});

const inNamespace = (namespace: string, object: any, metadata = {}) => ({
  ...object,
  metadata: { ...object.metadata, namespace, ...metadata },
});

it("claims nothing of an operator that is off, and leaves the site's own copy of it alone", async () => {
  const site = siteOf(cluster, 'own');
  const operators = {
    seals: { namespace: 'seals', objects: [widgetCrd('seals'), deployment('seals')] },
    keys: { objects: [widgetCrd('keys'), deployment('keys')] },
  };
  const payload = await payloadOf('own', '1', operators, { defaults: { enabled: false } });
  expect(JSON.parse(readFileSync(join(payload, 'index.json'), 'utf8')).formatVersion).toBe(2);
  expect(readFileSync(join(payload, 'kustomization.yaml'), 'utf8')).not.toMatch(/seals|keys/);
  const asSite = (crd: object) =>
    cluster.kubectl(
      ['apply', '--server-side', '--force-conflicts', '--field-manager=site', '-f-'],
      JSON.stringify(crd),
    );
  await asSite(widgetCrd('seals', {}));
  await site.apply(payload, '--adopt');
  expect([
    await cluster.get('/api/v1/namespaces/seals'),
    await cluster.get(`${CRDS}/widgets.keys.example.com`),
  ]).toEqual([undefined, undefined]);

  await site.set({ operators: { keys: { enabled: true } } });
  await site.apply(payload);
  expect(await site.tags('keys')).toEqual(['1']);
  await site.set({ operators: null });
  await asSite(widgetCrd('keys', {}));
  const writes = await site.writesFromNow();
  await site.apply(payload);
  expect(await site.notices()).toBe('');
  expect((await site.run('uninstall', 'own', '--delete-crds', '--yes')).code).toBe(0);
  expect((await writes()).filter(isPayloadWrite).map(({ verb, name }) => `${verb} ${name}`)).toEqual(['delete keys']);
});

async function retires(name: string, rbac: string) {
  const site = siteOf(cluster, name);
  const old = `${name}-old`;
  const volumes = [{ name: 'a', configMap: { name: 'settings' } }];
  const earlier = [
    inNamespace(old, deployment('installer', { pod: { volumes } })),
    inNamespace(old, configMap('settings')),
    inNamespace(old, secret('release', 'a')),
    role(old, 'pods', 'ClusterRole'),
    inNamespace(old, configMap('marked'), { annotations: { 'helm.sh/resource-policy': 'keep' } }),
    inNamespace(old, configMap('owner')),
    inNamespace(old, secret('used', 'a')),
  ];
  const user = inNamespace(old, deployment('user', { container: { envFrom: [{ secretRef: { name: 'used' } }] } }));
  await cluster.apply([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: old } }, ...earlier, user]);
  const retire = [...earlier, configMap('never-there')].map(({ apiVersion, kind, metadata }: any) => ({
    apiVersion,
    kind,
    name: metadata.name,
    namespace: metadata.namespace,
  }));
  const controller = { image: 'registry.example.com/init', rbac };
  const payload = await payloadOf(
    name,
    '1',
    { db: { objects: [widgetCrd(name), deployment('db')] } },
    { retire, controller },
  );
  const left = async () => {
    const names = await cluster.kubectl(['get', 'deployments,configmaps,secrets', '-n', old, '-o', 'name']);
    return names.split('\n').flatMap((line) => /\/(?!kube-root)(.*)/.exec(line)?.[1] ?? []);
  };

  const release = cluster.hold('db');
  await site.deploy(payload);
  await site.until('Reconciling', { message: expect.stringContaining('rollout status') });
  const { uid } = (await cluster.get(`/api/v1/namespaces/${old}/configmaps/owner`)).metadata;
  const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid }];
  await cluster.apply(inNamespace(old, widget(name, 'orders'), { ownerReferences }));
  expect(await left()).toHaveLength(7);

  release();
  await site.untilReady('1');
  await expect.poll(left).toEqual(['user', 'marked', 'owner', 'used']);
  await expect.poll(() => cluster.get(`${CLUSTER_ROLES}/${old}`)).toBeUndefined();
  return site.notices();
}

const REASONS = /(?=[^]*marked helm.sh)(?=[^]*it owns Widget)(?=[^]*Pod .*user.* uses it)/;

it("deletes an earlier installer's objects once it is ready, apart from those that something needs", async () => {
  expect(await retires('retire', 'managed')).toMatch(REASONS);
});

it('may delete them with preinstalled RBAC too', SOAK_ONLY, async () => {
  expect(await retires('retire-pre', 'preinstalled')).toMatch(REASONS);
});

it('retires an object of a kind that the payload lacks and that has no namespace', SOAK_ONLY, async () => {
  const site = siteOf(cluster, 'wide');
  await cluster.apply(widgetCrd('wide', undefined, undefined, { scope: 'Cluster' }));
  const { metadata: _metadata, spec: _spec, ...type } = widget('wide', 'old');
  await expect.poll(() => cluster.apply({ ...type, metadata: { name: 'old' } })).toBeDefined();
  const retiring = (version: string, namespace?: string) =>
    payloadOf(
      'wide',
      version,
      { db: { objects: [configMap('a')] } },
      { retire: [{ ...type, name: 'old', namespace }], replaceableKinds: ['Widget.wide.example.com'] },
    );
  await site.apply(await retiring('1'));
  expect(await site.notices()).toContain('its entry needs namespace: ""');
  await site.apply(await retiring('2', ''));
  expect(await site.notices()).toBe('');
  await expect.poll(() => cluster.get('/apis/wide.example.com/v1/widgets/old')).toBeUndefined();
});

it('stalls before any write on a version that may not update, and goes on by way of one that may', async () => {
  const site = siteOf(cluster, 'leap');
  const at = (version: string, upgradeFrom?: string) =>
    payloadOf('leap', version, { db: { objects: [configMap('a', { version })] } }, { upgradeFrom });
  const [first, second, third] = await Promise.all([at('1.0.0'), at('2.0.0'), at('3.0.0', '>=2')]);
  await site.apply(first);
  const writes = await site.writesFromNow();
  expect(await site.run('apply', '--payload', third)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('updates only from ">=2", and the cluster has 1.0.0'),
  });
  expect((await writes()).filter(isPayloadWrite)).toEqual([]);
  for (const payload of [second, third]) await site.apply(payload);
  expect((await site.get('configmaps', 'a')).data.version).toBe('3.0.0');
});

it.skipIf(!hasShared)('gives an install folder with a sample namespace working rights in ours', SOAK_ONLY, async () => {
  const operators = [{ name: 'strimzi', namespace: 'kafka', source: { path: join(SHARED, 'corpus/strimzi') } }];
  const cwd = scratch({ 'bindata.yaml': JSON.stringify({ name: 'streams', operators }) });
  expect((await bindata(['generate'], { cwd })).code).toBe(0);
  await siteOf(cluster, 'streams').apply(join(cwd, 'bindata'));
  const may = (namespace: string, ...what: string[]) =>
    cluster
      .kubectl([
        'auth',
        'can-i',
        ...what,
        '-n',
        'kafka',
        `--as=system:serviceaccount:${namespace}:strimzi-cluster-operator`,
      ])
      .then(
        () => true,
        () => false,
      );
  for (const what of [
    'watch kafkas.kafka.strimzi.io',
    'create pods',
    'list nodes',
    'create leases.coordination.k8s.io',
  ]) {
    expect([await may('kafka', ...what.split(' ')), await may('myproject', ...what.split(' '))]).toEqual([true, false]);
  }
});

it('has the merge keys that the API server declares', async () => {
  const { definitions } = await cluster.get('/openapi/v2');
  const wrong: string[] = [];
  let merging = 0;
  const visit = (schema: any, path: string, above: string[]) => {
    const reference = schema.$ref?.split('/').at(-1);
    if (reference)
      return above.includes(reference) ? undefined : visit(definitions[reference], path, [...above, reference]);
    if (schema.items) {
      const merges = schema['x-kubernetes-patch-strategy']?.includes('merge');
      merging += Number(merges === true);
      if (mergeKeyAt(path) !== (merges ? (schema['x-kubernetes-patch-merge-key'] ?? '') : undefined)) wrong.push(path);
      return visit(schema.items, path, above);
    }
    const fields = Object.entries(schema.properties ?? {}).filter(([name]) => name !== 'status');
    return fields.forEach(([name, field]) => visit(field, `${path}.${name}`, above));
  };
  for (const [name, schema] of Object.entries<any>(definitions)) {
    const kind = schema['x-kubernetes-group-version-kind']?.[0].kind;
    // A CRD's only list with a key lies in `versions`, which is replaced as a whole.
    if (name.startsWith('io.k8s.') && kind && !/List$|^(ComponentStatus|Status|CustomResourceDefinition)$/.test(kind))
      visit(schema, kind, []);
  }
  expect([wrong, merging > 100]).toEqual([[], true]);
});
