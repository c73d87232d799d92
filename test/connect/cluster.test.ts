import { readFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import type { TLSSocket } from 'node:tls';
import { beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { connect } from '../../controller/kube/client.ts';
import { proxyFor } from '../../io/proxy.ts';
import { issueCertificate } from '../../scripts/cluster/certificates.ts';
import { bindata, run, scratch, writeFiles } from '../support/cli.ts';
import { certificateChain, httpProxy, socksProxy } from '../support/proxies.ts';
import { basic, failureOf, serve } from '../support/sources.ts';

/** These tests are about the way to a server, so theirs only says who has come. */
type Server = Awaited<ReturnType<typeof serve>>;
let [api, plain]: Server[] = [];
let chain: Awaited<ReturnType<typeof certificateChain>>;
let folder: string;
let intercept: ((request: IncomingMessage, response: ServerResponse) => unknown) | undefined;

function whoCame(request: IncomingMessage, response: ServerResponse) {
  if (intercept?.(request, response)) return;
  const socket = request.socket as TLSSocket;
  const login = Object.entries(request.headersDistinct).filter(([name]) => /authorization$|^impersonate/.test(name));
  const certificate = socket.getPeerCertificate?.().subject?.CN;
  const path = request.url!.split('?')[0];
  response.end(JSON.stringify({ ...Object.fromEntries(login), certificate, sni: socket.servername, path }));
}

const credential = (status: object) =>
  JSON.stringify({ apiVersion: 'client.authentication.k8s.io/v1', kind: 'ExecCredential', status });

beforeAll(async () => {
  chain = await certificateChain(['127.0.0.1', 'api.test']);
  const client = await issueCertificate({ hosts: [], commonName: 'admin' });
  api = await serve(whoCame, { ...chain.server, requestCert: true, rejectUnauthorized: false } as any);
  plain = await serve(whoCame);
  folder = scratch({
    ...chain.files,
    'bundle.pem': `A comment\n-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n${chain.root.cert}`,
    'cas/any-name': chain.files['middle.pem'],
    'client.pem': client.cert,
    'client.key': client.key,
    token: 'from-file\n',
    empty: '',
    'token.json': credential({ token: 'issued' }),
    'token.yaml': 'apiVersion: client.authentication.k8s.io/v1\nkind: ExecCredential\nstatus: {token: issued}\n',
    'pair.json': credential({ clientCertificateData: client.cert, clientKeyData: client.key }),
    'nothing.json': credential({}),
  });
});
beforeEach(() => void (intercept = undefined));

const ROOT = { 'certificate-authority': 'root.pem' };
const PAIR = { 'client-certificate': 'client.pem', 'client-key': 'client.key' };
const plugin = (script: string, more = {}) => ({
  exec: {
    apiVersion: 'client.authentication.k8s.io/v1',
    interactiveMode: 'Never',
    command: 'sh',
    ...more,
    args: ['-c', `cd "$FOLDER"; ${script}`],
  },
});

function kubeconfigOf(cluster: object, user: object | null = { token: 'right' }) {
  const clusters = [{ name: 'c', cluster: { server: api.url, ...cluster } }];
  const contexts = [{ name: 'c', context: { cluster: 'c', user: 'u' } }];
  const users = user ? [{ name: 'u', user }] : [];
  writeFiles(folder, { config: JSON.stringify({ 'current-context': 'c', contexts, clusters, users }) });
  vi.stubEnv('FOLDER', folder);
  return join(folder, 'config');
}

const kubectl = (kubeconfig: string, ...args: string[]) =>
  run('kubectl', ['--kubeconfig', kubeconfig, ...(args.length > 0 ? args : ['get', '--raw', '/who'])]);
const ours = async (kubeconfig: string): Promise<any> => connect({ kubeconfig }).getPath('/who');

async function bothReach(...config: Parameters<typeof kubeconfigOf>) {
  const kubeconfig = kubeconfigOf(...config);
  const { code, stdout, stderr } = await kubectl(kubeconfig);
  expect(code, stderr).toBe(0);
  const seen = await ours(kubeconfig);
  expect(seen).toEqual(JSON.parse(stdout));
  return seen;
}

/** Gives our message. */
async function bothRefuse(...config: Parameters<typeof kubeconfigOf>) {
  const [kubeconfig, before] = [kubeconfigOf(...config), api.requests.length];
  expect((await kubectl(kubeconfig)).code).toBe(1);
  const { message } = await failureOf(ours(kubeconfig));
  expect(api.requests).toHaveLength(before);
  return message;
}

describe('trust', () => {
  test.each([
    ...['root.pem', 'middle.pem', 'leaf.pem', 'bundle.pem'].map((file) => ({ 'certificate-authority': file })),
    { 'insecure-skip-tls-verify': true },
    { ...ROOT, 'tls-server-name': 'api.test' },
    { ...ROOT, 'tls-server-name': '127.0.0.1' },
    { ...ROOT, 'tls-server-name': '', 'proxy-url': '', 'certificate-authority-data': '' },
  ])('%j reaches the server', async (cluster) => {
    expect(await bothReach(cluster)).toMatchObject({ authorization: ['Bearer right'] });
  });

  test.each([
    [{}, 'Check "certificate-authority"'],
    [{ 'certificate-authority': 'other.pem' }, 'Check "certificate-authority"'],
    [{ 'certificate-authority': 'token' }, 'holds no certificate'],
    [{ 'certificate-authority': 'empty' }, 'holds no certificate'],
    [{ ...ROOT, 'tls-server-name': 'other.test' }, 'Correct "server" or "tls-server-name"'],
    [{ ...ROOT, 'tls-server-name': '127.0.0.2' }, 'Correct "server" or "tls-server-name"'],
  ])('%j is refused', async (cluster, message) => expect(await bothRefuse(cluster)).toMatch(message));

  test.each([
    ['SSL_CERT_FILE', 'root.pem'],
    ['SSL_CERT_FILE', 'middle.pem'],
    ['SSL_CERT_DIR', 'absent:cas'],
  ])('%s=%s counts unless the kubeconfig has a CA', async (variable, paths) => {
    vi.stubEnv(variable, paths.replace(/[^:]+/g, `${folder}/$&`));
    expect(await bothReach({}, PAIR)).toMatchObject({ certificate: 'admin' });
    expect(await bothRefuse({ 'certificate-authority': 'other.pem' })).toMatch('certificate');
  });

  test('NODE_EXTRA_CA_CERTS counts too, also beside SSL_CERT_FILE', async () => {
    intercept = (_request, response) => response.writeHead(403).end('{"message":"reached"}');
    const env = { NODE_EXTRA_CA_CERTS: join(folder, 'root.pem'), SSL_CERT_FILE: join(folder, 'other.pem') };
    expect((await bindata(['status', 'any', '--kubeconfig', kubeconfigOf({})], { env })).stderr).toContain('reached');
  });
});

describe('the login', () => {
  test.each<[object, object]>([
    [{ token: '', ...plugin('cat token.json') }, { authorization: ['Bearer issued'] }],
    [plugin('cat token.yaml'), { authorization: ['Bearer issued'] }],
    [plugin('cat pair.json'), { certificate: 'admin' }],
    [{ token: 'right', ...plugin('false') }, { authorization: ['Bearer right'] }],
    [{ tokenFile: 'token', ...plugin('false') }, { authorization: ['Bearer from-file'] }],
    [{ username: 'a', password: 'b', ...plugin('false') }, { authorization: [basic('a', 'b')] }],
    [{ ...PAIR, ...plugin('cat token.json') }, { certificate: 'admin' }],
    [
      { ...PAIR, token: 'right' },
      { certificate: 'admin', authorization: ['Bearer right'] },
    ],
    [{ token: 'right', tokenFile: 'token' }, { authorization: ['Bearer from-file'] }],
    [{ token: 'right', tokenFile: 'absent' }, { authorization: ['Bearer right'] }],
    [{ token: 'right', tokenFile: 'empty', 'client-key': 'client.key' }, { authorization: ['Bearer right'] }],
    [
      {
        token: 'right',
        as: 'zoë-東',
        'as-uid': '7',
        'as-groups': ['a', 'b,c'],
        'as-user-extra': { 'x.test/é 1%': ['1', '2'] },
      },
      { 'impersonate-uid': ['7'], 'impersonate-extra-x.test%2f%c3%a9%201%25': ['1', '2'] },
    ],
  ])('of %j is the same', async (user, seen) => expect(await bothReach(ROOT, user)).toMatchObject(seen));

  test.each([
    [plugin('cat nothing.json'), 'neither a token nor a certificate'],
    [{ tokenFile: 'absent' }, 'Correct "tokenFile"'],
    [{ 'client-certificate': 'client.pem' }, 'has no key'],
    [{ 'client-certificate': 'root.pem', 'client-key': 'client.key' }, 'the client certificate cannot be used'],
    [{ token: 'right', 'as-groups': ['viewers'] }, 'need a user to impersonate'],
  ])('of %j is refused', async (user, message) => expect(await bothRefuse(ROOT, user)).toMatch(message));

  test('a name beyond ASCII is sent in the same bytes with a body as without', async () => {
    const client = connect({ kubeconfig: kubeconfigOf(ROOT, { token: 'right', as: 'zoë' }) });
    const written = await client.create({ apiVersion: 'v1', kind: 'Namespace' }, {});
    expect(written['impersonate-user']).toEqual([Buffer.from('zoë').toString('latin1')]);
  });

  test('a plugin is told the same about the cluster', async () => {
    const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: ['a'] } }];
    const proxy = await httpProxy(api.port);
    const full = {
      ...ROOT,
      'tls-server-name': 'api.test',
      'proxy-url': proxy.url,
      'disable-compression': true,
      extensions,
    };
    for (const cluster of [full, { 'insecure-skip-tls-verify': true }]) {
      writeFiles(folder, { told: '' });
      await bothReach(
        cluster,
        plugin('echo "$KUBERNETES_EXEC_INFO" >>told; cat token.json', { provideClusterInfo: true }),
      );
      const told = readFileSync(join(folder, 'told'), 'utf8')
        .trim()
        .split(/\n+/)
        .map((line) => JSON.parse(line));
      expect(told.at(-1)).toEqual(told[0]);
      expect([told.length, told[0].spec.cluster.server]).toEqual([2, api.url]);
    }
  });

  test('plain HTTP needs no user and no scheme, and gets no token beyond loopback', async () => {
    const proxy = await httpProxy(plain.port, { forwards: true });
    expect(await bothReach({ server: plain.url }, null)).toEqual({ path: '/who' });
    expect(await bothReach({ server: plain.host }, {})).toEqual({ path: '/who' });
    expect(await bothReach({ server: 'http://api.test', 'proxy-url': proxy.url })).toEqual({ path: '/who' });
  });
});

