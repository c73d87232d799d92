import { mismatch, typeOf, type Types, type Value } from './values.ts';

type TypeName = keyof Types | 'dyn';
type Arguments<Names extends readonly TypeName[]> = {
  -readonly [I in keyof Names]: Names[I] extends keyof Types ? Types[Names[I]] : Value;
};

/** A method's receiver is its first argument. The server has already refused a rule that calls it the wrong way. */
export type Overload = {
  readonly name: string;
  readonly types: readonly TypeName[];
  readonly run: (...values: Value[]) => Value;
};

export function overload<const Names extends readonly TypeName[]>(
  name: string,
  types: Names,
  run: (...values: Arguments<Names>) => Value,
): Overload {
  return { name, types, run: run as unknown as Overload['run'] };
}

export function dispatch(name: string, overloads: readonly Overload[], values: readonly Value[]): Value {
  const fits = ({ types }: Overload): boolean =>
    types.length === values.length && values.every((value, i) => types[i] === 'dyn' || types[i] === typeOf(value));
  const found = overloads.find(fits);
  return found ? found.run(...values) : mismatch(name, values);
}
