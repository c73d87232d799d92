import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { bindata, scratch, writeFiles } from '../support/cli.ts';
import { PASSWORD, startDockerRegistry } from '../support/docker-registry.ts';
import { commitAll, newRepository } from '../support/git.ts';
import { hasShared, ROOT, SHARED, SOAK_ONLY } from '../support/shared.ts';
import { filesIn, serve } from '../support/sources.ts';

let registry: Awaited<ReturnType<typeof startDockerRegistry>>;
beforeAll(async () => void (registry = await startDockerRegistry()));

const example = (name: string) => join(ROOT, 'examples', name);
const sourced = (sources: Record<string, object>) =>
  Object.entries(sources).map(([name, source]) => ({ name, source }));

/** A project with a cache of its own. */
function project(operators: object[], settings: object = {}) {
  const cwd = scratch();
  const env = { DOCKER_CONFIG: registry.dockerConfig, XDG_CACHE_HOME: scratch() };
  const registries = { [registry.host]: { caFile: registry.caFile } };
  const configure = (list: object[]) =>
    writeFiles(cwd, {
      'bindata.yaml': JSON.stringify({ name: 'shop', registries, operators: list, ...settings }, null, 1),
    });
  const run = (...args: string[]) => bindata(args, { cwd, env });
  async function generate(...args: string[]) {
    const { code, stderr } = await run('generate', ...args);
    expect(code, stderr).toBe(0);
    return filesIn(join(cwd, 'bindata'));
  }
  configure(operators);
  return { cwd, env, configure, run, generate };
}

async function publish(folder: string, name: string) {
  await registry.push(folder, `${registry.host}/${name}`);
  return { image: `${registry.host}/${name}` };
}

/** The example with another image for its operator. */
function nextRelease(name: string) {
  const files = Object.entries(filesIn(example(name)));
  return scratch(
    Object.fromEntries(files.map(([file, text]) => [file, text.replaceAll(`.com/${name}:`, `.com/${name}:next-`)])),
  );
}

const objectsOf = ({ 'index.json': _index, ...objects }: Record<string, string>) => objects;
const changed = (before: Record<string, string>, after: Record<string, string>) =>
  Object.keys({ ...before, ...after })
    .filter((file) => before[file] !== after[file])
    .toSorted();

async function payloadsOf(folder: string, names: string[]) {
  const images: Record<string, object> = {};
  for (const name of names) images[name] = await publish(join(folder, name), `${name}-bundle:v1`);
  const paths = Object.fromEntries(names.map((name) => [name, { path: join(folder, name) }]));
  return [
    objectsOf(await project(sourced(images)).generate()),
    objectsOf(await project(sourced(paths)).generate()),
  ] as const;
}

test('bundles pushed with crane give the same files as their folders', async () => {
  const [pulled, local] = await payloadsOf(example(''), ['database-operator', 'shop-operator']);
  expect(pulled).toEqual(local);
});

test.skipIf(!hasShared)('so do the 21 OpenStack bundles', SOAK_ONLY, async () => {
  const folder = join(SHARED, 'corpus/openstack/new');
  const [pulled, local] = await payloadsOf(folder, readdirSync(folder));
  expect(changed(pulled, local)).toEqual([]);
  expect(Object.keys(pulled).filter((file) => file.startsWith('crds/'))).toHaveLength(106);
});

test('git, a URL and a chart give the same files as their folders', async () => {
  const { folder, url } = await newRepository({});
  cpSync(example('queue-operator'), join(folder, 'config'), { recursive: true });
  await commitAll(folder);
  const manifest = join(example('dashboard'), 'dashboard.yaml');
  const server = await serve((_request, response) => response.end(readFileSync(manifest)));
  const settings = (value: string) =>
    `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {a: ${value}}\n`;
  const chart = scratch({
    'Chart.yaml': 'apiVersion: v2\nname: a\nversion: 1.0.0',
    'templates/a.yaml': settings('x{{ .Values.a }} '),
  });

  const remote = {
    queue: { git: url, path: 'config/default' },
    dashboard: { url: server.url },
    chart: { chart, values: { a: 'secret' } },
  };
  const local = {
    queue: { path: example('queue-operator') },
    dashboard: { path: manifest },
    chart: { path: scratch({ 'a.yaml': settings('xsecret') }) },
  };
  const payload = await project(sourced(remote)).generate();
  expect(objectsOf(payload)).toEqual(objectsOf(await project(sourced(local)).generate()));
  expect(payload['index.json']).not.toContain('"values"');
});

test("bumping one pin changes only that operator's files, the index and what carries the version", async () => {
  const db = await publish(example('database-operator'), 'bump/db:v1');
  const shop = await publish(example('shop-operator'), 'bump/shop:v1');
  const { configure, generate } = project(sourced({ db, shop }), {
    controller: { image: 'registry.example.com/init' },
  });
  const before = await generate();
  configure(sourced({ db: await publish(nextRelease('database-operator'), 'bump/db:v2'), shop }));
  const after = await generate();

  const { version, digest, objects } = JSON.parse(after['index.json']!);
  const deployment = objects.find(({ operator, kind }: any) => operator === 'db' && kind === 'Deployment');
  const versioned = Object.keys(after).filter(
    (file) => after[file]!.includes(version) || after[file]!.includes(digest),
  );
  expect(versioned.filter((file) => !file.startsWith('install/'))).toEqual(['index.json']);
  expect(new Set(changed(before, after))).toEqual(new Set([deployment.file, ...versioned]));
});

