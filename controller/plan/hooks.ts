/** Gives each operator's hooks their turn: one event before its objects are written, and one after they are ready. */
import type { IndexedObject, Stage } from '../../core/generated/index.ts';
import type { HookRun, InventoryRecord } from '../../core/generated/inventory.ts';
import { uidOf } from '../../core/kube/metadata.ts';
import { identityOf } from '../../core/kube/object.ts';
import { objectOf } from '../../core/payload/facts.ts';
import { hasPolicy, hooksOf, runsToCompletion } from '../../core/payload/hooks.ts';
import { identityIn, layoutOf } from '../../core/payload/layout.ts';
import { isWanted } from '../compare/changes.ts';
import { operatorsWithHooks, runFor } from '../compare/hook-runs.ts';
import type { ObjectStatus } from '../model/change.ts';
import type { StagePlan } from '../model/plan.ts';
import { cleanUp, creation, deletion, execute, mayDelete, provide, type HookTurn } from './hook-turn.ts';
import { REPLACED, SUCCEEDED } from './hook-turn.ts';
import type { Planning } from './turn.ts';

export type HookPlan = { readonly statuses: readonly ObjectStatus[]; readonly runs: readonly HookRun[] };

type When = 'pre' | 'post';
type Progress = { readonly statuses: readonly ObjectStatus[]; readonly run: HookRun };

const passed = (run: HookRun): HookRun => ({ ...run, next: run.next === 'pre' ? 'post' : 'none', done: [] });

/** Writes the hooks in their order, up to the first Job or Pod that has not succeeded. */
function inOrder(turns: readonly HookTurn[], start: HookRun): Progress {
  const statuses: ObjectStatus[] = [];
  const isReady = (): boolean => statuses.every(({ health }) => health.state === 'ready');
  let run = start;
  for (const turn of turns.filter(({ entry }) => !start.done.includes(identityIn(entry)))) {
    if (!runsToCompletion(turn.entry)) {
      statuses.push(provide(turn));
      continue;
    }
    if (!isReady()) break;
    const outcome = execute({ ...turn, run });
    statuses.push(outcome.status);
    run = outcome.run;
    if (!isReady()) break;
  }
  if (!isReady()) return { statuses, run };
  // The inventory says that all have succeeded before the first is deleted, so none is taken for missing.
  const deletions = turns.toReversed().flatMap(cleanUp);
  const done = turns.map(({ entry }) => identityIn(entry));
  return { statuses: deletions, run: deletions.length > 0 ? { ...run, done } : passed(run) };
}

/** `earlier` is what the forecast has for the event before, which the cluster does not show yet. */
function forecastOne(turn: HookTurn, earlier: readonly ObjectStatus[]): ObjectStatus[] {
  const { entry, run } = turn;
  if (run.done.includes(identityIn(entry))) return [];
  const before = earlier.findLast(({ identity, change }) => change && identity === identityIn(entry))?.change;
  if (before?.action === 'prune') return [creation(turn)];
  if (before) return runsToCompletion(entry) ? [deletion(turn, undefined, REPLACED), creation(turn)] : [];
  const status = runsToCompletion(entry) ? execute(turn).status : provide(turn);
  return status.change?.why === REPLACED ? [status, creation(turn)] : [status];
}

/** The whole event as it goes if every hook succeeds. */
function forecast(turns: readonly HookTurn[], run: HookRun, earlier: readonly ObjectStatus[]): Progress {
  const deletions = turns.toReversed().flatMap((turn) => {
    const { entry, planning } = turn;
    if (run.done.includes(identityIn(entry))) return cleanUp(turn);
    const object = planning.baseline.snapshot.cluster.get(entry) ?? objectOf(entry, planning.target);
    const goes = hasPolicy(entry, 'hook-succeeded') && !entry.generated && mayDelete(object, planning);
    return goes ? deletion(turn, uidOf(object), SUCCEEDED) : [];
  });
  return { statuses: [...turns.flatMap((turn) => forecastOne(turn, earlier)), ...deletions], run: passed(run) };
}

