import { CRD, isBuiltIn, isWorkload } from '../../core/kube/kinds.ts';
import { isKind } from '../../core/kube/object.ts';
import { isReplaceableKind } from '../../core/kube/retention.ts';
import { counted, summarize } from '../../core/lists.ts';
import type { ObjectStatus } from '../model/change.ts';
import { FINALIZERS_REMAIN, type FinalizedResources } from '../model/findings.ts';
import { stalled, waiting } from '../model/health.ts';
import { keep, type Planning } from './turn.ts';

type Wait = Pick<ObjectStatus, 'health' | 'notice'>;

function waitFor(operator: string, resources: FinalizedResources): Wait | undefined {
  const { count, terminating, examples, finalizers, unreadable } = resources;
  if (count === 0 && !unreadable) return undefined;
  const which = `${examples.join(', ')}${count > examples.length ? ', …' : ''}`;
  const obstacle = unreadable
    ? `its resources cannot be checked for finalizers (${unreadable})`
    : `finalizers (${summarize(finalizers)}) are on ${counted(count, 'resource')} of its kinds (${which})`;
  const endsByItself = count === terminating && !unreadable;
  const first = endsByItself ? 'Let their deletion finish' : unreadable ? 'Repair that' : 'Delete them first';
  const remedy = `${first}, or add "${operator}" to spec.abandonFinalizers (--abandon-finalizers)`;
  const message = `it is not pruned while ${obstacle}. ${remedy}`;
  return endsByItself
    ? { health: waiting(message), notice: { reason: FINALIZERS_REMAIN, message: `${operator}: ${message}` } }
    : { health: stalled(FINALIZERS_REMAIN, message) };
}

/** What would be pruned now, or forgotten because someone has deleted it, and its CRDs. */
function isPartOfOperator({ ref, phase, change, record }: ObjectStatus, { baseline, target }: Planning): boolean {
  if (phase === 'resources') return false;
  if (isKind(ref, CRD)) return record !== undefined;
  const isMissing = !record && !baseline.snapshot.cluster.get(ref) && isBuiltIn(ref);
  return isReplaceableKind(ref, target.index) && (change?.action === 'prune' || isMissing);
}

/**
 * Without its operator, nothing would take a resource's finalizer off, and its namespace could never be deleted. So the
 * operator goes on being repaired. Its custom resources are not, since deleting them is the remedy.
 */
export function withFinalizerWaits(leaving: readonly ObjectStatus[], planning: Planning): ObjectStatus[] {
  const { records, snapshot } = planning.baseline;
  const abandoned = snapshot.installation.spec.abandonFinalizers ?? [];
  const workloads = leaving.filter(({ ref, change }) => isWorkload(ref) && change?.action === 'prune');
  const running = new Map(workloads.map((workload) => [workload.operator, workload]));
  return leaving.map((status) => {
    const { operator = '', identity } = status;
    const [resources, record] = [planning.findings.finalized.get(operator), records.get(identity)];
    if (!resources || !record || !running.has(operator) || abandoned.includes(operator)) return status;
    const wait = waitFor(operator, resources);
    if (!wait || !isPartOfOperator(status, planning) || resources.pruned.includes(identity)) return status;
    const held = record.released ? { ...status, change: undefined } : keep(record, planning);
    return { ...held, health: wait.health, ...(running.get(operator) === status && { notice: wait.notice }) };
  });
}
