import type { OperatorStatus, StageStatus } from '../../core/generated/installation.ts';
import { isWorkload } from '../../core/kube/kinds.ts';
import { groupBy, summarize, unique } from '../../core/lists.ts';
import { isEnabled } from '../compare/overrides.ts';
import { isSettledAt } from '../compare/target.ts';
import type { ObjectStatus } from '../model/change.ts';
import { DEADLINE_EXCEEDED, worstOf, type Health } from '../model/health.ts';
import type { Installation } from '../model/installation.ts';
import { isFrozen, objectsOf, REQUESTED, type Plan, type StagePlan } from '../model/plan.ts';

export type StageProgress = StageStatus & { readonly reason: string };

const isReady = ({ health }: ObjectStatus): boolean => health.state === 'ready';

/** The worst that each operator has to say, of the operators that are worst off. */
export function troubleIn(objects: readonly ObjectStatus[]): Pick<StageProgress, 'state' | 'reason' | 'message'> {
  const worst = worstOf(objects.map((object) => object.health));
  const peers = objects.filter(({ health }) => health.state === worst.state);
  const messages = [...groupBy(peers, (object) => object.operator)].flatMap(([operator, same]) => {
    const health = worstOf(same.map((object) => object.health));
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

function notYetReady(objects: readonly ObjectStatus[]): string {
  const unready = objects.filter((object) => !isReady(object));
  const active = unready.filter(({ health }) => health.state !== 'queued');
  const names = unique((active.length > 0 ? active : unready).map(({ operator, ref }) => operator ?? ref.name));
  return `${summarize(names)} not yet ready`;
}

export function stageProgress(plan: Plan): StageProgress[] {
  const { hold, stages, foundation, target } = plan;
  const isSettled = isSettledAt(target, plan.inventory);
  const blocker = stages.find(({ isOpen, isPassed }) => isOpen && !isPassed);
  const ahead = foundation.every(isReady) ? blocker?.objects : foundation;

  const progressOf = (
    { isOpen, objects }: StagePlan,
    place: number,
  ): Pick<StageProgress, 'state' | 'reason' | 'message'> => {
    // Once everything is installed, each stage answers for itself.
    if (isOpen || isSettled) return troubleIn(objects);
    if (hold && isFrozen(hold)) return { state: 'Pending', reason: hold.reason, message: 'Not started' };
    if (ahead) return { state: 'Pending', reason: 'Waiting', message: notYetReady(ahead) };
    return hold?.openStages === place
      ? { state: 'Held', reason: REQUESTED, message: hold.message }
      : { state: 'Pending', reason: 'Waiting', message: 'Not started' };
  };
  return stages.map((stage, place) => ({ ...stage.stage, ...progressOf(stage, place) }));
}

type OperatorState = Pick<OperatorStatus, 'state' | 'message'>;

function stateOf(health: Health): OperatorState {
  if (health.state === 'ready') return { state: 'Complete', message: 'Complete' };
  if (health.state !== 'stalled') return { state: 'Progressing', message: health.message };
  return { state: health.reason === DEADLINE_EXCEEDED ? DEADLINE_EXCEEDED : 'Failed', message: health.message };
}

/** Undefined once the stage has begun. */
function stateBefore(stage: string, stages: readonly StageProgress[], { hold }: Plan): OperatorState | undefined {
  const place = stages.findIndex(({ name }) => name === stage);
  const progress = stages[place];
  if (progress?.state !== 'Held' && progress?.state !== 'Pending') return undefined;
  const isHeld = place >= (hold?.openStages ?? Infinity);
  return isHeld ? { state: 'Held', message: 'Held as asked' } : { state: 'Pending', message: progress.message };
}

export function operatorProgress(
  plan: Plan,
  stages: readonly StageProgress[],
  { spec }: Installation,
): OperatorStatus[] {
  const { inventory } = plan;
  const objects = groupBy(objectsOf({ ...plan, leaving: [] }), (object) => object.operator);
  const written = inventory.objects.filter((record) => record.uid && !record.released);
  const records = groupBy(written, (record) => record.operator);

  return plan.target.index.operators.map(({ name, stage }): OperatorStatus => {
    if (!isEnabled(spec, name, plan.target)) return { name, stage, state: 'Disabled', message: 'Disabled' };
    const own = records.get(name) ?? [];
    const revision = (own.find(isWorkload) ?? own.find((record) => record.phase !== 'crds'))?.revision;
    const version = inventory.revisions.find(({ digest }) => digest === revision)?.version;
    const healths = (objects.get(name) ?? []).map((object) => object.health);
    return { name, stage, version, ...(stateBefore(stage, stages, plan) ?? stateOf(worstOf(healths))) };
  });
}
