/** What an uninstall does with each object that it finds. */
import { INSTALLATION } from '../../core/kube/kinds.ts';
import { isTerminating, metadataOf } from '../../core/kube/metadata.ts';
import { identityOf, refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { whyKept, type Retention } from '../../core/kube/retention.ts';
import { whyStillNeeded } from '../../core/kube/needs.ts';
import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { UNMANAGED } from '../../core/names.ts';
import { phaseOf } from '../../core/payload/phases.ts';
import type { Leftovers, Remains } from '../model/remains.ts';
import { isExempt, uidToDelete } from './ownership.ts';
import { whyRecordIsKept } from './retention.ts';
import { partPods } from './usage.ts';

/** `because` says why the object stays. Without it, the object is deleted. */
export type Fate = { readonly object: KubeObject; readonly because: string | undefined };

export const goesWithInstallation = (object: KubeObject): boolean =>
  metadataOf(object).ownerReferences.some(({ kind }) => kind === INSTALLATION.kind);

/** An exempt webhook configuration must not outlive its server either. */
const exemption = (object: KubeObject): string | undefined =>
  isExempt(object) && !goesWithInstallation(object) ? `it is annotated ${UNMANAGED}` : undefined;

/** The Pods of a workload that is `gone` outlive it for a moment, and must not keep anything for good. */
function sparingNeeded(fates: readonly Fate[], found: Remains | Leftovers, gone: readonly ObjectRef[]): Fate[] {
  const objectsWhere = (isKept: boolean): KubeObject[] =>
    fates.filter(({ because }) => isKept === (because !== undefined)).map(({ object }) => object);
  const [going, kept] = [objectsWhere(false), objectsWhere(true)];
  const { others } = partPods(found.pods, [...going.map(refOf), ...gone]);
  const needed = whyStillNeeded({ going, kept, wanted: [], pods: others, dependents: found.dependents ?? new Map() });
  return fates.map(({ object, because }) => ({ object, because: because ?? needed.get(identityOf(refOf(object))) }));
}

/** For those of the records whose objects are still there, and still ours. */
export function fatesOf(records: readonly InventoryRecord[], remains: Remains, retention: Retention): Fate[] {
  const { home, revisions, live, unreadable } = remains;
  const fates = records.flatMap((record): Fate[] => {
    const object = live.get(identityOf(record));
    if (!object || !uidToDelete(object, record, home.name)) return [];
    const because = exemption(object) ?? whyRecordIsKept(record, object, revisions.get(record.revision), retention);
    return [{ object, because }];
  });
  const isGone = (identity: string): boolean =>
    live.has(identity) ? isTerminating(live.get(identity)) : !unreadable.has(identity);
  return sparingNeeded(
    fates,
    remains,
    records.filter((record) => isGone(identityOf(record))),
  );
}

const mayServeOthers = (object: KubeObject): string | undefined =>
  phaseOf(object) === 'certificates' ? 'no record is left to say that only the operators use it' : undefined;

/** The config went with the records, so only the kinds that bindata itself knows are replaceable. */
export function leftoverFates(leftovers: Leftovers): Fate[] {
  const { objects } = leftovers;
  const fates = objects
    .filter((object) => !isTerminating(object))
    .map((object) => ({ object, because: exemption(object) ?? whyKept(object, {}) ?? mayServeOthers(object) }));
  return sparingNeeded(fates, leftovers, objects.filter(isTerminating).map(refOf));
}
