import type { Inventory } from '../../core/generated/inventory.ts';
import { ENDPOINT_SLICE, isWorkload, POD, ROLLOUT, SECRET, type Kind } from '../../core/kube/kinds.ts';
import { isTerminating } from '../../core/kube/metadata.ts';
import { identityOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { isUsedByPods } from '../../core/kube/usage.ts';
import { unique } from '../../core/lists.ts';
import { KEEP_UNTIL_SYNCED } from '../../core/names.ts';
import { isHookJob } from '../../core/payload/hooks.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { servingSecrets } from '../../core/payload/serving-secrets.ts';
import { isStillWanted } from '../compare/departing.ts';
import { relevanceAmong } from '../compare/relevance.ts';
import { hasRunHere } from '../compare/restore.ts';
import { withOwnersRestored } from '../compare/copies.ts';
import { finalizerNamespaces } from '../compare/retained-roles.ts';
import { trackedSecrets } from '../compare/secret-hashes.ts';
import { abandonedIn, namespaceFault, wantedDigest } from '../compare/target.ts';
import type { Client, Scope } from '../kube/client.ts';
import { installationRef, rolloutOf, type Installation } from '../model/installation.ts';
import type { Hold } from '../model/plan.ts';
import { inventoryRef, revisionsInUse, storedRevision } from '../model/records.ts';
import type { Records, Snapshot } from '../model/snapshot.ts';
import { emptyInventory } from '../state/inventory.ts';
import { findSlots, loadRevision, recordsScope } from '../state/revisions.ts';
import { Informers } from './informers.ts';
import { rebuildInventory, type Rebuilt } from './rebuild.ts';
import { RestoreWatch } from './restore.ts';
import { NO_DRIFT, RetainedRoleReader } from './retained-roles.ts';

export type ObserverOptions = Pick<Snapshot, 'writesPreinstalled' | 'progressDeadlineMs'> & {
  /** Whether this process runs as the account of install/, and so has to keep up its own permissions. */
  readonly retainsRoles?: boolean;
  /** How long a restore may bring nothing before we go on without the rest. */
  readonly restorePatienceMs?: number;
  /** Given, the objects are watched. Otherwise they are only listed. */
  readonly onChange?: () => void;
};

export function labelledSecretsIn(installation: string, namespace?: string): Scope {
  return { ...SECRET, namespace, labelSelector: `${KEEP_UNTIL_SYNCED}=${installation}`, metadataOnly: true };
}

function objectsInPlay({ revisions, inventory }: Records, writesPreinstalled: boolean): ObjectRef[] {
  const entries = [...revisions.values()].flatMap(({ index }) => index.objects);
  const others = new Set(entries.filter((entry) => entry.preinstalled && !writesPreinstalled).map(identityOf));
  const retired = [...revisions.values()].flatMap(({ index }) => index.retire ?? []);
  return [...entries, ...inventory.objects, ...retired].filter(
    (ref) => others.size === 0 || !others.has(identityOf(ref)),
  );
}

/** Pods tell how a rollout stands, and whether an object that is about to be pruned is still in use. */
function podScopes(objects: readonly ObjectRef[], records: Records): Scope[] {
  const { inventory, wanted, bundledPayload } = records;
  const leaving = inventory.objects.filter(
    (it) => isUsedByPods(it) && !isStillWanted(it, wanted ?? bundledPayload, records),
  );
  const retired = [...records.revisions.values()].flatMap(({ index }) => index.retire ?? []).filter(isUsedByPods);
  const scopesOf = (kind: Kind, beside: readonly ObjectRef[]): Scope[] =>
    unique(beside.flatMap(({ namespace }) => namespace ?? [])).map((namespace) => ({ ...kind, namespace }));
  const workloads = objects.filter(isWorkload);
  return [
    ...scopesOf(POD, [...workloads, ...objects.filter(isHookJob), ...leaving, ...retired]),
    ...scopesOf(ENDPOINT_SLICE, workloads),
  ];
}

/** Takes snapshots of the cluster. What it keeps between them only spares reading again. */
export class Observer {
  readonly #client: Client;
  readonly #bundledPayload: Payload;
  readonly #options: ObserverOptions;
  readonly #informers: Informers;
  readonly #roles: RetainedRoleReader | undefined;
  readonly #restore: RestoreWatch;
  #revisions: Records['revisions'] = new Map();

  constructor(client: Client, bundledPayload: Payload, options: ObserverOptions) {
    this.#client = client;
    this.#bundledPayload = bundledPayload;
    this.#options = options;
    this.#informers = new Informers(client, options.onChange);
    this.#restore = new RestoreWatch(options.restorePatienceMs);
    this.#roles = options.retainsRoles ? new RetainedRoleReader(client) : undefined;
  }

  /** When the wait for a restore ends. */
  get nextLook(): number {
    return this.#restore.deadline;
  }

  /** `unsaved` is what Secrets went through during a suspension, when that cannot be stored. */
  async observe(
    installation: Installation,
    storedInventory: Inventory | undefined,
    unsaved: Partial<Inventory> = {},
  ): Promise<Snapshot> {
    const { writesPreinstalled, progressDeadlineMs } = this.#options;
    // The server takes longest over the CRDs, and the payloads can be read meanwhile.
    const crd = this.#bundledPayload.index.objects.find(({ phase }) => phase === 'crds');
    if (crd) await this.#informers.startOn(crd);
    const found = storedInventory ? undefined : await this.#withoutInventory(installation);
    const inventory = { ...(storedInventory ?? found?.inventory ?? emptyInventory()), ...unsaved };
    const records = await this.#recordsOf(installation, inventory);
    const objects = objectsInPlay(records, writesPreinstalled);
    const labelled = finalizerNamespaces(records).map((namespace) => labelledSecretsIn(installation.name, namespace));
    const roleDrift = (await this.#roles?.drift({ ...records, ...found?.searched })) ?? NO_DRIFT;
    const ownSecrets = recordsScope(this.#bundledPayload.index);
    const issued = [...records.revisions.values()].flatMap((payload) => servingSecrets(payload).map(({ ref }) => ref));
    const cluster = await this.#informers.sync(
      [...objects, ...records.trackedSecrets, ...issued, installationRef(installation.name)],
      [ROLLOUT, ownSecrets, ...labelled, ...podScopes(objects, records)],
      relevanceAmong(objects, records),
    );
    return {
      ...records,
      storedInventory,
      cluster: withOwnersRestored(cluster, records),
      rollouts: cluster.list(ROLLOUT, undefined).map(rolloutOf),
      labelledSecrets: {
        found: labelled.flatMap((scope) => cluster.select(scope) ?? []),
        unlistable: labelled.filter((scope) => !cluster.select(scope)).map((scope) => scope.namespace),
      },
      roleDrift,
      revisionParts: cluster.select(ownSecrets),
      restoreHold: storedInventory ? this.#restore.forObjects(records, cluster) : found?.hold,
      writesPreinstalled,
      progressDeadlineMs,
      now: Date.now(),
    };
  }

  /** Lets go of everything but the watches for an Installation to appear, and for word from `uninstall`. */
  async awaitInstallation(): Promise<void> {
    const home = this.#bundledPayload.index;
    const cluster = await this.#informers.sync([installationRef(home.name), inventoryRef(home)], []);
    // No watch tells of one that came just before the first list.
    const found = cluster.get(installationRef(home.name));
    if (found && !isTerminating(found)) this.#options.onChange?.();
  }

  /** Takes the answer to one of our writes. */
  note(object: KubeObject): void {
    this.#informers.note(object);
  }

  /** Has whatever is not watched listed again. */
  expire(): void {
    this.#informers.expire();
  }

  stop(): void {
    this.#informers.stop();
  }

  /** It may be still to come, or lost, or there may never have been one. */
  async #withoutInventory(installation: Installation): Promise<Partial<Rebuilt> & { readonly hold?: Hold }> {
    if (namespaceFault(installation, this.#bundledPayload)) return {};
    const slots = await findSlots(this.#client, this.#bundledPayload.index);
    const hold = this.#restore.forInventory(installation, this.#bundledPayload.index, slots.length);
    if (hold || (slots.length === 0 && !hasRunHere(installation))) return { hold };
    const rebuilt = await rebuildInventory(this.#client, installation, this.#bundledPayload, slots, this.#options);
    this.#revisions = rebuilt.searched.revisions;
    return rebuilt;
  }

  async #recordsOf(installation: Installation, inventory: Inventory): Promise<Records> {
    const bundledPayload = this.#bundledPayload;
    const digest = wantedDigest(installation, inventory, bundledPayload);
    const revisions = new Map<string, Payload>();
    for (const inUse of unique([...revisionsInUse(inventory), digest ?? bundledPayload.index.digest])) {
      const stored = storedRevision(inventory, inUse);
      const atHand = inUse === bundledPayload.index.digest ? bundledPayload : this.#revisions.get(inUse);
      const payload = atHand ?? (stored && (await loadRevision(this.#client, bundledPayload.index, stored)));
      if (payload) revisions.set(inUse, payload);
    }
    this.#revisions = revisions;
    const [wanted, secrets] = [revisions.get(digest ?? ''), trackedSecrets(revisions.values(), installation.spec)];
    const abandoned = abandonedIn(installation, inventory, bundledPayload);
    return { installation, inventory, bundledPayload, wanted, abandoned, revisions, trackedSecrets: secrets };
  }
}
