import { beforeAll, expect, test } from 'vitest';
import { withValue } from '../../core/json/json.ts';
import { report } from '../../report/report.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { readFileSync } from 'node:fs';
import { startCluster } from '../support/cluster.ts';
import { binding, crd, deployment, heavy, reportOf, role } from '../support/report.ts';
import { hasShared, SHARED, SOAK_ONLY } from '../support/shared.ts';

let cluster;
beforeAll(async () => {
  cluster = await startCluster({ certManager: false });
  await cluster.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'ops' } });
});

async function bytesInEtcd(definition) {
  const { name } = definition.metadata;
  await cluster.apply(definition);
  const conditions = async () =>
    (await cluster.get(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${name}`)).status.conditions;
  await expect.poll(conditions).toContainEqual(expect.objectContaining({ type: 'Established', status: 'True' }));
  const key = btoa(`/registry/apiextensions.k8s.io/customresourcedefinitions/${name}`);
  const reply = await fetch(`${cluster.etcd}/v3/kv/range`, { method: 'POST', body: JSON.stringify({ key }) });
  return Buffer.from((await reply.json()).kvs[0].value, 'base64').length;
}

const errorOf = (estimate, truth) => Math.abs(estimate - truth) / truth;

test.skipIf(!hasShared)(
  'real CRDs are within 1% of what etcd holds, and small ones within 300 bytes',
  SOAK_ONLY,
  async () => {
    const path = `${SHARED}/corpus/openstack/new/openstack-operator/manifests`;
    const { crds } = await report({ path });
    expect(crds[0]).toMatchObject({
      name: 'openstackcontrolplanes.core.openstack.org',
      bytes: 337_534,
      level: 'yellow',
    });
    const held = [];
    for (const { file } of crds)
      held.push(await bytesInEtcd(parseYaml(readFileSync(`${path}/${file}`, 'utf8'), file)[0].value));
    expect(errorOf(crds[0].bytes, held[0])).toBeLessThan(0.01);
    for (const [i, { name, storedBytes }] of crds.entries()) {
      expect(Math.abs(storedBytes - held[i]), name).toBeLessThan(Math.max(300, held[i] / 100));
    }
  },
);

const withSecondVersion = (definition, other = definition) =>
  withValue(
    definition,
    ['spec', 'versions'],
    [...definition.spec.versions, { ...other.spec.versions[0], name: 'v2', storage: false }],
  );

test.each([
  ['characters that are escaped', crd({ a: heavy(10_000, '<&ü') }, 'escapes')],
  ['one schema in two versions', withSecondVersion(crd({ a: heavy(50_000) }, 'twins'))],
  [
    'one schema in two versions, near the limit of a request',
    withSecondVersion(crd({ a: heavy(1_495_000) }, 'giants')),
  ],
  ['two schemas', withSecondVersion(crd({ a: heavy(50_000) }, 'cousins'), crd({ b: heavy(50_000) }))],
])('a CRD with %s is within 1% of what etcd holds', async (_name, definition) => {
  const [{ storedBytes }] = reportOf(undefined, [definition]).crds;
  expect(errorOf(storedBytes, await bytesInEtcd(definition))).toBeLessThan(0.01);
});

test.each([261_000, 262_000])('client-side apply of a field of %i bytes goes as the report says', async (bytes) => {
  const definition = crd({ a: heavy(bytes) }, `size${bytes}s`);
  const error = await cluster.kubectl(['apply', '--filename=-'], JSON.stringify(definition)).then(() => '', String);
  expect(error.includes('Too long')).toBe(bytes === 262_000);
  expect(reportOf(undefined, [definition]).crds[0].clientSideApplyFails).toBe(bytes === 262_000);
});

const plain = (kind, rest, apiVersion = 'v1') => ({
  apiVersion,
  kind,
  metadata: { name: 'a', namespace: 'ops' },
  ...rest,
});
const statefulSet = (rest) => plain('StatefulSet', { spec: { ...deployment().spec, ...rest } }, 'apps/v1');
const job = (image) =>
  plain(
    'Job',
    { spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image }] } } } },
    'batch/v1',
  );
const service = (clusterIP?, port = 80) => plain('Service', { spec: { clusterIP, ports: [{ port }] } });
const priority = (value) => ({
  apiVersion: 'scheduling.k8s.io/v1',
  kind: 'PriorityClass',
  metadata: { name: 'a' },
  value,
});
const storage = (rest) => ({
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  metadata: { name: 'a' },
  provisioner: 'a',
  ...rest,
});

test.each([
  ['spec.selector', deployment(), deployment({}, { app: 'other' })],
  ['nothing', deployment(), deployment({ hostname: 'a' })],
  ['spec.serviceName', statefulSet({ serviceName: 'a' }), statefulSet({ serviceName: 'b' })],
  ['nothing', statefulSet({}), statefulSet({ podManagementPolicy: 'OrderedReady' })],
  ['spec.template', job('a'), job('b')],
  ['roleRef.name', binding('a'), withValue(binding('a'), ['roleRef', 'name'], 'b')],
  ['nothing', role('a', []), role('a', [], { labels: { a: 'b' } })],
  ['spec.clusterIP', service(), service('None')],
  ['nothing', service(), service(undefined, 81)],
  ['type', plain('Secret', {}), plain('Secret', { type: 'example.com/a' })],
  [
    'data',
    plain('ConfigMap', { immutable: true, data: { a: '1' } }),
    plain('ConfigMap', { immutable: true, data: { a: '2' } }),
  ],
  ['nothing', plain('ConfigMap', { data: { a: '1' } }), plain('ConfigMap', { immutable: true, data: { a: '2' } })],
  ['value', priority(1), priority(2)],
  ['reclaimPolicy', storage({}), storage({ reclaimPolicy: 'Retain' })],
])('the report and the server agree that %s forces a recreation (%#)', async (field, before, after) => {
  await cluster.apply(before);
  const error = await cluster.apply(after).then(() => '', String);
  await cluster.kubectl(['delete', '--wait=false', '--filename=-'], JSON.stringify(before));
  expect(error.includes('is invalid'), error).toBe(field !== 'nothing');
  const reasons = reportOf([before], [after]).recreated.map(({ reason }) => reason);
  expect(reasons).toEqual(field === 'nothing' ? [] : [`${field} cannot be changed in place.`]);
});
