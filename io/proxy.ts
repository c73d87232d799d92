import { isIPv4 } from 'node:net';
import { getProxyForUrl } from 'proxy-from-env';
import { InputError } from '../core/problems.ts';

export function isLoopback({ hostname }: URL): boolean {
  return hostname === 'localhost' || hostname === '[::1]' || (isIPv4(hostname) && hostname.startsWith('127.'));
}

/** The proxy that the environment names for a URL. As in Docker and kubectl, loopback never has one. */
export function proxyFor(url: URL): URL | undefined {
  const proxy = isLoopback(url) ? '' : getProxyForUrl(url.origin);
  if (proxy === '') return undefined;
  if (/^https?:/i.test(proxy) && URL.canParse(proxy)) return new URL(proxy);
  const remedy = 'Set HTTPS_PROXY to a URL such as http://proxy.example.com:3128.';
  throw new InputError({ message: `the proxy for ${url.host} is not an HTTP or HTTPS URL`, remedy });
}
