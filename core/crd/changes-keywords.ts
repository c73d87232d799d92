import { canonicalJson, equal } from '../json/json.ts';
import type { Json } from '../json/json.ts';
import { summarize } from '../lists.ts';
import type { SchemaChange, Severity } from '../generated/report.ts';
import { number } from '../json/view.ts';
import type { KeywordsView } from './schema.ts';
import type { Structural } from './structural.ts';

export type Harm = {
  readonly change: SchemaChange;
  readonly severity: Severity;
  readonly reason: string;
  /** The CEL rule that is new, which the reason may have cut short. */
  readonly rule?: string;
};

/** Compares one keyword of a field that exists on both sides. */
type KeywordCheck = (before: KeywordsView, after: KeywordsView) => Harm[];

const refuses = (change: SchemaChange, reason: string): Harm[] => [{ change, severity: 'breaking', reason }];
const alters = (change: SchemaChange, reason: string): Harm[] => [{ change, severity: 'behaviour', reason }];

const clipped = (text: string): string => (text.length > 100 ? `${text.slice(0, 99)}…` : text);

function shown(value: Json): string {
  return typeof value === 'string' ? canonicalJson(clipped(value)) : clipped(canonicalJson(value));
}

const WIDER_TYPES: Readonly<Record<string, readonly string[]>> = {
  integer: ['number', 'int-or-string'],
  string: ['int-or-string'],
};

export function typeChange(before: Structural, after: Structural): Harm | undefined {
  const [was, now] = [before.type, after.type];
  if (was === now || now === 'any' || WIDER_TYPES[was]?.includes(now)) return undefined;
  // Pruning comes before validation, and empties an object that stands where it no longer belongs.
  if (was === 'any' && after.keeps === 'listed' && (before.keeps !== 'listed' || before.listed.size > 0)) {
    const reason = `The type narrows from any to ${now}, so other values are refused, and objects in them emptied.`;
    return { change: 'type-changed', severity: 'data-loss', reason };
  }
  if (was === 'any' || WIDER_TYPES[now]?.includes(was)) {
    const reason = `The type narrows from ${was} to ${now}, so other values are refused.`;
    return { change: 'type-changed', severity: 'breaking', reason };
  }
  const reason = `The type changes from ${was} to ${now}, so stored values no longer fit.`;
  return { change: 'type-changed', severity: 'data-loss', reason };
}

const enumValues: KeywordCheck = (before, after) => {
  const [was, now] = [before.enum, after.enum];
  if (now.length === 0) return [];
  if (was.length === 0)
    return refuses('enum-narrowed', `Only these values are now accepted: ${summarize(now.map(shown))}.`);
  const gone = was.filter((value) => !now.some((other) => equal(value, other)));
  return gone.length === 0 ? [] : refuses('enum-narrowed', `No longer accepted: ${summarize(gone.map(shown))}.`);
};

/** `sign` is 1 where a higher value refuses more. `absent` is the bound that holds when none is written. */
function bound(keyword: string, sign: 1 | -1, absent: number, exclusiveFlag?: string): KeywordCheck {
  const isExclusive = (schema: KeywordsView): boolean =>
    exclusiveFlag !== undefined && schema.json[exclusiveFlag] === true;
  const describe = (schema: KeywordsView): string =>
    `${shown(schema.json[keyword] ?? null)}${isExclusive(schema) ? ' (exclusive)' : ''}`;
  return (before, after) => {
    const [was, now] = [number(before.json[keyword]), number(after.json[keyword])];
    if (now === undefined) return [];
    const isTighter = (from: number, to: number): boolean =>
      from === to ? isExclusive(after) && !isExclusive(before) : sign * (to - from) > 0;
    // Against a whole number, the server drops the bound's fraction.
    if (!isTighter(was ?? absent, now) && !isTighter(Math.trunc(was ?? absent), Math.trunc(now))) return [];
    const how = was === undefined ? 'is now' : `tightens from ${describe(before)} to`;
    return refuses('bound-tightened', `${keyword} ${how} ${describe(after)}, so values beyond it are refused.`);
  };
}

const multipleOf: KeywordCheck = (before, after) => {
  const was = before.multipleOf ?? (before.type === 'integer' ? 1 : NaN);
  const now = after.multipleOf;
  if (now === undefined) return [];
  if (Number.isInteger(was / now) && (was < 1 || Number.isInteger(Math.trunc(was) / Math.trunc(now)))) return [];
  return refuses('bound-tightened', `Values must now be multiples of ${now}.`);
};

const pattern: KeywordCheck = (before, after) => {
  const [was, now] = [before.pattern, after.pattern];
  if (!now || now === was) return [];
  if (!was) return refuses('pattern-changed', `Values must now match ${shown(now)}.`);
  return refuses('pattern-changed', `The pattern changes from ${shown(was)} to ${shown(now)}, which may refuse more.`);
};

const format: KeywordCheck = (before, after) => {
  const now = after.format;
  const refusesNothing = now === 'int64' || now === 'double' || (now === 'password' && after.type !== undefined);
  if (!now || now === before.format || refusesNothing) return [];
  return refuses('format-changed', `Values must now have the format ${now}.`);
};

