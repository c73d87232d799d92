import { at, canonicalJson, equal, isObject, type Json } from '../json/json.ts';
import { number } from '../json/view.ts';
import { memoized } from '../memoized.ts';
import { formatNamed, type Verdict } from './formats.ts';
import { compileRegexp } from './go/regexp.ts';
import { isInt64, runeCount } from './go/text.ts';
import type { KeywordsView } from './schema.ts';
import type { Structural } from './structural.ts';

/** What one keyword asks of a value. `demand` ends the sentence "it must …". */
export type Check = { readonly keyword: string; readonly demand: string; readonly holds: (value: Json) => Verdict };

const isNumber = (value: Json): value is number | bigint => typeof value === 'number' || typeof value === 'bigint';

/** Go reads a number into an int64 if it can, and checks it as one. */
export const isWhole = (value: Json): value is number | bigint =>
  typeof value === 'bigint' ? isInt64(value) : Number.isSafeInteger(value);

/** kube-openapi takes a number for whole if it is within a billionth of the one below it. */
function isNearlyWhole(value: number): boolean {
  const whole = Math.trunc(value);
  if (!Number.isSafeInteger(whole)) return false;
  return value === whole || (whole > 0 && (value - whole) / (value + whole) < 1e-9);
}

const isInteger = (value: Json): boolean => isWhole(value) || (typeof value === 'number' && isNearlyWhole(value));

const TYPES = new Map<string, (value: Json) => boolean>([
  ['string', (value) => typeof value === 'string'],
  ['boolean', (value) => typeof value === 'boolean'],
  ['number', isNumber],
  ['integer', isInteger],
  ['int-or-string', (value) => typeof value === 'string' || isInteger(value)],
  ['array', Array.isArray],
  ['object', isObject],
]);

export const hasType = (value: Json, { type }: Structural): boolean => TYPES.get(type)?.(value) ?? true;

function typeChecks(schema: Structural): Check[] {
  if (!TYPES.has(schema.type)) return [];
  const holds = (value: Json): boolean => (value === null ? schema.keywords.nullable === true : hasType(value, schema));
  return [{ keyword: 'type', demand: `be ${schema.type.replace('int-or-', 'integer or ')}`, holds }];
}

/** Go converts the value to the type of each member, which cuts off a fraction and turns a number into a character. */
function isMember(value: Json, member: Json): boolean {
  if (isNumber(value) && typeof member === 'string') return runeCount(member) === 1 && member.codePointAt(0) === value;
  if (typeof value === 'number' && isWhole(member)) return Math.trunc(value) === member;
  return value !== null && equal(value, member);
}

function enumChecks({ enum: members }: KeywordsView): Check[] {
  if (members.length === 0) return [];
  const holds = (value: Json): boolean => members.some((member) => isMember(value, member));
  return [{ keyword: 'enum', demand: 'be equal to one of the allowed values', holds }];
}

function boundChecks({ json }: KeywordsView): Check[] {
  const check = (keyword: string, sign: '<' | '>', isExclusive: boolean): Check[] => {
    const bound = number(json[keyword]);
    if (bound === undefined) return [];
    const holds = (value: Json): Verdict => {
      if (!isNumber(value)) return true;
      // What Go makes of a bound beyond 64 bits depends on the processor.
      if (isWhole(value) && Math.abs(bound) >= 2 ** 63) return undefined;
      const limit = isWhole(value) ? Math.trunc(bound) : bound;
      const [low, high] = sign === '<' ? [value, limit] : [limit, value];
      return isExclusive ? low < high : low <= high;
    };
    return [{ keyword, demand: `be ${sign}${isExclusive ? '' : '='} ${bound}`, holds }];
  };
  return [
    ...check('minimum', '>', json['exclusiveMinimum'] === true),
    ...check('maximum', '<', json['exclusiveMaximum'] === true),
  ];
}

