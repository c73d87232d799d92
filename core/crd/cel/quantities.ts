/** Kubernetes' quantity library. */
import { isInt64 } from '../go/text.ts';
import { overload, type Overload } from './overloads.ts';
import { fail, giveUp, order, type Types } from './values.ts';

type Quantity = Types['quantity'];

const ONE = 1_000_000_000n;
const LARGEST = (2n ** 63n - 1n) * ONE;
const FORM = /^([+-]?)(\d*)(?:\.(\d*))?([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$/;

/** The powers of ten and of 1,024 that a suffix stands for. */
function scaleOf(suffix: string): { readonly tens: number; readonly kibis: number } {
  if (suffix.endsWith('i')) return { tens: 0, kibis: 'KMGTPE'.indexOf(suffix.charAt(0)) + 1 };
  return { tens: suffix.length === 1 ? 3 * ('num kMGTPE'.indexOf(suffix) - 3) : Number(suffix.slice(1)), kibis: 0 };
}

function parse(text: string): Quantity | undefined {
  const [matched, sign, whole = '', fraction = '', suffix = ''] = FORM.exec(text) ?? [];
  if (!matched) return undefined;
  const unsigned = magnitude(whole, fraction, suffix);
  return sign === '-' ? { ...unsigned, nanos: -unsigned.nanos } : unsigned;
}

function magnitude(whole: string, fraction: string, suffix: string): Quantity {
  const { tens, kibis } = scaleOf(suffix);
  if (whole + fraction === '' || Math.abs(tens) > 100) giveUp('it reads a quantity in a rare notation');
  const digits = whole.replace(/^0+/, '').length || 1;
  // Go holds a quantity in an int64 only where its digits show at a glance that it fits.
  const isPlain = fraction === '' && tens >= 0 && digits <= (kibis > 0 ? 14 - 3 * kibis : 18);
  const nanos = roundedUp(BigInt(whole + fraction) * 1024n ** BigInt(kibis), tens - fraction.length + 9);
  return { type: 'quantity', nanos: kibis > 0 && nanos > LARGEST ? LARGEST : nanos, isPlain };
}

function roundedUp(digits: bigint, power: number): bigint {
  const scale = 10n ** BigInt(Math.abs(power));
  return power >= 0 ? digits * scale : (digits + scale - 1n) / scale;
}

function isInteger({ nanos, isPlain }: Quantity): boolean {
  if (nanos % ONE !== 0n || !isInt64(nanos / ONE)) return false;
  return isPlain || giveUp('it depends on how Go holds a quantity');
}

const add = (a: Quantity, nanos: bigint, isPlain: boolean): Quantity => ({
  type: 'quantity',
  nanos: a.nanos + nanos,
  isPlain: a.isPlain && isPlain && isInt64(a.nanos / ONE) && isInt64(nanos / ONE),
});

/** Go multiplies by a power of ten, which can be off in the last digit. Quarters come out exact. */
const approximate = ({ nanos }: Quantity): number =>
  nanos % (ONE / 4n) === 0n ? Number(nanos / (ONE / 4n)) / 4 : giveUp('it rounds a quantity');

export const QUANTITIES: readonly Overload[] = [
  overload('quantity', ['string'], (text) => parse(text) ?? fail()),
  overload('isQuantity', ['string'], (text) => parse(text) !== undefined),
  overload('sign', ['quantity'], ({ nanos }) => BigInt(order(nanos, 0n))),
  overload('isGreaterThan', ['quantity', 'quantity'], (a, b) => a.nanos > b.nanos),
  overload('isLessThan', ['quantity', 'quantity'], (a, b) => a.nanos < b.nanos),
  overload('compareTo', ['quantity', 'quantity'], (a, b) => BigInt(order(a.nanos, b.nanos))),
  overload('isInteger', ['quantity'], isInteger),
  overload('asInteger', ['quantity'], (quantity) => (isInteger(quantity) ? quantity.nanos / ONE : fail())),
  overload('asApproximateFloat', ['quantity'], approximate),
  overload('add', ['quantity', 'quantity'], (a, b) => add(a, b.nanos, b.isPlain)),
  overload('add', ['quantity', 'int'], (a, b) => add(a, b * ONE, true)),
  overload('sub', ['quantity', 'quantity'], (a, b) => add(a, -b.nanos, b.isPlain)),
  overload('sub', ['quantity', 'int'], (a, b) => add(a, -b * ONE, true)),
];
