import { groupBy, unique } from '../../core/lists.ts';
import { stageCondition } from '../../core/names.ts';
import { suggest } from '../../core/problems.ts';
import type { InstallationStatus, Notice, OperatorStatus } from '../../core/generated/installation.ts';
import type { RolloutStatus } from '../../core/generated/rollout.ts';
import { annotationFault, isSettledAt, knownVersions, PAUSED_MESSAGE, REQUESTED } from '../plan/hold.ts';
import { isFrozen, verdictsOf, type Plan } from '../plan/plan.ts';
import type { Situation } from '../model/snapshot.ts';
import type { RolloutVerdict } from '../plan/secrets/rollouts.ts';
import type { Installation } from '../model/installation.ts';
import { clipped, findCondition, finding, toConditions, type Finding } from './conditions.ts';
import { operatorProgress, stageProgress, troubleIn, type StageProgress } from './progress.ts';

/** The one answer that Ready, Reconciling, Stalled and Paused are views of. */
export type Outcome = {
  readonly state: 'Ready' | 'Reconciling' | 'Stalled' | 'Paused';
  readonly reason: string;
  readonly message: string;
};

export type Extras = {
  readonly notices: readonly Notice[];
  /** A wait longer than this is said to be so. */
  readonly waitTimeoutMs: number;
};

const NOTICES_PER_REASON = 50;
const SUSPENDED = 'Suspended. Set spec.suspend to false to resume';

function outcomeOf(plan: Plan, stages: readonly StageProgress[], situation: Situation): Outcome {
  const { hold, target } = plan;
  if (hold && isFrozen(hold)) return { ...hold, state: hold.cause === 'fault' ? 'Stalled' : 'Reconciling' };

  const parts = [troubleIn(plan.foundation), ...stages, troubleIn(plan.leaving)];
  const first = parts.find(({ state }) => state === 'Stalled') ?? parts.find(({ state }) => state !== 'Ready');
  if (first?.state === 'Stalled') return { ...first, state: 'Stalled' };
  if (first) return { ...first, state: first.state === 'Held' ? 'Paused' : 'Reconciling' };
  return isSettledAt(target, situation)
    ? { state: 'Ready', reason: 'Ready', message: `Version ${target.index.version} is ready` }
    : { state: 'Reconciling', reason: 'Progressing', message: `Finishing version ${target.index.version}` };
}

function outcomeFindings({ state, reason, message }: Outcome, isSuspended: boolean): Finding[] {
  const ready =
    isSuspended && state !== 'Ready'
      ? finding('Ready', false, 'Suspended', `${SUSPENDED}. ${message}`)
      : finding('Ready', state === 'Ready', reason, message);
  const view = (type: Outcome['state']): Finding =>
    state === type && !isSuspended ? finding(type, true, reason, message) : finding(type, false, `Not${type}`, '');
  const paused = isSuspended ? finding('Paused', true, 'Suspended', SUSPENDED) : view('Paused');
  return [ready, view('Reconciling'), view('Stalled'), paused];
}

function infrastructureFinding(
  plan: Plan,
  stages: readonly StageProgress[],
  operators: readonly OperatorStatus[],
): Finding {
  const unready = stages.filter((stage) => stage.infrastructure && stage.state !== 'Ready').map((stage) => stage.name);
  if (unready.length === 0) {
    const isPaused = stages.some((stage) => stage.state === 'Held') && plan.hold?.isPause;
    return finding('InfrastructureReady', true, 'Ready', isPaused ? PAUSED_MESSAGE : 'Infrastructure ready');
  }
  const names = operators
    .filter(({ stage, state }) => unready.includes(stage) && state !== 'Complete' && state !== 'Disabled')
    .map((operator) => operator.name);
  const message = `Infrastructure in progress - waiting for: ${(names.length > 0 ? names : unready).join(', ')}`;
  return finding('InfrastructureReady', false, REQUESTED, message);
}

function stageFinding({ name, state, reason, message }: StageProgress, { hold }: Plan): Finding {
  // A pause says nothing about the stages after it, whereas a gate is the next stage's own reason.
  const isUnknown = state === 'Pending' || (state === 'Held' && hold?.isPause);
  return finding(stageCondition(name), isUnknown ? undefined : state === 'Ready', reason, message);
}

