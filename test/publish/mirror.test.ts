import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { bindata, run, scratch } from '../support/cli.ts';
import { startCluster } from '../support/cluster.ts';
import { crane, newSigner, openRegistry, printed, pushImage, pushIndex } from '../support/images.ts';
import { configMap, deployment, payloadOf, widget, widgetCrd } from '../support/product.ts';
import { scriptedRegistry } from '../support/scripted-registry.ts';
import { ROOT, SOAK_ONLY } from '../support/shared.ts';
import { siteOf } from '../support/site.ts';

let mirror: Awaited<ReturnType<typeof openRegistry>>;
beforeAll(async () => {
  mirror = await openRegistry();
});

const documentsIn = (text: string): any[] => parseYaml(text, 'stdout').map(({ value }) => value);
const payloadWith = (extraImages: string[]) =>
  payloadOf('shop', '1', { db: { objects: [configMap('a')] } }, { controller: undefined, extraImages });

it('takes a signed product through an archive to a site that can reach nothing else', async () => {
  const [first, second, cluster, signer] = await Promise.all([
    openRegistry(),
    openRegistry(),
    startCluster(),
    newSigner(),
  ]);
  const [db, twin, helper, broker, store] = [
    `${first.host}/db:1`,
    `${second.host}/db:1`,
    ...['helper', 'broker', 'store'].map((name) => `${first.host}/${name}:1`),
  ];
  const [pinned] = await Promise.all([
    pushIndex(`${first.host}/node:22`),
    ...[db, twin, helper, broker, store].map((image) => pushImage(image!)),
  ]);
  const container = { image: db, args: [`--helper=${helper}`] };
  const objects = [
    widgetCrd('far', { image: { type: 'string' } }),
    deployment('db', {
      container,
      pod: { initContainers: [twin, pinned].map((image, n) => ({ name: `init-${n}`, image })) },
    }),
    configMap('settings', { 'all.yaml': `broker:\n  image: ${broker}\n` }),
    widget('far', 'main', { image: store }),
  ];
  const payload = await payloadOf(
    'far',
    '1',
    { db: { objects } },
    { controller: { image: `${first.host}/init`, base: pinned } },
  );
  const controller = await printed(['publish', '--payload', payload]);
  await Promise.all([signer.sign(controller), signer.sign(pinned, '--recursive', '--new-bundle-format=false')]);

  const archive = join(scratch(), 'far.tar');
  await printed(['mirror', '--payload', payload, '--to-archive', archive]);
  await Promise.all([first.stop(), second.stop()]);
  const cwd = scratch();
  const patch = await printed(['mirror', '--from-archive', archive, '--to', `${mirror.host}/far`], { cwd });
  const moved = (image: string) => `${mirror.host}/far/${image.replace(':', '_')}`;
  const arm = `${moved(pinned).split('@')[0]}@${await crane('digest', '--platform=linux/arm64', moved(pinned))}`;
  expect(
    await Promise.all([signer.verifies(moved(controller)), signer.verifies(arm, '--new-bundle-format=false')]),
  ).toEqual([true, true]);
  expect(await crane('manifest', moved(controller).replace('@sha256:', ':sha256-'))).toContain('cyclonedx');

  await run('tar', ['-xf', archive, 'bindata'], { cwd });
  const site = siteOf(cluster, 'far');
  await printed(['package', '--format=yaml', '--image', moved(controller), '--output=install.yaml'], { cwd });
  await expect.poll(() => cluster.kubectl(['apply', '--server-side', '-f', join(cwd, 'install.yaml')])).toBeDefined();
  await site.set({
    imageMirrors: documentsIn(patch)[0].spec.imageMirrors.filter(({ source }) => source === first.host),
  });
  await site.apply(join(cwd, 'bindata'));
  expect(await site.notices()).toBe(`No entry of spec.imageMirrors matches ${twin}, which db may pull`);
  await site.kubectl('patch', 'installation', 'far', '--type=merge', '--patch', patch);
  await site.apply(join(cwd, 'bindata'));
  const live = await cluster.kubectl([
    'get',
    'deployments,configmaps,widgets',
    '-A',
    '-l',
    'bindata.dev/installation',
    '-o',
    'yaml',
  ]);
  const named = new Set(live.match(/127\.0\.0\.1:\d+\/\S+/g));
  expect(named).toEqual(new Set([controller, db, twin, pinned, helper, broker, store].map((image) => moved(image!))));
  await Promise.all([...named].map((image) => crane('validate', '--remote', image)));
  expect(await site.notices()).toBe('');
});

it('copies all others before it fails for a missing image, and then goes on where it was', SOAK_ONLY, async () => {
  const source = await openRegistry();
  const [a, b, late] = ['a', 'b', 'late'].map((name) => `${source.host}/team/${name}:1`) as [string, string, string];
  const shared = { shared: randomBytes(1000).toString('hex') };
  await Promise.all([pushImage(a, shared), pushImage(b, shared)]);
  const payload = await payloadWith([a, b, late]);
  const archive = join(scratch(), 'shop.tar');
  const ways = [
    ['--to', `${mirror.host}/resumed`],
    ['--to-archive', archive],
  ];
  source.requests();
  for (const way of ways) {
    const { code, stdout, stderr } = await bindata(['mirror', '--payload', payload, ...way]);
    expect([code, stdout, stderr]).toEqual([
      3,
      '',
      expect.stringMatching(/cannot copy \S+late:1[^]*2 of 3 images were copied/),
    ]);
    // The two have the same layer and config.
    expect(source.requests().filter((request) => request.includes('/blobs/'))).toHaveLength(2);
  }
  expect(existsSync(archive)).toBe(false);
  await pushImage(late);
  source.requests();
  for (const way of ways) await printed(['mirror', '--payload', payload, ...way]);
  expect(source.requests().filter((request) => /\/[ab]\/blobs/.test(request))).toEqual([]);
  expect([existsSync(archive), existsSync(`${archive}.partial`)]).toEqual([true, false]);

  const sets = await printed(['mirror', '--from-archive', archive, '--to', mirror.host, '--format', 'openshift']);
  expect(documentsIn(sets).map(({ kind }) => kind)).toEqual(['ImageDigestMirrorSet', 'ImageTagMirrorSet']);
  const [{ source: named, mirrors }] = documentsIn(sets)[1].spec.imageTagMirrors;
  expect(await crane('digest', `${mirrors[0]}:1`)).toBe(await crane('digest', `${named}:1`));
});

