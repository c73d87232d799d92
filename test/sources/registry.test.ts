import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { pinImages } from '../../generator/fetch/pin-images.ts';
import { issueCertificate } from '../../scripts/cluster/certificates.ts';
import { freePort } from '../../scripts/cluster/processes.ts';
import { scratch } from '../support/cli.ts';
import { scriptedRegistry } from '../support/scripted-registry.ts';
import { contextWith, failureOf, fetched, filesIn, serve, tarOf } from '../support/sources.ts';

const files = { 'manifests/a.yaml': 'one' };
let registry: Awaited<ReturnType<typeof scriptedRegistry>>;
let pushed: Awaited<ReturnType<typeof registry.push>>;
let image: string;

beforeEach(async () => {
  registry = await scriptedRegistry();
  pushed = await registry.push('v1', files);
  image = pushed.image;
});

describe('content', () => {
  test('takes linux/amd64 from an index, never an attestation, and locks the digest of the index', async () => {
    const entry = async (os: string, architecture: string) =>
      registry.put({ layers: [registry.put(await tarOf({ arch: architecture }))] }, { platform: { os, architecture } });
    const manifests = [await entry('unknown', 'unknown'), await entry('linux', 'arm64'), await entry('linux', 'amd64')];

    const digest = registry.tag('v1', { manifests });
    expect(await fetched({ image })).toMatchObject({ files: { arch: 'amd64' }, lock: { digest } });
    registry.tag('v1', { manifests: manifests.slice(0, 2) });
    expect((await fetched({ image })).files).toEqual({ arch: 'arm64' });
  });

  test('stacks plain, gzip and zstd layers with their whiteouts, whatever the media type says', async () => {
    const layers = [
      await tarOf({ kept: '1', removed: '1', 'emptied/old': '1' }),
      gzipSync(await tarOf({ '.wh.removed': '', 'emptied/new': '2', 'emptied/.wh..wh..opq': '' })),
      execFileSync('zstd', [], { input: await tarOf({ kept: '3' }) }),
    ];
    registry.tag('v1', { layers: layers.map((layer) => registry.put(layer)) });
    expect((await fetched({ image })).files).toEqual({ kept: '3', 'emptied/new': '2' });
  });

  test('reads an artifact of single files', async () => {
    const titled = registry.put(Buffer.from('a: 1'), { annotations: { 'org.opencontainers.image.title': 'crd.yaml' } });
    registry.tag('v1', { layers: [titled, registry.put(Buffer.from('b: 2'), { mediaType: 'application/yaml' })] });
    expect((await fetched({ image })).files).toEqual({ 'crd.yaml': 'a: 1', 'layer-2.yaml': 'b: 2' });
  });

  test('takes a path inside the image, and says so when there is none', async () => {
    expect((await fetched({ image, path: 'manifests' })).files).toEqual({ 'a.yaml': 'one' });
    await expect(fetched({ image, path: 'deploy' })).rejects.toThrow(`db: ${image} has no "deploy"`);
  });

  test.each([
    ['a schema 1 manifest', { schemaVersion: 1 }, 'schema 1'],
    ['an empty index', { manifests: [] }, 'lists no image'],
    ['a digest that is a path', { layers: [{ digest: 'sha256:../../x' }] }, 'without a SHA-256'],
    [
      'a layer past the limit',
      { layers: [{ digest: `sha256:${'0'.repeat(64)}`, size: 2 ** 30 }] },
      'more than 512 MiB',
    ],
    ['no manifest at all', { hello: 'world' }, 'not a manifest'],
  ])('refuses %s', async (_what, manifest, message) => {
    registry.tag('v1', manifest);
    expect(await failureOf(fetched({ image }))).toMatchObject({
      exitCode: 3,
      message: expect.stringContaining(message),
    });
  });

  test('refuses a file whose title leads out of the folder', async () => {
    const annotations = { 'org.opencontainers.image.title': '../escaped.yaml' };
    registry.tag('v1', { layers: [registry.put(Buffer.from('a: 1'), { annotations })] });
    await expect(fetched({ image })).rejects.toThrow('points outside its folder');
  });
});

