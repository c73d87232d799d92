import type { InstallationStatus, Notice, OperatorStatus } from '../../core/generated/installation.ts';
import type { RolloutStatus } from '../../core/generated/rollout.ts';
import { groupBy, unique } from '../../core/lists.ts';
import { stageCondition } from '../../core/names.ts';
import { suggest } from '../../core/problems.ts';
import { unusedEntries } from '../compare/ignored.ts';
import { unmirroredImages } from '../compare/mirrors.ts';
import { unmatchedSettings } from '../compare/site-patches.ts';
import { annotationFault, isSettledAt, knownVersions } from '../compare/target.ts';
import type { Installation } from '../model/installation.ts';
import { isFrozen, objectsOf, PAUSED_MESSAGE, REQUESTED, type Plan, type RolloutProgress } from '../model/plan.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { clipped, findCondition, draft, toConditions, type DraftCondition } from './conditions.ts';
import { idleOperators, withIdle } from './idle-operators.ts';
import { operatorProgress, stageProgress, troubleIn, type StageProgress } from './progress.ts';

/** The one answer that Ready, Reconciling, Stalled and Paused are views of. */
export type Outcome = {
  readonly state: 'Ready' | 'Reconciling' | 'Stalled' | 'Paused';
  readonly reason: string;
  readonly message: string;
};

const NOTICES_PER_REASON = 50;
const SUSPENDED = 'Suspended. Set spec.suspend to false to resume';

function outcomeOf(plan: Plan, stages: readonly StageProgress[]): Outcome {
  const { hold, recordFailure } = plan;
  if (recordFailure) return { ...recordFailure, state: 'Stalled' };
  if (hold && isFrozen(hold)) return { ...hold, state: hold.cause === 'fault' ? 'Stalled' : 'Reconciling' };

  const parts = [troubleIn(plan.foundation), ...stages, troubleIn(plan.leaving)];
  const first = parts.find(({ state }) => state === 'Stalled') ?? parts.find(({ state }) => state !== 'Ready');
  if (first?.state === 'Stalled') return { ...first, state: 'Stalled' };
  if (first && waitsOnlyForSuspended(plan)) return { ...first, state: 'Paused', reason: 'Suspended' };
  if (first) return { ...first, state: first.state === 'Held' ? 'Paused' : 'Reconciling' };
  return endOf(plan);
}

function waitsOnlyForSuspended(plan: Plan): boolean {
  const awaited = objectsOf(plan).filter(({ health }) => health.state === 'waiting');
  return awaited.length > 0 && awaited.every(({ isSuspended }) => isSuspended);
}

/** After a rollback that nobody asked for, the cluster does not run what was asked for, and so is not Ready. */
function endOf({ target, inventory }: Plan): Outcome {
  const { abandoned } = inventory;
  if (abandoned && isSettledAt(target, inventory)) {
    const message = `Version ${abandoned.version} stalled, so ${target.index.version} runs again. "bindata upgrade" tries once more. The cause was: ${abandoned.cause}`;
    return { state: 'Stalled', reason: 'RolledBack', message };
  }
  return isSettledAt(target, inventory)
    ? { state: 'Ready', reason: 'Ready', message: `Version ${target.index.version} is ready` }
    : { state: 'Reconciling', reason: 'Progressing', message: `Finishing version ${target.index.version}` };
}

function outcomeConditions({ state, reason, message }: Outcome, isSuspended: boolean): DraftCondition[] {
  const ready =
    isSuspended && state !== 'Ready'
      ? draft('Ready', false, 'Suspended', `${SUSPENDED}. ${message}`)
      : draft('Ready', state === 'Ready', reason, message);
  const view = (type: Outcome['state']): DraftCondition =>
    state === type && !isSuspended ? draft(type, true, reason, message) : draft(type, false, `Not${type}`, '');
  const paused = isSuspended ? draft('Paused', true, 'Suspended', SUSPENDED) : view('Paused');
  return [ready, view('Reconciling'), view('Stalled'), paused];
}

function infrastructureCondition(
  plan: Plan,
  stages: readonly StageProgress[],
  operators: readonly OperatorStatus[],
): DraftCondition {
  const unready = stages.filter((stage) => stage.infrastructure && stage.state !== 'Ready').map((stage) => stage.name);
  if (unready.length === 0) {
    const isPaused = stages.some((stage) => stage.state === 'Held') && plan.hold?.isPause;
    return draft('InfrastructureReady', true, 'Ready', isPaused ? PAUSED_MESSAGE : 'Infrastructure ready');
  }
  const names = operators
    .filter(({ stage, state }) => unready.includes(stage) && state !== 'Complete' && state !== 'Disabled')
    .map((operator) => operator.name);
  const message = `Infrastructure in progress - waiting for: ${(names.length > 0 ? names : unready).join(', ')}`;
  return draft('InfrastructureReady', false, REQUESTED, message);
}

function conditionOfStage({ name, state, reason, message }: StageProgress, { hold }: Plan): DraftCondition {
  // A pause says nothing about the stages after it, whereas a gate is the next stage's own reason.
  const isUnknown = state === 'Pending' || (state === 'Held' && hold?.isPause);
  return draft(stageCondition(name), isUnknown ? undefined : state === 'Ready', reason, message);
}

