/** Puts a cause into the few words that a verdict has room for. */
import { splitPath } from '../core/crd/paths.ts';
import type { Cause, SchemaChange } from '../core/generated/report.ts';
import { counted, summarize, unique } from '../core/lists.ts';
import { nameOf } from './findings/causes.ts';

/** Each is followed by the fields, or by the CRDs or versions where the cause has no field. */
const PHRASES: Readonly<Record<SchemaChange, string>> = {
  'crd-removed': 'removal of the CRD',
  'scope-changed': 'another scope for',
  'kind-changed': 'another kind for',
  'version-removed': 'removal of the version',
  'subresource-removed': 'removal of a subresource of',
  'field-removed': 'removal of',
  'type-changed': 'another type for',
  'required-added': 'newly required',
  'enum-narrowed': 'fewer allowed values for',
  'bound-tightened': 'a tighter bound on',
  'pattern-changed': 'a new pattern for',
  'format-changed': 'a new format for',
  'nullable-changed': 'another meaning of null in',
  'default-changed': 'another default for',
  'list-type-changed': 'another list type for',
  'map-type-changed': 'another map type for',
  'unknown-fields-changed': 'pruning of unknown fields in',
  'rule-added': 'a new rule on',
};

/** The formats set what stands in quotes as code. */
export const quoted = (name: string): string => `"${name}"`;

/** "16 places in 9 CRDs". */
export function extentOf(places: readonly { readonly crd: string }[]): string {
  const crds = unique(places.map(({ crd }) => crd));
  const where = crds.length > 1 ? counted(crds.length, 'CRD') : crds.join();
  return places.length > crds.length ? `${counted(places.length, 'place')} in ${where}` : where;
}

/** A field of one place is named by its path. Of several, the object that holds it is named if they agree on it. */
function subjectOf({ fields, places }: Cause, mostFields: number): string {
  const [holder = '', ...others] = unique(places.map(({ path }) => (places.length > 1 ? splitPath(path).name : path)));
  const names = summarize(fields.map(quoted), mostFields);
  if (holder === '' || (holder === 'spec' && fields.length * places.length > 1) || others.length > 0) return names;
  return fields.length === 1 && places.length === 1
    ? quoted(`${holder}.${fields.join()}`)
    : `${names} in ${quoted(holder)}`;
}

export function describeCause(cause: Cause, mostFields: number): string {
  const { change, fields, places, statusOnly } = cause;
  if (fields.length === 0) return `${PHRASES[change]} ${summarize(places.map(nameOf), 3)}`;
  return `${PHRASES[change]} ${subjectOf(cause, mostFields)} (${extentOf(places)}${statusOnly ? ', status only' : ''})`;
}
