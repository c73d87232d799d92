import { SECRET } from '../../core/kube/kinds.ts';
import { mapLimited } from '../../core/lists.ts';
import { describeRef, identityOf, isKind, type KubeObject } from '../../core/kube/object.ts';
import { FailedError } from '../../core/problems.ts';
import type { Inventory, InventoryRecord } from '../../core/generated/inventory.ts';
import type { Client } from '../kube/client.ts';
import { ApiError } from '../kube/errors.ts';
import { managedFieldsHash } from '../compare/field-managers.ts';
import { uidOf } from '../compare/ownership.ts';
import type { Setback } from '../model/snapshot.ts';
import type { ApplyStep, Step } from '../compare/object.ts';
import { Refusal, write } from './objects.ts';

export type Failure = Pick<Setback, 'reason' | 'message' | 'isPermanent'>;

/** What became of one step. */
export type Result = {
  readonly step: Step;
  /** The object after a write. */
  readonly live?: KubeObject;
  /** What the inventory should now hold. */
  readonly record?: InventoryRecord;
  readonly isRecreated?: boolean;
  readonly failure?: Failure;
};

/** The server is the limit. More requests at once make a cold install slower. */
const concurrencyFor = ({ phase }: Step): number => (phase === 'crds' ? 2 : 4);

/** Runs of neighbours that do not depend on each other. */
function batchesOf(steps: readonly Step[]): Step[][] {
  const keyOf = (step: Step | undefined): string =>
    step?.phase === 'crds' ? 'crds' : `${step?.action === 'prune'} ${step?.stage} ${step?.phase}`;
  const batches: Step[][] = [];
  for (const step of steps) {
    const last = batches.at(-1);
    if (last && keyOf(last[0]) === keyOf(step)) last.push(step);
    else batches.push([step]);
  }
  return batches;
}

function failureOf(step: Step, error: unknown): Failure {
  if (error instanceof Refusal) return { reason: error.reason, message: error.message, isPermanent: true };
  const subject = `cannot ${step.action} ${describeRef(step.ref)}`;
  if (error instanceof FailedError)
    return { reason: 'ApplyFailed', message: `${subject}: ${error.message}`, isPermanent: false };
  if (!(error instanceof ApiError)) throw error;
  // The server's complaint about a Secret may quote its data.
  const mayBeShown = !isKind(step.ref, SECRET) || [403, 404, 409].includes(error.code);
  const message = `${subject}: ${mayBeShown ? error.message : `the API server answered ${error.code}`}`;
  return { reason: error.code === 403 ? 'Forbidden' : 'ApplyFailed', message, isPermanent: error.isPermanent };
}

export function recordAfter({ record, desired }: ApplyStep, live: KubeObject): InventoryRecord {
  return { ...record, uid: uidOf(live), applied: desired.hash, seal: managedFieldsHash(live) };
}

async function run(client: Client, step: Step, allowDataLoss: readonly string[]): Promise<Result> {
  try {
    if (step.action !== 'prune') {
      const written = await write(client, step, allowDataLoss);
      return { step, ...written, record: recordAfter(step, written.live) };
    }
    await client.delete(step.ref, step.uid);
    return { step };
  } catch (error) {
    client.signal.throwIfAborted();
    return { step, failure: failureOf(step, error) };
  }
}

/** Stops after a batch with a failure, so that the next plan can decide what may go on without it. */
export async function execute(
  client: Client,
  steps: readonly Step[],
  allowDataLoss: readonly string[],
  onResult: (result: Result) => void,
): Promise<void> {
  for (const batch of batchesOf(steps)) {
    const results = await mapLimited(batch, Math.min(...batch.map(concurrencyFor)), async (step) => {
      const result = await run(client, step, allowDataLoss);
      onResult(result);
      return result;
    });
    if (results.some((result) => result.failure)) return;
  }
}

export function withResults(inventory: Inventory, results: readonly Result[]): Inventory {
  const done = new Map(
    results.filter(({ failure }) => !failure).map((result) => [identityOf(result.step.ref), result]),
  );
  const objects = inventory.objects.flatMap((record) => {
    const result = done.get(identityOf(record));
    return result ? (result.record ?? []) : record;
  });
  return { ...inventory, objects };
}
