import { CRD, isWorkload, SECRET } from '../../core/kube/kinds.ts';
import { describeRef, identityOf, isKind } from '../../core/kube/object.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { PHASES } from '../../core/payload/phases.ts';
import { trackedSecretsOf } from '../../core/payload/secret-use.ts';
import type { IndexedObject, Stage } from '../../core/generated/index.ts';
import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { queued, READY, worstOf } from '../model/health.ts';
import { identityIn, layoutOf } from '../../core/payload/layout.ts';
import { isEnabled } from '../compare/overrides.ts';
import { conversionHealth, conversionNotice } from '../compare/readiness.ts';
import { compareObject, subjectOf, type Judge, type ObjectStatus } from '../compare/object.ts';

/** `wait` is the real thing. `no-wait` waits only for what the next write needs, and `forecast` for nothing. */
export type WaitMode = 'wait' | 'no-wait' | 'forecast';

export type StagePlan = {
  readonly stage: Stage;
  /** Whether its turn has come. Until then its objects are only kept as they were. */
  readonly isOpen: boolean;
  /** Whether the next stage may follow. */
  readonly isPassed: boolean;
  readonly verdicts: readonly ObjectStatus[];
};

export type Walk = { readonly target: Payload; readonly judge: Judge; readonly waitMode: WaitMode };

/** Repairs an object from the revision that it was last written from. */
export function keep(record: InventoryRecord, judge: Judge): ObjectStatus {
  const identity = identityOf(record);
  const payload = judge.revisions.get(record.revision);
  const entry = payload && layoutOf(payload).byIdentity.get(identity);
  if (payload && entry) return compareObject({ entry, payload }, judge);
  const message = `the stored copy of payload ${record.revision.slice(0, 12)} is missing, so its objects are not repaired`;
  return { ...subjectOf(record), identity, record, health: READY, notice: { reason: 'RevisionMissing', message } };
}

/** Moves an object to the target, unless it is a CRD that a rollback leaves at its newer schema. */
export function advance(entry: IndexedObject, { target, judge }: Walk): ObjectStatus {
  const record = judge.records.get(identityIn(entry));
  const mayLoseData = judge.installation.spec.allowDataLoss?.includes(entry.name);
  if (record?.keptFor !== target.index.digest || mayLoseData) return compareObject({ entry, payload: target }, judge);
  const message =
    `CRD ${entry.name} stays at its newer schema, because stored resources do not fit that of ` +
    `${target.index.version}. To go back all the same, add it to spec.allowDataLoss`;
  const place = subjectOf(entry, layoutOf(target).stageOf(entry));
  return { ...keep(record, judge), ...place, notice: { reason: 'NewerSchemaKept', message } };
}

/** For an object whose turn has not come. */
export function defer(entry: IndexedObject, { target, judge }: Walk): ObjectStatus {
  const identity = identityIn(entry);
  const record = judge.records.get(identity);
  const place = { ...subjectOf(entry, layoutOf(target).stageOf(entry)), identity };
  const health = queued(`${describeRef(entry)} waits for its turn`);
  const isUnwritten = record?.uid === undefined && !judge.cluster.get(entry);
  if (!record || record.released || isUnwritten) return { ...place, record, health };
  const verdict = { ...keep(record, judge), ...place };
  const isCurrent = [record.revision, record.keptFor].includes(target.index.digest);
  return isCurrent ? verdict : { ...verdict, health };
}

export function passes(verdicts: readonly ObjectStatus[], waitMode: WaitMode): boolean {
  if (waitMode === 'wait') return verdicts.every(({ health }) => health.state === 'ready');
  return waitMode === 'forecast' || !verdicts.some((verdict) => verdict.hasFailed);
}

/** A workload is not changed before what it builds on: its operator's earlier objects, and the Secrets it reads. */
function inTurn(verdicts: readonly ObjectStatus[], { judge, waitMode }: Walk): ObjectStatus[] {
  if (waitMode === 'forecast') return [...verdicts];
  const failing = verdicts.filter((verdict) => verdict.hasFailed);
  const secrets = new Set(verdicts.filter(({ ref, step }) => step && isKind(ref, SECRET)).map((v) => v.identity));
  return verdicts.map((verdict) => {
    const { step, operator, phase } = verdict;
    if (!step || step.action === 'repair' || step.action === 'prune') return verdict;
    const { object, payload } = step.desired;
    const followsFailure = failing.some(
      (v) => v.operator === operator && PHASES.indexOf(v.phase) < PHASES.indexOf(phase),
    );
    const followsSecret =
      object && isWorkload(object) && trackedSecretsOf(object, payload).some((ref) => secrets.has(identityOf(ref)));
    if (!followsFailure && !followsSecret) return verdict;
    const health = queued(`${describeRef(verdict.ref)} waits for its turn`);
    return { ...verdict, step: undefined, record: judge.records.get(verdict.identity), health };
  });
}

function withConversion(verdict: ObjectStatus, { target, judge }: Walk): ObjectStatus {
  const entry = layoutOf(target).byIdentity.get(verdict.identity);
  const live = judge.cluster.get(verdict.ref);
  if (!entry || !live || !isKind(entry, CRD) || verdict.record?.revision !== target.index.digest) return verdict;
  const isRunning = isEnabled(judge.installation.spec, entry.operator);
  if (!isRunning) return { ...verdict, notice: verdict.notice ?? conversionNotice(live) };
  const health = conversionHealth(live, { entry, payload: target }, judge.cluster);
  return { ...verdict, health: worstOf([verdict.health, health]) };
}

/** Three waves, each once the one before is ready: the operators, their webhooks, and their custom resources. */
export function planStage(stage: Stage, entries: readonly IndexedObject[], isOpen: boolean, walk: Walk): StagePlan {
  const { waitMode } = walk;
  const wave = (isDue: boolean, belongs: (entry: IndexedObject) => boolean): ObjectStatus[] =>
    entries.filter(belongs).map((entry) => (isDue ? advance(entry, walk) : defer(entry, walk)));

  const setup = inTurn(
    wave(isOpen, ({ phase }) => phase !== 'webhooks' && phase !== 'resources'),
    walk,
  );
  const webhooks = wave(isOpen && passes(setup, waitMode), ({ phase }) => phase === 'webhooks');
  const running = [...setup.map((verdict) => withConversion(verdict, walk)), ...webhooks];

  const isDue = isOpen && passes(running, waitMode);
  const verdicts = [...running, ...wave(isDue, ({ phase }) => phase === 'resources')];
  return { stage, isOpen, isPassed: isOpen && passes(verdicts, waitMode), verdicts };
}