function noticesOf(plan: Plan, { revisions, installation }: Snapshot): Notice[] {
  const known = unique([...revisions.values()].flatMap(({ index }) => index.operators.map(({ name }) => name)));
  const unknown = Object.keys(installation.spec.operators ?? {}).filter((name) => !known.includes(name));
  const fault = plan.hold ? undefined : annotationFault(installation, plan.target.index.stages);
  const notices = [
    ...unknown.map((name) => ({
      reason: 'UnknownOperator',
      message: `spec.operators.${name} names no operator of this payload. ${suggest(name, known)}`,
    })),
    ...(fault ? [{ reason: 'InvalidAnnotation', message: `${fault}. It will hold the next update` }] : []),
    ...unusedEntries(
      installation.spec,
      [...revisions.values()].flatMap(({ index }) => index.objects),
    ),
    ...unmirroredImages(installation.spec, plan.target),
    ...unmatchedSettings(installation.spec, [...revisions.values()]),
    ...plan.notices,
  ];
  return [...groupBy(notices, (notice) => notice.reason)].flatMap(([reason, same]) => {
    const messages = unique(same.map(({ message }) => clipped(message)));
    const rest = messages.length > NOTICES_PER_REASON ? [`and ${messages.length - NOTICES_PER_REASON} more`] : [];
    return [...messages.slice(0, NOTICES_PER_REASON), ...rest].map((message) => ({ reason, message }));
  });
}

function withOverrun(outcome: Outcome, { installation, now }: Snapshot, waitTimeoutMs: number): Outcome {
  const reconciling = findCondition(installation.status.conditions, 'Reconciling');
  const waitedMs = reconciling?.status === 'True' ? now - Date.parse(reconciling.lastTransitionTime) : 0;
  if (outcome.state !== 'Reconciling' || waitedMs <= waitTimeoutMs) return outcome;
  return {
    ...outcome,
    reason: 'StillWaiting',
    message: `${outcome.message} (waiting since ${reconciling?.lastTransitionTime})`,
  };
}

/** A wait longer than `waitTimeoutMs` is said to be so. */
export function statusOf(snapshot: Snapshot, plan: Plan, waitTimeoutMs: number): InstallationStatus {
  const { installation, bundledPayload, now } = snapshot;
  const { secrets, target, inventory } = plan;
  const stages = stageProgress(plan);
  const progress = operatorProgress(plan, stages, installation);
  const operators = withIdle(progress, idleOperators(target, snapshot));
  const outcome = withOverrun(outcomeOf(plan, stages), snapshot, waitTimeoutMs);
  const drafts = [
    ...outcomeConditions(outcome, installation.spec.suspend === true),
    infrastructureCondition(plan, stages, progress),
    ...stages.map((stage) => conditionOfStage(stage, plan)),
    draft('SecretsInSync', secrets.isInSync, secrets.isInSync ? 'InSync' : 'OutOfSync', secrets.message),
  ];
  return {
    observedGeneration: installation.generation,
    observedRequest: installation.requests?.at,
    namespace: installation.status.namespace ?? bundledPayload.index.namespace,
    availableVersion: bundledPayload.index.version,
    deployedVersion: inventory.revisions.find(({ digest }) => digest === inventory.deployed)?.version,
    targetVersion: target.index.version,
    knownVersions: knownVersions(inventory, bundledPayload),
    payloadDigest: bundledPayload.index.digest,
    reachedStage: inventory.reachedStage,
    stages: stages.map(({ name, infrastructure, state, message }) => ({
      name,
      infrastructure,
      state,
      message: clipped(message),
    })),
    operators: operators.map((operator) => ({ ...operator, message: clipped(operator.message) })),
    notices: noticesOf(plan, snapshot),
    history: inventory.history ?? [],
    secretHashes: secrets.hashes,
    secretVersions: secrets.versions,
    conditions: toConditions(drafts, installation.status.conditions, installation.generation, now),
  };
}

/** For when the state cannot even be read. Whatever was known before may no longer hold. */
export function faultStatus(
  { status, generation, requests }: Installation,
  outcome: Outcome,
  now: number,
): InstallationStatus {
  const known = outcomeConditions(outcome, false);
  const others = (status.conditions ?? []).filter(({ type }) => !known.some((drafted) => drafted.type === type));
  const drafts = [...known, ...others.map(({ type }) => draft(type, undefined, outcome.reason, 'See Ready'))];
  return {
    ...status,
    observedGeneration: generation,
    observedRequest: requests?.at,
    conditions: toConditions(drafts, status.conditions, generation, now),
  };
}

export function rolloutStatusOf(
  { rollout, state, reason, message, hashes }: RolloutProgress,
  now: number,
): RolloutStatus {
  const drafts = [
    draft('Ready', state === 'finished', reason, message),
    draft('Reconciling', state === 'queued' || state === 'running', reason, message),
    draft('Stalled', state === 'failed', reason, message),
  ];
  const conditions = toConditions(drafts, rollout.status.conditions, rollout.generation, now);
  return { observedGeneration: rollout.generation, secretHashes: hashes, conditions };
}