describe('failures', () => {
  test.each([
    ['application/vnd.oci.image.layer.v1.tar+lz9', Buffer.alloc(2048, 'packed')],
    ['application/wasm', Buffer.from([0, 0x61, 0x73, 0x6d, 0xff])],
  ])('name the unknown layer type %s', async (mediaType, bytes) => {
    registry.tag('v1', { layers: [registry.put(bytes, { mediaType })] });
    await expect(fetched({ image })).rejects.toThrow(`a layer of the unknown type ${mediaType}`);
  });

  test('name the place, the operator, the source and the cause', async () => {
    const missing = image.replace('v1', 'v9');
    expect(await failureOf(fetched({ image: missing }))).toMatchObject({
      exitCode: 3,
      message: `bindata.yaml:7: db: cannot fetch ${missing}: ${registry.host} answered 404 Not Found: manifest unknown
  Check the repository, and the tag or digest.`,
    });
    await expect(fetched({ image: `127.0.0.1:${await freePort()}/db:v1` })).rejects.toThrow('ECONNREFUSED');
  });

  test.each(['digest', 'layer'] as const)(
    'content that does not match its %s is refused and not kept',
    async (part) => {
      const cacheDir = scratch();
      const good = registry.blobs.get(pushed[part])!;
      registry.blobs.set(pushed[part], Buffer.concat([good, Buffer.from(' ')]));
      await expect(fetched({ image }, { cacheDir })).rejects.toThrow(`expected digest ${pushed[part]}`);
      await expect(fetched({ image: `${image}@${pushed.digest}` }, { cacheDir })).rejects.toThrow('expected digest');
      registry.blobs.set(pushed[part], good);
      expect((await fetched({ image }, { cacheDir })).files).toEqual(files);
    },
  );

  test('429, 503 and a connection cut in mid-body are retried', async () => {
    const faults = [
      (response: any) => response.writeHead(429, { 'retry-after': '0' }).end(),
      (response: any) => response.writeHead(200, { 'content-length': 99 }).write('half', () => response.destroy()),
      (response: any) => response.writeHead(503, { 'retry-after': '0' }).end(),
    ];
    registry.script.intercept = (request, response) => request.url!.includes('/blobs/') && faults.shift()?.(response);
    const onProgress = vi.fn();
    expect((await fetched({ image }, { onProgress })).files).toEqual(files);
    expect(onProgress).toHaveBeenCalledWith(`${registry.host} answered 429 Too Many Requests; trying again in 0 s`);
    expect(faults).toEqual([]);
  });

  test('retries and redirects come to an end', async () => {
    registry.script.intercept = (_request, response) => response.writeHead(429, { 'retry-after': '0' }).end();
    await expect(fetched({ image })).rejects.toThrow('429 Too Many Requests');
    expect(registry.requests).toHaveLength(4);
    registry.script.intercept = (request, response) => response.writeHead(307, { location: request.url }).end();
    await expect(fetched({ image })).rejects.toThrow('redirected more than 10 times');
  });

  test('a blob may not be far longer than its manifest says', async () => {
    registry.blobs.set(pushed.layer, Buffer.alloc(3_000_000));
    await expect(fetched({ image })).rejects.toThrow('sent more than');
  });
});

