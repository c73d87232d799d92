import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { stringifyYaml } from '../../core/yaml/writer.ts';
import { withDependencies } from '../../generator/catalog/closure.ts';
import { openCatalog } from '../../generator/fetch/catalog-files.ts';
import { catalogPackage } from '../support/catalog.ts';
import { bindata, run, scratch, PROGRAM } from '../support/cli.ts';
import { scriptedRegistry } from '../support/scripted-registry.ts';
import { hasShared, SHARED, SOAK_ONLY } from '../support/shared.ts';
import { contextWith, failureOf, fetched, tarOf } from '../support/sources.ts';

const asJson = (documents: object[]) => documents.map((one) => JSON.stringify(one, undefined, 2)).join('\n');
const asYaml = (documents: any[]) => documents.map((one) => `---\n${stringifyYaml(one)}`).join('');

function bundle(name: string, version: string) {
  const template = {
    metadata: { labels: { name } },
    spec: { containers: [{ name, image: `127.0.0.1/${name}:${version}` }] },
  };
  const deployments = [{ name, spec: { selector: { matchLabels: { name } }, template } }];
  const spec = {
    version,
    installModes: [{ type: 'AllNamespaces', supported: true }],
    install: { strategy: 'deployment', spec: { deployments } },
  };
  const csv = { apiVersion: 'operators.coreos.com/v1alpha1', kind: 'ClusterServiceVersion', metadata: { name }, spec };
  return { 'manifests/csv.json': JSON.stringify(csv), 'metadata/annotations.yaml': 'annotations: {}' };
}

async function publisher() {
  const registry = await scriptedRegistry();
  async function release(name: string, versions: Record<string, object>) {
    for (const version of Object.keys(versions)) await registry.push(`${name}-${version}`, bundle(name, version));
    return catalogPackage(name, { stable: versions }, registry.host);
  }
  function publish(layers: Buffer[], folder?: string) {
    const Labels = { 'operators.operatorframework.io.index.configs.v1': folder };
    registry.tag('v1', {
      config: registry.put({ config: { Labels } }),
      layers: layers.map((one) => registry.put(one)),
    });
  }
  return { ...registry, release, publish, catalog: `${registry.host}/catalog:v1` };
}

it('takes a package and its dependency from an image, holds the lock, and warns of a bump off the graph', async () => {
  const { release, publish, catalog, requests } = await publisher();
  const shop = asYaml(await release('shop', { '1.0.0': { needs: { db: '>=1.0.0' } } }));
  const publishWith = async (versions: Record<string, object>) => {
    const files = {
      'configs/shop/catalog.yaml': shop,
      'configs/db/catalog.json': asJson(await release('db', versions)),
    };
    publish([gzipSync(await tarOf(files))]);
  };
  await publishWith({ '1.0.0': {} });
  const cwd = scratch();
  const succeed = async (...args: string[]) => {
    const result = await bindata(args, { cwd });
    expect(result.code, result.stderr).toBe(0);
    return result;
  };
  const installed = () =>
    JSON.parse(readFileSync(join(cwd, 'bindata/index.json'), 'utf8')).operators.map(
      ({ name, version, stage }) => `${name} ${version} ${stage}`,
    );

  await succeed('init', '--catalog', catalog, 'shop');
  expect((await succeed('generate')).stderr).not.toContain('depends on');
  expect(installed()).toEqual(['db 1.0.0 infrastructure', 'shop 1.0.0 services']);
  const alone = await succeed('generate', '--set', 'operators.db=null', '--output', scratch());
  expect(alone.stderr).toMatch(/shop depends on the package db >=1.0.0.*\n.*add the package db in an earlier stage/);

  await publishWith({ '1.0.0': {}, '1.1.0': {}, '1.2.0': {}, '1.3.0': {} });
  requests.length = 0;
  await succeed('generate', '--check', '--cache-dir', scratch());
  expect(requests.filter(({ url }) => url!.includes('/catalog/'))).toEqual([]);

  cpSync(join(cwd, 'bindata'), join(cwd, 'before'), { recursive: true });
  const cautions = async () =>
    JSON.parse((await succeed('report', '--base', 'before', '--format', 'json')).stdout).cautions;
  await succeed('generate', '--update', 'db');
  expect(await cautions()).toEqual([
    'The upgrade graph of db has no edge from 1.0.0 to 1.3.0. Between them: 1.1.0, 1.2.0.',
  ]);
  await succeed('generate', '--offline', '--set', 'operators.db.source.version=1.3');
  await succeed('generate', '--set', 'operators.db.source.version=1.1');
  expect(await cautions()).toEqual([]);
});

