import { isWithin, pathTo, placeIn } from '../../core/crd/paths.ts';
import type { OperatorConfig } from '../../core/generated/config.ts';
import { at, type Json, type Path } from '../../core/json/json.ts';
import { SCHEMA_RELEASE, schemaFaultsOf, type SchemaFault } from '../../core/kube/schemas.ts';
import { isOlderRelease } from '../../core/kube/version.ts';
import { suggest, type Problem } from '../../core/problems.ts';
import { describeObject, type Manifest, type TransformContext } from '../model/manifest.ts';

const MOST_PER_OBJECT = 20;
const WHOLE = '.';

/** Flux and envsubst complete a `${VARIABLE}` after `generate`, and Flux decrypts what SOPS has encrypted. */
export function isChecked({ object }: Manifest, path: Path, { uncheckedFields = [] }: OperatorConfig): boolean {
  const value = at(object, ...path);
  if (typeof value === 'string' && /\$\{.*\}/.test(value)) return false;
  if (at(object, 'sops', 'mac') !== undefined) return false;
  return !uncheckedFields.some((field) => field === WHOLE || isWithin(pathTo(path), field));
}

export const howToPass = (path: Path): string => `set "uncheckedFields: ['${pathTo(path) || WHOLE}']" for the operator`;

export const checkedFaultsOf = (manifest: Manifest, { settings }: TransformContext): SchemaFault[] =>
  schemaFaultsOf(manifest.object).filter(({ path }) => isChecked(manifest, path, settings));

/** An operator that asks for a later release than the schemas' may well use its fields. */
export const mayUseNewerFields = ({ minKubeVersion = '' }: TransformContext): boolean =>
  isOlderRelease(`${SCHEMA_RELEASE}.${Number.MAX_SAFE_INTEGER}`, minKubeVersion);

/** A long list of choices helps nobody. */
export function spellingHint(path: Path, known: readonly string[]): string {
  const hint = suggest(String(path.at(-1)), known);
  return hint.startsWith('Did you mean') ? hint : 'Check its name and indent, or remove it.';
}

function typeRemedy(value: Json | undefined, wanted: string): string {
  if (wanted === 'text' && typeof value !== 'object') return 'Put the value in quotes.';
  const isQuoted = typeof value === 'string' && /^(-?\d+|true|false)$/.test(value) && wanted !== 'base64';
  return isQuoted ? 'Write it without quotes.' : 'Correct it, in the source or with a patch.';
}

/** It quotes no value, since the object may be a Secret. */
function wordsFor(fault: SchemaFault, { object }: Manifest): Problem {
  const { path } = fault;
  const field = placeIn(path);
  switch (fault.is) {
    case 'unknown':
      return {
        message: `has the field ${field}, which Kubernetes ${SCHEMA_RELEASE} does not know`,
        remedy: `${spellingHint(path, fault.known)} If a newer Kubernetes knows it, ${howToPass(path)}.`,
      };
    case 'mistyped':
      return { message: `needs ${fault.wanted} at ${field}`, remedy: typeRemedy(at(object, ...path), fault.wanted) };
    case 'repeated':
      return {
        message: `has ${fault.key} twice in ${placeIn(path.slice(0, -1))}`,
        remedy: 'Server-side apply refuses that. Remove one of them, in the source or with a patch.',
      };
    default:
      return { message: `lacks ${field}`, remedy: 'The API server will not create it without. Add the field.' };
  }
}

/** A required field is only a warning, because an object that exists may have it from another manager. */
export function schemaProblems(
  manifest: Manifest,
  context: TransformContext,
): Record<'errors' | 'warnings', Problem[]> {
  const faults = checkedFaultsOf(manifest, context);
  const isWarning = ({ is }: SchemaFault): boolean =>
    is === 'missing' || (is === 'unknown' && mayUseNewerFields(context));
  const problemsOf = (some: readonly SchemaFault[]): Problem[] =>
    some.slice(0, MOST_PER_OBJECT).map((fault) => {
      const { message, remedy } = wordsFor(fault, manifest);
      const place = context.locate(manifest, fault.is === 'missing' ? fault.path.slice(0, -1) : fault.path);
      return { ...(place ?? manifest.origin), message: `${describeObject(manifest.object)} ${message}`, remedy };
    });
  return {
    errors: problemsOf(faults.filter((one) => !isWarning(one))),
    warnings: problemsOf(faults.filter(isWarning)),
  };
}
