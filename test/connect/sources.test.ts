import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { GitHubApi } from '../../report/github/api.ts';
import { run, scratch } from '../support/cli.ts';
import { git, newRepository } from '../support/git.ts';
import { certificateChain, httpProxy, socksProxy } from '../support/proxies.ts';
import { scriptedRegistry } from '../support/scripted-registry.ts';
import { basic, failureOf, fetched, serve } from '../support/sources.ts';

const files = { 'a.yaml': 'one' };
const IMAGE = 'registry.test/team/db:v1';
let chain: Awaited<ReturnType<typeof certificateChain>>;
let folder: string;
let registry: Awaited<ReturnType<typeof scriptedRegistry>>;
let digest: string;

beforeAll(async () => {
  chain = await certificateChain(['127.0.0.1', 'registry.test', 'files.test']);
  folder = scratch({ ...chain.files, 'cas/any-name': chain.files['root.pem'] });
});

const trust = (path: string) => vi.stubEnv(path === 'cas' ? 'SSL_CERT_DIR' : 'SSL_CERT_FILE', join(folder, path));

/** The registry has a name, since crane treats an address on loopback as a special case. */
async function startRegistry() {
  registry = await scriptedRegistry(chain.server);
  ({ digest } = await registry.push('v1', files));
  guard(() => false);
  vi.stubEnv('HTTPS_PROXY', (await httpProxy(registry.port)).host);
}

function guard(intercept: NonNullable<typeof registry.script.intercept>) {
  registry.script.intercept = (request, response) =>
    intercept(request, response) || (request.url === '/v2/' && response.end('{}'));
}

const crane = (image: string) => run('crane', ['manifest', image]);

async function pulledByBoth() {
  const { code, stdout, stderr } = await crane(IMAGE);
  expect([code, stdout], stderr).toEqual([0, registry.blobs.get(digest)!.toString()]);
  return (await fetched({ image: IMAGE })).files;
}

/** Gives our message. */
async function refusedByBoth(image = IMAGE) {
  expect((await crane(image)).code).toBe(1);
  return (await failureOf(fetched({ image }))).message;
}

describe('a registry is reached as crane reaches it', () => {
  beforeEach(startRegistry);

  test.each(['root.pem', 'middle.pem', 'leaf.pem', 'cas'])('with trust in %s', async (path) => {
    trust(path);
    expect(await pulledByBoth()).toEqual(files);
    expect((await fetched({ image: `${registry.host}/team/db:v1` })).files).toEqual(files);
  });

  test('and not with another CA or another name', async () => {
    trust('other.pem');
    expect(await refusedByBoth()).toMatch('set registries."registry.test".caFile');
    trust('root.pem');
    expect(await refusedByBoth('other.test/team/db:v1')).toMatch("does not match certificate's");
    expect(registry.requests).toEqual([]);
  });

  test('through HTTPS and SOCKS5 proxies', async () => {
    trust('middle.pem');
    const [secure, socks] = [
      await httpProxy(registry.port, { tls: chain.server }),
      await socksProxy(registry.port, ['me', 'pass']),
    ];
    for (const proxy of [secure.url, `socks5://me:pass@${socks.host}`, `socks5h://me:pass@${socks.host}`]) {
      vi.stubEnv('HTTPS_PROXY', proxy);
      expect(await pulledByBoth()).toEqual(files);
    }
    expect(new Set(socks.asked)).toEqual(new Set(['registry.test']));
  });

  test('and a refusal is blamed on the proxy', async () => {
    const { url } = await httpProxy(registry.port, { refusesTunnels: 403 });
    vi.stubEnv('HTTPS_PROXY', url);
    expect(await refusedByBoth()).toMatch(
      new RegExp(`the proxy ${url} answered 403 Forbidden\n.*list registry.test in NO_PROXY`),
    );
  });
});

