import { CRD, NAMESPACE } from '../../core/kube/kinds.ts';
import { groupBy } from '../../core/lists.ts';
import { identityOf, isKind } from '../../core/kube/object.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { PHASES } from '../../core/payload/phases.ts';
import { isRetained } from '../../core/kube/retention.ts';
import type { IndexedObject } from '../../core/generated/index.ts';
import type { Inventory, InventoryRecord } from '../../core/generated/inventory.ts';
import { planSecrets, type SecretPlan } from './secrets/rotation.ts';
import { READY } from '../model/health.ts';
import { holdOf, isSettledAt, type Hold } from './hold.ts';
import { identityIn, layoutOf } from '../../core/payload/layout.ts';
import { isEnabled } from '../compare/overrides.ts';
import { inRemovalOrder, judgeRemoval } from './prune.ts';
import { establishment } from '../compare/readiness.ts';
import type { Situation } from '../model/snapshot.ts';
import { advance, defer, keep, passes, planStage, type WaitMode, type StagePlan, type Walk } from './stages.ts';
import type { Step, ObjectStatus } from '../compare/object.ts';

/** What can be done now, and how everything stands. `plan` prints it, the executor runs it, and status is read from it. */
export type Plan = {
  readonly target: Payload;
  readonly hold?: Hold;
  /** Namespaces and new CRDs, which come before every stage. */
  readonly foundation: readonly ObjectStatus[];
  readonly stages: readonly StagePlan[];
  /** Objects that are no longer wanted. */
  readonly leaving: readonly ObjectStatus[];
  readonly secrets: SecretPlan;
  readonly steps: readonly Step[];
  /** To be stored before the first step, so that a crash loses track of nothing. */
  readonly inventory: Inventory;
};

export function verdictsOf(plan: Pick<Plan, 'foundation' | 'stages' | 'leaving'>): ObjectStatus[] {
  return [...plan.foundation, ...plan.stages.flatMap((stage) => stage.verdicts), ...plan.leaving];
}

/** Whether the hold keeps the Installation on the course that it was on before. */
export const isFrozen = (hold: Hold | undefined): boolean => hold !== undefined && hold.openStages === undefined;

export function makePlan(situation: Situation, waitMode: WaitMode): Plan {
  const { inventory, wanted, image } = situation;
  const hold = holdOf(situation);
  const target = (isFrozen(hold) ? situation.revisions.get(inventory.target ?? '') : undefined) ?? wanted ?? image;
  const records = new Map(inventory.objects.map((record) => [identityOf(record), record]));
  const secrets = planSecrets(situation, target);
  const judge = { ...situation, records, stamp: secrets.stamp, isForecast: waitMode === 'forecast' };
  const walk: Walk = { target, judge, waitMode };

  const { entries, stageOf } = layoutOf(target);
  const parts = groupBy(entries, (entry) => partOf(entry, walk));
  const foundation = (parts.get('foundation') ?? []).map((entry) => (isFrozen(hold) ? defer : advance)(entry, walk));
  const byStage = groupBy(parts.get('stages') ?? [], stageOf);
  const openStages = hold ? (hold.openStages ?? 0) : Infinity;
  const stages: StagePlan[] = [];
  for (const [n, stage] of target.index.stages.entries()) {
    const isOpen = n < openStages && (stages.at(-1)?.isPassed ?? passes(foundation, waitMode));
    stages.push(planStage(stage, byStage.get(stage.name) ?? [], isOpen, walk));
  }

  const staying = verdictsOf({ foundation, stages, leaving: [] });
  const isThrough = !hold && passes(staying, waitMode === 'forecast' ? waitMode : 'wait');
  const ignored = new Set(parts.get('ignored')?.map(identityIn));
  const judged = new Set(staying.map((verdict) => verdict.identity));
  const rest = inventory.objects.filter((record) => !judged.has(identityOf(record)));
  const unwanted = inRemovalOrder(
    rest.filter((record) => !ignored.has(identityOf(record))),
    target.index.stages,
  );
  const leaving = unwanted.map((record) => judgeLeaving(record, stages, isThrough, walk));

  const verdicts = [...staying, ...leaving];
  const objects = [
    ...verdicts.flatMap(({ record }) => record ?? []),
    ...rest.filter((r) => ignored.has(identityOf(r))),
  ];
  const isFinished = isThrough && passes(leaving, 'wait');
  const course = isFrozen(hold) ? {} : courseOf(situation, target, stages, isFinished);
  // A webhook that is gone from its operator must not outlast the server that answered it.
  const isUrgent = ({ phase }: ObjectStatus): boolean => phase === 'webhooks' && !isThrough;
  // With no wait between stages, one stage's webhooks would block the next one's writes before they can answer.
  const writes =
    waitMode === 'no-wait' ? staying.toSorted((a, b) => PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase)) : staying;
  const ordered = [...leaving.filter(isUrgent), ...writes, ...leaving.filter((verdict) => !isUrgent(verdict))];
  const steps = ordered.flatMap(({ step }) => step ?? []);
  const next = {
    ...inventory,
    ...course,
    orphaned: undefined,
    secrets: secrets.seen,
    objects: inStoredOrder(objects, inventory),
  };
  return { target, hold, foundation, stages, leaving, secrets, steps, inventory: next };
}

