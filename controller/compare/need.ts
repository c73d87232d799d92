import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { withoutOwnersOf } from '../../core/kube/ignored-fields.ts';
import { describeField, leavesOf } from '../../core/kube/field-sets.ts';
import { NAMESPACE } from '../../core/kube/kinds.ts';
import { foreignFields, isCopy, isInteractive, managedFieldsHash } from '../../core/kube/managed-fields.ts';
import { managedFieldsOf, type ForeignFields } from '../../core/kube/managed-fields.ts';
import { uidOf } from '../../core/kube/metadata.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { foreignKeys } from '../../core/kube/values.ts';
import { summarize, unique } from '../../core/lists.ts';
import { leftoversOf, type Desired, type Write } from '../model/change.ts';
import { isFromOlm } from '../model/olm.ts';
import { manifestOf } from './desired.ts';
import { contestOver } from './other-writers.ts';
import type { Owner } from './ownership.ts';
import { yieldedKeys } from './yielded.ts';

/** Why an object has to be written. */
export type Need = Pick<Write, 'action' | 'why' | 'contest'>;

/** The values for which an object was kept are no drift when it comes back. An uninstall leaves no record of it. */
export function adoptionOf(owner: Owner, live?: KubeObject, record?: InventoryRecord): Need | undefined {
  if (owner.is !== 'us') return { action: 'adopt', why: `it was installed by ${owner.name}` };
  if (live && isFromOlm(live)) return { action: 'adopt', why: 'it was taken back by OLM' };
  const comesBack = live && (record?.uid === undefined || record.released) && foreignKeys(live).length > 0;
  return comesBack ? { action: 'adopt', why: 'it was kept with values that bindata did not write' } : undefined;
}

export function needOf(desired: Desired, live?: KubeObject, record?: InventoryRecord): Need | undefined {
  const { version, digest } = desired.payload.index;
  const creation: Need = { action: 'create', why: `version ${version} has it` };
  if (record?.applied === desired.hash) {
    if (!live) return { action: 'repair', why: 'it was deleted' };
    const drift = driftOf(desired, withoutOwnersOf(live, desired.ignored), record) ?? leftoverIn(desired, live, record);
    return drift && { action: 'repair', ...drift };
  }
  // A crash can come between a write and its record, and `apply` makes its namespace before there is any record.
  if (!live || (record ? record.uid === undefined : isKind(live, NAMESPACE))) return creation;
  const why = record?.revision === digest ? 'its settings or Secrets have changed' : `version ${version} changes it`;
  return { action: 'update', why };
}

function describeEdits(edits: readonly ForeignFields[]): string {
  const paths = unique(edits.flatMap(({ fields }) => leavesOf(fields).map(describeField)));
  return `it was changed by ${summarize(unique(edits.map(({ manager }) => manager)))}, at ${summarize(paths)}`;
}

function driftOf(desired: Desired, live: KubeObject, record: InventoryRecord): Omit<Need, 'action'> | undefined {
  if (record.uid !== uidOf(live)) return { why: 'it was replaced' };
  const edits = foreignFields(live, false, yieldedKeys(desired, live));
  if (edits.length > 0) return { why: describeEdits(edits) };
  const isSealed = record.seal === managedFieldsHash(live);
  const copy = managedFieldsOf(live).find((entry) => isCopy(entry, live) && (!isSealed || isInteractive(entry)));
  if (copy && !isKind(live, NAMESPACE)) return { why: `${copy.manager} has created it from a copy` };
  const contest = isSealed ? undefined : contestOver(live, desired.object ?? manifestOf(desired), record.seal);
  if (contest) return { why: `${contest.manager} changed ${summarize(contest.fields) || 'a field of ours'}`, contest };
  return undefined;
}

/** An earlier release may have left these behind. */
function leftoverIn(desired: Desired, live: KubeObject, record: InventoryRecord): Omit<Need, 'action'> | undefined {
  const paths = record.refilled ? [] : leftoversOf({ desired, live }).map(({ path }) => describeField(path));
  return paths.length > 0 ? { why: `it has ${summarize(paths)} from an earlier version` } : undefined;
}
