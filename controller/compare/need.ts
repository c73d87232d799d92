import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { keepingSize } from '../../core/kube/claims.ts';
import { withoutOwnersOf } from '../../core/kube/ignored-fields.ts';
import { CRD, NAMESPACE } from '../../core/kube/kinds.ts';
import { foreignFields, managedFieldsHash } from '../../core/kube/managed-fields.ts';
import { uidOf } from '../../core/kube/metadata.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { foreignKeys } from '../../core/kube/values.ts';
import { summarize, unique } from '../../core/lists.ts';
import { identityIn, layoutOf } from '../../core/payload/layout.ts';
import type { Desired, Write } from '../model/change.ts';
import type { Records, Snapshot } from '../model/snapshot.ts';
import { keepingReplicas } from './replicas.ts';
import { manifestOf, overridden } from './desired.ts';
import { contestOver, keepingAdditions } from './other-writers.ts';
import type { Owner } from './ownership.ts';
import { yieldedKeys } from './yielded.ts';

/** Why an object has to be written. */
export type Need = Pick<Write, 'action' | 'why' | 'contest'>;

/** The values for which an object was kept are no drift when it comes back. An uninstall leaves no record of it. */
export function adoptionOf(owner: Owner, live?: KubeObject, record?: InventoryRecord): Need | undefined {
  if (owner.is !== 'us') return { action: 'adopt', why: `it was installed by ${owner.name}` };
  const comesBack = live && (record?.uid === undefined || record.released) && foreignKeys(live).length > 0;
  return comesBack ? { action: 'adopt', why: 'it was kept with values that bindata did not write' } : undefined;
}

export function needOf(desired: Desired, live?: KubeObject, record?: InventoryRecord): Need | undefined {
  const { version, digest } = desired.payload.index;
  const creation: Need = { action: 'create', why: `version ${version} has it` };
  if (record?.applied === desired.hash) {
    const drift = live ? driftOf(desired, withoutOwnersOf(live, desired.ignored), record) : { why: 'it was deleted' };
    return drift && { action: 'repair', ...drift };
  }
  // A crash can come between a write and its record, and `apply` makes its namespace before there is any record.
  if (!live || (record ? record.uid === undefined : isKind(live, NAMESPACE))) return creation;
  const why = record?.revision === digest ? 'its settings or Secrets have changed' : `version ${version} changes it`;
  return { action: 'update', why };
}

function driftOf(desired: Desired, live: KubeObject, record: InventoryRecord): Omit<Need, 'action'> | undefined {
  if (record.uid !== uidOf(live)) return { why: 'it was replaced' };
  const edits = isKind(live, NAMESPACE) ? [] : foreignFields(live, false, yieldedKeys(desired, live));
  if (edits.length > 0) return { why: `it was changed by ${summarize(unique(edits.map(({ manager }) => manager)))}` };
  if (record.seal === managedFieldsHash(live)) return undefined;
  const contest = contestOver(live, desired.object ?? manifestOf(desired), record.seal);
  return contest && { why: `${contest.manager} changed ${summarize(contest.fields) || 'a field of ours'}`, contest };
}

/** What the object was last written from, as far as that can still be told. */
function earlierManifest(
  { entry }: Desired,
  record: InventoryRecord | undefined,
  records: Records,
): KubeObject | undefined {
  const payload = records.revisions.get(record?.revision ?? '');
  const earlier = payload && layoutOf(payload).byIdentity.get(identityIn(entry));
  return earlier && overridden({ entry: earlier, payload }, records.installation.spec);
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
  const before = action === 'repair' ? wanted : action === 'update' && earlierManifest(desired, record, snapshot);
  const extended = before ? keepingAdditions(wanted, before, withoutOwnersOf(live, desired.ignored)) : wanted;
  const object = keepingReplicas(keepingSize(extended, live), live, desired.payload);
  return object === wanted ? desired : { ...desired, object };
}