const acceptsNull = (schema: Structural): boolean =>
  schema.keywords.nullable === true || (schema.keepsNull && schema.type === 'any');

function nullableChange(before: Structural, after: Structural): Harm[] {
  const [was, now] = [acceptsNull(before), acceptsNull(after)];
  if (was === now || (now && after.keywords.nullable !== true)) return [];
  if (now) return alters('nullable-changed', 'A null is now stored, where it used to be dropped or defaulted.');
  const isToldByType = before.keywords.nullable !== true && after.type !== 'any';
  return isToldByType
    ? []
    : refuses('nullable-changed', 'A null is no longer stored: it is dropped, defaulted or refused.');
}

export function defaultChange(before: Structural, after: Structural): Harm[] {
  const [was, now] = [before.keywords.default, after.keywords.default];
  if (equal(was, now)) return [];
  const describe = (value: Json | undefined): string => (value === undefined ? 'none' : shown(value));
  const change = `The default changes from ${describe(was)} to ${describe(now)}`;
  return alters('default-changed', `${change} for resources that leave this out.`);
}

function listTypeOf(schema: KeywordsView): string {
  const keys = schema['x-kubernetes-list-map-keys'].toSorted();
  return keys.length > 0 ? `map by ${keys.join(', ')}` : (schema['x-kubernetes-list-type'] ?? 'atomic');
}

const listType: KeywordCheck = (before, after) => {
  const [was, now] = [listTypeOf(before), listTypeOf(after)];
  if (was === now) return [];
  const change = `The list type changes from ${was} to ${now}`;
  if (now === 'atomic') return alters('list-type-changed', `${change}, so an apply replaces the whole list.`);
  return refuses('list-type-changed', `${change}, so duplicates are refused and applies merge differently.`);
};

const mapType: KeywordCheck = (before, after) => {
  const [was, now] = [before, after].map((schema) => schema['x-kubernetes-map-type'] ?? 'granular');
  if (was === now) return [];
  return alters('map-type-changed', `The map type changes from ${was} to ${now}, so applies merge differently.`);
};

const STRING_OR_SPACE = /("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|(?:\s|\/\/.*)+/g;

/** A rule that is only wrapped differently is the same rule. */
export const oneLine = (rule: string): string =>
  rule.replace(STRING_OR_SPACE, (_space, string?: string) => string ?? ' ').trim();

const celRules: KeywordCheck = (before, after) =>
  after['x-kubernetes-validations']
    .filter(
      (now) =>
        !before['x-kubernetes-validations'].some(
          (was) => oneLine(was.rule) === oneLine(now.rule) && !was.optionalOldSelf === !now.optionalOldSelf,
        ),
    )
    .map(({ rule }) => ({
      change: 'rule-added',
      severity: 'breaking',
      reason: `A new CEL rule may refuse resources: ${shown(oneLine(rule))}.`,
      rule,
    }));

const INT_OR_STRING = canonicalJson([{ type: 'integer' }, { type: 'string' }]);

/** controller-gen spells int-or-string out as an `anyOf` too, which the type already covers. */
function branchesOf(schema: KeywordsView, keyword: string): string[] {
  const branches = [schema.json[keyword] ?? []].flat().map(canonicalJson);
  if (schema['x-kubernetes-int-or-string'] !== true) return branches;
  if (keyword === 'anyOf' && `[${branches.join(',')}]` === INT_OR_STRING) return [];
  return branches.filter((branch) => branch !== `{"anyOf":${INT_OR_STRING}}`);
}

function combinator(keyword: 'allOf' | 'anyOf' | 'oneOf' | 'not'): KeywordCheck {
  return (before, after) => {
    const [was, now] = [branchesOf(before, keyword), branchesOf(after, keyword)];
    if (now.length === 0) return [];
    const gains = now.some((branch) => !was.includes(branch));
    const loses = was.some((branch) => !now.includes(branch));
    const differs = gains || loses || was.length !== now.length;
    const isTighter = { allOf: gains, not: gains, anyOf: loses || was.length === 0, oneOf: differs }[keyword];
    return isTighter ? refuses('rule-added', `A new or changed ${keyword} may refuse resources.`) : [];
  };
}

const KEYWORD_CHECKS: readonly KeywordCheck[] = [
  enumValues,
  bound('minimum', 1, -Infinity, 'exclusiveMinimum'),
  bound('maximum', -1, Infinity, 'exclusiveMaximum'),
  ...['Length', 'Items', 'Properties'].flatMap((of) => [bound(`min${of}`, 1, 0), bound(`max${of}`, -1, Infinity)]),
  multipleOf,
  pattern,
  format,
  listType,
  mapType,
  celRules,
  ...(['allOf', 'anyOf', 'oneOf', 'not'] as const).map(combinator),
];

/** What changes for the value itself, apart from its type and its members. */
export const keywordChanges = (before: Structural, after: Structural): Harm[] => [
  ...KEYWORD_CHECKS.flatMap((check) => check(before.keywords, after.keywords)),
  ...nullableChange(before, after),
  ...defaultChange(before, after),
];
