import type { Kind } from '../kube/kinds.ts';
import type { KubeObject } from '../kube/object.ts';
import { unique } from '../lists.ts';
import { compareCrds } from './changes.ts';
import { converts, kindIn } from './definition.ts';
import { versionsOf } from './schema.ts';
import { schemaViolations } from './violations.ts';

/** What a CRD's change means for one resource, in sentences that name a field and never quote its value. */
export type Inspection = {
  /** Values that the server would drop. */
  readonly losses: readonly string[];
  /** Why the server would refuse the resource as it is. */
  readonly refusals: readonly string[];
  /** What cannot be told without the server. */
  readonly undecided: readonly string[];
};

/** Every stored resource is read as `kind` and inspected. Without a kind, the CRD serves no version to read them in. */
export type DataCheck = { readonly kind: Kind | undefined; readonly inspect: (resource: KubeObject) => Inspection };

function checkOf(live: KubeObject, next: KubeObject, version: string): DataCheck {
  const before = versionsOf(live).find(({ name }) => name === version);
  const readable = before?.served ? before : versionsOf(live).find(({ served }) => served);
  // Without a conversion webhook a resource is only relabelled, so it has to fit the storage version as it is.
  const schemas = versionsOf(next).filter(({ name, storage }) => name === version || (storage && !converts(next)));
  const inspect = (resource: KubeObject): Inspection => {
    const violations = schemas.flatMap(({ schema }) =>
      before ? schemaViolations(resource, before.schema, schema) : [],
    );
    const harms = unique(violations.map(({ path, fate }) => `${path || 'the resource'} ${fate}`));
    const losses = harms.filter((harm) => harm.endsWith('would be dropped'));
    return { losses, refusals: harms.filter((harm) => !losses.includes(harm)), undecided: [] };
  };
  return { kind: readable && kindIn(live, readable.name), inspect };
}

/** One for each version whose resources the change may harm. */
export function dataChecksOf(live: KubeObject, next: KubeObject): DataCheck[] {
  const versions = unique(compareCrds(live, next).flatMap((change) => change.version ?? []));
  return versions.map((version) => checkOf(live, next, version));
}
