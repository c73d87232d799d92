import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { request as forward } from 'node:http';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { bindata, PROGRAM, run, scratch } from '../support/cli.ts';
import { startDockerRegistry } from '../support/docker-registry.ts';
import { crane, openRegistry, printed, pushImage, pushIndex } from '../support/images.ts';
import { deployment, payloadOf } from '../support/product.ts';
import { ROOT, SOAK_ONLY } from '../support/shared.ts';
import { serve } from '../support/sources.ts';

let registry: Awaited<ReturnType<typeof openRegistry>>;
let base: string;
let payload: string;

const payloadAt = (version: string) =>
  payloadOf(
    'shop',
    version,
    { db: { objects: [deployment('db')] } },
    { controller: { image: `${registry.host}/init`, base } },
  );
const json = async (...args: string[]) => JSON.parse(await crane(...args));

beforeAll(async () => {
  registry = await openRegistry();
  base = `${registry.host}/node:22`;
  await pushIndex(base);
  payload = await payloadAt('1.0+a');
});

it('pushes every platform, attaches the list of contents, and prints only the digest', async () => {
  const { stdout, stderr } = await bindata(['publish', '--payload', payload]);
  const digest = await crane('digest', `${registry.host}/init:1.0_a`);
  expect([stdout, stderr]).toEqual([`${registry.host}/init@${digest}\n`, expect.stringContaining('now pins the base')]);
  const image = stdout.trim();
  await crane('validate', '--remote', image);
  const { manifests, annotations } = await json('manifest', image);
  expect(manifests.map(({ platform }) => platform.architecture)).toEqual(['amd64', 'arm64']);
  expect(annotations).toMatchObject({
    'org.opencontainers.image.version': '1.0+a',
    'org.opencontainers.image.base.name': base,
  });
  expect(await json('config', '--platform=linux/arm64', image)).toMatchObject({
    config: { Entrypoint: ['/nodejs/bin/node', '/app/bindata.mjs'], Cmd: ['controller'], User: '65532:65532' },
    rootfs: { diff_ids: { length: 3 } },
  });

  const [referrer] = (await json('manifest', `${registry.host}/init:${digest.replace(':', '-')}`)).manifests;
  expect(referrer.artifactType).toBe('application/vnd.cyclonedx+json');
  const { layers } = await json('manifest', `${registry.host}/init@${referrer.digest}`);
  const sbom = await json('blob', `${registry.host}/init@${layers[0].digest}`);
  expect(sbom).toEqual(JSON.parse(await printed(['sbom', '--payload', payload])));
  const names = sbom.components.map(({ type, name }) => `${type} ${name}`);
  expect(names).toEqual(
    expect.arrayContaining(['application db', 'container registry.example.com/db:1', 'library commander']),
  );
  const refs = new Set(['payload', ...sbom.components.map((component) => component['bom-ref'])]);
  expect(
    sbom.dependencies.flatMap(({ ref, dependsOn }) => [ref, ...dependsOn]).filter((ref) => !refs.has(ref)),
  ).toEqual([]);
});

it('gives the same digest elsewhere, after the base has moved, and sends only what is new', async () => {
  const first = await printed(['publish', '--payload', payload]);
  const elsewhere = scratch();
  cpSync(payload, join(elsewhere, 'bindata'), { recursive: true, mode: 0 });
  for (const file of ['index.json', 'base.lock', 'operators/db/deployment-db.yaml'].map((it2) =>
    join(elsewhere, 'bindata', it2),
  )) {
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll('\n', '\r\n'), { mode: 0o600 });
  }
  await crane('copy', `${base}-amd64`, base);
  registry.requests();
  expect(await printed(['publish'], { cwd: elsewhere, env: { TZ: 'Asia/Tokyo', LC_ALL: 'tr_TR.UTF-8' } })).toBe(first);
  expect(registry.requests().filter((one) => one.includes('/uploads/'))).toEqual([]);

  const next = await payloadAt('2');
  cpSync(join(payload, 'base.lock'), join(next, 'base.lock'));
  await printed(['publish', '--payload', next]);
  // The payload's layer, a config for each platform, and the list of contents.
  expect(registry.requests().filter((one) => /^PUT .*uploads/.test(one))).toHaveLength(4);
  rmSync(join(elsewhere, 'bindata/base.lock'));
  expect(await printed(['publish', '--base', `${base}-amd64`], { cwd: elsewhere }).catch(String)).toContain(
    'no program named node',
  );
});