function planEvent(when: When, run: HookRun, planning: Planning, earlier: readonly ObjectStatus[] = []): Progress {
  if (run.next !== when) return { statuses: [], run };
  const event = `${when}-${run.action}` as const;
  const turns = hooksOf(planning.target, run.operator, event).map((entry) => ({ entry, event, run, planning }));
  return planning.waitMode === 'forecast' ? forecast(turns, run, earlier) : inOrder(turns, run);
}

const joined = (all: readonly Progress[]): HookPlan => ({
  statuses: all.flatMap(({ statuses }) => statuses),
  runs: all.map(({ run }) => run),
});

/** A hook may read the stage's kinds, so it waits for `crds` as a workload would. */
export function planPreHooks(
  stage: Stage,
  isDue: boolean,
  crds: readonly ObjectStatus[],
  planning: Planning,
): HookPlan {
  const { snapshot } = planning.baseline;
  const operators = isDue ? operatorsWithHooks(planning.target, snapshot.installation) : [];
  const own = operators.filter((operator) => operator.stage === stage.name);
  const runs = own.map(({ name }) => runFor(name, planning.target, snapshot));
  const isHeld = (run: HookRun): boolean =>
    planning.waitMode !== 'forecast' && crds.some(({ operator, hasFailed }) => operator === run.operator && hasFailed);
  return joined(runs.map((run) => (isHeld(run) ? { statuses: [], run } : planEvent('pre', run, planning))));
}

export function waitsForHooks(entry: IndexedObject, { runs }: HookPlan): boolean {
  return runs.some(({ operator, next }) => operator === entry.operator && next === 'pre');
}

/** A custom resource need only have been tried: a hook may be what makes it ready, or gives its webhook a CA. */
function clearsTheWay({ health, phase, isApplied, hasFailed }: ObjectStatus, { waitMode }: Planning): boolean {
  if (waitMode === 'forecast' || health.state === 'ready') return true;
  if (phase === 'resources') return (isApplied ?? hasFailed) === true;
  return waitMode === 'no-wait' && isApplied === true;
}

/** `objects` are all others of the stage. */
export function planPostHooks(before: HookPlan, objects: readonly ObjectStatus[], planning: Planning): HookPlan {
  const isDue = ({ operator }: HookRun): boolean =>
    objects.every((status) => status.operator !== operator || clearsTheWay(status, planning));
  return joined(
    before.runs.map((run) => (isDue(run) ? planEvent('post', run, planning, before.statuses) : { statuses: [], run })),
  );
}

/** What the inventory keeps. An operator that is disabled or dropped starts with an install when it comes back. */
export function hookRunsOf(stages: readonly StagePlan[], { target, baseline }: Planning): HookRun[] | undefined {
  const { installation, inventory } = baseline.snapshot;
  const known = [...stages.flatMap(({ hookRuns = [] }) => hookRuns), ...(inventory.hookRuns ?? [])];
  const runs = operatorsWithHooks(target, installation).flatMap(
    ({ name }) => known.find(({ operator }) => operator === name) ?? [],
  );
  return runs.length > 0 ? runs : undefined;
}

/** What a hook has left stays as it is, for as long as the target has that hook. Undefined for any other record. */
export function asRestingHook(record: InventoryRecord, { target, baseline }: Planning): InventoryRecord | undefined {
  const { snapshot } = baseline;
  const entry = layoutOf(target).hooks.find((hook) => identityIn(hook) === identityOf(record));
  if (!entry || !isWanted({ entry, payload: target }, snapshot)) return undefined;
  const isThere = snapshot.cluster.get(entry) ?? snapshot.cluster.unreadable(entry);
  const revived = { released: undefined, provisional: undefined, keepMark: undefined, stray: undefined };
  return isThere ? { ...record, ...revived, hook: true, revision: target.index.digest } : undefined;
}
