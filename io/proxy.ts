import { BlockList, isIP, isIPv4 } from 'node:net';
import { InputError } from '../core/problems.ts';

export type Proxy = {
  readonly url: URL;
  /** The variable or key that names it. */
  readonly setting: string;
  /** Go's programs do not read that variable, so a direct connection may work where this proxy does not. */
  readonly isOptional?: boolean;
};

const PORTS: Readonly<Record<string, number>> = { 'http:': 80, 'https:': 443, 'socks5:': 1080, 'socks5h:': 1080 };

/** Without the brackets of an IPv6 address. */
export const hostOf = ({ hostname }: URL): string => hostname.replace(/^\[|\]$/g, '');
export const portOf = ({ port, protocol }: URL): number => Number(port || PORTS[protocol]);
export const isSocks = ({ url }: Proxy): boolean => url.protocol.startsWith('socks');

export function isLoopback({ hostname }: URL): boolean {
  return hostname === 'localhost' || hostname === '[::1]' || (isIPv4(hostname) && hostname.startsWith('127.'));
}

/** The error does not quote the address, which may hold a password. */
export function parseProxy(address: string, setting: string, file?: string): Proxy {
  const whole = address.includes('://') ? address : `http://${address}`;
  const url = URL.canParse(whole) ? new URL(whole) : undefined;
  if (url?.hostname && Object.hasOwn(PORTS, url.protocol)) return { url, setting };
  const remedy = `Set ${setting} to a URL such as http://proxy.example.com:3128.`;
  throw new InputError({ file, message: `${setting} is not an HTTP, HTTPS or SOCKS5 URL`, remedy });
}

function firstSet(env: NodeJS.ProcessEnv, ...names: string[]): { name: string; value: string } | undefined {
  const name = names.flatMap((one) => [one.toUpperCase(), one]).find((one) => env[one]);
  return name === undefined ? undefined : { name, value: env[name] ?? '' };
}

/** The proxy that the environment names for a URL, as Go reads it. Loopback never has one. */
export function proxyFor(url: URL, env: NodeJS.ProcessEnv = process.env): Proxy | undefined {
  const variable = `${url.protocol.slice(0, -1)}_proxy`;
  const named = firstSet(env, variable, `npm_config_${variable}`, 'npm_config_proxy', 'all_proxy');
  if (!named || isExempt(url, env)) return undefined;
  if (named.name.toLowerCase() === variable) return parseProxy(named.value, named.name);
  try {
    return { ...parseProxy(named.value, named.name), isOptional: true };
  } catch {
    return undefined;
  }
}

/** Whether a URL is reached directly, whichever proxy the environment names. */
export function isExempt(url: URL, env: NodeJS.ProcessEnv): boolean {
  const entries =
    firstSet(env, 'no_proxy', 'npm_config_no_proxy')
      ?.value.toLowerCase()
      .match(/[^,\s]+/g) ?? [];
  return isLoopback(url) || entries.some((entry) => entry === '*' || covers(entry, hostOf(url), portOf(url)));
}

function covers(entry: string, host: string, port: number): boolean {
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network !== undefined) return isWithin(host, network, Number(bits));
  const [, bracketed, plain, onlyPort] = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(entry) ?? [];
  const name = bracketed ?? plain ?? entry;
  if (onlyPort !== undefined && Number(onlyPort) !== port) return false;
  return isIP(name) ? isWithin(host, name) : !isIP(host) && isInDomain(host, name);
}

function isInDomain(host: string, pattern: string): boolean {
  if (/^[*.]/.test(pattern)) return host.endsWith(pattern.replace(/^\*/, ''));
  return host === pattern || host.endsWith(`.${pattern}`);
}

function isWithin(host: string, network: string, bits?: number): boolean {
  const [family, size] = isIPv4(network) ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  if (!isIP(host) || isIP(host) !== isIP(network) || (bits ?? size) > size) return false;
  const addresses = new BlockList();
  addresses.addSubnet(network, bits ?? size, family);
  return addresses.check(host, family);
}
