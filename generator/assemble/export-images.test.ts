import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { layoutOf } from '../../core/payload/layout.ts';
import { openPayload } from '../../core/payload/payload.ts';
import * as manifests from '../../test/support/manifests.ts';
import { exportImages } from './export-images.ts';

const deployment = (...containers: object[]): any => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'd' },
  spec: { template: { spec: { containers } } },
});

test("gives the main container each other operator's main image, in a fixed order and without duplicates", () => {
  const proxy = { name: 'proxy', image: 'proxy' };
  const service: any = { apiVersion: 'v1', kind: 'Service', metadata: { name: 's' } };
  const stale = { name: 'RELATED_IMAGE_DB_OPERATOR_MANAGER_IMAGE_URL', value: 'stale' };
  const others = [
    { name: 'queue', objects: [deployment({ name: 'main', image: 'queue:1' })] },
    { name: 'only-crds', objects: [] },
    { name: 'db-operator', objects: [deployment(proxy), deployment(proxy, { name: 'manager', image: 'db:1' })] },
  ].map(({ name, objects }) => ({ name, manifests: objects.map((object) => ({ object })) }));

  const env = [
    { ...stale, value: 'db:1' },
    { name: 'RELATED_IMAGE_QUEUE_MANAGER_IMAGE_URL', value: 'queue:1' },
  ];
  expect(
    [service, deployment(proxy, { name: 'manager', env: [stale] })].map((one) => exportImages(one, others)),
  ).toEqual([service, deployment(proxy, { name: 'manager', env })]);
});

const plain = (name: string) => manifests.deployment(name, { name: 'main' });

test.each([
  ['one is named as the operator', [plain('cache'), plain('db')], [], 'db'],
  ['the source lists them in another order than the index', [plain('b'), plain('a')], [], 'a'],
  ['two have a manager', [manifests.deployment('b'), manifests.deployment('a')], [], 'a'],
  ['resources add one', [plain('b')], [plain('a')], 'b'],
  ['only resources have one', [manifests.configMap('c')], [plain('a')], 'a'],
])('exports the image of the workload that overrides go to when %s', async (_case, objects, resources, expected) => {
  const { output, pod } = await manifests.generated(
    {
      db: { objects, resources: ['more.yaml'] },
      umbrella: { objects: [manifests.deployment('umbrella')], exportImages: true },
    },
    { files: { 'more.yaml': manifests.yaml(manifests.configMap('more'), ...resources) } },
  );
  const { mainWorkloads } = layoutOf(openPayload(output, (file) => readFileSync(join(output, file))));
  expect([...mainWorkloads].find(({ operator }) => operator === 'db')?.name).toBe(expected);
  expect(pod('umbrella').containers[0].env).toEqual([
    { name: 'RELATED_IMAGE_DB_MANAGER_IMAGE_URL', value: `registry.example.com/${expected}:v1` },
  ]);
});
