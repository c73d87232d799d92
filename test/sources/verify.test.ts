import { join } from 'node:path';
import { expect, it } from 'vitest';
import { catalogPackage } from '../support/catalog.ts';
import { bindata, run, scratch, writeFiles } from '../support/cli.ts';
import { COSIGN_ENV, crane, newSigner, openRegistry, pushImage } from '../support/images.ts';
import { configMap } from '../support/product.ts';
import { SOAK_ONLY } from '../support/shared.ts';
import { failureOf, fetched, filesIn } from '../support/sources.ts';

const manifests = (name: string) => ({ 'a.json': JSON.stringify(configMap(name)) });

function generateFrom(source: object, cwd = scratch(), ...flags: string[]) {
  writeFiles(cwd, { 'bindata.yaml': JSON.stringify({ name: 'shop', operators: [{ name: 'db', source }] }) });
  return bindata(['generate', ...flags], { cwd, env: { ...COSIGN_ENV, HOME: scratch() } });
}

it('takes a signed image, asks only once, and leaves the payload as it was when its tag moves to one that is not', async () => {
  const [registry, signer, other] = await Promise.all([openRegistry(), newSigner(), newSigner()]);
  const [image, cwd] = [`${registry.host}/db:1`, scratch()];
  await signer.sign(await pushImage(image, manifests('signed')));
  const source = { image, verify: { key: signer.key } };
  expect(await generateFrom(source, cwd)).toMatchObject({ code: 0 });
  const before = filesIn(join(cwd, 'bindata'));
  expect(await generateFrom(source, cwd, '--check', '--offline')).toMatchObject({ code: 0 });

  const refusal = { code: 1, stderr: expect.stringContaining('cosign does not verify') };
  expect(await generateFrom({ image, verify: { key: other.key } }, cwd)).toMatchObject(refusal);
  await pushImage(image, manifests('forged'));
  expect(await generateFrom(source, cwd, '--update')).toMatchObject(refusal);
  expect(filesIn(join(cwd, 'bindata'))).toEqual(before);
});

it('verifies a catalog and a chart in a registry', SOAK_ONLY, async () => {
  const [{ host }, signer] = await Promise.all([openRegistry(), newSigner()]);
  await pushImage(`${host}/bundles/db:db-1.0.0`, manifests('a'));
  const entries = catalogPackage('db', { stable: { '1.0.0': {} } }, host).map((entry) => JSON.stringify(entry));
  await pushImage(`${host}/catalog:1`, { 'configs/all.json': entries.join('\n') });
  const chart = scratch({
    'Chart.yaml': 'apiVersion: v2\nname: db\nversion: 1.0.0',
    'templates/a.yaml': manifests('a')['a.json'],
  });
  await run('sh', ['-c', `helm package . && helm push db-1.0.0.tgz oci://${host}/charts --plain-http`], { cwd: chart });

  for (const [image, source] of [
    [`${host}/catalog:1`, { catalog: `${host}/catalog:1`, package: 'db' }],
    [`${host}/charts/db:1.0.0`, { chart: `oci://${host}/charts/db`, version: '1.0.0' }],
  ] as const) {
    expect(await generateFrom({ ...source, verify: { key: signer.key } })).toMatchObject({ code: 1 });
    await signer.sign(await crane('digest', '--full-ref', image));
    expect(await generateFrom({ ...source, verify: { key: signer.key } })).toMatchObject({ code: 0 });
  }
});

it('gives cosign an identity in flags that it takes, and fails when Sigstore is out of reach', SOAK_ONLY, async () => {
  const [{ host }, signer] = await Promise.all([openRegistry(), newSigner()]);
  await signer.sign(await pushImage(`${host}/db:1`, manifests('a')));
  const verify = { identityRegexp: '.*', issuer: 'https://issuer.example.com' };
  const { code, stderr } = await generateFrom({ image: `${host}/db:1`, verify });
  expect([code, stderr]).toEqual([1, expect.stringContaining('trusted root is required')]);
});

it.each([
  [{ path: '.', verify: { key: 'a' } }, 'only an image, a catalog or a chart in a registry'],
  [{ image: '127.0.0.1:1/a', verify: { identity: 'a' } }, 'whose signature counts'],
  [{ image: '127.0.0.1:1/a', verify: { key: 'a', issuer: 'b' } }, 'whose signature counts'],
])('refuses %j', async (source, message) => {
  expect(await failureOf(fetched(source))).toMatchObject({ exitCode: 2, message: expect.stringContaining(message) });
});
