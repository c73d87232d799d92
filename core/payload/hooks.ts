/** The hooks that a payload runs, in Helm's order. */
import type { DeletePolicy, Hook, HookEvent, IndexedObject } from '../generated/index.ts';
import { shortHash } from '../hash.ts';
import { compareText } from '../json/json.ts';
import { JOB, POD, type Kind } from '../kube/kinds.ts';
import { identityOf, isKind } from '../kube/object.ts';
import type { Payload } from './payload.ts';
import { phaseOf, PHASES } from './phases.ts';

type Sortable = Kind & { readonly name: string; readonly hook?: Hook };

/** Helm waits only for these. Any other hook has done its part once it exists. */
export const runsToCompletion = (kind: Kind): boolean => isKind(kind, JOB, POD);

/** For an entry of the index or a record of the inventory. */
export const isHookJob = (object: Kind & { readonly hook?: Hook | boolean }): boolean =>
  object.hook !== undefined && isKind(object, JOB);

export const hasPolicy = ({ hook }: Pick<IndexedObject, 'hook'>, policy: DeletePolicy): boolean =>
  hook?.deletePolicies.includes(policy) === true;

export function compareHooks(a: Sortable, b: Sortable): number {
  return (
    (a.hook?.weight ?? 0) - (b.hook?.weight ?? 0) ||
    compareText(a.name, b.name) ||
    PHASES.indexOf(phaseOf(a)) - PHASES.indexOf(phaseOf(b))
  );
}

export const belongsTo = (entry: IndexedObject, operator: string): boolean =>
  entry.operator === operator || entry.sharedWith?.includes(operator) === true;

export function hooksOf({ index }: Payload, operator: string, event: HookEvent): IndexedObject[] {
  return index.objects
    .filter((entry) => entry.hook?.events.includes(event) && belongsTo(entry, operator))
    .toSorted(compareHooks);
}

/** Stands for one version of one operator. It stays the same when only other operators of the payload change. */
export function releaseOf({ index }: Payload, operator: string): string {
  const version = index.operators.find(({ name }) => name === operator)?.version;
  const objects = index.objects.filter((entry) => belongsTo(entry, operator));
  return shortHash([version, ...objects.map((entry) => `${identityOf(entry)} ${entry.hash}`).toSorted()].join('\n'));
}
