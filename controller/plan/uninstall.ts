import type { Notice } from '../../core/generated/installation.ts';
import type { Inventory } from '../../core/generated/inventory.ts';
import { CRD, NAMESPACE, type Kind } from '../../core/kube/kinds.ts';
import { isTerminating, uidOf } from '../../core/kube/metadata.ts';
import { describeRef, identityOf, isKind, refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { isReplaceableKind } from '../../core/kube/retention.ts';
import { phaseOf } from '../../core/payload/phases.ts';
import { fatesOf, goesWithInstallation, leftoverFates, type Fate } from '../compare/fates.ts';
import { keptNotice } from '../compare/retention.ts';
import { installationRef, type Installation } from '../model/installation.ts';
import { inventoryRef, type Home } from '../model/records.ts';
import type { Leftovers, Remains } from '../model/remains.ts';
import type { Step } from '../model/step.ts';
import { inRemovalOrder } from './prune.ts';
import { dropRevision } from './revisions.ts';

export type Deletions = {
  /** Before the Installation is deleted, or the garbage collector would take what is to stay. */
  readonly disownings: readonly Step[];
  readonly objects: readonly Step[];
  /** One for each object of which nothing can be known. */
  readonly refusals: readonly string[];
  /** By identity, one for each object that stays, apart from CRDs and Namespaces. */
  readonly notices: ReadonlyMap<string, Notice>;
};

export type Removal = Deletions & {
  /** Only once every object is gone, and the inventory last, so that a crash or a refusal resumes. */
  readonly records: readonly Step[];
};

export const NO_REMOVAL: Removal = { disownings: [], objects: [], records: [], refusals: [], notices: new Map() };

const UNINSTALLED = 'the product is uninstalled';

export function planReleases(secrets: readonly ObjectRef[], installation: string): Step[] {
  return secrets.map((ref) => ({
    action: 'removeFinalizer',
    ref,
    why: 'no controller will be left to remove it',
    installation,
  }));
}

/** Before CRDs are deleted. */
export function planSuspension({ name, spec }: Installation): Step[] {
  const why = 'a controller would restore each CRD as it goes';
  const body = { spec: { suspend: true } };
  return spec.suspend ? [] : [{ action: 'patchInstallation', ref: installationRef(name), why, body }];
}

/**
 * What only `uninstall` does; deleting the Installation has a controller do the rest. The CRDs go while the operators
 * still run, so that those can clean up after their resources and take their finalizers off.
 */
export function planHandOver(
  installation: Installation | undefined,
  crds: readonly KubeObject[],
  isProtected: boolean,
): Step[] {
  const allowing = (ref: ObjectRef): Step[] =>
    isProtected ? [{ action: 'allowDeletion', ref, why: 'an admission policy protects it' }] : [];
  const why = '--delete-crds asks for it';
  const deletions = [
    ...crds.filter((crd) => !isTerminating(crd)).flatMap((crd) => allowing(refOf(crd))),
    ...crds.map((crd): Step => ({ action: 'deleteCrd', ref: refOf(crd), why, uid: uidOf(crd) })),
  ];
  if (!installation) return deletions;
  const [ref, { uid }] = [installationRef(installation.name), installation];
  return [...deletions, ...allowing(ref), { action: 'deleteInstallation', ref, why: UNINSTALLED, uid }];
}

/** An object that would go, and of which something cannot be read, is refused. */
function planFates(
  fates: readonly Fate[],
  unreadable: Remains['unreadable'],
  why: string,
): Omit<Deletions, 'refusals'> {
  const kept = fates.flatMap(({ object, because }) => (because ? { object, because, ref: refOf(object) } : []));
  return {
    disownings: kept
      .filter(({ object }) => goesWithInstallation(object))
      .map(({ ref, because }) => ({ action: 'removeOwner', ref, why: because })),
    objects: fates
      .filter(({ object, because }) => !because && !unreadable.has(identityOf(refOf(object))))
      .map(({ object }) => ({ action: 'delete', ref: refOf(object), why, uid: uidOf(object) })),
    notices: new Map(kept.map(({ ref, because }) => [identityOf(ref), keptNotice(ref, because)])),
  };
}

function refusalsOf(
  refs: readonly ObjectRef[],
  unreadable: Remains['unreadable'],
  kept: Deletions['notices'],
): string[] {
  return refs.flatMap((ref) => {
    const reason = unreadable.get(identityOf(ref));
    return reason === undefined || kept.has(identityOf(ref)) ? [] : `cannot delete ${describeRef(ref)}: ${reason}`;
  });
}

/** The objects of `goingKinds` are deleted with their CRDs. */
export function planRemoval(remains: Remains, goingKinds: readonly Kind[] = []): Removal {
  const { home, inventory, revisions, unreadable } = remains;
  const index = revisions.get(inventory.target ?? '')?.index;
  const records = inRemovalOrder(inventory.objects, index?.stages ?? []).filter(
    (record) => !isKind(record, CRD, NAMESPACE, ...goingKinds),
  );
  const { disownings, objects, notices } = planFates(fatesOf(records, remains, index ?? {}), unreadable, UNINSTALLED);
  const unseenData = records
    .filter((record) => unreadable.has(identityOf(record)) && !isReplaceableKind(record, index ?? {}))
    .map((record) => [identityOf(record), keptNotice(record, 'it holds data')] as const);
  const kept = new Map([...unseenData, ...notices]);
  return {
    disownings,
    objects: [...planReleases(remains.finalized, home.name), ...objects],
    records: [
      ...inventory.revisions.flatMap((revision) => dropRevision(home, revision, UNINSTALLED)),
      ...remains.retainedRoles.map((ref): Step => ({ action: 'revoke', ref, why: UNINSTALLED })),
      { action: 'dropInventory', ref: inventoryRef(home), why: UNINSTALLED },
    ],
    refusals: refusalsOf(records, unreadable, kept),
    notices: kept,
  };
}

/** `planned` are the steps that come before these. */
export function planLeftovers(leftovers: Leftovers, installation: string, planned: readonly Step[]): Deletions {
  const { finalized, unreadable } = leftovers;
  const keyOf = ({ action, ref }: Step): string => `${action} ${identityOf(ref)}`;
  const known = new Set(planned.map(keyOf));
  const phased = leftoverFates(leftovers).map((fate) => ({ ...fate, phase: phaseOf(fate.object) }));
  const deletions = planFates(inRemovalOrder(phased, []), unreadable, `${UNINSTALLED}, and it has its label`);
  return {
    ...deletions,
    objects: [...planReleases(finalized, installation), ...deletions.objects].filter((step) => !known.has(keyOf(step))),
    refusals: refusalsOf(leftovers.objects.map(refOf), unreadable, deletions.notices),
  };
}

/** All Installations share their CRD, so whoever deleted that may have meant only another one. The operators stay. */
export function planOrphaning(home: Home, inventory: Inventory, finalized: readonly ObjectRef[]): Step[] {
  const why = 'the Installation went with its CRD';
  const orphaned = { ...inventory, orphaned: true, guarded: [] };
  return [
    ...planReleases(finalized, home.name),
    { action: 'saveInventory', ref: inventoryRef(home), why, inventory: orphaned },
  ];
}

/** `uid` is that of the inventory's Secret. */
export function planDeparture(home: Home, inventory: Inventory, uid: string | undefined): Step[] {
  const why = 'whichever controller holds the Lease goes on with the removal';
  return [{ action: 'saveInventory', ref: inventoryRef(home), why, inventory: { ...inventory, removing: uid } }];
}
