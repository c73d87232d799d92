import type { KubeObject } from '../../core/kube/object.ts';
import { pollUntil } from '../../io/retry.ts';
import type { Client } from '../kube/client.ts';
import { withResults } from '../model/records.ts';
import { isObjectStep, makesChange, type Result, type Step, type UninstallStep } from '../model/step.ts';
import type { InventoryStore } from '../state/inventory.ts';
import { storePart } from '../state/revisions.ts';
import { recheckCrd } from './crd.ts';
import { addFinalizer, removeFinalizer } from './finalizers.ts';
import { rewriteManagedFields, takeFields } from './managed-fields.ts';
import { migrateStorage } from './migration.ts';
import { deleteObject, recreate, write } from './objects.ts';
import { grant, writeInstallation } from './own-objects.ts';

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

const NO_CONVERSION = { spec: { conversion: { strategy: 'None', webhook: null } } };

async function deleteCrd({ client, onWait }: Tools, { ref, uid }: UninstallStep): Promise<void> {
  if (!(await client.delete(ref, uid))) return;
  const isGone = async (attempt: number): Promise<boolean> => {
    if (attempt > 3) onWait?.(`waiting for the resources of ${ref.name} to be deleted`);
    return !(await client.get(ref, { metadataOnly: true }));
  };
  await pollUntil(isGone, { firstMs: 100, mostMs: 2000, signal: client.signal });
}

/** Does one step, or throws. Gives the object if the step makes it what the payload wants. */
export async function doStep(step: Step, tools: Tools, earlier: readonly Result[]): Promise<KubeObject | undefined> {
  if ('recheck' in step && step.recheck) await recheckCrd(tools.client, step.change, step.recheck);
  const answer = await send(step, tools, earlier);
  return isObjectStep(step) && makesChange(step) && typeof answer === 'object' ? answer : undefined;
}

function send(step: Step, tools: Tools, earlier: readonly Result[]): Promise<KubeObject | boolean | void> {
  const { client } = tools;
  switch (step.action) {
    case 'create':
    case 'update':
    case 'repair':
    case 'adopt':
      return write(client, step.change);
    case 'recreate':
      return recreate(client, step);
    case 'migrateStorage':
      return migrateStorage(client, step);
    case 'rewriteManagedFields':
      return rewriteManagedFields(client, step);
    case 'removeConversion':
      return client.patch(step.ref, NO_CONVERSION, { metadataOnly: true });
    case 'removeFields':
      return client.patch(step.ref, step.patch, { metadataOnly: true });
    case 'takeFields':
      return takeFields(client, step);
    case 'addFinalizer':
      return addFinalizer(client, step);
    case 'removeFinalizer':
      return removeFinalizer(client, step, tools.areSecretsInSync);
    case 'prune':
      return deleteObject(client, step.ref, step.change.uid);
    case 'delete':
      return deleteObject(client, step.ref, step.uid);
    case 'deleteInstallation':
      return client.delete(step.ref, step.uid);
    case 'deleteCrd':
      return deleteCrd(tools, step);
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
      return writeInstallation(client, step);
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
