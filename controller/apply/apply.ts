import { describeRef, identityOf } from '../../core/kube/object.ts';
import { groupBy, mapLimited } from '../../core/lists.ts';
import { FailedError } from '../../core/problems.ts';
import { ApiError, hasCode } from '../kube/errors.ts';
import { DATA_LOSS } from '../model/findings.ts';
import { isMark, isObjectStep, type Failure, type Result, type Step } from '../model/step.ts';
import { DataLossError, failureOf } from './objects.ts';
import { doStep, type Tools } from './step.ts';

/** Neighbours with the same key do not depend on each other, unless they are about the same object. */
function batchKey(step: Step): string | undefined {
  if (!isObjectStep(step)) return step.action === 'deleteCrd' || step.action === 'setUp' ? step.action : undefined;
  const { action, stage, phase } = step.change;
  return phase === 'crds' ? phase : `${action === 'prune'} ${stage} ${phase}`;
}

export function batchesOf(steps: readonly Step[]): Step[][] {
  const batches: { key: string | undefined; steps: Step[] }[] = [];
  for (const step of steps) {
    const [last, key] = [batches.at(-1), batchKey(step)];
    if (key !== undefined && last?.key === key) last.steps.push(step);
    else batches.push({ key, steps: [step] });
  }
  return batches.map((batch) => batch.steps);
}

/**
 * The server is the limit, and more requests at once make a cold install slower. Deleted CRDs are all awaited
 * together, since the resources of one may wait for those of another.
 */
function concurrencyFor(step: Step): number {
  if (step.action === 'deleteCrd') return Infinity;
  return batchKey(step) === 'crds' ? 2 : 4;
}

/** The server will not store the inventory or a revision, as when a quota is full or a webhook for Secrets is down. */
export class RecordError extends FailedError {
  readonly isPermanent: boolean;

  constructor(message: string, { isPermanent }: ApiError) {
    super({ message });
    this.isPermanent = isPermanent;
  }
}

function isRecordRefused({ action }: Step, error: unknown): error is ApiError {
  const isRecord = action === 'saveInventory' || action === 'storeRevision' || action === 'dropRevision';
  return isRecord && error instanceof ApiError && (error.isPermanent || error.isFromWebhook);
}

/** Throws the error again unless it concerns this step alone. */
function asFailure(step: Step, error: unknown): Failure {
  if (isObjectStep(step)) return failureOf(step, error);
  if (error instanceof DataLossError) return { reason: DATA_LOSS, message: error.message, isPermanent: true };
  if (isRecordRefused(step, error)) {
    const verb = step.action === 'dropRevision' ? 'delete' : 'store';
    throw new RecordError(`cannot ${verb} the record ${describeRef(step.ref)}: ${error.message}`, error);
  }
  if (isMark(step) && error instanceof ApiError) {
    return { reason: 'NotMarked', message: error.message, isPermanent: error.isPermanent };
  }
  // A Role's namespace may have yet to be created, or be on its way out.
  const isEarly = step.action === 'grant' && step.ref.namespace !== undefined && hasCode(error, 403, 404);
  const isRefused = step.action === 'delete' && hasCode(error, 400, 403, 422);
  if (!isEarly && !isRefused) throw error;
  const message = `cannot ${step.action} ${describeRef(step.ref)}: ${error.message}`;
  return { reason: 'ApplyFailed', message, isPermanent: isRefused };
}

/**
 * Does the steps in their order. After a batch in which an object has failed, it only repairs and records. The other
 * objects are left for the next plan, which can tell what may go on without that one.
 */
export async function apply(
  steps: readonly Step[],
  tools: Tools,
  onResult?: (result: Result) => void,
): Promise<Result[]> {
  const results: Result[] = [];
  const attempt = async (step: Step): Promise<Result> => {
    try {
      return { step, ...(await doStep(step, tools, results)) };
    } catch (error) {
      tools.client.signal.throwIfAborted();
      return { step, failure: asFailure(step, error) };
    }
  };
  const inSequence = async (ofOneObject: readonly Step[]): Promise<void> => {
    for (const step of ofOneObject) {
      const result = await attempt(step);
      results.push(result);
      onResult?.(result);
      if (result.failure ?? result.cursor) return;
    }
  };
  for (const planned of batchesOf(steps)) {
    const hasFailed = results.some(({ failure }) => failure);
    const batch = planned.filter((step) => !hasFailed || !isObjectStep(step) || step.change.action === 'repair');
    if (batch.length === 0) continue;
    const sequences = [...groupBy(batch, (step) => identityOf(step.ref)).values()];
    try {
      await mapLimited(sequences, Math.min(...batch.map(concurrencyFor)), inSequence);
    } catch (error) {
      // Unless what was written is recorded, a connection that breaks in every pass lets none get further.
      const next = steps.slice(steps.findLastIndex(isObjectStep) + 1)[0];
      if (batch.some(isObjectStep) && next?.action === 'saveInventory') await attempt(next);
      throw error;
    }
  }
  return results;
}
