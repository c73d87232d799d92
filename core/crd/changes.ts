import { compareSchemas, type FieldHarm } from './changes-fields.ts';
import type { Harm } from './changes-keywords.ts';
import { crdView } from './definition.ts';
import { versionsOf, type CrdVersion } from './schema.ts';
import { isRelabelled, mayBeStoredIn } from './storage.ts';
import { Structural } from './structural.ts';
import type { KubeObject } from '../kube/object.ts';
import type { SchemaChange, Severity } from '../generated/report.ts';

export type { SchemaChange, Severity };

/** Worst first: stored data is lost, resources or requests are refused, or they are treated differently. */
export const SEVERITIES: readonly Severity[] = ['data-loss', 'breaking', 'behaviour'];

export type SchemaBreak = Harm & {
  /** Absent when the break concerns the whole CRD. */
  readonly version?: string;
  /** Such as `spec.ports[].name`. Empty when the break concerns a whole version or CRD. */
  readonly path: string;
};

/** What replacing one CRD with another does to its resources. Empty when none could be harmed or refused. */
export function compareCrds(before: KubeObject, after: KubeObject): SchemaBreak[] {
  const successors = new Map(versionsOf(after).map((version) => [version.name, version]));
  const isStored = (version: CrdVersion): boolean => mayBeStoredIn(version, before);
  const withinVersions = versionsOf(before)
    .filter((was) => was.served || was.storage || (isStored(was) && successors.has(was.name)))
    .flatMap((was) =>
      compareVersions(was, successors.get(was.name), isStored(was)).map((harm) => ({ version: was.name, ...harm })),
    );
  const isNew = ({ version, path, severity }: SchemaBreak): boolean =>
    !withinVersions.some(
      (other) => other.version === version && other.path === path && dropsValues(other) && other.severity === severity,
    );
  return [...identityChanges(before, after), ...withinVersions, ...lostInStorage(before, after).filter(isNew)];
}

export const compareFields = (was: CrdVersion, now: CrdVersion): FieldHarm[] =>
  compareSchemas(Structural.of(was), Structural.of(now));

export const dropsValues = ({ change, severity }: FieldHarm): boolean =>
  severity === 'data-loss' || (change === 'nullable-changed' && severity === 'breaking');

function identityChanges(before: KubeObject, after: KubeObject): SchemaBreak[] {
  const changed = (change: SchemaChange, what: string, was?: string, now?: string): SchemaBreak[] => {
    if (!was || !now || was === now) return [];
    const reason = `The ${what} changes from ${was} to ${now}, which takes deleting the CRD and all its resources.`;
    return [{ path: '', change, severity: 'data-loss', reason }];
  };
  const [old, next] = [crdView(before).spec, crdView(after).spec];
  return [
    ...changed('scope-changed', 'scope', old.scope, next.scope),
    ...changed('kind-changed', 'kind', old.names.kind, next.names.kind),
  ];
}

function compareVersions(was: CrdVersion, now: CrdVersion | undefined, isStored: boolean): FieldHarm[] {
  const whole = (change: SchemaChange, severity: Severity, reason: string): FieldHarm => ({
    path: '',
    change,
    severity,
    reason,
  });
  if (!now && was.storage) {
    return [whole('version-removed', 'data-loss', 'The version is removed while resources are still stored in it.')];
  }
  if (!now || (was.served && !now.served)) {
    // What is stored in a version is still read through its schema.
    const lost = now && isStored ? compareFields(was, now).filter(dropsValues) : [];
    return [whole('version-removed', 'breaking', 'The version is no longer served, so its clients fail.'), ...lost];
  }
  const subresources = ['status', 'scale']
    .filter((name) => was.subresources[name] && !now.subresources[name])
    .map((name) =>
      whole('subresource-removed', 'breaking', `The ${name} subresource is removed, so its clients fail.`),
    );
  return [...subresources, ...compareFields(was, now)];
}

/** Without a conversion webhook, a resource is only relabelled, and then pruned to the storage version's schema. */
function lostInStorage(before: KubeObject, after: KubeObject): SchemaBreak[] {
  const storage = versionsOf(after).find((version) => version.storage);
  if (!storage) return [];
  return versionsOf(before)
    .filter((was) => was.name !== storage.name && (was.storage || was.served) && isRelabelled(was, before, after))
    .flatMap((was) =>
      compareFields(was, storage)
        .filter(dropsValues)
        .map((harm) => ({
          ...harm,
          version: was.name,
          reason: `Resources are now stored as ${storage.name} with no conversion, and this field does not fit there.`,
        })),
    );
}
