/** What one hook needs when its turn has come. Its writes and deletions are those of any object. */
import type { HookEvent, IndexedObject } from '../../core/generated/index.ts';
import type { HookRun } from '../../core/generated/inventory.ts';
import { withValue } from '../../core/json/json.ts';
import { isTerminating, uidOf } from '../../core/kube/metadata.ts';
import { annotationOf, describeRef, type KubeObject } from '../../core/kube/object.ts';
import { whyKept } from '../../core/kube/retention.ts';
import { HOOK_RUN, RETRY_HOOKS } from '../../core/names.ts';
import { hasPolicy, runsToCompletion } from '../../core/payload/hooks.ts';
import { identityIn, layoutOf } from '../../core/payload/layout.ts';
import { desire } from '../compare/desired.ts';
import { completionOf, HOOK_FAILED, troubleOfHook } from '../compare/hook-health.ts';
import { compareObject } from '../compare/object.ts';
import { uidToDelete } from '../compare/ownership.ts';
import { isMetadataEnough } from '../compare/readiness.ts';
import { recordOf } from '../compare/rebuild.ts';
import { removalCommand } from '../compare/retention.ts';
import { contentOf, placeOf, type ObjectStatus, type Placed } from '../model/change.ts';
import { READY, stalled, waiting } from '../model/health.ts';
import { withRetryState, type Planning } from './turn.ts';

export type HookTurn = {
  readonly entry: IndexedObject;
  readonly event: HookEvent;
  readonly run: HookRun;
  readonly planning: Planning;
};

/** With the run as the inventory should now hold it. */
export type HookOutcome = { readonly status: ObjectStatus; readonly run: HookRun };

function placeFor({ entry, event, planning }: HookTurn): Placed {
  return { ...placeOf(entry, layoutOf(planning.target).stageOf(entry)), hookEvent: event };
}

function statusFor(turn: HookTurn, rest: Partial<ObjectStatus>): ObjectStatus {
  const { entry, planning } = turn;
  const identity = identityIn(entry);
  const record = recordOf({ entry, payload: planning.target }, { uid: planning.baseline.records.get(identity)?.uid });
  const status = {
    ...placeFor(turn),
    identity,
    health: READY,
    record: planning.baseline.records.get(identity) ?? record,
  };
  return withRetryState({ ...status, ...rest }, planning);
}

const markOf = ({ event, run }: HookTurn): string => `${event} ${run.release} ${run.serial}`;

export function creation(turn: HookTurn): ObjectStatus {
  const { entry, event, planning } = turn;
  const { snapshot, stamp } = planning.baseline;
  const source = { entry, payload: planning.target };
  const plain = desire(source, undefined, snapshot.installation, stamp);
  // After a crash, only this mark tells the Job of this run from one that an earlier run has left.
  const marked = withValue(contentOf(plain), ['metadata', 'annotations', HOOK_RUN], markOf(turn));
  const desired = runsToCompletion(entry) ? { ...plain, object: marked } : plain;
  const [record, why] = [recordOf(source), `it is a ${event} hook of version ${planning.target.index.version}`];
  return statusFor(turn, {
    health: waiting(`creating the ${event} hook ${describeRef(entry)}`),
    change: { ...placeFor(turn), action: 'create', why, desired, record, isMetadataEnough: isMetadataEnough(entry) },
    record,
  });
}

export function deletion(turn: HookTurn, uid: string | undefined, why: string): ObjectStatus {
  return statusFor(turn, {
    health: waiting(`deleting the ${turn.event} hook ${describeRef(turn.entry)}`),
    change: { ...placeFor(turn), action: 'prune', why, uid: uid ?? '' },
  });
}

export const REPLACED = 'the hook is created afresh';
export const SUCCEEDED = 'its delete policy is hook-succeeded';

/** Helm would delete anything. What holds data stays here, and is updated in place. */
export const mayDelete = (object: KubeObject, { target }: Planning): boolean =>
  runsToCompletion(object) || whyKept(object, target.index) === undefined;

