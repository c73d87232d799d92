import type { IgnoredFields, InstallationSpec, Notice } from '../../core/generated/installation.ts';
import { stringifyJson } from '../../core/json/json.ts';
import { groupKindOf, type ObjectRef } from '../../core/kube/object.ts';
import { unique } from '../../core/lists.ts';

function selects({ kind, namespace, name }: IgnoredFields, ref: ObjectRef): boolean {
  const isSame = (asked: string | undefined, actual: string | undefined): boolean => (asked ?? actual) === actual;
  return [ref.kind, groupKindOf(ref)].includes(kind) && isSame(namespace, ref.namespace) && isSame(name, ref.name);
}

export function ignoredPaths({ ignoreFields = [] }: InstallationSpec, ref: ObjectRef): string[] {
  return unique(ignoreFields.flatMap((entry) => (selects(entry, ref) ? entry.paths : []))).toSorted();
}

/** The entry of spec.ignoreFields that would give these fields away. */
export function entryFor({ kind, namespace, name }: ObjectRef, paths: readonly string[]): string {
  return stringifyJson({ kind, namespace, name, paths: [...paths] });
}

export function unusedEntries({ ignoreFields = [] }: InstallationSpec, objects: readonly ObjectRef[]): Notice[] {
  return ignoreFields.flatMap((entry, place) => {
    const message = `spec.ignoreFields[${place}] selects no object of this payload. Check its kind, namespace and name`;
    return objects.some((ref) => selects(entry, ref)) ? [] : { reason: 'UnknownObject', message };
  });
}
