import type { Inventory, InventoryRecord } from '../../core/generated/inventory.ts';
import { guardsDeletion } from '../../core/install/protection.ts';
import * as kinds from '../../core/kube/kinds.ts';
import type { Kind } from '../../core/kube/kinds.ts';
import { managedFieldsHash } from '../../core/kube/managed-fields.ts';
import { isTerminating } from '../../core/kube/metadata.ts';
import { dependentsAmong } from '../../core/kube/needs.ts';
import { identityOf, isKind, refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { isReplaceableKind, type Retention } from '../../core/kube/retention.ts';
import { isUsedByPods } from '../../core/kube/usage.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { groupBy, mapLimited } from '../../core/lists.ts';
import { controllerName, INSTALLATION_LABEL, inventoryName, protectionName } from '../../core/names.ts';
import { isExempt, isTakenOver } from '../compare/ownership.ts';
import { namespacesIn, retainedRoleRefs } from '../compare/retained-roles.ts';
import type { Client, Scope } from '../kube/client.ts';
import { ApiError, hasCode, unless } from '../kube/errors.ts';
import { visitResources } from '../kube/resources.ts';
import { finalizedRefs, hasOurFinalizer, revisionsInUse, storedRevision, type Home } from '../model/records.ts';
import type { Leftovers, Remains } from '../model/remains.ts';
import { loadRevision } from '../state/revisions.ts';
import { slimPod } from './informers.ts';
import { labelledSecretsIn } from './observe.ts';
import { presentAmong } from './retained-roles.ts';

/** `apply` makes these outside the inventory. */
const POLICY_KINDS = [kinds.ADMISSION_POLICY_BINDING, kinds.ADMISSION_POLICY];

/** What is looked for by its label when the inventory is lost. The Lease is in use, and goes last. */
const leftoverKinds = ({ discovery }: Client): Kind[] => [
  ...discovery.kinds().filter((kind) => isReplaceableKind(kind, {}) && !isKind(kind, kinds.LEASE)),
  kinds.VOLUME,
  kinds.VOLUME_CLAIM,
];

/** What install/ holds has the label too, but belongs to whoever applied it. */
async function findWritten(
  client: Client,
  installation: string,
  scopes: readonly Scope[],
  records: readonly InventoryRecord[] = [],
): Promise<KubeObject[]> {
  const labelSelector = `${INSTALLATION_LABEL}=${installation}`;
  const lists = await mapLimited(scopes, 4, (scope) => unless([403, 404], client.list({ ...scope, labelSelector })));
  // A restored object has lost its field managers.
  const written = new Set(records.filter(({ uid }) => uid).map(identityOf));
  const isWritten = (it: KubeObject): boolean =>
    managedFieldsHash(it) !== undefined || written.has(identityOf(refOf(it)));
  return lists.flatMap((list) => list ?? []).filter(isWritten);
}

/** The metadata of those that bindata wrote, and still looks after. */
export async function findOurs(
  client: Client,
  installation: string,
  of: readonly Kind[],
  records?: readonly InventoryRecord[],
): Promise<KubeObject[]> {
  const scopes = of.map((kind) => ({ ...kind, metadataOnly: true }));
  const recorded = new Set(records?.map(identityOf));
  const isGivenUp = (it: KubeObject): boolean =>
    records !== undefined && isTakenOver(it) && !recorded.has(identityOf(refOf(it)));
  return (await findWritten(client, installation, scopes, records)).filter((it) => !isExempt(it) && !isGivenUp(it));
}

export async function hasTraces(client: Client, installation: string): Promise<boolean> {
  return (await findOurs(client, installation, [kinds.CRD, kinds.NAMESPACE, ...leftoverKinds(client)])).length > 0;
}

/** The policies tell, since they may come from install/ as well as from any payload. An annotation harms nothing. */
export async function isProtected(client: Client, installation: string): Promise<boolean> {
  const refs = [controllerName, protectionName].map((nameOf) => ({
    ...kinds.ADMISSION_POLICY,
    name: nameOf(installation),
  }));
  return (await Promise.all(refs.map((ref) => unless([403], client.get(ref))))).some(guardsDeletion);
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
  holders: readonly ObjectRef[],
  retention: Retention,
): Promise<Map<string, string>> {
  const dependents = new Map<string, string>();
  const note = (object: KubeObject | undefined): void => {
    if (!object || isReplaceableKind(object, retention)) return;
    for (const [uid, name] of dependentsAmong([object])) dependents.set(uid, name);
  };
  await mapLimited(holders, 8, (ref) => unless([403], client.get(ref, { metadataOnly: true })).then(note));
  await visitResources(
    client,
    holders.filter((ref) => isKind(ref, kinds.CRD)).map(({ name }) => name),
    note,
  );
  return dependents;
}

async function podsUsing(
  client: Client,
  objects: readonly KubeObject[],
): Promise<Pick<Remains, 'pods' | 'unreadable'>> {
  const unreadable = new Map<string, string>();
  const byNamespace = [...groupBy(objects.filter(isUsedByPods), (object) => object.metadata.namespace)];
  const lists = await mapLimited(byNamespace, 4, ([namespace, used]) =>
    client.list({ ...kinds.POD, namespace }, slimPod).catch((error: unknown) => {
      if (!hasCode(error, 400, 403)) throw error;
      for (const object of used) unreadable.set(identityOf(refOf(object)), error.message);
      return [];
    }),
  );
  return { pods: lists.flat(), unreadable };
}

export async function observeRemains(client: Client, home: Home, inventory: Inventory): Promise<Remains> {
  const revisions = await loadRevisions(client, home, inventory);
  const retention = revisions.get(inventory.target ?? '')?.index ?? {};
  const [live, unreadable] = [new Map<string, KubeObject>(), new Map<string, string>()];
  const read = async (record: InventoryRecord): Promise<void> => {
    const apiVersion = client.discovery.find(record)?.apiVersion ?? record.apiVersion;
    // What holds data stays in any case, so a conversion webhook that is down must not hold the rest up.
    const stays = !isReplaceableKind(record, retention);
    try {
      const object = await client.get({ ...record, apiVersion }, stays ? { metadataOnly: true, attempts: 2 } : {});
      if (object) live.set(identityOf(record), object);
    } catch (error) {
      if (!(error instanceof ApiError && (stays || hasCode(error, 400, 403)))) throw error;
      unreadable.set(identityOf(record), error.message);
    }
  };
  const records = inventory.objects.filter((record) => !isKind(record, kinds.CRD, kinds.NAMESPACE));
  await mapLimited(records, 8, read);
  const roles = namespacesIn(inventory).flatMap((namespace) => retainedRoleRefs(home.name, namespace));
  const [finalized, retainedRoles, { pods, unreadable: unchecked }] = await Promise.all([
    findFinalized(client, home.name, inventory),
    presentAmong(client, roles),
    podsUsing(client, [...live.values()]),
  ]);
  const holders = inventory.objects.filter((record) => isKind(record, kinds.CRD, kinds.NAMESPACE));
  const data = [...live.values()].filter((object) => !isReplaceableKind(object, retention));
  const dependents = new Map([...dependentsAmong(data), ...(await findDependents(client, holders, retention))]);
  const unknown = new Map([...unreadable, ...unchecked]);
  return { home, inventory, revisions, live, unreadable: unknown, pods, dependents, finalized, retainedRoles };
}

/** Where there was an inventory, it has decided for everything that it listed. */
export async function observeLeftovers(client: Client, name: string, hasInventory: boolean): Promise<Leftovers> {
  const labelled = (await unless([403], client.list(labelledSecretsIn(name)))) ?? [];
  const scopes = hasInventory
    ? POLICY_KINDS.map((kind) => ({ ...kind, name: controllerName(name) }))
    : leftoverKinds(client);
  const objects = await findWritten(client, name, scopes);
  const finalized = labelled.filter((secret) => hasOurFinalizer(secret, name)).map(refOf);
  const holders = hasInventory ? [] : await findOurs(client, name, [kinds.CRD, kinds.NAMESPACE]);
  const dependents = await findDependents(client, holders.map(refOf), {});
  return { finalized, objects, dependents, ...(await podsUsing(client, objects)) };
}
