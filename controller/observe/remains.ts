import type { Inventory, InventoryRecord } from '../../core/generated/inventory.ts';
import * as kinds from '../../core/kube/kinds.ts';
import type { Kind } from '../../core/kube/kinds.ts';
import { managedFieldsHash } from '../../core/kube/managed-fields.ts';
import { isTerminating } from '../../core/kube/metadata.ts';
import { dependentsAmong } from '../../core/kube/needs.ts';
import { identityOf, isKind, refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { isReplaceableKind, keepMarkOf, type Retention } from '../../core/kube/retention.ts';
import { isUsedByPods } from '../../core/kube/usage.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { mapLimited } from '../../core/lists.ts';
import { INSTALLATION_LABEL, inventoryName } from '../../core/names.ts';
import { isExempt } from '../compare/ownership.ts';
import { namespacesIn, retainedRoleRefs } from '../compare/retained-roles.ts';
import type { Client } from '../kube/client.ts';
import { hasCode, unless } from '../kube/errors.ts';
import { finalizedRefs, hasOurFinalizer, revisionsInUse, storedRevision, type Home } from '../model/records.ts';
import type { Leftovers, Remains } from '../model/remains.ts';
import { loadRevision } from '../state/revisions.ts';
import { slimPod } from './informers.ts';
import { labelledSecretsIn } from './observe.ts';
import { visitResources } from './resources.ts';
import { presentAmong } from './retained-roles.ts';

/** `apply` makes these outside the inventory. */
const POLICY_KINDS = [kinds.ADMISSION_POLICY_BINDING, kinds.ADMISSION_POLICY];

/** What is found by its label when the inventory has gone with its namespace. None of it holds data. */
const LEFTOVER_KINDS = [
  ...kinds.WEBHOOK_CONFIGURATIONS,
  kinds.API_SERVICE,
  ...POLICY_KINDS,
  kinds.DEPLOYMENT,
  kinds.DAEMON_SET,
  kinds.SERVICE,
  ...kinds.BINDINGS,
  ...kinds.ROLES,
  kinds.SERVICE_ACCOUNT,
];

/** Those that bindata wrote. What install/ holds has the label too, but belongs to whoever applied it. */
export async function findOurs(client: Client, installation: string, of: readonly Kind[]): Promise<KubeObject[]> {
  const labelSelector = `${INSTALLATION_LABEL}=${installation}`;
  const lists = await mapLimited(of, 4, (kind) =>
    unless([403, 404], client.list({ ...kind, labelSelector, metadataOnly: true })),
  );
  return lists.flatMap((list) => list ?? []).filter((it) => managedFieldsHash(it) !== undefined && !isExempt(it));
}

export async function hasTraces(client: Client, installation: string): Promise<boolean> {
  return (await findOurs(client, installation, [kinds.CRD, kinds.NAMESPACE, ...LEFTOVER_KINDS])).length > 0;
}

/** Undefined if the namespace of the records is gone or going. */
export async function findHome(client: Client, name: string, namespace: string | undefined): Promise<Home | undefined> {
  const labelSelector = `${INSTALLATION_LABEL}=${name}`;
  const scope = { ...kinds.SECRET, name: inventoryName(name), labelSelector, metadataOnly: true };
  const found = namespace ?? (await client.list(scope))[0]?.metadata.namespace;
  if (found === undefined) return undefined;
  const live = await client.get({ ...kinds.NAMESPACE, name: found }, { metadataOnly: true });
  return live && !isTerminating(live) ? { name, namespace: found } : undefined;
}

export async function findFinalized(client: Client, installation: string, inventory: Inventory): Promise<ObjectRef[]> {
  const refs = finalizedRefs(inventory);
  const secrets = await mapLimited(refs, 8, (ref) => client.get(ref, { metadataOnly: true }));
  return refs.filter((_ref, place) => hasOurFinalizer(secrets[place], installation));
}

async function loadRevisions(client: Client, home: Home, inventory: Inventory): Promise<Map<string, Payload>> {
  const stored = [...revisionsInUse(inventory)].flatMap((digest) => storedRevision(inventory, digest) ?? []);
  const payloads = await mapLimited(stored, 2, (revision) => loadRevision(client, home, revision));
  return new Map(payloads.flatMap((payload) => (payload ? [[payload.index.digest, payload]] : [])));
}

/** What cannot be read is left out, since a broken conversion webhook must not keep a product from being removed. */
async function findDependents(
  client: Client,
  { objects }: Inventory,
  retention: Retention,
): Promise<Map<string, string>> {
  const data = objects.filter((record) => !isReplaceableKind(record, retention));
  const dependents = new Map<string, string>();
  const note = (object: KubeObject | undefined): void => {
    for (const [uid, name] of dependentsAmong(object ? [object] : [])) dependents.set(uid, name);
  };
  const served = data.flatMap((record) => {
    const apiVersion = client.discovery.find(record)?.apiVersion;
    return apiVersion === undefined ? [] : { ...record, apiVersion };
  });
  await mapLimited(served, 8, (ref) =>
    unless([400, 403, 429, 500, 503], client.get(ref, { metadataOnly: true })).then(note),
  );
  const crds = data.filter((record) => isKind(record, kinds.CRD)).map(({ name }) => name);
  await visitResources(client, crds, (resource) =>
    isReplaceableKind(resource, retention) ? undefined : note(resource),
  );
  return dependents;
}

export async function observeRemains(client: Client, home: Home, inventory: Inventory): Promise<Remains> {
  const revisions = await loadRevisions(client, home, inventory);
  const retention = revisions.get(inventory.target ?? '')?.index ?? {};
  const records = inventory.objects.filter((record) => isReplaceableKind(record, retention));
  const [live, unreadable] = [new Map<string, KubeObject>(), new Map<string, string>()];
  const podsIn = new Map<string, Promise<KubeObject[]>>();
  const read = async (record: InventoryRecord): Promise<void> => {
    const { namespace } = record;
    try {
      const object = await client.get({
        ...record,
        apiVersion: client.discovery.find(record)?.apiVersion ?? record.apiVersion,
      });
      if (object && isUsedByPods(record) && namespace !== undefined) {
        if (!podsIn.has(namespace)) podsIn.set(namespace, client.list({ ...kinds.POD, namespace }, slimPod));
        await podsIn.get(namespace);
      }
      if (object) live.set(identityOf(record), object);
    } catch (error) {
      if (!hasCode(error, 400, 403)) throw error;
      unreadable.set(identityOf(record), error.message);
    }
  };
  await mapLimited(records, 8, read);
  const pods = (await Promise.all([...podsIn.values()].map((list) => unless([400, 403], list)))).flatMap(
    (it) => it ?? [],
  );
  const roles = namespacesIn(inventory).flatMap((namespace) => retainedRoleRefs(home.name, namespace));
  const [finalized, retainedRoles] = await Promise.all([
    findFinalized(client, home.name, inventory),
    presentAmong(client, roles),
  ]);
  const dependents = await findDependents(client, inventory, retention);
  return { home, inventory, revisions, live, unreadable, pods, dependents, finalized, retainedRoles };
}

export async function observeLeftovers(client: Client, name: string, hasInventory: boolean): Promise<Leftovers> {
  const labelled = (await unless([403], client.list(labelledSecretsIn(name)))) ?? [];
  return {
    finalized: labelled.filter((secret) => hasOurFinalizer(secret, name)).map(refOf),
    objects: (await findOurs(client, name, hasInventory ? POLICY_KINDS : LEFTOVER_KINDS)).filter(
      (it) => !keepMarkOf(it),
    ),
  };
}
