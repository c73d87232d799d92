import type { HistoryEntry, Inventory } from '../../core/generated/inventory.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { storedRevision } from '../model/records.ts';

const MOST_ENTRIES = 20;

const timeOf = (now: number): string => new Date(now).toISOString().replace(/\.\d+/, '');

function actionOf({ revisions, target, deployed }: Inventory, digest: string): HistoryEntry['action'] {
  const placeOf = (wanted: string | undefined): number => revisions.findIndex((it) => it.digest === wanted);
  if (deployed === undefined) return 'Install';
  return placeOf(digest) >= 0 && placeOf(digest) < placeOf(target) ? 'Rollback' : 'Update';
}

function begun({ index }: Payload, { installation, inventory, abandoned, now }: Snapshot): HistoryEntry {
  return {
    action: actionOf(inventory, index.digest),
    from: storedRevision(inventory, inventory.deployed)?.version,
    version: index.version,
    digest: index.digest,
    startedAt: timeOf(now),
    outcome: 'Unfinished',
    ...(abandoned ? { manager: 'spec.rollbackOnFailure' } : installation.requests?.asker),
  };
}

/** An entry begins when its payload becomes the target, and ends when that is ready or another takes its place. */
export function historyOf(snapshot: Snapshot, target: Payload, isSettled: boolean): HistoryEntry[] | undefined {
  const { inventory, installation, now } = snapshot;
  const ended = (entries: readonly HistoryEntry[], outcome: HistoryEntry['outcome']): HistoryEntry[] =>
    entries.map((entry) => (entry.endedAt ? entry : { ...entry, endedAt: timeOf(now), outcome }));
  const wasStalled = installation.status.conditions?.some((it) => it.type === 'Stalled' && it.status === 'True');
  const outcome = wasStalled || snapshot.abandoned ? 'Stalled' : 'Superseded';
  // The status has a copy, which outlasts a lost inventory.
  const past = inventory.history ?? installation.status.history ?? [];
  const entries =
    inventory.target === target.index.digest
      ? past
      : [...ended(past, outcome), begun(target, snapshot)].slice(-MOST_ENTRIES);
  if (entries.length === 0) return undefined;
  return isSettled ? ended(entries, 'Ready') : entries;
}
