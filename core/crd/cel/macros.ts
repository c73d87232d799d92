/** The calls that decide themselves which of their arguments are evaluated, and how often. */
import { fail, is, list, mapOf, mismatch, optional, RuleError, Undecidable, type Value } from './values.ts';

/** An argument, evaluated with these values for the macro's variables. */
export type Body = (...variables: Value[]) => Value;

/** `variables` is how many of the call's first arguments name a variable. */
export type Macro = {
  readonly variables: number;
  readonly run: (target: Value, first: Body, second?: Body) => Value;
};

export const truth = (value: Value): boolean => (is('bool', value) ? value : mismatch('a condition', [value]));

/** CEL's `&&` and `||`: one term that settles the result does so even if others fail, in whatever order they come. */
export function settle<T>(terms: readonly T[], evaluate: (term: T) => Value, decisive: boolean): boolean {
  let problem: Error | undefined;
  for (const term of terms) {
    try {
      if (truth(evaluate(term)) === decisive) return decisive;
    } catch (error) {
      if (!(error instanceof RuleError || error instanceof Undecidable)) throw error;
      if (!(problem instanceof Undecidable)) problem = error;
    }
  }
  if (problem) throw problem;
  return !decisive;
}

/** The values of the variables in each round. One variable takes a list's items or a map's keys. */
function rounds(target: Value, variables: number): Value[][] {
  if (is('list', target)) return target.items.map((item, i) => (variables === 1 ? [item] : [BigInt(i), item]));
  if (!is('map', target)) return mismatch('a loop', [target]);
  return target.keys().map((key) => (variables === 1 ? [key] : [key, target.find(key) ?? null]));
}

function loop(variables: number, run: (all: Value[][], first: Body, second?: Body) => Value): Macro {
  return { variables, run: (target, first, second) => run(rounds(target, variables), first, second) };
}

const passing = (all: Value[][], filter: Body): Value[][] => all.filter((round) => truth(filter(...round)));

/** With two bodies, the first is a filter. */
const transformed = (all: Value[][], first: Body, second?: Body): [Value, Value][] =>
  (second ? passing(all, first) : all).map((round) => [round[0] ?? null, (second ?? first)(...round)]);

function merged(maps: readonly Value[]): Value {
  const entries = maps.flatMap((map) => rounds(map, 2).map(([key = null, value = null]) => [key, value] as const));
  const result = mapOf(entries);
  return result.size() === entries.length ? result : fail();
}

const results = (all: Value[][], first: Body, second?: Body): Value[] =>
  transformed(all, first, second).map(([, result]) => result);

function onOptional(variables: number, run: (value: Value | undefined, body: Body) => Value): Macro {
  return {
    variables,
    run: (target, body) => (is('optional', target) ? run(target.value, body) : mismatch('an optional', [target])),
  };
}

const quantifiers = (variables: number): Record<string, Macro> => ({
  all: loop(variables, (all, holds) => settle(all, (round) => holds(...round), false)),
  exists: loop(variables, (all, holds) => settle(all, (round) => holds(...round), true)),
  exists_one: loop(variables, (all, holds) => passing(all, holds).length === 1),
  existsOne: loop(variables, (all, holds) => passing(all, holds).length === 1),
});

const MAP = loop(1, (...parts) => list(results(...parts)));
const TRANSFORMS = {
  transformList: loop(2, (...parts) => list(results(...parts))),
  transformMap: loop(2, (...parts) => mapOf(transformed(...parts))),
  transformMapEntry: loop(2, (...parts) => merged(results(...parts))),
};

const BY_ARGUMENT_COUNT: readonly Readonly<Record<string, Macro>>[] = [
  {},
  {
    or: onOptional(0, (value, other) => (value === undefined ? other() : optional(value))),
    orValue: onOptional(0, (value, other) => (value === undefined ? other() : value)),
  },
  {
    ...quantifiers(1),
    map: MAP,
    filter: loop(1, (all, holds) => list(passing(all, holds).flat())),
    optMap: onOptional(1, (value, change) => optional(value === undefined ? value : change(value))),
    optFlatMap: onOptional(1, (value, change) => (value === undefined ? optional(value) : change(value))),
  },
  { ...quantifiers(2), map: MAP, ...TRANSFORMS },
  TRANSFORMS,
];

export function macroNamed(name: string, argumentCount: number): Macro | undefined {
  const macros = BY_ARGUMENT_COUNT[argumentCount] ?? {};
  return Object.hasOwn(macros, name) ? macros[name] : undefined;
}