/** Once every hook of the event has succeeded. */
export function cleanUp(turn: HookTurn): ObjectStatus[] {
  const { entry, planning } = turn;
  const { snapshot, records } = planning.baseline;
  const [live, record] = [snapshot.cluster.get(entry), records.get(identityIn(entry))];
  const uid = record && uidToDelete(live, record, snapshot.installation.name);
  const goes = live && uid && hasPolicy(entry, 'hook-succeeded') && mayDelete(live, planning);
  return goes ? [deletion(turn, uid, SUCCEEDED)] : [];
}

function compared(turn: HookTurn): ObjectStatus {
  const { entry, event, planning } = turn;
  const status = compareObject({ entry, payload: planning.target }, planning.baseline);
  return { ...status, hookEvent: event, change: status.change && { ...status.change, hookEvent: event } };
}

/** For an account, a role or anything else that only has to exist. */
export function provide(turn: HookTurn): ObjectStatus {
  const { entry, planning } = turn;
  const [status, live] = [compared(turn), planning.baseline.snapshot.cluster.get(entry)];
  if (status.isApplied) return { ...status, health: READY };
  if (!status.change) return status;
  if (!live) return creation(turn);
  const isReplaced =
    status.change.action === 'update' &&
    hasPolicy(entry, 'before-hook-creation') &&
    status.record?.uid !== undefined &&
    mayDelete(live, planning);
  return isReplaced ? deletion(turn, uidOf(live), REPLACED) : withRetryState(status, planning);
}

function failed(turn: HookTurn, message: string, live: KubeObject | undefined): HookOutcome {
  const { entry, run, planning } = turn;
  const { name, retryHooks = '' } = planning.baseline.snapshot.installation;
  const isDeleted = hasPolicy(entry, 'hook-failed');
  const retry = `kubectl annotate installation ${name} --overwrite ${RETRY_HOOKS}=${run.release}-${run.serial}`;
  const remedy = `To try again, run: ${isDeleted ? retry : removalCommand(entry)}`;
  const status =
    isDeleted && live && !isTerminating(live)
      ? deletion(turn, uidOf(live), 'its delete policy is hook-failed')
      : statusFor(turn, live ? {} : { record: undefined });
  return {
    status: { ...status, health: stalled(HOOK_FAILED, `${message}. ${remedy}`), hasFailed: true },
    run: { ...run, failure: run.failure ?? { message, retry: retryHooks } },
  };
}

function follow(turn: HookTurn, live: KubeObject): HookOutcome {
  const { entry, event, run, planning } = turn;
  const { snapshot } = planning.baseline;
  const health = completionOf(live, { entry, payload: planning.target }, snapshot);
  if (health.state === 'ready') {
    const done = [...run.done, identityIn(entry)];
    return { status: statusFor(turn, { isApplied: true }), run: { ...run, done, trouble: undefined } };
  }
  const trouble = troubleOfHook(live, snapshot.cluster) ?? run.trouble;
  const message = `the ${event} hook ${health.message}${trouble ? `; ${trouble}` : ''}`;
  if (health.state === 'stalled') return failed(turn, message, live);
  return { status: statusFor(turn, { health: { ...health, message } }), run: { ...run, trouble } };
}

/** For a Job or Pod that has not succeeded in this run yet. */
export function execute(turn: HookTurn): HookOutcome {
  const { entry, run, planning } = turn;
  const [status, live] = [compared(turn), planning.baseline.snapshot.cluster.get(entry)];
  const isOfThisRun = live !== undefined && annotationOf(live, HOOK_RUN) === markOf(turn);
  if (run.failure && hasPolicy(entry, 'hook-failed')) return failed(turn, run.failure.message, live);
  if (!status.change && !status.isApplied) return { status, run };
  if (isOfThisRun) return follow(turn, live);
  const fresh = { ...run, failure: undefined, trouble: undefined };
  return { status: live ? deletion(turn, uidOf(live), REPLACED) : creation(turn), run: fresh };
}
