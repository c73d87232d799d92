import type { Notice } from '../../core/generated/installation.ts';
import type { Inventory, InventoryRecord } from '../../core/generated/inventory.ts';
import { CRD, NAMESPACE } from '../../core/kube/kinds.ts';
import { isTerminating, uidOf } from '../../core/kube/metadata.ts';
import { whyStillNeeded } from '../../core/kube/needs.ts';
import { describeRef, identityOf, isKind, refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { isReplaceableKind } from '../../core/kube/retention.ts';
import { UNMANAGED } from '../../core/names.ts';
import { isExempt, uidToDelete } from '../compare/ownership.ts';
import { keptNotice, whyRecordIsKept } from '../compare/retention.ts';
import { partPods } from '../compare/usage.ts';
import { installationRef, type Installation } from '../model/installation.ts';
import { inventoryRef, type Home } from '../model/records.ts';
import type { Leftovers, Remains } from '../model/remains.ts';
import type { Step } from '../model/step.ts';
import { inRemovalOrder } from './prune.ts';
import { dropRevision } from './revisions.ts';

export type Removal = {
  readonly objects: readonly Step[];
  /** Only once every object is gone, and the inventory last, so that a crash or a refusal resumes. */
  readonly records: readonly Step[];
  /** One for each object of which nothing can be known. */
  readonly refusals: readonly string[];
  /** One for each object that stays, apart from CRDs and Namespaces. */
  readonly notices: readonly Notice[];
};

type Fate = { readonly object: KubeObject; readonly because: string | undefined };

const UNINSTALLED = 'the product is uninstalled';

export function planReleases(secrets: readonly ObjectRef[], installation: string): Step[] {
  return secrets.map((ref) => ({ action: 'removeFinalizer', ref, why: 'no controller will be left to', installation }));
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
export function planHandOver(installation: Installation | undefined, crds: readonly KubeObject[]): Step[] {
  const why = '--delete-crds asks for it';
  const deletions = crds.map((crd): Step => ({ action: 'deleteCrd', ref: refOf(crd), why, uid: uidOf(crd) }));
  if (!installation) return deletions;
  const { name, uid } = installation;
  return [...deletions, { action: 'deleteInstallation', ref: installationRef(name), why: UNINSTALLED, uid }];
}

/** For each object that is ours to delete, why it stays all the same, if it does. */
function fatesIn(remains: Remains): Fate[] {
  const { home, inventory, revisions, live, pods, dependents = new Map<string, string>() } = remains;
  const index = revisions.get(inventory.target ?? '')?.index;
  const fates = inRemovalOrder(inventory.objects, index?.stages ?? []).flatMap((record): Fate[] => {
    const object = live.get(identityOf(record));
    if (!object || !uidToDelete(object, record, home.name)) return [];
    const because = isExempt(object)
      ? `it is annotated ${UNMANAGED}`
      : whyRecordIsKept(record, object, revisions.get(record.revision), index ?? {});
    return [{ object, because }];
  });
  const objectsWhere = (isKept: boolean): KubeObject[] =>
    fates.filter(({ because }) => isKept === (because !== undefined)).map(({ object }) => object);
  const kept = objectsWhere(true);
  // A workload that is gone may have left Pods that the garbage collector has yet to reach.
  const isGone = (record: InventoryRecord): boolean => !live.has(identityOf(record));
  const going = objectsWhere(false);
  const { others } = partPods(pods, [...going.map(refOf), ...inventory.objects.filter(isGone)]);
  const needed = whyStillNeeded({ going, kept, wanted: [], pods: others, dependents });
  return fates.map(({ object, because }) => ({ object, because: because ?? needed.get(identityOf(refOf(object))) }));
}

export function planRemoval(remains: Remains): Removal {
  const { home, inventory, revisions, unreadable } = remains;
  const retention = revisions.get(inventory.target ?? '')?.index ?? {};
  const fates = fatesIn(remains);
  const deletions = fates
    .filter(({ because }) => !because)
    .map(({ object }): Step => ({ action: 'delete', ref: refOf(object), why: UNINSTALLED, uid: uidOf(object) }));
  const data = inventory.objects.filter(
    (it) => it.uid && !isReplaceableKind(it, retention) && !isKind(it, CRD, NAMESPACE),
  );
  return {
    notices: [
      ...data.map((record) => keptNotice(record, 'it holds data')),
      ...fates.flatMap(({ object, because }) => (because ? keptNotice(refOf(object), because) : [])),
    ],
    objects: [...planReleases(remains.finalized, home.name), ...deletions],
    records: [
      ...inventory.revisions.flatMap((revision) => dropRevision(home, revision, UNINSTALLED)),
      ...remains.retainedRoles.map((ref): Step => ({ action: 'revoke', ref, why: UNINSTALLED })),
      { action: 'dropInventory', ref: inventoryRef(home), why: UNINSTALLED },
    ],
    refusals: inventory.objects.flatMap((record) => {
      const reason = unreadable.get(identityOf(record));
      return reason === undefined ? [] : `cannot delete ${describeRef(record)}: ${reason}`;
    }),
  };
}

/** `planned` are the steps that come before these. */
export function planLeftovers(
  { finalized, objects }: Leftovers,
  installation: string,
  planned: readonly Step[],
): Step[] {
  const keyOf = ({ action, ref }: Step): string => `${action} ${identityOf(ref)}`;
  const known = new Set(planned.map(keyOf));
  const why = `${UNINSTALLED}, and it has its label`;
  const deletions = objects
    .filter((object) => !isTerminating(object))
    .map((object): Step => ({ action: 'delete', ref: refOf(object), why, uid: uidOf(object) }));
  return [...planReleases(finalized, installation), ...deletions].filter((step) => !known.has(keyOf(step)));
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
