import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { keepingSize } from '../../core/kube/claims.ts';
import { isRestored } from '../../core/kube/copies.ts';
import { keepingEmptyStructures } from '../../core/kube/emptied.ts';
import { withoutOwnersOf } from '../../core/kube/ignored-fields.ts';
import { CRD, isBuiltIn } from '../../core/kube/kinds.ts';
import { managedFieldsOf, withEntries } from '../../core/kube/managed-fields.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { podSpecPath } from '../../core/kube/pods.ts';
import type { Desired } from '../model/change.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { earlierSource } from './copies.ts';
import { manifestOf, overridden } from './desired.ts';
import type { Need } from './need.ts';
import { keepingAdditions } from './other-writers.ts';
import { replicasFor } from './overrides.ts';
import { keepingReplicas } from './replicas.ts';

/** An update does not take what a copy of a built-in object holds for additions. A program that made one will again. */
function withoutCopies(live: KubeObject): KubeObject {
  const entries = managedFieldsOf(live).flatMap((entry) => (isRestored(entry, live) ? [] : [entry.raw]));
  return isBuiltIn(live) ? withEntries(live, entries) : live;
}

/** What is sent to an object that exists: the desired one with the values that belong to others. The hash stays. */
export function respectingOthers(
  desired: Desired,
  { action }: Need,
  record: InventoryRecord | undefined,
  snapshot: Snapshot,
): Desired {
  const live = snapshot.cluster.get(desired.entry);
  if (!live || isKind(live, CRD)) return desired;
  const wanted = desired.object ?? manifestOf(desired);
  const earlier = action === 'update' && earlierSource(record, snapshot);
  const before = action === 'repair' ? wanted : earlier && overridden(earlier, snapshot.installation.spec);
  const held = withoutOwnersOf(earlier ? withoutCopies(live) : live, desired.ignored);
  const extended = before ? keepingAdditions(wanted, before, held) : wanted;
  const isOverridden = replicasFor(snapshot.installation.spec, desired.entry) !== undefined;
  const sized = keepingReplicas(keepingSize(extended, live), live, desired.payload, {
    isOverridden,
    isAdopting: action === 'adopt',
  });
  const object = podSpecPath(live) ? keepingEmptyStructures(sized, live) : sized;
  return object === wanted ? desired : { ...desired, object };
}
