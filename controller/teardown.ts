import { describeRef, type ObjectRef } from '../core/kube/object.ts';
import { FailedError } from '../core/problems.ts';
import { isRetained } from '../core/kube/retention.ts';
import type { InventoryRecord } from '../core/generated/inventory.ts';
import type { Client } from './kube/client.ts';
import { hasCode, unless } from './kube/errors.ts';
import { isOursToDelete, uidOf } from './compare/ownership.ts';
import { inRemovalOrder } from './plan/prune.ts';
import { isExempt } from './compare/object.ts';
import { isTerminating } from './compare/workloads.ts';
import { retainedRoleRefs } from './check/retained-roles.ts';
import { releaseAll } from './plan/finalizers.ts';
import { InventoryStore, type Home } from './state/inventory.ts';
import { loadRevision, partsOf } from './state/revisions.ts';

/** Gives true if the object was there to delete. */
async function remove(client: Client, record: InventoryRecord, installation: string): Promise<boolean> {
  const resource = client.discovery.find(record);
  const ref = { ...record, apiVersion: resource?.apiVersion ?? record.apiVersion };
  const live = await client.get(ref, { metadataOnly: true });
  if (!live || isTerminating(live) || isExempt(live)) return false;
  if (!isOursToDelete(live, record, installation)) return false;
  return client.delete(ref, uidOf(live));
}

/** The inventory goes last, so that a crash resumes. */
export async function tearDown(client: Client, home: Home, onRemoved: (ref: ObjectRef) => void): Promise<void> {
  const store = new InventoryStore(client, home);
  const inventory = await store.load();
  if (!inventory) return;
  await releaseAll(client, inventory, home.name);

  const target = inventory.revisions.find(({ digest }) => digest === inventory.target);
  const stages = (target && (await loadRevision(client, home, target)))?.index.stages ?? [];
  const refused: string[] = [];
  for (const record of inRemovalOrder(
    inventory.objects.filter((object) => !isRetained(object)),
    stages,
  )) {
    try {
      if (await remove(client, record, home.name)) onRemoved(record);
    } catch (error) {
      if (!hasCode(error, 400, 403, 422)) throw error;
      refused.push(`cannot delete ${describeRef(record)}: ${error.message}`);
    }
  }
  const remedy = `Run "bindata uninstall ${home.name}" with an account that may delete it.`;
  if (refused.length > 0) throw new FailedError(refused.map((message) => ({ message, remedy })));

  for (const ref of inventory.revisions.flatMap((revision) => partsOf(home, revision))) await client.delete(ref);
  for (const ref of retainedRoleRefs(home.name, inventory)) {
    if (await unless([403], client.get(ref, { metadataOnly: true }))) await client.delete(ref);
  }
  await client.delete(store.ref);
}
