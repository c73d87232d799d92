import { readdirSync, readFileSync } from 'node:fs';
import type { Agent, RequestOptions } from 'node:http';
import { isIPv4 } from 'node:net';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { rootCertificates } from 'node:tls';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { getProxyForUrl } from 'proxy-from-env';
import { InputError, messageOf } from '../core/problems.ts';
import { settingsFor, type FetchContext } from './context.ts';

export function isLoopback({ hostname }: URL): boolean {
  return hostname === 'localhost' || hostname === '[::1]' || (isIPv4(hostname) && hostname.startsWith('127.'));
}

export function allowsPlainHttp(url: URL, context: FetchContext): boolean {
  return isLoopback(url) || settingsFor(url.host, context).plainHttp === true;
}

/** How to connect to a URL: through which proxy, and trusting whom. */
export function connectionFor(url: URL, context: FetchContext): RequestOptions & { ca?: string[] } {
  return { agent: proxyFor(url), ca: url.protocol === 'https:' ? authoritiesFor(url.host, context) : undefined };
}

/** Like Docker and other Go programs, never for loopback. */
function proxyFor(url: URL): Agent | undefined {
  const proxy = isLoopback(url) ? '' : getProxyForUrl(url.origin);
  if (proxy === '') return undefined;
  if (/^https?:/.test(proxy) && URL.canParse(proxy)) return new HttpsProxyAgent(proxy);
  const remedy = 'Set HTTPS_PROXY to a URL such as http://proxy.example.com:3128.';
  throw new InputError({ message: `the proxy for ${url.host} is not an HTTP or HTTPS URL`, remedy });
}

/** Undefined leaves Node's own choice. A list replaces it, so it repeats what Node would trust. */
function authoritiesFor(host: string, context: FetchContext): string[] | undefined {
  const { caFile } = settingsFor(host, context);
  const own = [
    ...(caFile === undefined ? [] : [readCaFile(caFile, host, context)]),
    ...readExisting([...containerCaFiles(host), process.env['SSL_CERT_FILE']]),
  ];
  return own.length === 0
    ? undefined
    : [...own, ...rootCertificates, ...readExisting([process.env['NODE_EXTRA_CA_CERTS']])];
}

function readCaFile(file: string, host: string, { root }: FetchContext): string {
  const remedy = `Point registries."${host}".caFile at a PEM file with the CA's certificate.`;
  let text: string;
  try {
    text = readFileSync(resolve(root, file), 'utf8');
  } catch (error) {
    throw new InputError({ file, message: `cannot be read: ${messageOf(error)}`, remedy });
  }
  if (!text.includes('BEGIN CERTIFICATE')) throw new InputError({ file, message: 'holds no certificate', remedy });
  return text;
}

function containerCaFiles(host: string): string[] {
  return [join(homedir(), '.config/containers'), '/etc/containers', '/etc/docker']
    .map((folder) => join(folder, 'certs.d', host))
    .flatMap((folder) => ifReadable(() => readdirSync(folder).map((name) => join(folder, name))))
    .filter((file) => file.endsWith('.crt'));
}

function readExisting(files: readonly (string | undefined)[]): string[] {
  return files.flatMap((file) => (file ? ifReadable(() => [readFileSync(file, 'utf8')]) : []));
}

function ifReadable(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}
