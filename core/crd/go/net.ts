/** `bits` is 32 or 128. */
export type Address = { readonly bits: number; readonly value: bigint };
export type Prefix = Address & { readonly length: number };

/** The formats `ipv4` and `cidr` still take leading zeros, as Go did before 1.17. */
export type Leniency = 'strict' | 'sloppy';

const joined = (parts: readonly number[], width: bigint): bigint =>
  parts.reduce((value, part) => (value << width) | BigInt(part), 0n);

function decimal(text: string, most: number, leniency: Leniency): number | undefined {
  const digits = leniency === 'strict' ? /^(0|[1-9]\d*)$/ : /^\d+$/;
  return digits.test(text) && Number(text) <= most ? Number(text) : undefined;
}

function parseV4(text: string, leniency: Leniency): bigint | undefined {
  const octets = text.split('.').map((part) => decimal(part, 255, leniency));
  return octets.length === 4 && octets.every((octet) => octet !== undefined) ? joined(octets, 8n) : undefined;
}

function parseV6(text: string, leniency: Leniency): bigint | undefined {
  const start = text.lastIndexOf(':') + 1;
  const tail = parseV4(text.slice(start), leniency);
  const hex = tail === undefined ? text : text.slice(0, start) + groupsOf(tail, 2).join(':');
  const [before = [], after, ...more] = hex.split('::').map((half) => (half === '' ? [] : half.split(':')));
  const missing = 8 - before.length - (after?.length ?? 0);
  if (more.length > 0 || (after ? missing < 1 : missing !== 0)) return undefined;
  const groups = [...before, ...Array<string>(missing).fill('0'), ...(after ?? [])];
  const digits = leniency === 'strict' ? /^[\da-f]{1,4}$/i : /^0*[\da-f]{1,4}$/i;
  const numbers = groups.map((group) => (digits.test(group) ? Number.parseInt(group, 16) : NaN));
  return numbers.includes(NaN) ? undefined : joined(numbers, 16n);
}

const groupsOf = (value: bigint, count: number): string[] =>
  Array.from({ length: count }, (_group, i) => BigInt.asUintN(16, value >> BigInt(16 * (count - 1 - i))).toString(16));

/** An address with a zone is none. */
export function parseAddress(text: string, leniency: Leniency = 'strict'): Address | undefined {
  const [bits, parse] = text.includes(':') ? [128, parseV6] : [32, parseV4];
  const value = parse(text, leniency);
  return value === undefined ? undefined : { bits, value };
}

export function parsePrefix(text: string, leniency: Leniency = 'strict'): Prefix | undefined {
  const slash = text.indexOf('/');
  const address = slash < 0 ? undefined : parseAddress(text.slice(0, slash), leniency);
  const length = address && decimal(text.slice(slash + 1), address.bits, leniency);
  return address && length !== undefined ? { ...address, length } : undefined;
}

export const isMappedV4 = ({ bits, value }: Address): boolean => bits === 128 && value >> 32n === 0xffffn;

export function masked({ bits, value }: Address, length: number): bigint {
  const hostBits = BigInt(bits - length);
  return (value >> hostBits) << hostBits;
}

export const contains = (prefix: Prefix, address: Address): boolean =>
  prefix.bits === address.bits && masked(prefix, prefix.length) === masked(address, prefix.length);

/** The canonical form of RFC 5952. */
export function formatAddress({ bits, value }: Address): string {
  if (bits === 32) return [24n, 16n, 8n, 0n].map((shift) => BigInt.asUintN(8, value >> shift)).join('.');
  return new URL(`http://[${groupsOf(value, 8).join(':')}]`).hostname.slice(1, -1);
}
