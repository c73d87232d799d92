/** A restore skips an object that exists. So whatever we create before it arrives keeps the backup's copy out. */
import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { CERTIFICATE, CRD, isWorkload, NAMESPACE } from '../../core/kube/kinds.ts';
import { describeRef, isKind, qualifiedName } from '../../core/kube/object.ts';
import { isReplaceableKind } from '../../core/kube/retention.ts';
import { holdsValues } from '../../core/kube/values.ts';
import { summarize, unique } from '../../core/lists.ts';
import { RECORDED_UID } from '../../core/names.ts';
import { runsToCompletion } from '../../core/payload/hooks.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { Block } from '../model/findings.ts';
import type { Installation } from '../model/installation.ts';
import type { Hold } from '../model/plan.ts';
import { inventoryRef, revisionsInUse, storedRevision, type Home } from '../model/records.ts';
import type { Observed, Records } from '../model/snapshot.ts';

/** Whether this very Installation has had an inventory. One that an earlier release installed has only its status. */
export function hasRunHere({ origin, status }: Installation): boolean {
  return origin === 'unmarked' ? (status.deployedVersion ?? status.reachedStage) !== undefined : origin === undefined;
}

/** These are not repaired, so an absent one would lose its record. A Job or Pod that has finished is not restored. */
const isNeverRemade = (record: InventoryRecord): boolean =>
  (record.released ?? record.hook) === true && !runsToCompletion(record);

/**
 * What a restore has yet to bring, of the things that we could not make as they were. One that cannot be read counts
 * too, since the role that lets us read it may be still to come.
 */
export function stillToCome(records: Records, cluster: Observed): string[] {
  const { inventory, revisions, wanted, bundledPayload, trackedSecrets } = records;
  const holdsData = (record: InventoryRecord): boolean =>
    holdsValues(record) ||
    // cert-manager would fill its Secret with a new key, which may be that of a CA.
    isKind(record, CERTIFICATE) ||
    !(isKind(record, CRD, NAMESPACE) || isReplaceableKind(record, (wanted ?? bundledPayload).index));
  // Only a workload's own stamp says which values the last Rollout gave it.
  const hasOwnStamp = (record: InventoryRecord): boolean =>
    isWorkload(record) && records.installation.spec.secretRollout === 'Manual';
  const objects = [
    ...inventory.objects.filter(
      (record) => record.uid && (isNeverRemade(record) || holdsData(record) || hasOwnStamp(record)),
    ),
    // A workload that is written without its Secret would be restarted for it.
    ...trackedSecrets.filter((secret) => qualifiedName(secret) in inventory.secrets),
  ];
  const copies = [...revisionsInUse(inventory)].flatMap((it) =>
    revisions.has(it) ? [] : (storedRevision(inventory, it) ?? []),
  );
  return unique([
    ...copies.map(({ version }) => `the stored copy of version ${version}`),
    ...objects.filter((ref) => !cluster.get(ref)).map(describeRef),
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

/** The data check sees only the resources that a restore has brought so far, and nothing tells when all have come. */
export function blocksFromBackup({ installation, inventory: { blocked } }: Records, { index }: Payload): Block[] {
  const { uid, name, requests } = installation;
  if (blocked?.digest !== index.digest || blocked.installationUid === uid) return [];
  const message =
    `At the time of the backup, the update to ${index.version} would have lost values of stored resources. ` +
    `Restore your custom resources. Once all have come, run: bindata upgrade ${name}`;
  return blocked.request === requests?.forVersion ? [{ reason: 'BlockedBeforeRestore', message }] : [];
}
