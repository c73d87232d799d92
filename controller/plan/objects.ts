import type { IndexedObject } from '../../core/generated/index.ts';
import type { HookRun, InventoryRecord } from '../../core/generated/inventory.ts';
import { CRD, NAMESPACE } from '../../core/kube/kinds.ts';
import { identityOf, isKind } from '../../core/kube/object.ts';
import { groupBy } from '../../core/lists.ts';
import { identityIn, layoutOf } from '../../core/payload/layout.ts';
import { PHASES } from '../../core/payload/phases.ts';
import { isWanted } from '../compare/changes.ts';
import { isSuspended } from '../compare/overrides.ts';
import { establishment } from '../compare/readiness.ts';
import type { Change, ObjectStatus } from '../model/change.ts';
import { READY } from '../model/health.ts';
import { isFrozen, objectsOf, type Hold, type Objects, type StagePlan } from '../model/plan.ts';
import { makeRoom } from './held-ports.ts';
import { asRestingHook, hookRunsOf } from './hooks.ts';
import { planLeaving } from './prune.ts';
import { planRetiring } from './retire.ts';
import { passes, planStage } from './stages.ts';
import { unlessSuspended } from './suspended.ts';
import { advance, defer, type Planning } from './turn.ts';

export type ObjectPlan = Objects & {
  readonly changes: readonly Change[];
  /** What the inventory should hold before the changes are made. */
  readonly records: readonly InventoryRecord[];
  readonly hookRuns?: HookRun[];
  /** Whether the target is installed and ready, and nothing is left to prune. */
  readonly isFinished: boolean;
};

function partOf(
  entry: IndexedObject,
  { target, baseline }: Planning,
): 'foundation' | 'stages' | 'ignored' | 'unwanted' {
  const { snapshot, records } = baseline;
  if (entry.preinstalled && !snapshot.writesPreinstalled) return 'ignored';
  if (!isWanted({ entry, payload: target }, snapshot)) return 'unwanted';
  if (!isKind(entry, CRD)) return isKind(entry, NAMESPACE) ? 'foundation' : 'stages';
  // Operators watch each other's kinds, so a new CRD does not wait for its stage.
  const record = records.get(identityIn(entry));
  const isNew = snapshot.cluster.get(entry)
    ? record?.revision === target.index.digest && establishment(entry.name, snapshot.cluster) !== READY
    : record?.uid === undefined;
  return isNew ? 'foundation' : 'stages';
}

function planStages(entries: readonly IndexedObject[], openStages: number, planning: Planning): StagePlan[] {
  const byStage = groupBy(entries, layoutOf(planning.target).stageOf);
  const stages: StagePlan[] = [];
  for (const [place, stage] of planning.target.index.stages.entries()) {
    const isOpen = place < openStages && (stages.at(-1)?.isPassed ?? true);
    stages.push(planStage(stage, byStage.get(stage.name) ?? [], isOpen, planning));
  }
  return stages;
}

/** Gives every object its turn: the foundation, then the stages as far as they are open, and then pruning. */
export function planObjects(hold: Hold | undefined, planning: Planning): ObjectPlan {
  const { target, waitMode, baseline } = planning;
  const parts = groupBy(layoutOf(target).entries, (entry) => partOf(entry, planning));
  const foundation = (parts.get('foundation') ?? []).map((it) => (isFrozen(hold) ? defer : advance)(it, planning));
  const permitted = hold ? (hold.openStages ?? 0) : Infinity;
  const planned = planStages(parts.get('stages') ?? [], passes(foundation, waitMode) ? permitted : 0, planning);

  const unhindered = objectsOf({ foundation, stages: planned, leaving: [] });
  const isThrough = !hold && passes(unhindered, waitMode === 'forecast' ? waitMode : 'wait');
  const [wanted, ignored] = [
    new Set(unhindered.map((it) => it.identity)),
    new Set(parts.get('ignored')?.map(identityIn)),
  ];
  const rest = [...baseline.records.values()].filter((record) => !wanted.has(identityOf(record)));
  const untouched = new Map(rest.map((it) => [it, ignored.has(identityOf(it)) ? it : asRestingHook(it, planning)]));
  const unwanted = rest.filter((record) => !untouched.get(record));
  const progress = { staying: unhindered, stages: planned, isThrough };
  const room = makeRoom(unwanted, progress, planning);
  const withRoom = (objects: readonly ObjectStatus[]): ObjectStatus[] =>
    objects.map((status) => unlessSuspended(room.statuses.get(status.identity) ?? status, planning));
  const stages = planned.map((stage) => ({ ...stage, objects: withRoom(stage.objects) }));
  const [staying, pruned] = [withRoom(unhindered), withRoom(planLeaving(unwanted, progress, planning))];
  const leaving = [...pruned, ...(isThrough ? planRetiring(staying, planning) : [])];

  // A webhook that is gone from its operator must not outlast the server that answered it.
  const isUrgent = ({ phase, identity }: ObjectStatus): boolean =>
    (phase === 'webhooks' && !isThrough) || room.statuses.has(identity);
  // With no wait between stages, one stage's webhooks would block the next one's writes before they can answer.
  const writes =
    waitMode === 'no-wait' ? staying.toSorted((a, b) => PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase)) : staying;
  const ordered = [...leaving.filter(isUrgent), ...writes, ...leaving.filter((status) => !isUrgent(status))];
  return {
    foundation,
    stages,
    leaving,
    changes: [
      ...room.first.filter(({ operator }) => !isSuspended(baseline.snapshot.installation.spec, operator)),
      ...ordered.flatMap(({ change }) => change ?? []),
    ],
    records: [
      ...[...staying, ...leaving].flatMap(({ record }) => record ?? []),
      ...rest.flatMap((record) => untouched.get(record) ?? []),
    ],
    hookRuns: hookRunsOf(stages, planning),
    isFinished: isThrough && passes(leaving, 'wait'),
  };
}