function partOf(entry: IndexedObject, { target, judge }: Walk): 'foundation' | 'stages' | 'ignored' | 'unwanted' {
  const { cluster, installation, records } = judge;
  if (entry.preinstalled && !judge.writesPreinstalled) return 'ignored';
  if (isKind(entry, NAMESPACE)) return 'foundation';
  if (isKind(entry, CRD)) {
    // Operators watch each other's kinds, so even a held or disabled operator's CRDs have to exist.
    const record = records.get(identityIn(entry));
    const isNew = cluster.get(entry)
      ? record?.revision === target.index.digest && establishment(entry.name, cluster) !== READY
      : record?.uid === undefined;
    return isNew ? 'foundation' : 'stages';
  }
  if ([entry.operator, ...(entry.sharedWith ?? [])].some((name) => isEnabled(installation.spec, name))) return 'stages';
  return isRetained(entry) ? 'ignored' : 'unwanted';
}

/** An object that has left the payload is still repaired until the whole update is through. */
function judgeLeaving(
  record: InventoryRecord,
  stages: readonly StagePlan[],
  isThrough: boolean,
  walk: Walk,
): ObjectStatus {
  const { target, judge } = walk;
  // An object of the target gets here only if its operator is disabled.
  const isDisabled =
    layoutOf(target).byIdentity.has(identityOf(record)) || !isEnabled(judge.installation.spec, record.operator);
  const stage = target.index.operators.find(({ name }) => name === record.operator)?.stage;
  const isStaleWebhook = record.phase === 'webhooks' && stages.some((plan) => plan.isOpen && plan.stage.name === stage);
  const isDue = isThrough || isDisabled || isStaleWebhook || record.released || isSettledAt(target, judge);
  if (isDue || record.uid === undefined) return judgeRemoval(record, judge);
  return { ...keep(record, judge), health: READY };
}

/** How far the Installation has come. */
function courseOf(
  situation: Situation,
  target: Payload,
  stages: readonly StagePlan[],
  isFinished: boolean,
): Partial<Inventory> {
  const { digest } = target.index;
  if (isFinished || isSettledAt(target, situation)) {
    return { target: digest, deployed: digest, settled: true, reachedStage: undefined };
  }
  const before = situation.inventory.target === digest ? situation.inventory.reachedStage : undefined;
  const reached = stages.findLast(({ isOpen, stage }) => isOpen || stage.name === before);
  return { target: digest, settled: false, reachedStage: reached?.stage.name };
}

/** A mere change of order must not cause a write. */
function inStoredOrder(records: readonly InventoryRecord[], stored: Inventory): InventoryRecord[] {
  const place = new Map(stored.objects.map((record, n) => [identityOf(record), n]));
  const ranked = records.map((record) => ({ record, rank: place.get(identityOf(record)) ?? stored.objects.length }));
  return ranked.toSorted((a, b) => a.rank - b.rank).map(({ record }) => record);
}
