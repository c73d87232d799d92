import { pollUntil } from '../../io/retry.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import type { Write } from '../model/change.ts';
import { withResults } from '../model/records.ts';
import type { Result, Step, StepOf } from '../model/step.ts';
import type { InventoryStore } from '../state/inventory.ts';
import { storePart } from '../state/revisions.ts';
import { recheckCrd, removeConversion, writeCrd } from './crd.ts';
import { addFinalizer, removeFinalizer } from './finalizers.ts';
import { generateValues } from './generated.ts';
import { takeFields } from './managed-fields.ts';
import { migrateStorage, rewriteManagedFields } from './migration.ts';
import { deleteObject, prune, recreate, write } from './objects.ts';
import { allowDeletion, grant, removeOwner, writeInstallation } from './own-objects.ts';

/** What steps are done with. Only the steps that keep the inventory or the status need more than the client. */
export type Tools = {
  readonly client: Client;
  readonly store?: InventoryStore;
  /** Throws if the Installation has changed since the plan was made. */
  readonly recordProgress?: () => Promise<void>;
  /** Asks the API server afresh. */
  readonly areSecretsInSync?: () => Promise<boolean>;
  readonly onWait?: (message: string) => void;
};

async function deleteCrd({ client, onWait }: Tools, { ref, uid }: StepOf<'deleteCrd'>): Promise<void> {
  if (!(await client.delete(ref, uid))) return;
  const isGone = async (attempt: number): Promise<boolean> => {
    if (attempt > 3) onWait?.(`waiting for the resources of ${ref.name} to be deleted`);
    return !(await client.get(ref, { metadataOnly: true }));
  };
  await pollUntil(isGone, { firstMs: 100, mostMs: 2000, signal: client.signal });
}

type Outcome = Pick<Result, 'live' | 'cursor'>;

/** Does one step, or as much of it as a pass has time for, or throws. */
export async function doStep(step: Step, tools: Tools, earlier: readonly Result[]): Promise<Outcome> {
  const { client } = tools;
  const recheck = 'recheck' in step ? step.recheck : undefined;
  if (recheck && step.action === 'removeConversion') await recheckCrd(client, step.change, recheck);
  switch (step.action) {
    case 'create':
    case 'update':
    case 'repair':
    case 'adopt':
      return { live: await (recheck ? writeCrd(client, step.change, recheck) : write(client, step.change)) };
    case 'recreate':
      return { live: await recreate(client, step) };
    case 'migrateStorage':
      return { cursor: await migrateStorage(client, step) };
    case 'rewriteManagedFields':
      return { cursor: await rewriteManagedFields(client, step) };
    case 'patchRollout':
      return { live: await unless([404], client.patch(step.ref, step.body)) };
    default:
      await send(step, tools, earlier);
      return {};
  }
}

type WithOutcome = Write['action'] | 'recreate' | 'migrateStorage' | 'rewriteManagedFields' | 'patchRollout';

function send(
  step: StepOf<Exclude<Step['action'], WithOutcome>>,
  tools: Tools,
  earlier: readonly Result[],
): Promise<unknown> {
  const { client } = tools;
  switch (step.action) {
    case 'removeConversion':
      return removeConversion(client, step.change);
    case 'generateValues':
      return generateValues(client, step);
    case 'removeFields':
      return client.patch(step.ref, step.patch, { metadataOnly: true });
    case 'takeFields':
      return takeFields(client, step);
    case 'addFinalizer':
      return addFinalizer(client, step);
    case 'removeFinalizer':
      return removeFinalizer(client, step, tools.areSecretsInSync);
    case 'prune':
      return prune(client, step.change);
    case 'delete':
      return deleteObject(client, step.ref, step.uid);
    case 'deleteInstallation':
      return client.delete(step.ref, step.uid);
    case 'deleteCrd':
      return deleteCrd(tools, step);
    case 'allowDeletion':
      return allowDeletion(client, step);
    case 'removeOwner':
      return removeOwner(client, step);
    case 'revoke':
    case 'dropRevision':
    case 'dropInventory':
      return client.delete(step.ref);
    case 'grant':
      return grant(client, step);
    case 'setUp':
      return client.apply(step.ref, step.body, { metadataOnly: true });
    case 'createInstallation':
    case 'patchInstallation':
      return step.isMark ? client.patch(step.ref, step.body) : writeInstallation(client, step);
    case 'storeRevision':
      return storePart(client, step.ref, step.payload, step.part);
    case 'recordProgress':
      return provided(tools.recordProgress, step)();
    case 'saveInventory':
      return provided(tools.store, step).save(withResults(step.inventory, earlier));
  }
}

function provided<T>(tool: T | undefined, { action }: Step): T {
  if (tool === undefined) throw new Error(`the step ${action} cannot be done here`);
  return tool;
}