describe('a proxy', () => {
  const NAMED = { ...ROOT, server: 'https://api.test:6443' };

  test('in proxy-url is used even for loopback, and the name is checked behind it', async () => {
    const { url, asked } = await httpProxy(api.port);
    await bothReach({ ...ROOT, 'proxy-url': url }, PAIR);
    expect(asked).toEqual([api.host, api.host]);
    expect(await bothRefuse({ ...ROOT, server: 'https://127.0.0.2', 'proxy-url': url })).toMatch('tls-server-name');
    expect(await bothRefuse({ ...ROOT, server: 'https://other.test', 'proxy-url': url })).toMatch('tls-server-name');
    expect(await bothRefuse({ 'certificate-authority': 'other.pem', 'proxy-url': url })).toMatch(
      'certificate-authority',
    );
  });

  test('in HTTPS_PROXY needs no scheme, takes a login, and comes before https_proxy', async () => {
    const { host, asked } = await httpProxy(api.port, { login: ['me', 'p@ss'] });
    vi.stubEnv('HTTPS_PROXY', `me:p%40ss@${host}`).stubEnv('https_proxy', '127.0.0.1:1');
    expect(await bothReach(NAMED)).toEqual({ authorization: ['Bearer right'], sni: 'api.test', path: '/who' });
    await bothReach(ROOT);
    expect(asked).toEqual(['api.test:6443', 'api.test:6443']);
  });

  test('may speak HTTPS or SOCKS5, and the program still ends by itself', async () => {
    const [secure, socks] = [
      await httpProxy(api.port, { tls: chain.server }),
      await socksProxy(api.port, ['me', 'p@ss']),
    ];
    for (const proxy of [secure.url, `socks5://me:p%40ss@${socks.host}`]) {
      intercept = undefined;
      expect(await bothReach({ ...NAMED, 'proxy-url': proxy })).toMatchObject({ sni: 'api.test' });
      intercept = (_request, response) => response.writeHead(403).end('{"message":"reached"}');
      expect((await bindata(['status', 'any', '--kubeconfig', join(folder, 'config')])).stderr).toContain('reached');
    }
    expect(new Set(socks.asked)).toEqual(new Set(['api.test']));
  });

  test('that tunnels no plain HTTP is handed the request', async () => {
    const { host } = await httpProxy(plain.port, { refusesTunnels: 403, forwards: true, login: ['me', 'pass'] });
    vi.stubEnv('HTTP_PROXY', `me:pass@${host}`);
    expect(await bothReach({ server: 'http://api.test' }, {})).toEqual({ path: '/who' });
  });

  test('is blamed for its refusal, and its password is not shown', async () => {
    const untrusted = await issueCertificate({ hosts: ['127.0.0.1'] });
    const refusals = [
      ['http', await httpProxy(api.port, { login: ['me', 'pass'] }), 'answered 407.*\n.*login into proxy-url'],
      ['http', await httpProxy(api.port, { refusesTunnels: 403 }), 'answered 403.*\n.*let you through to api.test'],
      ['https', await httpProxy(api.port, { tls: untrusted }), 'failed: self.signed.*\n.*SSL_CERT_FILE'],
      ['socks5', await socksProxy(api.port, ['me', 'pass']), 'failed: Authentication failed'],
      ['http', { host: '127.0.0.1:1' }, 'failed: connect ECONNREFUSED'],
    ] as const;
    for (const [scheme, { host }, words] of refusals) {
      const blame = new RegExp(`^(?![^]*sesame).*the proxy ${scheme}://${host} ${words}`);
      expect(await bothRefuse({ ...NAMED, 'proxy-url': `${scheme}://me:sesame@${host}` })).toMatch(blame);
    }
    expect(
      await bothRefuse({
        ...NAMED,
        'proxy-url': 'ftp://127.0.0.1:1',
      }),
    ).toMatch('proxy-url is not an HTTP, HTTPS or SOCKS5 URL');
  });

  test('that stays silent does not hold up a command that is stopped', async () => {
    const [proxy, stop] = [await serve(() => {}), new AbortController()];
    proxy.server.on('connect', () => stop.abort(new Error('stopped')));
    const kubeconfig = kubeconfigOf({ ...NAMED, 'proxy-url': proxy.url });
    const client = connect({ kubeconfig, requestTimeout: 2 ** 30 }).until(stop.signal);
    await expect(client.getPath('/who')).rejects.toThrow('stopped');
  });

  // No such port exists, so without the proxy kubectl gives up before it looks up a name or connects.
  test.each([
    ['a.api.test', 'api.test', false],
    ['API.test', 'x, api.TEST ', false],
    ['api.test', '.api.test,*.api.test,pi.test,api.test:1', true],
    ['a.api.test', '*.api.test', false],
    ['api.test', 'api.test:PORT', false],
    ['api.test', 'x,*', false],
    ['192.0.2.9', '192.0.2.1/28', false],
    ['192.0.2.99', '192.0.2.0/28,2.99,192.0.2.99/33,::/0,192.0.2.99:1', true],
    ['192.0.2.9', '192.0.2.9:PORT', false],
    ['[2001:db8::1]', '2001:db8::/32', false],
    ['[2001:db8::1]', '2001:DB8:0::1', false],
    ['[2001:db8::1]', '[2001:db8::1]:PORT', false],
  ])('for %s with NO_PROXY=%s is used: %s', async (host, exempt, isUsed) => {
    const { url } = await httpProxy(api.port, { refusesTunnels: 403 });
    vi.stubEnv('HTTPS_PROXY', url).stubEnv('NO_PROXY', exempt.replace('PORT', '99999'));
    const { stderr } = await kubectl(kubeconfigOf({ server: `https://${host}:99999` }));
    expect(stderr).toContain(isUsed ? 'Status' : 'invalid port');
    vi.stubEnv('NO_PROXY', exempt.replace('PORT', '443'));
    expect(proxyFor(new URL(`https://${host}`))?.url.origin).toBe(isUsed ? url : undefined);
  });
});

describe('the answer', () => {
  test.each([429, 503])('%i with Retry-After is retried ten times', async (code) => {
    intercept = (_request, response) => response.writeHead(code, { 'retry-after': '0' }).end();
    const [kubeconfig, before] = [kubeconfigOf(ROOT), api.requests.length];
    await kubectl(kubeconfig);
    expect(api.requests.length - before).toBe(11);
    await expect(ours(kubeconfig)).rejects.toThrow(`answered ${code}`);
    expect(api.requests.length - before).toBe(22);
  });

  test('may be a redirect, or have long headers', async () => {
    const headers = { location: '/elsewhere', warning: `299 - "${'x'.repeat(20_000)}"` };
    intercept = ({ url }, response) => url!.startsWith('/who') && response.writeHead(307, headers).end();
    expect(await bothReach(ROOT)).toMatchObject({ path: '/elsewhere', authorization: ['Bearer right'] });
    intercept = (_request, response) => response.writeHead(302, { location: plain.url }).end();
    await expect(ours(kubeconfigOf(ROOT))).rejects.toThrow(`redirects to ${plain.url}`);
  });
});
