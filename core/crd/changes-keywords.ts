import { canonicalJson, equal } from '../json/json.ts';
import type { Json } from '../json/json.ts';
import { summarize } from '../lists.ts';
import type { SchemaChange, Severity } from '../generated/report.ts';
import { number } from '../json/view.ts';
import { type KeywordsView } from './schema.ts';

export type Harm = { readonly change: SchemaChange; readonly severity: Severity; readonly reason: string };

/** Compares one keyword of a field that exists on both sides. */
type KeywordCheck = (before: KeywordsView, after: KeywordsView) => Harm[];

const refuses = (change: SchemaChange, reason: string): Harm[] => [{ change, severity: 'breaking', reason }];
const alters = (change: SchemaChange, reason: string): Harm[] => [{ change, severity: 'behaviour', reason }];

const clipped = (text: string): string => (text.length > 100 ? `${text.slice(0, 99)}…` : text);

function shown(value: Json): string {
  return typeof value === 'string' ? canonicalJson(clipped(value)) : clipped(canonicalJson(value));
}

function typeOf(schema: KeywordsView): string {
  return schema['x-kubernetes-int-or-string'] === true ? 'int-or-string' : (schema.type ?? 'any');
}

const WIDER_TYPES: Readonly<Record<string, readonly string[]>> = {
  integer: ['number', 'int-or-string'],
  string: ['int-or-string'],
};

export function typeChange(before: KeywordsView, after: KeywordsView): Harm | undefined {
  const [was, now] = [typeOf(before), typeOf(after)];
  if (was === now || now === 'any' || WIDER_TYPES[was]?.includes(now)) return undefined;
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
    const isTighter = now === was ? isExclusive(after) && !isExclusive(before) : sign * (now - (was ?? absent)) > 0;
    if (!isTighter) return [];
    const how = was === undefined ? 'is now' : `tightens from ${describe(before)} to`;
    return refuses('bound-tightened', `${keyword} ${how} ${describe(after)}, so values beyond it are refused.`);
  };
}

const multipleOf: KeywordCheck = (before, after) => {
  const was = before.multipleOf ?? (typeOf(before) === 'integer' ? 1 : NaN);
  const now = after.multipleOf;
  if (now === undefined || Number.isInteger(was / now)) return [];
  return refuses('bound-tightened', `Values must now be multiples of ${now}.`);
};

/** Whether one pattern includes another is out of reach in general, so only an added alternative counts as looser. */
const pattern: KeywordCheck = (before, after) => {
  const [was, now] = [before.pattern, after.pattern];
  if (!now || now === was) return [];
  if (!was) return refuses('pattern-changed', `Values must now match ${shown(now)}.`);
  if (now.startsWith(`${was}|`) || now === `^$|${was}`) return [];
  return refuses('pattern-changed', `The pattern changes from ${shown(was)} to ${shown(now)}, which may refuse more.`);
};

const FORMATS_THAT_REFUSE_NOTHING = ['int64', 'double', 'password'];

const format: KeywordCheck = (before, after) => {
  const now = after.format;
  if (!now || now === before.format || FORMATS_THAT_REFUSE_NOTHING.includes(now)) return [];
  return refuses('format-changed', `Values must now have the format ${now}.`);
};

const nullable: KeywordCheck = (before, after) => {
  const now = after.nullable === true;
  if (now === (before.nullable === true)) return [];
  if (now) return alters('nullable-changed', 'A null is now stored, where it used to be dropped or defaulted.');
  return refuses('nullable-changed', 'A null is no longer stored: it is dropped, defaulted or refused.');
};

const defaultValue: KeywordCheck = (before, after) => {
  const [was, now] = [before.default, after.default];
  if (equal(was, now)) return [];
  const describe = (value: Json | undefined): string => (value === undefined ? 'none' : shown(value));
  const change = `The default changes from ${describe(was)} to ${describe(now)}`;
  return alters('default-changed', `${change} for resources that leave this out.`);
};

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

function rulesOf(schema: KeywordsView): string[] {
  return schema['x-kubernetes-validations'].map(({ rule }) => rule.trim().replace(/\s+/g, ' '));
}

const celRules: KeywordCheck = (before, after) =>
  rulesOf(after)
    .filter((rule) => !rulesOf(before).includes(rule))
    .flatMap((rule) => refuses('rule-added', `A new CEL rule may refuse resources: ${shown(rule)}.`));

/** controller-gen spells int-or-string out as an `anyOf` too, which the type already covers. */
function branchesOf(schema: KeywordsView, keyword: string): string[] {
  if (keyword === 'anyOf' && typeOf(schema) === 'int-or-string') return [];
  return [schema.json[keyword] ?? []].flat().map(canonicalJson);
}

function combinator(keyword: 'allOf' | 'anyOf' | 'oneOf' | 'not'): KeywordCheck {
  return (before, after) => {
    const [was, now] = [branchesOf(before, keyword), branchesOf(after, keyword)];
    if (now.length === 0) return [];
    const gains = now.some((branch) => !was.includes(branch));
    const loses = was.some((branch) => !now.includes(branch));
    const isTighter = { allOf: gains, not: gains, anyOf: loses || was.length === 0, oneOf: gains || loses }[keyword];
    return isTighter ? refuses('rule-added', `A new or changed ${keyword} may refuse resources.`) : [];
  };
}

export const KEYWORD_CHECKS: readonly KeywordCheck[] = [
  enumValues,
  bound('minimum', 1, -Infinity, 'exclusiveMinimum'),
  bound('maximum', -1, Infinity, 'exclusiveMaximum'),
  ...['Length', 'Items', 'Properties'].flatMap((of) => [bound(`min${of}`, 1, 0), bound(`max${of}`, -1, Infinity)]),
  multipleOf,
  pattern,
  format,
  nullable,
  defaultValue,
  listType,
  mapType,
  celRules,
  ...(['allOf', 'anyOf', 'oneOf', 'not'] as const).map(combinator),
];
