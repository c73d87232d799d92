import type { HistoryEntry, Inventory } from '../../core/generated/inventory.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { isOlder } from '../../core/ranges.ts';
import type { Installation } from '../model/installation.ts';
import { askerOf } from '../model/requests.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { storedRevision } from '../model/records.ts';

const MOST_ENTRIES = 20;

const timeOf = (now: number): string => new Date(now).toISOString().replace(/\.\d+/, '');

/** Versions that are not made of numbers go by the order in which the cluster first saw them. */
function isStepBack({ revisions, target, deployed }: Inventory, { version, digest }: Payload['index']): boolean {
  const placeOf = (wanted: string | undefined): number => revisions.findIndex((it) => it.digest === wanted);
  const [left = version, ready = version] = [target, deployed].map((it) => revisions[placeOf(it)]?.version);
  if (isOlder(ready, version) || isOlder(left, version)) return false;
  if (isOlder(version, left)) return true;
  return placeOf(digest) >= 0 && placeOf(digest) < placeOf(target);
}

function actionOf({ index }: Payload, { inventory, abandoned }: Snapshot): HistoryEntry['action'] {
  if (inventory.deployed === undefined) return 'Install';
  return abandoned || isStepBack(inventory, index) ? 'Rollback' : 'Update';
}

function begun(target: Payload, snapshot: Snapshot): HistoryEntry {
  const { installation, inventory, abandoned, now } = snapshot;
  const { version, digest } = target.index;
  return {
    action: actionOf(target, snapshot),
    from: storedRevision(inventory, inventory.deployed)?.version,
    version,
    digest,
    startedAt: timeOf(now),
    outcome: 'Unfinished',
    ...(abandoned ? { manager: 'spec.rollbackOnFailure' } : askerOf(version, installation.requests)),
  };
}

/** A suspension hides the condition, and while no stage may begin the condition is about what is to come next. */
function wasStalled({ status: { stages = [], conditions = [] } }: Installation): boolean {
  const states = stages.map(({ state }) => state);
  const isStalled = conditions.some(({ type, status }) => type === 'Stalled' && status === 'True');
  return states.includes('Stalled') || (isStalled && states.some((state) => state !== 'Pending'));
}

/** The status is about to tell of the next version, such as of the wait for its controller, and to forget a stall. */
export function historyWhileFrozen({ inventory, installation }: Snapshot): HistoryEntry[] | undefined {
  return inventory.history?.map((entry) =>
    entry.endedAt || !wasStalled(installation) ? entry : { ...entry, outcome: 'Stalled' },
  );
}

/** An entry begins when its payload becomes the target, and ends when that is ready or another takes its place. */
export function historyOf(snapshot: Snapshot, target: Payload, isSettled: boolean): HistoryEntry[] | undefined {
  const { inventory, installation, abandoned, now } = snapshot;
  const { digest } = target.index;
  const isGoingOn = inventory.target === digest;
  const goOn = (entry: HistoryEntry): HistoryEntry =>
    isSettled ? { ...entry, endedAt: timeOf(now), outcome: 'Ready' } : { ...entry, outcome: 'Unfinished' };
  const giveWay = (entry: HistoryEntry): HistoryEntry => {
    const hasStalled = entry.outcome === 'Stalled' || abandoned || wasStalled(installation);
    return { ...entry, endedAt: timeOf(now), outcome: hasStalled ? 'Stalled' : 'Superseded' };
  };
  // The status has a copy, which outlasts a lost inventory. An earlier release may have moved on, and left an entry open.
  const past = (inventory.history ?? installation.status.history ?? []).map((entry) =>
    entry.endedAt ? entry : isGoingOn && entry.digest === digest ? goOn(entry) : giveWay(entry),
  );
  const entries = isGoingOn ? past : [...past, goOn(begun(target, snapshot))].slice(-MOST_ENTRIES);
  return entries.length > 0 ? entries : undefined;
}
