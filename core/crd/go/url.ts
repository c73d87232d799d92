import { parseAddress } from './net.ts';

/** As Go's net/url reads it, which is far from what browsers do. `path` and `query` are still escaped. */
export type Url = { readonly scheme: string; readonly host: string; readonly path: string; readonly query: string };

const BAD_ESCAPE = /%(?![\da-f]{2})/i;
const USER = /^[\w\-.:~!$&'()*+,;=%@]*$/;
/** Only a byte beyond ASCII, or the percent sign itself, may be escaped in a host. */
const HOST = /^(?:[\w\-.~!$&'()*+,;=:[\]<>"\u0080-\uffff]|%25|%[89a-f][\da-f])*$/i;

function cut(text: string, separator: string): [string, string] {
  const at = text.indexOf(separator);
  return at < 0 ? [text, ''] : [text.slice(0, at), text.slice(at + 1)];
}

const asBytes = (text: string): string => Buffer.from(text).toString('latin1');
const unescapedBytes = (text: string): string =>
  asBytes(text).replace(/%([\da-f]{2})/gi, (_escape, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
const unescaped = (text: string): string => Buffer.from(unescapedBytes(text), 'latin1').toString();

function hostIn(authority: string): string | undefined {
  const at = authority.lastIndexOf('@');
  const [user, host] = [authority.slice(0, Math.max(0, at)), authority.slice(at + 1)];
  if (!USER.test(user) || BAD_ESCAPE.test(user) || !HOST.test(host)) return undefined;
  const hasValidPort = host.startsWith('[') ? /\](:\d*)?$/.test(host) : /^[^:]*$|:\d*$/.test(host);
  return hasValidPort ? unescaped(host) : undefined;
}

/** Go's ParseRequestURI: an absolute URL or an absolute path, in which `#` is a character like any other. */
export function parseRequestUri(text: string): Url | undefined {
  if (text === '*') return { scheme: '', host: '', path: '*', query: '' };
  if (/[^ -~\u0080-\uffff]/.test(text)) return undefined;
  const [prefix = '', scheme = ''] = /^([a-z][a-z\d+.-]*):/i.exec(text) ?? [];
  const [rest, query] = cut(text.slice(prefix.length), '?');
  const url = { scheme: scheme.toLowerCase(), host: '', path: '', query };
  if (!rest.startsWith('/')) return scheme ? url : undefined;
  const place = scheme && rest.startsWith('//') ? hostAndPath(rest.slice(2)) : { host: '', path: rest };
  return place && !BAD_ESCAPE.test(place.path) ? { ...url, ...place } : undefined;
}

function hostAndPath(text: string): Pick<Url, 'host' | 'path'> | undefined {
  const [authority] = cut(text, '/');
  const host = hostIn(authority);
  return host === undefined ? undefined : { host, path: text.slice(authority.length) };
}

/** Go's Parse, for a text that ParseRequestURI takes. */
export function parseUrl(text: string): Url | undefined {
  const [main, fragment] = cut(text, '#');
  if (BAD_ESCAPE.test(fragment)) return undefined;
  const url = /^\/\/(?!\/)/.test(main) ? parseRequestUri(`x:${main}`) : parseRequestUri(main);
  return url && main.startsWith('/') ? { ...url, scheme: '' } : url;
}

/** Releases of Go disagree on a host with brackets or colons that is no IPv6 address. */
export function hasDisputedHost({ host }: Url): boolean {
  const name = host.replace(/:\d*$/, '');
  const [, address] = /^\[(.*)\]$/s.exec(name) ?? [];
  return address === undefined ? /[[\]:]/.test(name) : parseAddress(address)?.bits !== 128;
}

export function hostAndPort({ host }: Url): [name: string, port: string] {
  const [, name = host, port = ''] = /^(.*):(\d*)$/s.exec(host) ?? [];
  return [name.replace(/^\[(.*)\]$/s, '$1'), port];
}

export function escapedPath({ path }: Url): string {
  if (/^[\w\-.~!$&'()*+,;=:@[\]%/]*$/.test(path)) return path;
  const escape = (byte: string): string => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;
  return unescapedBytes(path).replace(/[^\w\-.~$&+,/:;=@]/g, escape);
}

export function queryOf({ query }: Url): Map<string, string[]> {
  const values = new Map<string, string[]>();
  for (const pair of query.split('&')) {
    if (pair === '' || pair.includes(';') || BAD_ESCAPE.test(pair)) continue;
    const [key = '', value = ''] = cut(pair.replaceAll('+', ' '), '=').map(unescaped);
    values.set(key, [...(values.get(key) ?? []), value]);
  }
  return values;
}
