import { Ajv, type Options, type SchemaObject, type ValidateFunction } from 'ajv';

export const AJV_OPTIONS: Options = { allErrors: true, verbose: true, strict: false, logger: false };

/** The build replaces this module with the compiled validators, which spares every command the compiling. */
export function compileSchema<T>(schema: SchemaObject): ValidateFunction<T> {
  return new Ajv(AJV_OPTIONS).compile<T>(schema);
}
