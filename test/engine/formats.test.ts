import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { ownCrds } from '../../core/install/crds.ts';
import { startCluster } from '../support/cluster.ts';
import { ROOT } from '../support/shared.ts';
import { CRDS, siteOf } from '../support/site.ts';

/** Each folder is what one format's release stored in the middle of a gated update from 1 to 2. Never rewrite one. */
const SAMPLES = join(ROOT, 'test/cases/formats');
const RECORDED_UID = 'bindata.dev/recorded-uid';

it.each(readdirSync(SAMPLES))('goes on from what format %s stored, and refuses a later format', async (format) => {
  const cluster = await startCluster({ certManager: false });
  const site = siteOf(cluster, 'stored');
  const payload = join(SAMPLES, format, 'payload');
  const { records, installation } = JSON.parse(readFileSync(join(SAMPLES, format, 'cluster.json'), 'utf8'));
  await cluster.apply([
    ...ownCrds(),
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'stored' } },
    ...records,
  ]);
  await expect.poll(() => cluster.apply({ ...installation, status: undefined })).toBeDefined();
  const { status, metadata } = await cluster.patch(`${site.installationPath}/status`, { status: installation.status });
  expect(status).toEqual(installation.status);
  // It is to pass for the Installation that was stored, and not for a restored one.
  if (installation.metadata.annotations[RECORDED_UID]) await site.annotate(RECORDED_UID, metadata.uid);

  // None of the objects exists, so the held stage can only come from the stored revision.
  await site.apply(payload);
  expect([(await site.get('configmaps', 'db')).data.tag, ...(await site.tags('web'))]).toEqual(['2', '1']);
  expect(await site.status()).toMatchObject({ deployedVersion: '1', secretHashes: installation.status.secretHashes });
  await site.apply(payload, '--resume');
  expect([await site.tags('web'), await site.get('configmaps', 'only-1')]).toEqual([['2'], undefined]);

  const expectRefusal = async (place: string) => {
    const result = await site.run('apply', '--payload', payload);
    expect([result.code, result.stderr]).toEqual([2, expect.stringContaining(`${place}: format version 99 is newer`)]);
  };
  const newer = brotliCompressSync('{"formatVersion":99}\n').toString('base64');
  await cluster.patch(site.path('secrets', 'stored-bindata-revision-0-0'), { data: { 'payload.br': newer } });
  await site.set({ targetVersion: '1' });
  await expectRefusal('stored-bindata-revision-0-0');
  const annotations = { 'bindata.dev/format-version': '99' };
  await cluster.patch(`${CRDS}/installations.bindata.dev`, { metadata: { annotations } });
  await expectRefusal('installations.bindata.dev');
  await cluster.stop();
});
