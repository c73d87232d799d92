/** Kubernetes' lists library, and CEL's sets extension. */
import { dispatch, overload, type Overload } from './overloads.ts';
import { STANDARD } from './standard.ts';
import { TIMES } from './times.ts';
import { compare, equals, fail, type List, type Value } from './values.ts';

const ADDITIONS = [...STANDARD, ...TIMES].filter(({ name }) => name === '+');

const sum = ({ items }: List): Value =>
  items.length === 0 ? 0n : items.reduce((total, item) => dispatch('+', ADDITIONS, [total, item]));

const extreme = ({ items }: List, sign: number): Value =>
  items.length === 0 ? fail() : items.reduce((best, item) => (sign * compare(item, best) > 0 ? item : best));

const has = ({ items }: List, value: Value): boolean => items.some((item) => equals(value, item));
const contains = (whole: List, part: List): boolean => part.items.every((item) => has(whole, item));

export const LISTS: readonly Overload[] = [
  overload('isSorted', ['list'], ({ items }) =>
    items.slice(1).every((item, i) => compare(items[i] ?? null, item) <= 0),
  ),
  overload('sum', ['list'], sum),
  overload('min', ['list'], (list) => extreme(list, -1)),
  overload('max', ['list'], (list) => extreme(list, 1)),
  overload('indexOf', ['list', 'dyn'], ({ items }, value) => BigInt(items.findIndex((item) => equals(item, value)))),
  overload('lastIndexOf', ['list', 'dyn'], ({ items }, value) =>
    BigInt(items.findLastIndex((item) => equals(item, value))),
  ),
  overload('sets.contains', ['list', 'list'], contains),
  overload('sets.equivalent', ['list', 'list'], (a, b) => contains(a, b) && contains(b, a)),
  overload('sets.intersects', ['list', 'list'], (a, b) => a.items.some((item) => has(b, item))),
];
