import type { Inventory } from '../../core/generated/inventory.ts';
import { isBuiltIn } from '../../core/kube/kinds.ts';
import { managedFieldsHash } from '../../core/kube/managed-fields.ts';
import { uidOf } from '../../core/kube/metadata.ts';
import { identityOf, labelOf } from '../../core/kube/object.ts';
import { groupBy, mapLimited } from '../../core/lists.ts';
import { INSTALLATION_LABEL } from '../../core/names.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { payloadsLike } from '../compare/likeness.ts';
import { rebuild, recordOf, type Sighting } from '../compare/rebuild.ts';
import type { Client } from '../kube/client.ts';
import { ApiError } from '../kube/errors.ts';
import type { Source } from '../model/change.ts';
import type { Installation } from '../model/installation.ts';
import type { Slot } from '../model/records.ts';
import type { Records, Snapshot } from '../model/snapshot.ts';
import { emptyInventory } from '../state/inventory.ts';
import { loadSlot } from '../state/revisions.ts';

export type Rebuilt = {
  readonly inventory: Inventory;
  /** All that was looked for. The controller grants itself the reading of it, and then looks again. */
  readonly searched: Pick<Records, 'inventory' | 'revisions'>;
};

/** `sources` are one object's. A payload that was never stored may never have been applied. */
async function sight(
  client: Client,
  installation: Installation,
  sources: readonly Source[],
  stored: readonly Payload[],
): Promise<Sighting | 'unreadable' | undefined> {
  const entry = sources.at(-1)?.entry;
  const apiVersion = entry && client.discovery.find(entry)?.apiVersion;
  if (!entry || apiVersion === undefined) return undefined;
  const ref = { ...entry, apiVersion: client.discovery.serves(entry) ? entry.apiVersion : apiVersion };
  const live = await client.get(ref, { attempts: 2 }).catch((error: unknown) => {
    // A custom kind may hang on a conversion webhook that only a later pass can repair.
    if (error instanceof ApiError && (error.code === 403 || !isBuiltIn(entry))) return 'unreadable' as const;
    throw error;
  });
  if (live === 'unreadable' || !live) return live;
  const hasOnlyLabel = managedFieldsHash(live) === undefined;
  const candidates = sources.filter(({ payload }) => !hasOnlyLabel || stored.includes(payload));
  if (labelOf(live, INSTALLATION_LABEL) !== installation.name || candidates.length === 0) return undefined;
  return { uid: uidOf(live), like: payloadsLike(live, candidates, installation), hasOnlyLabel };
}

/** Reads every stored revision, and every object that one of them or the bundled payload has. */
export async function rebuildInventory(
  client: Client,
  installation: Installation,
  bundledPayload: Payload,
  slots: readonly Slot[],
  { writesPreinstalled }: Pick<Snapshot, 'writesPreinstalled'>,
): Promise<Rebuilt> {
  const found = await mapLimited(slots, 2, async (slot) => {
    const payload = await loadSlot(client, bundledPayload.index, slot);
    return { ...slot, payload: payload?.index.digest === bundledPayload.index.digest ? bundledPayload : payload };
  });
  const stored = found.flatMap(({ payload }) => payload ?? []);
  const revisions = new Map([...stored, bundledPayload].map((payload) => [payload.index.digest, payload]));
  const sources = [...revisions.values()].flatMap((payload) =>
    payload.index.objects
      .filter((entry) => writesPreinstalled || !entry.preinstalled)
      .map((entry) => ({ entry, payload })),
  );
  const objects = groupBy(sources, ({ entry }) => identityOf(entry));
  const sightings = await mapLimited([...objects], 4, async ([identity, same]) => {
    return [identity, await sight(client, installation, same, stored)] as const;
  });
  const inventory = {
    ...emptyInventory(),
    ...rebuild({ installation, bundledPayload, found, sightings: new Map(sightings) }),
  };
  return {
    inventory,
    searched: { inventory: { ...inventory, objects: sources.map((it) => recordOf(it)) }, revisions },
  };
}
