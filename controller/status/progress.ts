import { isWorkload } from '../../core/kube/kinds.ts';
import { groupBy, summarize, unique } from '../../core/lists.ts';
import type { OperatorStatus, StageStatus } from '../../core/generated/installation.ts';
import { DEADLINE_EXCEEDED, worstOf } from '../model/health.ts';
import { isSettledAt, REQUESTED } from '../plan/hold.ts';
import { isEnabled } from '../compare/overrides.ts';
import { isFrozen, type Plan } from '../plan/plan.ts';
import type { Situation } from '../model/snapshot.ts';
import type { StagePlan } from '../plan/stages.ts';
import type { ObjectStatus } from '../compare/object.ts';

export type StageProgress = StageStatus & { readonly reason: string };

const isReady = ({ health }: ObjectStatus): boolean => health.state === 'ready';

/** The worst that each operator has to say, of the operators that are worst off. */
export function troubleIn(verdicts: readonly ObjectStatus[]): Pick<StageProgress, 'state' | 'reason' | 'message'> {
  const worst = worstOf(verdicts.map((verdict) => verdict.health));
  const peers = verdicts.filter(({ health }) => health.state === worst.state);
  const messages = [...groupBy(peers, (verdict) => verdict.operator)].flatMap(([operator, same]) => {
    const health = worstOf(same.map((verdict) => verdict.health));
    if (health.state === 'ready') return [];
    const namesItself = health.state === 'stalled' && health.reason === DEADLINE_EXCEEDED;
    return operator === undefined || namesItself ? health.message : `${operator}: ${health.message}`;
  });
  const message = summarize(messages, 5, '; ');
  if (worst.state === 'stalled') return { state: 'Stalled', reason: worst.reason, message };
  return worst.state === 'ready'
    ? { state: 'Ready', reason: 'Ready', message: 'Ready' }
    : { state: 'Progressing', reason: 'Progressing', message };
}

function notYetReady(verdicts: readonly ObjectStatus[]): string {
  const unready = verdicts.filter((verdict) => !isReady(verdict));
  const active = unready.filter(({ health }) => health.state !== 'queued');
  const names = unique((active.length > 0 ? active : unready).map(({ operator, ref }) => operator ?? ref.name));
  return `${summarize(names)} not yet ready`;
}

export function stageProgress(plan: Plan, situation: Situation): StageProgress[] {
  const { hold, stages, foundation, target } = plan;
  const isSettled = isSettledAt(target, situation);
  const blocker = stages.find(({ isOpen, isPassed }) => isOpen && !isPassed);
  const ahead = foundation.every(isReady) ? blocker?.verdicts : foundation;

  const progressOf = (
    { isOpen, verdicts }: StagePlan,
    place: number,
  ): Pick<StageProgress, 'state' | 'reason' | 'message'> => {
    // Once everything is installed, each stage answers for itself.
    if (isOpen || isSettled) return troubleIn(verdicts);
    if (hold && isFrozen(hold)) return { state: 'Pending', reason: hold.reason, message: 'Not started' };
    if (ahead) return { state: 'Pending', reason: 'Waiting', message: notYetReady(ahead) };
    return hold?.openStages === place
      ? { state: 'Held', reason: REQUESTED, message: hold.message }
      : { state: 'Pending', reason: 'Waiting', message: 'Not started' };
  };
  return stages.map((stage, place) => ({ ...stage.stage, ...progressOf(stage, place) }));
}

export function operatorProgress(plan: Plan, stages: readonly StageProgress[], situation: Situation): OperatorStatus[] {
  const { installation, inventory } = situation;
  const verdicts = groupBy([...plan.foundation, ...plan.stages.flatMap((stage) => stage.verdicts)], (v) => v.operator);
  const records = groupBy(
    inventory.objects.filter((record) => record.uid && !record.released),
    (r) => r.operator,
  );

  return plan.target.index.operators.map(({ name, stage }): OperatorStatus => {
    if (!isEnabled(installation.spec, name)) return { name, stage, state: 'Disabled', message: 'Disabled' };
    const own = records.get(name) ?? [];
    const revision = (own.find(isWorkload) ?? own.find((record) => record.phase !== 'crds'))?.revision;
    const base = { name, stage, version: inventory.revisions.find(({ digest }) => digest === revision)?.version };

    const place = stages.findIndex((progress) => progress.name === stage);
    const progress = stages[place];
    if (progress?.state === 'Held' || progress?.state === 'Pending') {
      const isHeld = place >= (plan.hold?.openStages ?? Infinity);
      return { ...base, state: isHeld ? 'Held' : 'Pending', message: isHeld ? 'Held as asked' : progress.message };
    }
    const health = worstOf((verdicts.get(name) ?? []).map((verdict) => verdict.health));
    if (health.state === 'ready') return { ...base, state: 'Complete', message: 'Complete' };
    if (health.state !== 'stalled') return { ...base, state: 'Progressing', message: health.message };
    return {
      ...base,
      state: health.reason === DEADLINE_EXCEEDED ? DEADLINE_EXCEEDED : 'Failed',
      message: health.message,
    };
  });
}
