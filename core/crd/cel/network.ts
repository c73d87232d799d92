/** Kubernetes' libraries for URLs, IP addresses and CIDRs. */
import { contains, formatAddress, isMappedV4, masked, parseAddress, parsePrefix, type Address } from '../go/net.ts';
import { escapedPath, hasDisputedHost, hostAndPort, parseRequestUri, parseUrl, queryOf, type Url } from '../go/url.ts';
import { overload, type Overload } from './overloads.ts';
import { fail, giveUp, list, mapOf, type Types } from './values.ts';

const undisputed = (parsed: Url | undefined): Url | undefined =>
  parsed && hasDisputedHost(parsed) ? giveUp('releases of Go differ on such a host') : parsed;

function url(text: string): Types['url'] {
  const parsed = undisputed(parseRequestUri(text)) && undisputed(parseUrl(text));
  return parsed ? { type: 'url', text, ...parsed } : fail();
}

const unmapped = <T extends Address>(address: T | undefined): T | undefined =>
  address && !isMappedV4(address) ? address : undefined;

const ip = (text: string): Types['ip'] => ({ type: 'ip', ...(unmapped(parseAddress(text)) ?? fail()) });
const cidr = (text: string): Types['cidr'] => ({ type: 'cidr', ...(unmapped(parsePrefix(text)) ?? fail()) });

function within(...ranges: string[]): (address: Address) => boolean {
  const prefixes = ranges.map(cidr);
  return (address) => prefixes.some((prefix) => contains(prefix, address));
}

const RANGES = {
  isUnspecified: within('0.0.0.0/32', '::/128'),
  isLoopback: within('127.0.0.0/8', '::1/128'),
  isLinkLocalUnicast: within('169.254.0.0/16', 'fe80::/10'),
};
const isMulticastOrBroadcast = within('224.0.0.0/4', '255.255.255.255/32', 'ff00::/8');

const containsCidr = (outer: Types['cidr'], inner: Types['cidr']): boolean =>
  outer.length <= inner.length && contains(outer, inner);

export const NETWORK: readonly Overload[] = [
  overload('url', ['string'], url),
  overload('isURL', ['string'], (text) => undisputed(parseRequestUri(text)) !== undefined),
  overload('getScheme', ['url'], ({ scheme }) => scheme),
  overload('getHost', ['url'], ({ host }) => host),
  overload('getHostname', ['url'], (parsed) => hostAndPort(parsed)[0]),
  overload('getPort', ['url'], (parsed) => hostAndPort(parsed)[1]),
  overload('getEscapedPath', ['url'], escapedPath),
  overload('getQuery', ['url'], (parsed) => mapOf([...queryOf(parsed)].map(([key, values]) => [key, list(values)]))),

  overload('ip', ['string'], ip),
  overload('isIP', ['string'], (text) => unmapped(parseAddress(text)) !== undefined),
  overload('ip.isCanonical', ['string'], (text) => formatAddress(ip(text)) === text),
  overload('string', ['ip'], formatAddress),
  overload('family', ['ip'], ({ bits }) => (bits === 32 ? 4n : 6n)),
  ...Object.entries(RANGES).map(([name, holds]) => overload(name, ['ip'], holds)),
  overload('isLinkLocalMulticast', ['ip'], ({ bits, value }) =>
    bits === 32 ? value >> 8n === 0xe00000n : ((value >> 112n) & 0xff0fn) === 0xff02n,
  ),
  overload(
    'isGlobalUnicast',
    ['ip'],
    (address) => ![...Object.values(RANGES), isMulticastOrBroadcast].some((holds) => holds(address)),
  ),

  overload('cidr', ['string'], cidr),
  overload('isCIDR', ['string'], (text) => unmapped(parsePrefix(text)) !== undefined),
  overload('string', ['cidr'], (prefix) => `${formatAddress(prefix)}/${prefix.length}`),
  overload('containsIP', ['cidr', 'ip'], contains),
  overload('containsIP', ['cidr', 'string'], (prefix, text) => contains(prefix, ip(text))),
  overload('containsCIDR', ['cidr', 'cidr'], containsCidr),
  overload('containsCIDR', ['cidr', 'string'], (prefix, text) => containsCidr(prefix, cidr(text))),
  overload('ip', ['cidr'], ({ bits, value }) => ({ type: 'ip', bits, value })),
  overload('prefixLength', ['cidr'], ({ length }) => BigInt(length)),
  overload('masked', ['cidr'], (prefix) => ({ ...prefix, value: masked(prefix, prefix.length) })),
];