describe('a registry gets the login that crane gives it', () => {
  const LOGIN = basic('robot', 'sesame');
  const BEARER = 'Bearer realm="https://registry.test/token",service="registry.test"';
  const configOf = (entry: object) => JSON.stringify({ auths: { 'registry.test': entry } });
  const logIn = (entry: object = { auth: btoa('robot:sesame') }) =>
    vi.stubEnv('DOCKER_CONFIG', scratch({ 'config.json': configOf(entry) }));
  beforeEach(async () => void (await startRegistry(), trust('root.pem')));

  /** Only the root of the API says how to log in, if anything does. */
  function hide(status: number, challenge: string | undefined, login = LOGIN) {
    guard(({ url, method, headers: { authorization } }, response) => {
      if (url!.startsWith('/token') && method === 'POST') return response.writeHead(404).end();
      if (url!.startsWith('/token'))
        return response.end(JSON.stringify({ token: authorization === login ? 'granted' : 'guest' }));
      if (authorization === (challenge === BEARER ? 'Bearer granted' : login)) return false;
      if (url === '/v2/') return challenge && response.writeHead(401, { 'www-authenticate': challenge }).end();
      return response.writeHead(status).end();
    });
  }

  test.each([
    [404, BEARER],
    [404, 'Basic realm="test"'],
    [404, undefined],
    [403, BEARER],
    [401, BEARER],
  ])('if it answers a stranger with %i, and its root with %s', async (status, challenge) => {
    hide(status, challenge);
    expect(await refusedByBoth()).toMatch(
      challenge ? /no credentials were found[^]*docker login registry.test/ : 'answered 404',
    );
    logIn();
    expect(await pulledByBoth()).toEqual(files);
    expect(await refusedByBoth('registry.test/team/db:absent')).toMatch(/answered 404.*with the credentials in/);
  });

  test('from DOCKER_AUTH_CONFIG first', async () => {
    hide(404, BEARER);
    logIn({ auth: btoa('robot:old') }).stubEnv('DOCKER_AUTH_CONFIG', configOf({ auth: btoa('robot:sesame') }));
    expect(await pulledByBoth()).toEqual(files);
  });

  test('if its token service does not speak OAuth', async () => {
    hide(401, BEARER);
    logIn({ auth: btoa('robot:sesame'), identitytoken: 'me' });
    expect(await pulledByBoth()).toEqual(files);
  });

  test('if it has its own name for the right to pull', async () => {
    guard(({ url, headers }, response) => {
      const scope = new URL(url!, registry.url).searchParams.get('scope');
      if (scope) return response.end(JSON.stringify({ token: btoa(scope) }));
      const challenge = { 'www-authenticate': `${BEARER},scope="repository:own/db:pull"` };
      return (
        headers.authorization !== `Bearer ${btoa('repository:own/db:pull')}` && response.writeHead(401, challenge).end()
      );
    });
    expect(await pulledByBoth()).toEqual(files);
  });
});

describe('the same settings reach', () => {
  test('URLs and GitHub', async () => {
    const server = await serve((_request, response) => response.end('one'), chain.server);
    trust('cas').stubEnv('HTTPS_PROXY', `socks5://${(await socksProxy(server.port)).host}`);
    expect((await fetched({ url: 'https://files.test/a.yaml' })).files).toEqual({ '.': 'one' });
    expect((await new GitHubApi('https://files.test', 'token').send('GET', '/user')).status).toBe(200);
  });

  test('plain HTTP, through a proxy that tunnels none', async () => {
    const server = await serve(({ headers }, response) => response.end(headers.host));
    const rules = { refusesTunnels: 403, login: ['me', 'pass'] as [string, string] };
    vi.stubEnv('HTTP_PROXY', `me:pass@${(await httpProxy(server.port, { ...rules, forwards: true })).host}`);
    expect((await fetched({ url: 'http://files.test/a.yaml' })).files).toEqual({ '.': 'files.test' });
    vi.stubEnv('HTTP_PROXY', `me:pass@${(await httpProxy(server.port, rules)).host}`);
    await expect(fetched({ url: 'http://files.test/a.yaml' })).rejects.toThrow(/the proxy \S+ answered 403/);
  });

  test('git, which keeps its own CAs too', async () => {
    const repository = await newRepository(files);
    await git(repository.folder, 'update-server-info');
    const server = await serve(({ url }, response) => {
      void readFile(join(repository.folder, url!.split('?')[0])).then(
        (bytes) => response.end(bytes),
        () => response.writeHead(404).end(),
      );
    }, chain.server);
    const filesAt = async (host: string) => (await fetched({ git: `https://${host}/.git` })).files;
    const socks = await socksProxy(server.port);
    vi.stubEnv('HTTPS_PROXY', `socks5://${socks.host}`).stubEnv('GIT_SSL_NO_VERIFY', undefined);

    trust('other.pem');
    await expect(filesAt(server.host)).rejects.toThrow(/certificate/i);
    vi.stubEnv('HOME', scratch({ '.gitconfig': `[http]\nsslCAInfo = ${folder}/root.pem\n` }));
    expect(await filesAt(server.host)).toEqual(files);
    vi.stubEnv('HOME', scratch());
    trust('middle.pem');
    expect(await filesAt(server.host)).toEqual(files);
    expect(socks.asked).toEqual([]);
    trust('cas').stubEnv('SSL_CERT_FILE', undefined);
    expect(await filesAt('files.test')).toEqual(files);
    expect(new Set(socks.asked)).toEqual(new Set(['files.test']));
    vi.stubEnv('HTTPS_PROXY', (await httpProxy(server.port, { tls: chain.server })).url);
    expect(await filesAt('files.test')).toEqual(files);
  });
});
