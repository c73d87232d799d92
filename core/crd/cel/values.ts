import type { Address, Prefix } from '../go/net.ts';
import { compareBytes, isInt64 } from '../go/text.ts';
import type { Time } from '../go/time.ts';
import type { Url } from '../go/url.ts';

/** The server's evaluation would fail too, which refuses the resource. */
export class RuleError extends Error {}

/** The server may come to any result. The message ends the sentence "it may fail the rule, as …". */
export class Undecidable extends Error {}

export function fail(): never {
  throw new RuleError();
}

export function giveUp(reason: string): never {
  throw new Undecidable(reason);
}

export type List = {
  readonly type: 'list';
  readonly items: readonly Value[];
  /** In a set or a map list, what makes an item the same as another. Order does not count in them. */
  readonly keyOf?: (item: Value) => string;
};

export type Mapping = {
  readonly type: 'map';
  readonly size: () => number;
  readonly keys: () => readonly Value[];
  readonly find: (key: Value) => Value | undefined;
  /** For a mapping that holds more than `keys` and `find` show. */
  readonly equals?: (other: Mapping) => boolean;
};

/** CEL's types, each with the form of its values here. */
export type Types = {
  null_type: null;
  bool: boolean;
  int: bigint;
  double: number;
  string: string;
  uint: { readonly type: 'uint'; readonly value: bigint };
  bytes: { readonly type: 'bytes'; readonly value: Buffer };
  duration: { readonly type: 'duration'; readonly nanos: bigint };
  timestamp: { readonly type: 'timestamp' } & Time;
  list: List;
  map: Mapping;
  optional: { readonly type: 'optional'; readonly value?: Value };
  type: { readonly type: 'type'; readonly name: string };
  url: { readonly type: 'url'; readonly text: string } & Url;
  ip: { readonly type: 'ip' } & Address;
  cidr: { readonly type: 'cidr' } & Prefix;
  /** `isPlain` is true where Go is known to hold the number in an int64, on which `isInteger` depends. */
  quantity: { readonly type: 'quantity'; readonly nanos: bigint; readonly isPlain: boolean };
  semver: { readonly type: 'semver'; readonly text: string };
  format: { readonly type: 'format'; readonly name: string };
  /** A value of which only the server knows more than that it exists. */
  unknown: { readonly type: 'unknown' };
};

export type Value = Types[keyof Types];

const PRIMITIVES = { boolean: 'bool', bigint: 'int', number: 'double', string: 'string' } as const;

export function typeOf(value: Value): keyof Types {
  if (value === null) return 'null_type';
  return typeof value === 'object' ? value.type : PRIMITIVES[typeof value as keyof typeof PRIMITIVES];
}

export const is = <Name extends keyof Types>(name: Name, value: Value): value is Types[Name] => typeOf(value) === name;

export const int = (value: bigint): bigint => (isInt64(value) ? value : fail());
export const uint = (value: bigint): Value => (BigInt.asUintN(64, value) === value ? { type: 'uint', value } : fail());
export const bytes = (value: Buffer): Value => ({ type: 'bytes', value });
export const duration = (nanos: bigint): Value => ({ type: 'duration', nanos: int(nanos) });
export const list = (items: readonly Value[]): List => ({ type: 'list', items });
export const optional = (value: Value | undefined): Value => ({ type: 'optional', value });

export function mapOf(entries: readonly (readonly [Value, Value])[]): Mapping {
  const idOf = (key: Value): Value => (is('uint', key) ? key.value : key);
  const byKey = new Map(entries.map((entry) => [idOf(entry[0]), entry]));
  return {
    type: 'map',
    size: () => byKey.size,
    keys: () => [...byKey.values()].map(([key]) => key),
    find: (key) => byKey.get(typeof key === 'number' && Number.isInteger(key) ? BigInt(key) : idOf(key))?.[1],
  };
}

/**
 * The server has compiled the rule, so types can only be wrong where a field is an int-or-string or null. Any other
 * mismatch is a gap in what is known here.
 */
export function mismatch(what: string, values: readonly Value[]): never {
  const isDynamic = values.every((value) => value === null || is('int', value) || is('string', value));
  return isDynamic ? fail() : giveUp(`bindata does not know ${what} for ${values.map(typeOf).join(' and ')}`);
}

function numberIn(value: Value): number | bigint | undefined {
  if (typeof value === 'number' || typeof value === 'bigint') return value;
  return is('uint', value) ? value.value : undefined;
}

export const order = <T extends number | bigint>(a: T, b: T): number => (a < b ? -1 : Number(a > b));

function compareNumbers(a: number | bigint, b: number | bigint): number {
  if (Number.isNaN(a) || Number.isNaN(b)) return NaN;
  return typeof a === typeof b ? order(a, b) : order(Number(a), Number(b));
}

export function compare(a: Value, b: Value): number {
  const [x, y] = [numberIn(a), numberIn(b)];
  if (x !== undefined && y !== undefined) return Number.isNaN(compareNumbers(x, y)) ? fail() : compareNumbers(x, y);
  return compareAlike(a, b) ?? mismatch('the order', [a, b]);
}

function compareAlike(a: Value, b: Value): number | undefined {
  if (typeOf(a) !== typeOf(b)) return undefined;
  if (typeof a === 'string') return compareBytes(a, b as string);
  if (typeof a === 'boolean') return Number(a) - Number(b);
  if (is('bytes', a)) return Buffer.compare(a.value, (b as typeof a).value);
  return is('duration', a) || is('timestamp', a) || is('quantity', a)
    ? order(a.nanos, (b as typeof a).nanos)
    : undefined;
}

function listsEqual(a: List, b: List): boolean {
  const { items, keyOf } = a;
  if (items.length !== b.items.length) return false;
  if (!keyOf) return items.every((item, i) => equals(item, b.items[i] ?? null));
  const byKey = new Map(items.map((item) => [keyOf(item), item]));
  return b.items.every((item) => bothEqual(byKey.get(keyOf(item)), item));
}

export const bothEqual = (a: Value | undefined, b: Value | undefined): boolean =>
  a !== undefined && b !== undefined && equals(a, b);

const sameAddress = (a: Address, b: Address): boolean => a.bits === b.bits && a.value === b.value;

const EQUALS: { readonly [Name in keyof Types]?: (a: Types[Name], b: Types[Name]) => boolean } = {
  list: listsEqual,
  map: (a, b) =>
    a.size() === b.size() && (a.equals?.(b) ?? a.keys().every((key) => bothEqual(a.find(key), b.find(key)))),
  optional: (a, b) => (a.value === undefined && b.value === undefined) || bothEqual(a.value, b.value),
  type: (a, b) => a.name === b.name,
  ip: sameAddress,
  cidr: (a, b) => sameAddress(a, b) && a.length === b.length,
  semver: (a, b) => a.text.split('+')[0] === b.text.split('+')[0],
  url: (a, b) => a.text === b.text || giveUp('it compares URLs'),
};

export function equals(a: Value, b: Value): boolean {
  const [x, y] = [numberIn(a), numberIn(b)];
  if (x !== undefined && y !== undefined) return compareNumbers(x, y) === 0;
  if (a === null || b === null || (typeof a !== 'object' && typeof b !== 'object')) return a === b;
  const same = EQUALS[typeOf(a)] as ((a: Value, b: Value) => boolean) | undefined;
  if (same && typeOf(a) === typeOf(b)) return same(a, b);
  return (compareAlike(a, b) ?? mismatch('equality', [a, b])) === 0;
}
