import { Environment, ParseError } from '@marcbachmann/cel-js';
import type { Json } from '../../json/json.ts';
import { memoized, once } from '../../memoized.ts';
import { oneLine } from '../changes-keywords.ts';
import type { Structural } from '../structural.ts';
import { celValue } from './data.ts';
import { compile, type Program } from './program.ts';
import { giveUp, optional, RuleError, Undecidable, type Value } from './values.ts';

/** `reason` ends the sentence "it may fail the rule, as …". */
export type Outcome = boolean | { readonly reason: string };

/** `stored` is the value before the write, if there was one. */
export type Rule = { readonly text: string; readonly holds: (value: Json, stored: Json | undefined) => Outcome };

/** The server gives up on a rule at a cost of a million. Ours is a rough count of the same. */
const SAFE_COST = 500_000;

/** Unlike what is merely undecidable, this is not settled by another term of the rule. */
class TooCostly extends Error {}

export const parser = once(() => new Environment({ enableOptionalTypes: true }));

function programOf(rule: string): Program {
  try {
    return compile(parser().parse(rule).ast);
  } catch (error) {
    if (!(error instanceof ParseError || error instanceof Undecidable)) throw error;
    return () => giveUp('bindata cannot read its syntax');
  }
}

export function outcomeOf(program: Program, variables: () => [string, Value | undefined][]): Outcome {
  let cost = 0;
  const spend = (more: number): void => {
    if ((cost += more) > SAFE_COST) throw new TooCostly('it may cost more than the server allows');
  };
  try {
    return program({ variables: new Map(variables()), spend }) === true;
  } catch (error) {
    if (error instanceof Undecidable || error instanceof TooCostly) return { reason: error.message };
    if (error instanceof RuleError) return false;
    throw error;
  }
}

const withoutStrings = (rule: string): string => rule.replace(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/g, '');

export const rulesOf = memoized((schema: Structural): Rule[] =>
  (schema.runsRules ? schema.keywords['x-kubernetes-validations'] : []).map(({ rule, optionalOldSelf }) => {
    const [text, program] = [oneLine(rule), programOf(rule)];
    const isTransition = /(?<![\w.])oldSelf\b/.test(withoutStrings(text));
    const holds: Rule['holds'] = (value, stored = null) => {
      if (isTransition && stored === null && !optionalOldSelf) return true;
      return outcomeOf(program, () => {
        const oldSelf = isTransition && stored !== null ? celValue(stored, schema) : undefined;
        return [
          ['self', celValue(value, schema)],
          ['oldSelf', optionalOldSelf ? optional(oldSelf) : oldSelf],
        ];
      });
    };
    return { text, holds };
  }),
);