describe('the way to the registry', () => {
  test('mirrors come first, and one that is down, incomplete or corrupt is passed over', async () => {
    const [empty, corrupt, good] = [await scriptedRegistry(), await scriptedRegistry(), await scriptedRegistry()];
    await corrupt.push('v1', files);
    corrupt.blobs.set(pushed.layer, Buffer.from('junk'));
    await good.push('v1', files);
    const mirrors = [`127.0.0.1:${await freePort()}`, empty.host, corrupt.host, `${good.host}/upstream`];

    const result = await fetched({ image }, { registries: { [registry.host]: { mirrors } } });
    expect(result).toMatchObject({ files, lock: { spec: { image } } });
    expect(good.requests.map(({ url }) => url)).toEqual([`/v2/upstream/team/db/blobs/${pushed.layer}`]);
    expect(registry.requests).toEqual([]);
    expect((await fetched({ image }, { registries: { [registry.host]: { mirrors: [empty.host] } } })).files).toEqual(
      files,
    );
  });

  test('an unknown CA is an error even on loopback, until it is named or in certs.d', async () => {
    const tls = await issueCertificate({ hosts: ['127.0.0.1'] });
    const secure = await scriptedRegistry(tls);
    const source = { image: (await secure.push('v1', files)).image };
    await expect(fetched(source)).rejects.toThrow(`set registries."${secure.host}".caFile`);

    const registries = { [secure.host]: { caFile: 'ca.pem' } };
    expect((await failureOf(fetched(source, { registries }))).exitCode).toBe(2);
    expect((await fetched(source, { registries, root: scratch({ 'ca.pem': tls.cert }) })).files).toEqual(files);
    vi.stubEnv('HOME', scratch({ [`.config/containers/certs.d/${secure.host}/ca.crt`]: tls.cert }));
    expect((await fetched(source)).files).toEqual(files);
  });

  describe('through a proxy', () => {
    /** It takes every name to the one port on loopback, so that no name is ever looked up. */
    async function proxyTo(port: number) {
      const tunnels: string[] = [];
      const proxy = await serve(() => {});
      proxy.server.on('connect', (request, client) => {
        tunnels.push(request.url!);
        const upstream = connect(port, '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
        for (const end of [client, upstream]) end.on('error', () => {});
        client.pipe(upstream).pipe(client);
      });
      vi.stubEnv('HTTPS_PROXY', proxy.url).stubEnv('HTTP_PROXY', proxy.url);
      return tunnels;
    }

    test('HTTPS_PROXY is used, but not for loopback, and TLS is not given up on a redirect', async () => {
      const tls = await issueCertificate({ hosts: ['registry.test'] });
      const secure = await scriptedRegistry(tls);
      await secure.push('v1', files);
      const tunnels = await proxyTo(secure.port);
      const options = { root: scratch({ 'ca.pem': tls.cert }), registries: { 'registry.test': { caFile: 'ca.pem' } } };

      expect((await fetched({ image })).files).toEqual(files);
      expect(tunnels).toEqual([]);
      expect((await fetched({ image: 'registry.test/db:v1' }, options)).files).toEqual(files);
      expect(tunnels).toContain('registry.test:443');
      secure.script.intercept = (_request, response) => response.writeHead(307, { location: 'http://cdn.test/' }).end();
      await expect(fetched({ image: 'registry.test/db:v1' }, options)).rejects.toThrow('from HTTPS to plain HTTP');
    });

    test('a certificate for another host is refused', async () => {
      const tls = await issueCertificate({ hosts: ['other.test'] });
      await proxyTo((await scriptedRegistry(tls)).port);
      const options = { root: scratch({ 'ca.pem': tls.cert }), registries: { 'registry.test': { caFile: 'ca.pem' } } };
      await expect(fetched({ image: 'registry.test/db:v1' }, options)).rejects.toThrow("does not match certificate's");
    });

    test('plain HTTP beyond loopback has to be asked for', async () => {
      await proxyTo(registry.port);
      const source = { image: 'registry.test/db:v1' };
      await expect(fetched(source)).rejects.toThrow('set registries."registry.test".plainHttp');
      expect((await fetched(source, { registries: { 'registry.test': { plainHttp: true } } })).files).toEqual(files);
    });
  });
});

describe('the lock and the cache', () => {
  test('a pin holds when the tag moves, even with an empty cache, until the source changes', async () => {
    const after = await fetched({ image });
    const moved = await registry.push('v1', { 'manifests/a.yaml': 'two' });
    expect(await fetched({ image }, { after })).toMatchObject({ files, lock: after.lock });
    expect((await fetched({ image })).lock.digest).toBe(moved.digest);
    const next = await registry.push('v2', { 'manifests/a.yaml': 'three' });
    expect((await fetched({ image: next.image }, { after })).lock.digest).toBe(next.digest);
  });

  test('a pinned image that is gone points to --update', async () => {
    const after = await fetched({ image });
    registry.blobs.delete(pushed.digest);
    await expect(fetched({ image }, { after })).rejects.toThrow(/is gone[^]*--update/);
  });

  test('a warm cache or --offline sends nothing', async () => {
    const cacheDir = scratch();
    const after = await fetched({ image }, { cacheDir });
    registry.requests.length = 0;
    const onProgress = vi.fn();
    expect((await fetched({ image }, { cacheDir, after, onProgress })).files).toEqual(files);
    expect((await fetched({ image }, { cacheDir, offline: true })).lock).toEqual(after.lock);
    await expect(fetched({ image }, { after, offline: true })).rejects.toThrow('is not in the cache');
    await expect(fetched({ image }, { offline: true })).rejects.toThrow('Run once without --offline');
    expect(registry.requests).toEqual([]);
    expect(onProgress).not.toHaveBeenCalled();
  });

  test('unpacked files that were edited, added or removed are restored, offline too', async () => {
    const cacheDir = scratch();
    const after = await fetched({ image }, { cacheDir });
    for (const damage of [
      () => writeFileSync(join(after.path, 'manifests/a.yaml'), 'other'),
      () => writeFileSync(join(after.path, 'manifests/b.yaml'), 'extra'),
      () => rmSync(join(after.path, 'manifests'), { recursive: true }),
    ]) {
      damage();
      expect((await fetched({ image }, { cacheDir, after, offline: true })).files).toEqual(files);
    }
  });

  test('a cache in which every file is damaged costs only a download', async () => {
    const cacheDir = scratch();
    const after = await fetched({ image }, { cacheDir });
    for (const file of Object.keys(filesIn(cacheDir))) writeFileSync(join(cacheDir, file), 'junk');
    await expect(fetched({ image }, { cacheDir, offline: true })).rejects.toThrow('not in the cache');
    expect((await fetched({ image }, { cacheDir, after })).files).toEqual(files);
  });

  test('fetches at the same time share a cache, and leave no drafts', async () => {
    const cacheDir = scratch();
    const results = await Promise.all([1, 2, 3, 4].map(() => fetched({ image }, { cacheDir })));
    for (const result of results) expect(filesIn(result.path)).toEqual(files);
    expect(readdirSync(cacheDir, { recursive: true }).join()).not.toContain('draft');
  });

  test('files that nobody has used for weeks are removed, and can be unpacked again offline', async () => {
    const cacheDir = scratch();
    const after = await fetched({ image }, { cacheDir });
    utimesSync(dirname(after.path), 0, 0);
    await fetched({ image: (await registry.push('v2', { other: '' })).image }, { cacheDir });
    expect(existsSync(after.path)).toBe(false);
    expect((await fetched({ image }, { cacheDir, after, offline: true })).files).toEqual(files);
  });

  test('a cache that cannot be written names --cache-dir', async () => {
    await expect(fetched({ image }, { cacheDir: join(scratch({ file: '' }), 'file') })).rejects.toThrow('--cache-dir');
  });
});

describe('tags from go.mod', () => {
  const commit = `0123456789ab${'c'.repeat(28)}`;
  const goModule = 'example.com/team/db/api';
  const source = () => ({ image: `${registry.host}/team/db`, goModule });
  const requiring = (version: string, more = '') => scratch({ 'go.mod': `require ${goModule} ${version}\n${more}` });

  beforeEach(async () => {
    for (const tag of ['v1.0.0', '1.1.0', 'latest', 'sha256-0123456789ab.sig', commit])
      await registry.push(tag, { tag });
  });

  test.each([
    ['v1.0.0', '', 'v1.0.0'],
    ['v1.1.0', '', '1.1.0'],
    ['v1.0.1-0.20250102030405-0123456789ab', '', commit],
    ['v1.0.0', `replace ${goModule} => example.com/fork/db/api v0.0.0-20250102030405-0123456789ab`, commit],
  ])('%s %s', async (version, more, tag) => {
    expect(await fetched(source(), { root: requiring(version, more) })).toMatchObject({
      files: { tag },
      lock: { resolved: tag },
    });
  });

  test('the pin holds until go.mod changes', async () => {
    const after = await fetched(source(), { root: requiring('v1.0.0') });
    await registry.push('v1.0.0', { tag: 'moved' });
    expect((await fetched(source(), { root: requiring('v1.0.0'), after })).lock).toEqual(after.lock);
    expect((await fetched(source(), { root: requiring('v1.1.0'), after })).files).toEqual({ tag: '1.1.0' });
  });

  test('says what is missing', async () => {
    const inside = (root: string) => fetched(source(), { root });
    await expect(inside(requiring('v0.0.0-20250102030405-ffffffffffff'))).rejects.toThrow(
      'no tag for commit ffffffffffff',
    );
    await expect(inside(requiring('v1.0.0', `replace ${goModule} => ../db`))).rejects.toThrow('with the folder ../db');
    await expect(inside(scratch({ 'go.mod': `require ${goModule}s v1.0.0` }))).rejects.toThrow(
      `Did you mean "${goModule}s"?`,
    );
    await expect(inside(scratch())).rejects.toThrow('go.mod cannot be read');
  });
});

describe('pinImages', () => {
  const pinsOf = async (images: string[], pinnedImages: any, context: any, operator: string) =>
    (await pinImages({ images, mentioned: [] }, { pinnedImages }, context, operator)).pinnedImages;

  test('resolves tags, keeps earlier pins, and drops those no longer used', async () => {
    const pinned = `${registry.host}/other@${pushed.digest}`;
    const pins = await pinsOf([image, pinned, image], undefined, contextWith(), 'db');
    expect(pins).toEqual({ [image]: pushed.digest });
    await registry.push('v1', { moved: '' });
    expect(await pinsOf([image], { ...pins, old: pushed.layer }, contextWith({ offline: true }), 'db')).toEqual(pins);
  });

  test('reports every image that it cannot pin', async () => {
    const failure = await failureOf(pinsOf([`${image}a`, `${image}b`], undefined, contextWith(), 'db'));
    expect(failure).toMatchObject({ exitCode: 3, message: expect.stringMatching(/db: cannot pin \S+v1a[^]*v1b/) });
    expect((await failureOf(pinsOf(['$(IMAGE)'], undefined, contextWith(), 'db'))).exitCode).toBe(2);
  });
});
