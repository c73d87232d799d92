import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { openPayload } from '../../core/payload/payload.ts';
import { startCluster } from '../support/cluster.ts';
import { loadSample, SAMPLES } from '../support/formats.ts';
import { SOAK_ONLY } from '../support/shared.ts';
import { CRDS } from '../support/site.ts';

/** These differ from another sample only in the payload's index, which CI opens without a cluster. */
const FOR_SOAK = ['2-choices'];

/** For the samples from the middle of a gated update from 1 to 2. */
async function goesOn(format: string) {
  const cluster = await startCluster({ certManager: false });
  const { site, installation, payload } = await loadSample(cluster, format);
  const { retire = [], operators } = JSON.parse(readFileSync(join(payload, 'index.json'), 'utf8'));
  for (const { name, namespace, ...type } of retire) await cluster.apply({ ...type, metadata: { name, namespace } });

  // None of the objects exists, so the held stage can only come from the stored revision.
  await site.apply(payload);
  expect([(await site.get('configmaps', 'db')).data.tag, ...(await site.tags('web'))]).toEqual(['2', '1']);
  expect(await site.status()).toMatchObject({ deployedVersion: '1', secretHashes: installation.status.secretHashes });
  await site.apply(payload, '--resume');
  expect([await site.tags('web'), await site.get('configmaps', 'only-1')]).toEqual([['2'], undefined]);
  for (const { name } of [...retire, ...operators.filter(({ enabled }) => enabled === false)]) {
    expect(await site.get('configmaps', name)).toBeUndefined();
  }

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
}

/** day-two.test.ts opens the sample of that name. */
const inCi = readdirSync(SAMPLES).filter((format) => ![...FOR_SOAK, '2-day-two'].includes(format));
it.each(inCi)('goes on from what format %s stored, and refuses a later format', goesOn);
it.each(FOR_SOAK)('goes on from what format %s stored, and refuses a later format', SOAK_ONLY, goesOn);

it('opens the choices that a payload of format 2 holds', () => {
  const { index } = openPayload('sample', (file) => readFileSync(join(SAMPLES, '2-choices/payload', file)));
  expect(index).toMatchObject({
    upgradeFrom: '1.x',
    retire: [{ kind: 'ConfigMap', name: 'installer-2' }],
    operators: [{ requires: { minKubeVersion: '1.25.0', nativeAPIs: [{ kind: 'Job' }] } }, { enabled: false }, {}],
  });
});

it('opens the readiness rules that a payload of format 2 holds', () => {
  const { index } = openPayload('sample', (file) => readFileSync(join(SAMPLES, '2-day-two/payload', file)));
  const rule = { kind: 'Widget', inProgress: 'spec.size == 0', failed: 'spec.size > 5', current: 'spec.size >= 1' };
  expect(index).toMatchObject({ formatVersion: 2, readiness: [rule] });
});
