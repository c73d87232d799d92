import type { MigrationCursor } from '../../core/generated/inventory.ts';
import { grouped } from '../../core/lists.ts';
import type { ObjectStatus } from '../model/change.ts';
import { findingsKey, type CrdFindings, type Findings } from '../model/findings.ts';
import { untimed } from '../model/health.ts';
import type { Preparation, WriteStep } from '../model/step.ts';

export type Reasoned = Preparation & { readonly why: string };

export const STALE_VERSION = 'a dropped version in managedFields would make every server-side apply fail';

export function crdPreparations({
  migration,
  staleResources,
  droppedVersions,
  dropsConversion,
}: CrdFindings): Reasoned[] {
  const steps: Reasoned[] = [];
  if (migration) {
    const why = `they may be stored in ${migration.from.join(', ')}, which the new CRD lacks`;
    steps.push({ action: 'migrateStorage', ...migration, droppedVersions, why });
  } else if (staleResources) {
    steps.push({ action: 'rewriteManagedFields', droppedVersions, resources: staleResources, why: STALE_VERSION });
  }
  if (dropsConversion) {
    steps.push({ action: 'removeConversion', why: 'the new CRD has none, and an injected CA would keep it alive' });
  }
  return steps;
}

/** The stored resources are checked again before each step that changes how they are read. */
export function withRechecks(
  steps: readonly WriteStep[],
  crd: CrdFindings | undefined,
  allowsDataLoss: boolean,
): WriteStep[] {
  const recheck = { allowsDataLoss, droppedVersions: crd?.droppedVersions ?? [] };
  const isDue = ({ action, change }: WriteStep): boolean =>
    [change.action, 'migrateStorage', 'removeConversion'].includes(action);
  return steps.map((step) => (isDue(step) ? { ...step, recheck } : step));
}

function progressOf({ migration, staleResources, droppedVersions }: CrdFindings, cursor?: MigrationCursor): string {
  const { kind, count } = migration?.resources ?? staleResources ?? {};
  const done = grouped(cursor?.done ?? 0);
  if (!migration) return `taking ${droppedVersions.join(', ')} out of the managedFields of each ${kind}: ${done} seen`;
  const share = count === undefined ? done : `${done} of ${grouped(Math.max(count, cursor?.done ?? 0))}`;
  return `rewriting each ${kind} to ${migration.to}: ${share} ${cursor?.round === 'recent' ? 'checked again' : 'done'}`;
}

/** For a CRD that drops versions: notes them in its record, and tells how far the rewriting of its resources is. */
export function withMigration(status: ObjectStatus, findings: Findings): ObjectStatus {
  const { change, record } = status;
  const crd = change && change.action !== 'prune' ? findings.writes.get(findingsKey(change))?.crd : undefined;
  if (!crd || !record || crd.droppedVersions.length === 0) return status;
  const noted = { ...status, record: { ...record, droppedVersions: [...crd.droppedVersions] } };
  if (!crd.migration && !crd.staleResources) return noted;
  return { ...noted, isMigrating: true, health: untimed(progressOf(crd, record.migration)) };
}
