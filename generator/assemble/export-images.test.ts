import { expect, test } from 'vitest';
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
  ];

  const env = [
    { ...stale, value: 'db:1' },
    { name: 'RELATED_IMAGE_QUEUE_MANAGER_IMAGE_URL', value: 'queue:1' },
  ];
  expect(exportImages([service, deployment(proxy, { name: 'manager', env: [stale] })], others)).toEqual([
    service,
    deployment(proxy, { name: 'manager', env }),
  ]);
});
