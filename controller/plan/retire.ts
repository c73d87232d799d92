import type { RetiredObject } from '../../core/generated/index.ts';
import { POD } from '../../core/kube/kinds.ts';
import { describeRef, identityOf } from '../../core/kube/object.ts';
import { isUsedByPods } from '../../core/kube/usage.ts';
import { phaseOf } from '../../core/payload/phases.ts';
import { removalCommand } from '../compare/retention.ts';
import { retireesIn, whyNotRetired, type Retiree } from '../compare/retired.ts';
import { placeOf, type ObjectStatus } from '../model/change.ts';
import { RETIRED } from '../model/findings.ts';
import { READY, waiting } from '../model/health.ts';
import { isGoing, whyNeededAmong } from './needed.ts';
import { inRemovalOrder } from './prune.ts';
import { withRetryState, type Planning } from './turn.ts';

function left(ref: RetiredObject, because: string): ObjectStatus {
  const message = `${describeRef(ref)} is listed under "retire", and is kept because ${because}. To remove it, run: ${removalCommand(ref)}`;
  const notice = { reason: 'NotRetired', message };
  return { ...placeOf({ ...ref, phase: phaseOf(ref) }), identity: identityOf(ref), health: READY, notice };
}

function whyUnsafe(retiree: Retiree, { target, findings, baseline }: Planning): string | undefined {
  const { ref } = retiree;
  const pods = isUsedByPods(ref) && baseline.snapshot.cluster.unlistable(POD, ref.namespace);
  const resources = findings.finalized.get(RETIRED)?.unreadable;
  if (pods) return `the Pods that may use it cannot be listed (${pods})`;
  return resources ? `the resources that it may own cannot be listed (${resources})` : whyNotRetired(retiree, target);
}

function planOne(retiree: Retiree, planning: Planning): ObjectStatus {
  const { ref, uid } = retiree;
  const because = whyUnsafe(retiree, planning);
  if (because) return left(ref, because);
  const place = placeOf({ ...ref, phase: phaseOf(ref) });
  const why = `version ${planning.target.index.version} retires it`;
  const change = { ...place, action: 'prune', why, uid, isRetired: true } as const;
  return { ...place, identity: identityOf(ref), change, health: waiting(`deleting ${describeRef(ref)}`) };
}

/** A deletion waits for its next try, and for a fresh look at what the object owns. */
function inItsTime(status: ObjectStatus, planning: Planning): ObjectStatus {
  const tried = withRetryState(status, planning);
  const resources = planning.findings.finalized.get(RETIRED);
  const change = resources && !resources.isStale ? tried.change : undefined;
  return { ...(tried.health.state === 'stalled' ? left(status.ref, tried.health.message) : tried), change };
}

/** For when all else is ready. What cannot be deleted is a notice, and holds nothing up. */
export function planRetiring(ours: readonly ObjectStatus[], planning: Planning): ObjectStatus[] {
  const { target, baseline } = planning;
  const unreadable = (target.index.retire ?? []).flatMap((ref) => {
    const failure = baseline.snapshot.cluster.unreadable(ref);
    return failure ? left(ref, `it cannot be read (${failure})`) : [];
  });
  const planned = retireesIn(baseline.snapshot, target).map((retiree) => planOne(retiree, planning));
  const needed = planned.some(isGoing) ? whyNeededAmong(ours, planned, planning) : new Map<string, string>();
  const settled = inRemovalOrder(planned, []).map((status) => {
    const because = needed.get(status.identity);
    return because ? left(status.ref, because) : inItsTime(status, planning);
  });
  return [...unreadable, ...settled];
}