test('a moved tag changes nothing until --update, which can name one operator', async () => {
  const names = { db: 'database-operator', shop: 'shop-operator' };
  const [db, shop] = [
    await publish(example(names.db), 'move/db:v1'),
    await publish(example(names.shop), 'move/shop:v1'),
  ];
  const { generate } = project(sourced({ db, shop }));
  const before = await generate();
  for (const [name, folder] of Object.entries(names)) await publish(nextRelease(folder), `move/${name}:v1`);

  expect(await generate('--check', '--cache-dir', scratch())).toEqual(before);
  expect(await generate('--offline')).toEqual(before);
  const next = (payload: Record<string, string>) => [...new Set(payload['index.json']!.match(/[a-z-]+(?=:next-)/g))];
  expect(next(await generate('--update', 'db'))).toEqual([names.db]);
  expect(next(await generate('--update'))).toEqual([names.db, names.shop]);
});

test('failed fetches are all named, exit 3, and leave the payload as it was', async () => {
  const db = await publish(example('database-operator'), 'fail/db:v1');
  const { cwd, env, configure, run, generate } = project(sourced({ db }));
  const before = await generate();
  configure(sourced({ db: { image: `${db.image}-absent` }, queue: { git: `file://${cwd}/absent` } }));

  const { code, stderr } = await run('generate');
  expect(code).toBe(3);
  expect(stderr).toMatch(/bindata.yaml:\d+: db: cannot fetch \S+v1-absent: .*404[^]*queue: cannot fetch file:/);
  const auths = { [registry.host]: { auth: btoa(`robot:not-${PASSWORD}`) } };
  env.DOCKER_CONFIG = scratch({ 'config.json': JSON.stringify({ auths }) });
  const refused = await run('generate');
  expect(refused).toMatchObject({ code: 3, stderr: expect.stringContaining('401 Unauthorized') });
  expect(refused.stderr).not.toContain(PASSWORD);
  expect(filesIn(join(cwd, 'bindata'))).toEqual(before);
});

test('pinImages and exportImages give digests that "images" lists, and that hold until the source changes or --update', async () => {
  const image = `${registry.host}/run/manager:v1`;
  const workload = (name: string) => ({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: { template: { spec: { containers: [{ name: 'manager', image }] } } },
  });
  const operator = (name: string) => ({
    name,
    source: { path: scratch({ 'a.json': JSON.stringify(workload(name)) }) },
  });
  const meta = { ...operator('meta'), exportImages: true };
  const { run, generate, configure } = project([operator('db-operator'), meta], {
    pinImages: true,
  });
  const pinned = `${image}@${await registry.push(scratch({ a: '1' }), image)}`;

  const payload = await generate();
  expect(Object.values(payload).join()).toMatch(
    new RegExp(`RELATED_IMAGE_DB_OPERATOR_MANAGER_IMAGE_URL\\s+value: "?${pinned}`),
  );
  expect(JSON.parse((await run('images', '--format=json')).stdout)).toEqual({
    images: [{ image: pinned, operators: ['db-operator', 'meta'], controller: false }],
  });
  const moved = await registry.push(scratch({ a: '2' }), image);
  expect(await generate()).toEqual(payload);
  configure([operator('db-operator'), meta]);
  const { operators } = JSON.parse((await generate())['index.json']!);
  expect(operators.map(({ pinnedImages }: any) => `${image}@${pinnedImages[image]}`)).toEqual([
    `${image}@${moved}`,
    pinned,
  ]);
  await generate('--update');
  expect((await run('images')).stdout).toBe(`${image}@${moved}\n`);
  expect((await run('images', '--controller')).code).toBe(2);
});

test('"images" lists containers, init containers, RELATED_IMAGE_* values, related images and the controller', async () => {
  const csv = {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'ClusterServiceVersion',
    metadata: { name: 'db.v1.0.0' },
    spec: {
      version: '1.0.0',
      installModes: [{ type: 'AllNamespaces', supported: true }],
      relatedImages: [{ name: 'r', image: 'example.com/related:1' }],
      install: {
        strategy: 'deployment',
        spec: {
          deployments: [
            {
              name: 'db',
              spec: {
                selector: {},
                template: {
                  spec: {
                    initContainers: [{ name: 'i', image: 'example.com/init:1' }],
                    containers: [
                      {
                        name: 'c',
                        image: 'example.com/main:1',
                        env: [{ name: 'RELATED_IMAGE_X', value: 'example.com/env:1' }],
                      },
                    ],
                  },
                },
              },
            },
          ],
        },
      },
    },
  };
  const settings = { version: '1', controller: { image: 'example.com/controller' } };
  const { run, generate } = project(sourced({ db: { path: scratch({ 'csv.json': JSON.stringify(csv) }) } }), settings);
  expect(await run('images')).toMatchObject({ code: 2, stderr: expect.stringContaining('not a payload') });
  await generate();
  const expected = ['controller', 'env', 'init', 'main', 'related'].map((name) => `example.com/${name}:1\n`);
  expect((await run('images')).stdout).toBe(expected.join(''));
});

test('chart values on a source that is no chart are an error', async () => {
  const { run } = project(sourced({ db: { path: example('dashboard'), values: { a: 1 } } }));
  expect(await run('generate')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('db has values, but is not'),
  });
});
