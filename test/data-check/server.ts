import assert from 'node:assert';
import { vi } from 'vitest';
import type { TestCluster } from '../support/cluster.ts';

const GROUP = 'data.example.com';
export const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

export const versionOf = (name: string, schema: any, rest = {}) => ({
  name,
  served: true,
  storage: true,
  schema: { openAPIV3Schema: schema },
  ...rest,
});

export const crdOf = (plural: string, versions: any[], rest = {}): any => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${plural}.${GROUP}` },
  spec: { group: GROUP, scope: 'Cluster', names: { plural, kind: `K${plural}` }, versions, ...rest },
});

export const resourceOf = (plural: string, name: string, fields: any, version = 'v1'): any => ({
  apiVersion: `${GROUP}/${version}`,
  kind: `K${plural}`,
  metadata: { name },
  ...fields,
});

export const urlOf = (plural: string, version = 'v1'): string => `/apis/${GROUP}/${version}/${plural}`;

/** Unknown fields are pruned without a warning for each. */
export const QUIETLY = 'fieldValidation=Ignore';
export const DRY_RUN = `dryRun=All&${QUIETLY}`;

type Reply = Awaited<ReturnType<TestCluster['request']>>;

/** Asks until the server answers with this status. */
export function answered(status: number, request: () => Promise<Reply>): Promise<Reply> {
  const ask = async (): Promise<Reply> => {
    const reply = await request();
    assert.equal(reply.status, status, reply.body.message);
    return reply;
  };
  return vi.waitFor(ask, { timeout: 90_000, interval: 100 });
}

export async function createCrd(cluster: TestCluster, crd: any): Promise<void> {
  const { status, body } = await cluster.request('POST', CRDS, crd);
  assert.equal(status, 201, body.message);
  await answered(200, () => cluster.request('GET', urlOf(crd.spec.names.plural)));
}
