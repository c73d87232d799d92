import type { JsonObject } from '../../core/json/json.ts';
import { fields, textMap } from '../../core/json/view.ts';
import { withIgnoredHandedOver } from '../../core/kube/ignored-fields.ts';
import { withFieldsTaken, withVersionsReplaced } from '../../core/kube/managed-fields.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import type { KubeObject, ObjectRef } from '../../core/kube/object.ts';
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
): Promise<void> {
  await retryOnConflict(async (isRetry) => {
    const live = (isRetry ? undefined : known) ?? (await client.get(ref, { metadataOnly: true }));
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
  const { ref, dropsOwners, keptKeys, ignored = [], change } = step;
  const planned = change.live ? foreignKeys(change.live) : [];
  const writtenSince = (live: KubeObject): string[] => foreignKeys(live).filter((key) => !planned.includes(key));
  return patchMetadata(client, ref, (live) => {
    const managedFields = withFieldsTaken(live, dropsOwners, [...keptKeys, ...writtenSince(live)]);
    const taken = { ...live, metadata: { ...live.metadata, managedFields } };
    return {
      managedFields: withIgnoredHandedOver(taken, ignored),
      ...(dropsOwners && disowned(live)),
    };
  });
}
