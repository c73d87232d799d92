import type { JsonObject } from '../../core/json/json.ts';
import { fields, textMap } from '../../core/json/view.ts';
import { withCopiesClaimed } from '../../core/kube/copies.ts';
import { withIgnoredHandedOver } from '../../core/kube/ignored-fields.ts';
import { CRD } from '../../core/kube/kinds.ts';
import { withEntries, withFieldsTaken, withPathsTaken, withVersionsReplaced } from '../../core/kube/managed-fields.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import { isKind, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { foreignKeys } from '../../core/kube/values.ts';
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
  metadataOnly = true,
): Promise<void> {
  await retryOnConflict(async (isRetry) => {
    const live = (isRetry ? undefined : known) ?? (await client.get(ref, { metadataOnly }));
    const change = live && changeOf(live);
    if (!change) return;
    const metadata = { ...change, resourceVersion: metadataOf(live).resourceVersion };
    await unless([404], client.patch(ref, { metadata }, { metadataOnly: true }));
  });
}

/** Takes dropped versions out of an object's managedFields. `known` spares the first read. */
export function replaceVersions(
  client: Client,
  ref: ObjectRef,
  dropped: readonly string[],
  known?: KubeObject,
): Promise<void> {
  const changeOf = (live: KubeObject): JsonObject | undefined => {
    const stale = droppedIn(live, dropped);
    return stale.length > 0 ? { managedFields: withVersionsReplaced(live, stale) } : undefined;
  };
  return patchMetadata(client, ref, changeOf, known);
}

/** An owner would take the object along when it is deleted, and OLM finds what to clean up by these labels. */
function disowned({ metadata }: KubeObject): JsonObject {
  const labels = [...labelsView(metadata).labels.keys()].filter((key) => /^(olm\.|operators\.coreos\.com\/)/.test(key));
  return { ownerReferences: null, labels: Object.fromEntries(labels.map((key) => [key, null])) };
}

export function takeFields(client: Client, step: StepOf<'takeFields'>): Promise<void> {
  const { ref, dropsOwners, keptKeys, ignored = [], resets = [], change } = step;
  const planned = change.live ? foreignKeys(change.live) : [];
  const writtenSince = (live: KubeObject): string[] => foreignKeys(live).filter((key) => !planned.includes(key));
  const changeOf = (found: KubeObject): JsonObject => {
    const live = change.claim ? withCopiesClaimed(found, change.claim) : found;
    const taken = withEntries(live, withFieldsTaken(live, dropsOwners, [...keptKeys, ...writtenSince(live)]));
    return {
      managedFields: withIgnoredHandedOver(withPathsTaken(taken, resets), ignored),
      ...(dropsOwners && disowned(live)),
    };
  };
  // Which fields of a copy are ours depends on their values.
  return patchMetadata(client, ref, changeOf, undefined, !change.claim || isKind(ref, CRD));
}
