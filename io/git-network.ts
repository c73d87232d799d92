import { rootCertificates } from 'node:tls';
import { ignoringErrors } from './files.ts';
import { hostOf, isExempt, isSocks, portOf, proxyFor } from './proxy.ts';
import { certificatesAt, systemAuthorities } from './trust.ts';

/** Git reads the proxy variables by other rules, so it is told what ours make of them. Its `http.proxy` still wins. */
export function proxyVariablesFor(url: URL, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const variable = `${url.protocol.slice(0, -1)}_proxy`;
  if (!env[variable] && !env[variable.toUpperCase()]) return {};
  if (isExempt(url, env)) {
    const exempt = env['no_proxy'] || env['NO_PROXY'];
    return { no_proxy: exempt === '*' ? exempt : [hostOf(url), exempt].filter(Boolean).join(',') };
  }
  // Git also knows kinds of proxy that we do not, such as SOCKS4.
  const proxy = ignoringErrors(() => proxyFor(url, env));
  if (!proxy) return {};
  const { protocol, username, password, hostname } = proxy.url;
  const login = username || password ? `${username}:${password}@` : '';
  return { [variable]: `${isSocks(proxy) ? 'socks5h:' : protocol}//${login}${hostname}:${portOf(proxy.url)}` };
}

/** Git takes one file of CAs in place of its own, so the file repeats `ownFile`, or else the usual CAs. */
export function bundleFor(ownFile: string | undefined, env: NodeJS.ProcessEnv): string {
  const own = ownFile ? certificatesAt([ownFile]) : [...systemAuthorities({}), ...rootCertificates];
  return `${[...new Set([...systemAuthorities(env), ...own])].join('\n')}\n`;
}