it('writes a layout that crane pushes with the same digest, narrowed to one platform', async () => {
  const layout = join(scratch(), 'layout');
  const own = `${registry.host}/narrow:1`;
  await pushIndex(own);
  const flags = ['--payload', payload, '--base', own, '--platform', 'linux/arm64'];
  registry.requests();
  const image = await printed(['publish', ...flags, '--oci-layout', layout]);
  expect(registry.requests().filter((one) => one.includes('/init/'))).toEqual([]);
  expect((await crane('push', layout, `${registry.host}/pushed`)).split('@')[1]).toBe(image.split('@')[1]);
  expect((await json('manifest', `${registry.host}/pushed`)).manifests).toMatchObject([
    { platform: { architecture: 'arm64' } },
  ]);
});

it("replaces its own image in a layout, and nobody else's", SOAK_ONLY, async () => {
  const [ours, theirs] = [scratch(), join(scratch(), 'theirs')];
  const write = (folder: string) => bindata(['publish', '--payload', payload, '--oci-layout', folder]);
  const first = await write(ours);
  expect(await write(ours)).toMatchObject({ code: 0, stdout: first.stdout });
  await crane('pull', '--format=oci', base, theirs);
  expect(await write(theirs)).toMatchObject({ code: 2, stderr: expect.stringContaining('holds other images') });
});

const withNode = (name: string) =>
  pushImage(`${registry.host}/${name}`, [['opt/bin/node', { type: 'file', mode: 0o755 }]]);

it('logs in to push, and finds Node in a base that does not start it', SOAK_ONLY, async () => {
  const { host, caFile, dockerConfig } = await startDockerRegistry();
  const config = join(
    scratch({
      'own.yaml': JSON.stringify({
        name: 'a',
        registries: { [host]: { caFile } },
        operators: [{ name: 'a', source: { path: 'a' } }],
      }),
    }),
    'own.yaml',
  );
  const args = [
    'publish',
    '--payload',
    payload,
    '--base',
    await withNode('plain'),
    '--to',
    `${host}/init`,
    '--config',
    config,
  ];
  expect(await bindata(args)).toMatchObject({ code: 3, stdout: '', stderr: expect.stringContaining('docker login') });
  const env = { DOCKER_CONFIG: dockerConfig, SSL_CERT_FILE: caFile };
  const { stdout } = await run('crane', ['config', await printed(args, { env: { DOCKER_CONFIG: dockerConfig } })], {
    env,
  });
  expect(JSON.parse(stdout).config.Entrypoint[0]).toBe('/opt/bin/node');
});

it('sends a blob again when its upload is cut off or refused for now', async () => {
  const faults = ['drop', 'busy', 'drop'];
  const proxy = await serve((request, response) => {
    const fault = request.method === 'PUT' && request.url!.includes('/uploads/') ? faults.shift() : undefined;
    if (fault) return fault === 'drop' ? request.destroy() : response.writeHead(503).end();
    const onward = forward(`http://${registry.host}${request.url}`, {
      method: request.method,
      headers: request.headers,
    });
    return request
      .pipe(onward)
      .on('response', (answer) => answer.pipe(response.writeHead(answer.statusCode!, answer.headers)));
  });
  const image = await printed([
    'publish',
    '--payload',
    payload,
    '--base',
    await withNode('flaky'),
    '--to',
    `${proxy.host}/retried`,
  ]);
  expect([faults, await crane('validate', '--remote', image)]).toEqual([[], expect.stringContaining('PASS')]);
});

it.each([
  [['--platform', 'linux/arm46'], 2, 'Did you mean "linux/arm64"'],
  [['--to', 'Not/valid'], 2, '--to is not an image reference'],
  [['--to', `a.example.com/a@sha256:${'a'.repeat(64)}`], 2, 'cannot be pushed to a digest'],
  [['--oci-layout', ROOT], 2, 'is not an OCI layout'],
  [['--base', '127.0.0.1:1/node'], 3, 'cannot read the base'],
])('refuses %j', async (flags, code, message) => {
  const result = await run(process.execPath, [PROGRAM, 'publish', '--payload', payload, ...flags]);
  expect(result).toMatchObject({ code, stdout: '', stderr: expect.stringContaining(message) });
});