function multipleChecks({ multipleOf: factor }: KeywordsView): Check[] {
  if (factor === undefined) return [];
  const holds = (value: Json): boolean => {
    if (!isNumber(value)) return true;
    // The factor loses its fraction too, so no whole number is a multiple of 0.5.
    if (isWhole(value)) return factor >= 1 && BigInt(value) % BigInt(Math.trunc(factor)) === 0n;
    return factor > 0 && isNearlyWhole(factor < 1 ? (1 / factor) * Number(value) : Number(value) / factor);
  };
  return [{ keyword: 'multipleOf', demand: `be a multiple of ${factor}`, holds }];
}

const SIZES: readonly (readonly [string, string, (value: Json) => number | undefined])[] = [
  ['Length', 'characters', (value) => (typeof value === 'string' ? runeCount(value) : undefined)],
  ['Items', 'items', (value) => (Array.isArray(value) ? value.length : undefined)],
  ['Properties', 'fields', (value) => (isObject(value) ? Object.keys(value).length : undefined)],
];

function sizeChecks({ json }: KeywordsView): Check[] {
  return SIZES.flatMap(([of, unit, sizeOf]) =>
    (['min', 'max'] as const).flatMap((end): Check[] => {
      const limit = number(json[end + of]);
      if (limit === undefined) return [];
      const holds = (value: Json): boolean => {
        const size = sizeOf(value) ?? limit;
        return end === 'min' ? size >= limit : size <= limit;
      };
      return [{ keyword: end + of, demand: `have at ${end === 'min' ? 'least' : 'most'} ${limit} ${unit}`, holds }];
    }),
  );
}

function patternChecks({ pattern }: KeywordsView): Check[] {
  if (!pattern) return [];
  const holds = (value: Json): Verdict => typeof value !== 'string' || compileRegexp(pattern)?.test(value);
  return [{ keyword: 'pattern', demand: `match pattern "${pattern}"`, holds }];
}

/** Kubernetes 1.34 ignores these, and later releases enforce them. */
const RANGES = new Map<string, (value: number) => boolean>([
  ['integer int32', (value) => value >= -(2 ** 31) && value < 2 ** 31],
  ['number float', (value) => Number.isFinite(Math.fround(value))],
]);

function formatChecks({ type, keywords: { format = '' } }: Structural): Check[] {
  const [isValid, isInRange] = [formatNamed(format), RANGES.get(`${type} ${format}`)];
  if (!isValid && !isInRange) return [];
  const holds = (value: Json): Verdict => {
    if (isInRange) return !isNumber(value) || isInRange(Number(value)) || undefined;
    if (typeof value === 'string') return isValid?.(value);
    // Without a type, as in a combinator, a format also refuses numbers, booleans and objects.
    if (type !== 'any' || value === null || Array.isArray(value)) return true;
    return format.startsWith('k8s') ? undefined : false;
  };
  return [{ keyword: 'format', demand: `have the format ${format}`, holds }];
}

function listChecks(keywords: KeywordsView): Check[] {
  const [type, keys] = [keywords['x-kubernetes-list-type'], keywords['x-kubernetes-list-map-keys']];
  if (type !== 'set' && type !== 'map') return [];
  const keyOf = (item: Json): string =>
    canonicalJson(type === 'set' ? item : Object.fromEntries(keys.map((key) => [key, at(item, key)])));
  const holds = (value: Json): boolean => !Array.isArray(value) || new Set(value.map(keyOf)).size === value.length;
  return [{ keyword: 'list-type', demand: 'have no duplicates', holds }];
}

function closedChecks({ structure, listed }: Structural): Check[] {
  if (structure.additionalProperties !== false) return [];
  const holds = (value: Json): boolean => !isObject(value) || Object.keys(value).every((name) => listed.has(name));
  return [{ keyword: 'additionalProperties', demand: 'have no unlisted fields', holds }];
}

/** All that a schema asks of the value itself, apart from required fields, combinators and CEL rules. */
export const checksOf = memoized((schema: Structural): Check[] => [
  ...[typeChecks, formatChecks, closedChecks].flatMap((checks) => checks(schema)),
  ...[enumChecks, boundChecks, multipleChecks, sizeChecks, patternChecks, listChecks].flatMap((checks) =>
    checks(schema.keywords),
  ),
]);
