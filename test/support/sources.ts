import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer, type IncomingMessage, type RequestListener, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { packTar, type TarHeader } from 'modern-tar';
import { afterAll, afterEach, beforeEach, vi } from 'vitest';
import type { Source } from '../../core/generated/config.ts';
import { fetchSource } from '../../generator/fetch/fetch.ts';
import type { FetchedSource } from '../../generator/fetch/source.ts';
import type { FetchContext } from '../../io/context.ts';
import type { KeyPair } from '../../scripts/cluster/certificates.ts';
import { scratch } from './cli.ts';

const USERS_OWN = [
  ['DOCKER_CONFIG', 'REGISTRY_AUTH_FILE', 'XDG_RUNTIME_DIR', 'XDG_CONFIG_HOME', 'DOCKER_AUTH_CONFIG'],
  ['SSL_CERT_FILE', 'SSL_CERT_DIR', 'GIT_SSL_CAINFO'],
  ['HELM_CONFIG_HOME', 'HELM_REGISTRY_CONFIG', 'HELM_REPOSITORY_CONFIG'],
  ['https_proxy', 'http_proxy', 'all_proxy', 'no_proxy'].flatMap((name) => [name, `npm_config_${name}`]),
  'npm_config_proxy',
]
  .flat()
  .flatMap((name) => [name, name.toUpperCase()]);

// No test sees the logins or the proxy of whoever runs it.
beforeEach(() => {
  for (const name of USERS_OWN) vi.stubEnv(name, undefined);
  vi.stubEnv('HOME', scratch());
});
afterEach(() => vi.unstubAllEnvs());

export type FetchOptions = Partial<FetchContext> & { after?: FetchedSource };

export function contextWith(options: Partial<FetchContext> = {}): FetchContext {
  return { root: scratch(), registries: {}, cacheDir: scratch(), offline: false, onProgress: () => {}, ...options };
}

/** Fetches into an empty cache unless one is given. `after` stands for the index that an earlier fetch left. */
export async function fetched(source: Source, { after, ...options }: FetchOptions = {}) {
  const locked: any = after && { source: JSON.parse(JSON.stringify(after.lock)) };
  const origin = { file: 'bindata.yaml', line: 7 };
  const result = await fetchSource({ operator: 'db', source, origin, locked }, contextWith(options));
  return { ...result, files: filesIn(result.path) };
}

export function failureOf(attempt: Promise<unknown>): Promise<Error & { exitCode: number }> {
  return attempt.then(
    () => Promise.reject(new Error('It should have failed.')),
    (error) => error,
  );
}

/** The text of each file by its path, or under "." for a single file. Links are left out. */
export function filesIn(path: string): Record<string, string> {
  if (statSync(path).isFile()) return { '.': readFileSync(path, 'utf8') };
  const within = (folder: string): [string, string][] =>
    readdirSync(join(path, folder), { withFileTypes: true }).flatMap((entry): [string, string][] => {
      const name = join(folder, entry.name);
      if (entry.isDirectory()) return within(name);
      return entry.isFile() ? [[name, readFileSync(join(path, name), 'utf8')]] : [];
    });
  return Object.fromEntries(within(''));
}

export type TarEntries = [name: string, content: string | Partial<TarHeader>][];

export async function tarOf(entries: TarEntries | Record<string, string>) {
  const packed = (Array.isArray(entries) ? entries : Object.entries(entries)).map(([name, content]) =>
    typeof content === 'string'
      ? { header: { name, size: Buffer.byteLength(content), mtime: new Date(0) }, body: content }
      : { header: { name, size: 0, ...content } },
  );
  return Buffer.from(await packTar(packed));
}

const servers: Server[] = [];
afterAll(() => servers.forEach((server) => server.close().closeAllConnections()));

/** A server on loopback that lasts until the end of the test file. */
export async function serve(listener: RequestListener, tls?: KeyPair) {
  const requests: IncomingMessage[] = [];
  const server = (tls ? createTlsServer(tls, listener) : createServer(listener)).prependListener('request', (request) =>
    requests.push(request),
  );
  servers.push(server);
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const { port } = server.address() as { port: number };
  return { server, requests, port, host: `127.0.0.1:${port}`, url: `http${tls ? 's' : ''}://127.0.0.1:${port}` };
}

export const basic = (user: string, password: string) => `Basic ${btoa(`${user}:${password}`)}`;