it('follows the referrers API, and refuses a blob that is not what its digest says', async () => {
  const source = await scriptedRegistry();
  const config = source.put(Buffer.from('{}'), { mediaType: 'application/vnd.oci.empty.v1+json' });
  const layer = source.put(Buffer.from('the layer'));
  const manifest = { mediaType: 'application/vnd.oci.image.manifest.v1+json', config, layers: [layer] };
  const digest = source.tag('1', manifest);
  const note = source.put({ ...manifest, artifactType: 'application/x-note', subject: source.put(manifest, manifest) });
  source.script.intercept = ({ url }, response) =>
    url!.includes('/referrers/') && response.end(JSON.stringify({ manifests: url!.endsWith(digest) ? [note] : [] }));
  const payload = await payloadWith([`${source.host}/a:1`]);
  const { imageMirrors } = JSON.parse(
    await printed(['mirror', '--payload', payload, '--to', mirror.host, '--format=json']),
  );
  const { manifests } = JSON.parse(await crane('manifest', `${imageMirrors[0].mirror}/a:${digest.replace(':', '-')}`));
  expect(manifests).toMatchObject([{ digest: note.digest, artifactType: 'application/x-note' }]);

  source.blobs.set(layer.digest, Buffer.from('a forgery'));
  const result = await bindata(['mirror', '--payload', payload, '--to-archive', join(scratch(), 'a.tar')]);
  expect(result).toMatchObject({ code: 3, stderr: expect.stringContaining('expected digest') });
});

it('loses no signature of an unusual image or registry, and writes nothing a second time', SOAK_ONLY, async () => {
  const source = await scriptedRegistry();
  const [manifest, index] = ['manifest', 'index'].map((kind) => ({
    mediaType: `application/vnd.oci.image.${kind}.v1+json`,
  }));
  const config = source.put(Buffer.from('{}'), { mediaType: 'application/vnd.oci.image.config.v1+json' });
  const imageOf = (name: string) => ({ ...manifest, config, layers: null, annotations: { name } });
  const leaf = source.put(imageOf('leaf'), manifest);
  const root = source.tag('1', { ...index, manifests: [source.put({ ...index, manifests: [leaf] }, index)] });
  const [ofLeaf, ofRoot] = [leaf.digest, root].map((digest) => digest.replace(':', '-'));
  const signature = source.tag(`${ofLeaf}.sig`, imageOf('signature'));
  const note = source.put({ ...imageOf('note'), subject: leaf }, manifest);
  source.tag(ofLeaf!, { ...index, manifests: [note, leaf] });
  source.tag(ofRoot!, { ...index, manifests: [] });
  source.script.intercept = ({ url }, response) => url!.includes('/referrers/') && response.end('<html></html>');

  const env = [`oci://${source.host}/odd:1`, 'none'].map((value, n) => ({ name: `RELATED_IMAGE_${n}`, value }));
  const objects = [deployment('db', { container: { image: `${source.host}/odd@${root}`, env } })];
  const payload = await payloadOf('shop', '1', { db: { objects } }, { controller: undefined, notImages: ['none'] });
  const cwd = scratch({ 'site.yaml': `registries: {"${mirror.host}": {plainHttp: true}}` });
  await printed(['mirror', '--payload', payload, '--to-archive', 'a.tar'], { cwd });
  const load = () => printed(['mirror', '--from-archive=a.tar', '--to', mirror.host, '--config=site.yaml'], { cwd });
  const there = `${documentsIn(await load())[0].spec.imageMirrors[0].mirror}/odd`;
  expect(await crane('digest', `${there}:1`)).toBe(root);
  expect(await crane('digest', `${there}:${ofLeaf}.sig`)).toBe(signature);
  expect(await crane('manifest', `${there}:${ofLeaf}`)).toContain(note.digest);

  // A registry whose tags are immutable may refuse even the same content.
  mirror.requests();
  await load();
  expect(mirror.requests().filter((request) => /^(PUT|POST) (?!.*manifests\/sha256:)/.test(request))).toEqual([]);
});

it('loads an archive of format 1, and refuses one that is cut off, damaged or newer', async () => {
  const sample = readFileSync(join(ROOT, 'test/cases/archives/1.tar'), 'latin1');
  const load = (change: (text: string) => string, size?: number) => {
    const file = join(scratch(), 'a.tar');
    writeFileSync(file, change(sample), 'latin1');
    truncateSync(file, size ?? sample.length);
    return bindata(['mirror', '--from-archive', file, '--to', `${mirror.host}/${randomBytes(4).toString('hex')}`]);
  };
  expect(await load(String)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('source: registry.example.com'),
  });
  expect((await load(String, sample.length - 2048)).stderr).toContain('is cut off');
  expect((await load((text) => text.replace('"architecture"', '"Architecture"'))).stderr).toContain(
    'The archive is damaged',
  );
  expect((await load((text) => text.replace('"formatVersion": 1', '"formatVersion": 9'))).stderr).toContain('is newer');
});
