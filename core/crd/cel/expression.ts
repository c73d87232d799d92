/** An expression over a whole object that has no schema, as Flux's health checks are. */
import { entriesOf, isObject, type Json, type JsonObject } from '../../json/json.ts';
import { memoized } from '../../memoized.ts';
import { messageOf } from '../../problems.ts';
import { compile, unknownFunctions } from './program.ts';
import { outcomeOf, parser } from './rules.ts';
import { list, mapOf, type Value } from './values.ts';

function valueOf(json: Json): Value {
  if (Array.isArray(json)) return list(json.map(valueOf));
  if (isObject(json)) return mapOf(entriesOf(json).map(([key, member]) => [key, valueOf(member)]));
  return Number.isInteger(json) ? BigInt(json as number) : json;
}

/** Why it cannot be run, if it cannot. */
export function faultIn(expression: string): string | undefined {
  try {
    const { ast } = parser().parse(expression);
    compile(ast);
    return unknownFunctions(ast).map((name) => `bindata does not know the function ${name}`)[0];
  } catch (error) {
    return messageOf(error).split('\n')[0];
  }
}

const variablesOf = memoized((object: JsonObject) =>
  entriesOf(object).map(([key, value]): [string, Value] => [key, valueOf(value)]),
);

/** The object's top-level fields are its variables. One that fails, as on a field that is not there yet, does not hold. */
export function holdsFor(expression: string, object: JsonObject): boolean {
  return outcomeOf(compile(parser().parse(expression).ast), () => variablesOf(object)) === true;
}