it('reads the folder that the label names, through layers of any compression and their whiteouts', async () => {
  const { release, publish, catalog } = await publisher();
  const file = async (name: string) => asJson(await release(name, { '1.0.0': {} }));
  const lower = await tarOf({
    './index/a.json': await file('replaced'),
    './index/b/b.json': await file('removed'),
    './index/c/c.json': await file('emptied'),
    './index/README.md': '{',
    './configs/d.json': await file('elsewhere'),
    './index/e.json': await file('kept'),
  });
  const upper = await tarOf({ 'index/a.json': await file('new'), 'index/.wh.b': '', 'index/c/.wh..wh..opq': '' });
  publish([execFileSync('zstd', { input: lower }), upper], '/index');
  expect([...(await openCatalog(catalog, contextWith())).catalog.keys()]).toEqual(['kept', 'new']);
});

it('starts a layer again when its connection is lost, and refuses one that is not what its digest says', async () => {
  const { release, publish, catalog, script, put } = await publisher();
  const layer = await tarOf({ 'configs/db.json': asJson(await release('db', { '1.0.0': {} })) });
  publish([layer]);
  const answers = [
    (response) => response.writeHead(200).write(layer.subarray(0, 700), () => response.destroy()),
    undefined,
    (response) => response.end(Buffer.from(layer.toString().replace('1.0.0', '6.6.6'))),
  ];
  script.intercept = ({ url }, response) => {
    const answer = url!.endsWith(put(layer).digest) && answers.shift();
    if (answer) answer(response);
    return answer;
  };
  expect((await fetched({ catalog, package: 'db' })).lock.resolved).toBe('db.v1.0.0');
  expect(await failureOf(fetched({ catalog, package: 'db' }))).toMatchObject({
    exitCode: 3,
    message: expect.stringContaining('expected digest'),
  });
});

it.each([
  [{ catalog: 'absent', package: 'db' }, 'there is no file or folder "absent"'],
  [{ catalog: '.', package: 'db' }, 'has no packages'],
  [{ catalog: '.' }, 'catalog needs package'],
  [{ catalog: '.', package: 'db', version: 'latest' }, 'is not a version or a range'],
])('refuses %j', async (source, message) => {
  expect(await failureOf(fetched(source))).toMatchObject({ exitCode: 2, message: expect.stringContaining(message) });
});

it.skipIf(!hasShared)('finds the dependency in a real catalog', async () => {
  const { catalog } = await openCatalog(join(SHARED, 'corpus/catalog/fbc'), contextWith());
  expect(catalog.size).toBe(5);
  expect(withDependencies([{ package: 'rabbitmq-messaging-topology-operator' }], catalog)).toMatchObject([
    { depth: 0 },
    { depth: 1, wanted: { package: 'rabbitmq-cluster-operator' } },
  ]);
});

it.each([asJson, asYaml])('reads a catalog of 300 MB with a heap of 64 MB', SOAK_ONLY, async (form) => {
  const { release, publish, catalog } = await publisher();
  const [filler] = catalogPackage('a-package-with-a-long-name', { stable: {} });
  const heavy = Buffer.from(`${form([{ ...filler, icon: 'icon'.repeat(250_000) }])}\n`);
  const last = Buffer.from(form(await release('db', { '1.0.0': {} })));
  const content = Buffer.concat([...Array.from({ length: 300 }, () => heavy), last]);
  const archive = execFileSync('tar', ['-czf', '-', '-C', scratch({ 'configs/all.yaml': content }), 'configs'], {
    maxBuffer: Infinity,
  });
  publish([archive]);
  const cwd = scratch({
    'bindata.yaml': `name: a\noperators: [{name: db, source: {catalog: "${catalog}", package: db}}]`,
  });
  const { code, stderr } = await run(process.execPath, ['--max-old-space-size=64', PROGRAM, 'generate'], { cwd });
  expect(code, stderr).toBe(0);
});
