/** CEL's operators, conversions and optional values. */
import { overload, type Overload } from './overloads.ts';
import { bytes, compare, equals, fail, giveUp, int, is, list, optional, typeOf, uint } from './values.ts';
import type { List, Value } from './values.ts';

const ARITHMETIC: readonly (readonly [
  string,
  (a: bigint, b: bigint) => bigint,
  ((a: number, b: number) => number)?,
])[] = [
  ['+', (a, b) => a + b, (a, b) => a + b],
  ['-', (a, b) => a - b, (a, b) => a - b],
  ['*', (a, b) => a * b, (a, b) => a * b],
  ['/', (a, b) => (b === 0n ? fail() : a / b), (a, b) => a / b],
  ['%', (a, b) => (b === 0n || (b === -1n && a === -(2n ** 63n)) ? fail() : a % b)],
];

/** Sets are united, and in map lists an item takes the place of the one with its key. */
function joined({ items, keyOf }: List, other: List): List {
  const all = [...items, ...other.items];
  return keyOf ? { ...list([...new Map(all.map((item) => [keyOf(item), item])).values()]), keyOf } : list(all);
}

const OPERATORS = [
  ...ARITHMETIC.flatMap(([name, whole, fractional]) => [
    overload(name, ['int', 'int'], (a, b) => int(whole(a, b))),
    overload(name, ['uint', 'uint'], (a, b) => uint(whole(a.value, b.value))),
    ...(fractional ? [overload(name, ['double', 'double'], fractional)] : []),
  ]),
  overload('+', ['string', 'string'], (a, b) => a + b),
  overload('+', ['bytes', 'bytes'], (a, b) => bytes(Buffer.concat([a.value, b.value]))),
  overload('+', ['list', 'list'], joined),
  overload('-_', ['int'], (a) => int(-a)),
  overload('-_', ['double'], (a) => -a),
  overload('!_', ['bool'], (a) => !a),
  overload('==', ['dyn', 'dyn'], equals),
  overload('!=', ['dyn', 'dyn'], (a, b) => !equals(a, b)),
  overload('<', ['dyn', 'dyn'], (a, b) => compare(a, b) < 0),
  overload('<=', ['dyn', 'dyn'], (a, b) => compare(a, b) <= 0),
  overload('>', ['dyn', 'dyn'], (a, b) => compare(a, b) > 0),
  overload('>=', ['dyn', 'dyn'], (a, b) => compare(a, b) >= 0),
  overload('in', ['dyn', 'list'], (a, { items }) => items.some((item) => equals(a, item))),
  overload('in', ['dyn', 'map'], (key, map) => map.find(key) !== undefined),
  overload('size', ['bytes'], ({ value }) => BigInt(value.length)),
  overload('size', ['list'], ({ items }) => BigInt(items.length)),
  overload('size', ['map'], (map) => BigInt(map.size())),
];

const truncated = (value: number): bigint => (Number.isFinite(value) ? BigInt(Math.trunc(value)) : fail());

function parseDouble(text: string): number {
  if (/^[+-]?(inf|nan|0x)|_/i.test(text)) giveUp('it reads a number in a rare notation');
  const value = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) : NaN;
  return Number.isFinite(value) ? value : fail();
}

/** Beyond this range, releases of CEL differ in whether they write an exponent. */
export function formatDouble(value: number): string {
  const isPlain = Object.is(value, 0) || (Math.abs(value) >= 1e-4 && Math.abs(value) < 1e6);
  return isPlain ? String(value) : giveUp('it writes a very large or small number');
}

function parseBool(text: string): boolean {
  return /^(1|t|T|TRUE|true|True)$/.test(text) || (/^(0|f|F|FALSE|false|False)$/.test(text) ? false : fail());
}

const CONVERSIONS = [
  ...(['int', 'uint', 'double', 'string', 'bool', 'bytes', 'duration', 'timestamp', 'dyn'] as const).map((name) =>
    overload(name, [name], (value) => value),
  ),
  overload('int', ['uint'], ({ value }) => int(value)),
  overload('int', ['double'], (value) => (value <= -(2 ** 63) ? fail() : int(truncated(value)))),
  overload('int', ['string'], (text) => (/^[+-]?\d+$/.test(text) ? int(BigInt(text)) : fail())),
  overload('uint', ['int'], uint),
  overload('uint', ['double'], (value) => (value < 0 ? fail() : uint(truncated(value)))),
  overload('uint', ['string'], (text) => (/^\d+$/.test(text) ? uint(BigInt(text)) : fail())),
  overload('double', ['int'], Number),
  overload('double', ['uint'], ({ value }) => Number(value)),
  overload('double', ['string'], parseDouble),
  overload('string', ['int'], String),
  overload('string', ['bool'], String),
  overload('string', ['uint'], ({ value }) => String(value)),
  overload('string', ['double'], formatDouble),
  overload('string', ['bytes'], ({ value }) => (Buffer.from(String(value)).equals(value) ? String(value) : fail())),
  overload('bool', ['string'], parseBool),
  overload('bytes', ['string'], (text) => bytes(Buffer.from(text))),
  overload('type', ['dyn'], (value) =>
    is('unknown', value) ? giveUp('it asks for the type of an untyped field') : { type: 'type', name: typeOf(value) },
  ),
];

function isZero(value: Value): boolean {
  if (is('list', value)) return value.items.length === 0;
  if (is('map', value)) return value.size() === 0;
  return typeof value === 'object' && value !== null ? giveUp('it asks whether such a value is zero') : !value;
}

const present = ({ items }: List): Value =>
  list(items.flatMap((item) => (is('optional', item) && item.value !== undefined ? [item.value] : [])));

const OPTIONALS = [
  overload('optional.of', ['dyn'], optional),
  overload('optional.ofNonZeroValue', ['dyn'], (value) => optional(isZero(value) ? undefined : value)),
  overload('optional.none', [], () => optional(undefined)),
  overload('optional.unwrap', ['list'], present),
  overload('unwrapOpt', ['list'], present),
  overload('hasValue', ['optional'], ({ value }) => value !== undefined),
  overload('value', ['optional'], ({ value }) => (value === undefined ? fail() : value)),
  overload('first', ['list'], ({ items }) => optional(items[0])),
  overload('last', ['list'], ({ items }) => optional(items.at(-1))),
];

export const STANDARD: readonly Overload[] = [...OPERATORS, ...CONVERSIONS, ...OPTIONALS];
