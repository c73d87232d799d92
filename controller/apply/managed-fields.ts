import type { JsonObject } from '../../core/json/json.ts';
import { fields, textMap } from '../../core/json/view.ts';
import type { Kind } from '../../core/kube/kinds.ts';
import { withFieldsTaken, withVersionsReplaced } from '../../core/kube/managed-fields.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import { refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { mapLimited } from '../../core/lists.ts';
import { droppedIn } from '../check/crd-versions.ts';
import type { Client } from '../kube/client.ts';
import { retryOnConflict, unless } from '../kube/errors.ts';
import type { StepOf } from '../model/step.ts';

const labelsView = fields({ labels: textMap });

/** Patches metadata on the strength of what it now holds. `known` spares the first read. */
export async function patchMetadata(
  client: Client,
  ref: ObjectRef,
  changeOf: (live: KubeObject) => JsonObject | undefined,
  known?: KubeObject,
): Promise<void> {
  await retryOnConflict(async (isRetry) => {
    const live = (isRetry ? undefined : known) ?? (await client.get(ref, { metadataOnly: true }));
    const change = live && changeOf(live);
    if (!change) return;
    const metadata = { ...change, resourceVersion: metadataOf(live).resourceVersion };
    await unless([404], client.patch(ref, { metadata }, { metadataOnly: true }));
  });
}

/** Even a patch that changes nothing makes the server store the resource again, in the storage version. */
function rewrite(client: Client, ref: ObjectRef, dropped: readonly string[], known?: KubeObject): Promise<void> {
  const changeOf = (live: KubeObject): JsonObject => {
    const stale = droppedIn(live, dropped);
    return stale.length > 0 ? { managedFields: withVersionsReplaced(live, stale) } : {};
  };
  return patchMetadata(client, ref, changeOf, known);
}

/** Writes resources of a kind again without changing their content: all, or those that name a dropped version. */
export async function rewriteAll(
  client: Client,
  { apiVersion, kind }: Kind,
  dropped: readonly string[],
  which: 'all' | 'stale',
): Promise<void> {
  for await (const { items } of client.pages({ apiVersion, kind, metadataOnly: true })) {
    const chosen = items.filter((item) => which === 'all' || droppedIn(item, dropped).length > 0);
    await mapLimited(chosen, 4, (item) => rewrite(client, refOf(item), dropped, item));
  }
}

export function rewriteManagedFields(client: Client, step: StepOf<'rewriteManagedFields'>): Promise<void> {
  const { ref, resources, droppedVersions } = step;
  return resources ? rewriteAll(client, resources, droppedVersions, 'stale') : rewrite(client, ref, droppedVersions);
}

/** An owner would take the object along when it is deleted, and OLM finds what to clean up by these labels. */
function disowned({ metadata }: KubeObject): JsonObject {
  const labels = [...labelsView(metadata).labels.keys()].filter((key) => /^(olm\.|operators\.coreos\.com\/)/.test(key));
  return { ownerReferences: null, labels: Object.fromEntries(labels.map((key) => [key, null])) };
}

export function takeFields(client: Client, { ref, dropsOwners, keptKeys }: StepOf<'takeFields'>): Promise<void> {
  return patchMetadata(client, ref, (live) => ({
    managedFields: withFieldsTaken(live, dropsOwners, keptKeys),
    ...(dropsOwners && disowned(live)),
  }));
}
