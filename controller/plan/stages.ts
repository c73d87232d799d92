import type { IndexedObject, Stage } from '../../core/generated/index.ts';
import { CRD, isWorkload, SECRET } from '../../core/kube/kinds.ts';
import { describeRef, identityOf, isKind } from '../../core/kube/object.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import { PHASES } from '../../core/payload/phases.ts';
import { trackedSecretsOf } from '../../core/payload/secret-use.ts';
import { isEnabled } from '../compare/overrides.ts';
import { conversionHealth, conversionNotice } from '../compare/webhooks.ts';
import type { ObjectStatus } from '../model/change.ts';
import { queued, worstOf } from '../model/health.ts';
import type { StagePlan, WaitMode } from '../model/plan.ts';
import { isAwaitedByOperator, withCertificatesFirst } from './certificates.ts';
import { planPostHooks, planPreHooks, waitsForHooks } from './hooks.ts';
import { advance, defer, type Planning } from './turn.ts';

export function passes(objects: readonly ObjectStatus[], waitMode: WaitMode): boolean {
  if (waitMode === 'wait') return objects.every(({ health }) => health.state === 'ready');
  // What a suspended operator waits for does not come in its turn.
  if (objects.some(({ isSuspended }) => isSuspended)) return false;
  const holdsUp = ({ hasFailed, isMigrating, hookEvent, health }: ObjectStatus): boolean | undefined =>
    hasFailed || isMigrating || (hookEvent && health.state !== 'ready');
  return waitMode === 'forecast' || !objects.some(holdsUp);
}

/** A workload is not changed before what it builds on: its operator's earlier objects, and the Secrets it reads. */
function inTurn(objects: readonly ObjectStatus[], { baseline, waitMode }: Planning): ObjectStatus[] {
  if (waitMode === 'forecast') return [...objects];
  const failing = objects.filter((status) => status.hasFailed);
  const secrets = new Set(objects.filter(({ ref, change }) => change && isKind(ref, SECRET)).map((it) => it.identity));
  return objects.map((status) => {
    const { change, operator, phase } = status;
    if (!change || change.action === 'repair' || change.action === 'prune') return status;
    const { object, payload } = change.desired;
    const followsFailure = failing.some(
      (failed) => failed.operator === operator && PHASES.indexOf(failed.phase) < PHASES.indexOf(phase),
    );
    const followsSecret =
      object && isWorkload(object) && trackedSecretsOf(object, payload).some((ref) => secrets.has(identityOf(ref)));
    if (!followsFailure && !followsSecret) return status;
    const health = queued(`${describeRef(status.ref)} waits for its turn`);
    return { ...status, change: undefined, record: baseline.records.get(status.identity), health };
  });
}

function withConversion(status: ObjectStatus, { target, baseline: { snapshot } }: Planning): ObjectStatus {
  const entry = layoutOf(target).byIdentity.get(status.identity);
  const live = snapshot.cluster.get(status.ref);
  if (!entry || !live || !isKind(entry, CRD) || status.record?.revision !== target.index.digest) return status;
  const isRunning = isEnabled(snapshot.installation.spec, entry.operator, target);
  if (!isRunning) return { ...status, notice: status.notice ?? conversionNotice(live) };
  const health = conversionHealth(live, { entry, payload: target }, snapshot);
  return { ...status, health: worstOf([status.health, health]) };
}

/** `setup` is the stage's first wave, if that has begun. */
function planWebhooks(
  entries: readonly IndexedObject[],
  setup: readonly ObjectStatus[] | false,
  isDue: boolean,
  planning: Planning,
): ObjectStatus[] {
  return entries
    .filter(({ phase }) => phase === 'webhooks')
    .map((entry) =>
      (isDue || (setup && isAwaitedByOperator(entry, setup, planning)) ? advance : defer)(entry, planning),
    );
}

/**
 * Three waves, each once the one before is ready: the operators, their webhooks, and their custom resources. An
 * operator's hooks come before the first and after the last.
 */
export function planStage(
  stage: Stage,
  entries: readonly IndexedObject[],
  isOpen: boolean,
  planning: Planning,
): StagePlan {
  const { waitMode } = planning;
  const wave = (isDue: boolean, belongs: (entry: IndexedObject) => boolean): ObjectStatus[] =>
    entries.filter(belongs).map((entry) => (isDue ? advance(entry, planning) : defer(entry, planning)));

  const crds = wave(isOpen, ({ phase }) => phase === 'crds');
  // An operator's new version would find its resources still under the old schema.
  const isMigrating = waitMode !== 'forecast' && crds.some((crd) => crd.isMigrating);
  const mayStart = isOpen && !isMigrating;
  const isOther = ({ phase }: IndexedObject): boolean => !['crds', 'webhooks', 'resources'].includes(phase);
  const before = planPreHooks(stage, mayStart, crds, planning);
  const needed = wave(mayStart, (entry) => isOther(entry) && entry.beforeHooks === true);
  const others = entries
    .filter((entry) => isOther(entry) && !entry.beforeHooks)
    .map((entry) => (mayStart && !waitsForHooks(entry, before) ? advance : defer)(entry, planning));
  const first = [...crds, ...needed, ...before.statuses, ...others];
  const setup = inTurn(mayStart ? withCertificatesFirst(first, planning) : first, planning);
  const hasBegun = mayStart && before.statuses.length === 0;
  const webhooks = planWebhooks(entries, hasBegun && setup, isOpen && passes(setup, waitMode), planning);
  const running = [...setup.map((status) => withConversion(status, planning)), ...webhooks];

  const isDue = isOpen && passes(running, waitMode);
  const resources = wave(isDue, ({ phase }) => phase === 'resources');
  const after = planPostHooks(before, [...running, ...resources], planning);
  const objects = [...running, ...resources, ...after.statuses];
  return { stage, isOpen, isPassed: isOpen && passes(objects, waitMode), objects, hookRuns: after.runs };
}
