import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ownCrds } from '../../core/install/crds.ts';
import type { TestCluster } from './cluster.ts';
import { ROOT } from './shared.ts';
import { siteOf } from './site.ts';

/** Each folder is what one format's release stored. Never rewrite one. */
export const SAMPLES = join(ROOT, 'test/cases/formats');
const RECORDED_UID = 'bindata.dev/recorded-uid';

/** Puts a sample's records and Installation into the cluster, which must keep every field of them. */
export async function loadSample(cluster: TestCluster, format: string) {
  const site = siteOf(cluster, 'stored');
  const { records, installation } = JSON.parse(readFileSync(join(SAMPLES, format, 'cluster.json'), 'utf8'));
  await cluster.apply([
    ...ownCrds(),
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'stored' } },
    ...records,
  ]);
  await expect.poll(() => cluster.apply({ ...installation, status: undefined })).toBeDefined();
  const { spec, status, metadata } = await cluster.patch(`${site.installationPath}/status`, {
    status: installation.status,
  });
  expect([spec, status]).toEqual([installation.spec, installation.status]);
  // It is to pass for the Installation that was stored, and not for a restored one.
  if (installation.metadata.annotations[RECORDED_UID]) await site.annotate(RECORDED_UID, metadata.uid);
  return { site, installation, payload: join(SAMPLES, format, 'payload') };
}
