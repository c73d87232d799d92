/** A restore skips an object that exists. So whatever we create before it arrives keeps the backup's copy out. */
import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { equal } from '../../core/json/json.ts';
import { text } from '../../core/json/view.ts';
import { CRD, isWorkload, NAMESPACE, SECRET } from '../../core/kube/kinds.ts';
import { managedFieldsHash } from '../../core/kube/managed-fields.ts';
import { uidOf } from '../../core/kube/metadata.ts';
import { describeRef, identityOf, isKind, qualifiedName, type KubeObject } from '../../core/kube/object.ts';
import { isReplaceableKind } from '../../core/kube/retention.ts';
import { dataDigestOf, withoutStringData } from '../../core/kube/secrets.ts';
import { holdsValues, valuesOf } from '../../core/kube/values.ts';
import { summarize, unique } from '../../core/lists.ts';
import { RECORDED_UID } from '../../core/names.ts';
import { objectOf } from '../../core/payload/facts.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import type { Installation } from '../model/installation.ts';
import type { Hold } from '../model/plan.ts';
import { inventoryRef, revisionsInUse, storedRevision, type Home } from '../model/records.ts';
import type { Observed, Records } from '../model/snapshot.ts';
import { isExempt, ownerOf } from './ownership.ts';
import { CONTENT_DIGEST } from './secret-hashes.ts';

/** Whether this very Installation has had an inventory. One that an earlier release installed has only its status. */
export function hasRunHere({ origin, status }: Installation): boolean {
  return origin === 'unmarked' ? (status.deployedVersion ?? status.reachedStage) !== undefined : origin === undefined;
}

/** What a restore has yet to bring, of the things that we could not make as they were. */
export function stillToCome(records: Records, cluster: Observed): string[] {
  const { inventory, revisions, wanted, bundledPayload, trackedSecrets } = records;
  const holdsData = (record: InventoryRecord): boolean =>
    holdsValues(record) ||
    !(isKind(record, CRD, NAMESPACE) || isReplaceableKind(record, (wanted ?? bundledPayload).index));
  // Only a workload's own stamp says which values the last Rollout gave it.
  const hasOwnStamp = (record: InventoryRecord): boolean =>
    isWorkload(record) && records.installation.spec.secretRollout === 'Manual';
  const objects = [
    ...inventory.objects.filter(
      (record) => record.uid && !record.released && (holdsData(record) || hasOwnStamp(record)),
    ),
    // A workload that is written without its Secret would be restarted for it.
    ...trackedSecrets.filter((secret) => qualifiedName(secret) in inventory.secrets),
  ];
  const copies = [...revisionsInUse(inventory)].flatMap((it) =>
    revisions.has(it) ? [] : (storedRevision(inventory, it) ?? []),
  );
  return unique([
    ...copies.map(({ version }) => `the stored copy of version ${version}`),
    ...objects.filter((ref) => !cluster.get(ref) && !cluster.unreadable(ref)).map(describeRef),
  ]);
}

export function restoreHold(awaited: readonly string[]): Hold {
  return { cause: 'passing', reason: 'WaitingForRestore', message: `Waiting for the restore of ${summarize(awaited)}` };
}

/** With neither the inventory nor a revision, going on would be a fresh install that keeps both out. */
export function recordsMissing(home: Home): Hold {
  const message =
    `The Installation is a restored copy, but ${describeRef(inventoryRef(home))} and the revisions have not come. ` +
    `Restore them. To install without them, run: kubectl annotate installation ${home.name} ${RECORDED_UID}-`;
  return { cause: 'fault', reason: 'RecordsMissing', message };
}

/** Whether a restored Secret or ConfigMap has the values of the payload that it was written from, and no others. */
export function isRestoredAsShipped(record: InventoryRecord, live: KubeObject, records: Records): boolean {
  const payload = records.revisions.get(record.revision);
  const entry = payload && layoutOf(payload).byIdentity.get(identityOf(record));
  const isOurs = ownerOf(live, record, records.installation.name).is === 'us';
  const isRestored = isOurs && record.uid !== uidOf(live) && managedFieldsHash(live) === undefined;
  if (!entry || !holdsValues(live) || !isRestored || record.released || isExempt(live)) return false;
  const shipped = objectOf(entry, payload);
  return isKind(live, SECRET)
    ? text(live[CONTENT_DIGEST]) === dataDigestOf(withoutStringData(shipped))
    : equal(Object.fromEntries(valuesOf(live)), Object.fromEntries(valuesOf(shipped)));
}