function noticesOf(plan: Plan, situation: Situation, extras: Extras): Notice[] {
  const known = unique(
    [...situation.revisions.values()].flatMap(({ index }) => index.operators.map(({ name }) => name)),
  );
  const unknown = Object.keys(situation.installation.spec.operators ?? {}).filter((name) => !known.includes(name));
  const fault = plan.hold ? undefined : annotationFault(situation, plan.target.index.stages);
  const notices = [
    ...unknown.map((name) => ({
      reason: 'UnknownOperator',
      message: `spec.operators.${name} names no operator of this payload. ${suggest(name, known)}`,
    })),
    ...(fault ? [{ reason: 'InvalidAnnotation', message: `${fault}. It will hold the next update` }] : []),
    ...verdictsOf(plan).flatMap(({ notice }) => notice ?? []),
    ...extras.notices,
  ];
  return [...groupBy(notices, (notice) => notice.reason)].flatMap(([reason, same]) => {
    const messages = unique(same.map(({ message }) => clipped(message)));
    const rest = messages.length > NOTICES_PER_REASON ? [`and ${messages.length - NOTICES_PER_REASON} more`] : [];
    return [...messages.slice(0, NOTICES_PER_REASON), ...rest].map((message) => ({ reason, message }));
  });
}

function withOverrun(outcome: Outcome, { installation, now }: Situation, waitTimeoutMs: number): Outcome {
  const reconciling = findCondition(installation.status.conditions, 'Reconciling');
  const waitedMs = reconciling?.status === 'True' ? now - Date.parse(reconciling.lastTransitionTime) : 0;
  if (outcome.state !== 'Reconciling' || waitedMs <= waitTimeoutMs) return outcome;
  return {
    ...outcome,
    reason: 'StillWaiting',
    message: `${outcome.message} (waiting since ${reconciling?.lastTransitionTime})`,
  };
}

export function statusOf(plan: Plan, situation: Situation, extras: Extras): InstallationStatus {
  const { installation, inventory, image, now } = situation;
  const { secrets, target } = plan;
  const stages = stageProgress(plan, situation);
  const operators = operatorProgress(plan, stages, situation);
  const outcome = withOverrun(outcomeOf(plan, stages, situation), situation, extras.waitTimeoutMs);
  const findings = [
    ...outcomeFindings(outcome, installation.spec.suspend === true),
    infrastructureFinding(plan, stages, operators),
    ...stages.map((stage) => stageFinding(stage, plan)),
    finding('SecretsInSync', secrets.isInSync, secrets.isInSync ? 'InSync' : 'OutOfSync', secrets.message),
  ];
  return {
    observedGeneration: installation.generation,
    namespace: installation.status.namespace ?? image.index.namespace,
    availableVersion: image.index.version,
    deployedVersion: inventory.revisions.find(({ digest }) => digest === inventory.deployed)?.version,
    targetVersion: target.index.version,
    knownVersions: knownVersions(situation),
    payloadDigest: image.index.digest,
    reachedStage: inventory.reachedStage,
    stages: stages.map(({ name, infrastructure, state, message }) => ({
      name,
      infrastructure,
      state,
      message: clipped(message),
    })),
    operators: operators.map((operator) => ({ ...operator, message: clipped(operator.message) })),
    notices: noticesOf(plan, situation, extras),
    secretHashes: secrets.hashes,
    secretVersions: secrets.versions,
    conditions: toConditions(findings, installation.status.conditions, installation.generation, now),
  };
}

/** For when the state cannot even be read. Whatever was known before may no longer hold. */
export function faultStatus({ status, generation }: Installation, outcome: Outcome, now: number): InstallationStatus {
  const known = outcomeFindings(outcome, false);
  const others = (status.conditions ?? []).filter(({ type }) => !known.some((found) => found.type === type));
  const findings = [...known, ...others.map(({ type }) => finding(type, undefined, outcome.reason, 'See Ready'))];
  return {
    ...status,
    observedGeneration: generation,
    conditions: toConditions(findings, status.conditions, generation, now),
  };
}

export function rolloutStatusOf(
  { rollout, state, reason, message, hashes }: RolloutVerdict,
  now: number,
): RolloutStatus {
  const findings = [
    finding('Ready', state === 'finished', reason, message),
    finding('Reconciling', state === 'queued' || state === 'running', reason, message),
    finding('Stalled', state === 'failed', reason, message),
  ];
  const conditions = toConditions(findings, rollout.status.conditions, rollout.generation, now);
  return { observedGeneration: rollout.generation, secretHashes: hashes, conditions };
}
