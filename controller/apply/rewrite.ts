import { objectsAt, stringAt, type JsonObject } from '../../core/json/json.ts';
import type { Kind } from '../../core/kube/kinds.ts';
import { mapLimited } from '../../core/lists.ts';
import { refOf, type KubeObject } from '../../core/kube/object.ts';
import type { Client } from '../kube/client.ts';
import { retryOnConflict, unless } from '../kube/errors.ts';

/** Tells whether an apiVersion will still exist. */
export type Lasts = (apiVersion: string) => boolean;

/**
 * Each entry in managedFields names the version that it was written in. If that version is gone, every server-side
 * apply to the object fails, whoever sends it. Gives the patch that prevents this, if one is needed.
 */
export function relabelling(object: KubeObject, lasts: Lasts): JsonObject | undefined {
  const entries = objectsAt(object, 'metadata', 'managedFields');
  const isStale = (entry: JsonObject): boolean => !lasts(stringAt(entry, 'apiVersion') ?? '');
  if (!entries.some(isStale)) return undefined;
  const managedFields = entries.map((entry) => (isStale(entry) ? { ...entry, apiVersion: object.apiVersion } : entry));
  return { metadata: { resourceVersion: object.metadata['resourceVersion'], managedFields } };
}

async function rewrite(client: Client, listed: KubeObject, lasts: Lasts): Promise<void> {
  const ref = refOf(listed);
  await retryOnConflict(async (isRetry) => {
    const object = isRetry ? await client.get(ref, { metadataOnly: true }) : listed;
    // Even an empty patch makes the server store the resource again, in the storage version.
    if (object) await unless([404], client.patch(ref, relabelling(object, lasts) ?? {}, { metadataOnly: true }));
  });
}

/** Writes resources of a kind again without changing their content: all, or those that name a version that goes. */
export async function rewriteAll(client: Client, kind: Kind, lasts: Lasts, which: 'all' | 'stale'): Promise<void> {
  for await (const { items } of client.pages({ ...kind, metadataOnly: true })) {
    const chosen = items.filter((item) => which === 'all' || relabelling(item, lasts));
    await mapLimited(chosen, 4, (item) => rewrite(client, item, lasts));
  }
}
