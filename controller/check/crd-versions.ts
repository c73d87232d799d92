import { converts, kindIn } from '../../core/crd/definition.ts';
import { versionsOf } from '../../core/crd/schema.ts';
import { droppedVersions, stayingVersion, storageVersionOf, strandedVersions } from '../../core/crd/storage.ts';
import type { Kind } from '../../core/kube/kinds.ts';
import { staleVersionsIn } from '../../core/kube/managed-fields.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import type { Client } from '../kube/client.ts';
import { ApiError } from '../kube/errors.ts';
import type { Write } from '../model/change.ts';
import type { CrdFindings, Resources } from '../model/findings.ts';

/** Of the API versions that a resource's managedFields name, those of the dropped versions. */
export function droppedIn(resource: KubeObject, dropped: readonly string[]): string[] {
  return staleVersionsIn(resource, (apiVersion) => !dropped.some((version) => apiVersion.endsWith(`/${version}`)));
}

async function counted(client: Client, kind: Kind, isCounted: (resource: KubeObject) => boolean): Promise<Resources> {
  let count = 0;
  try {
    for await (const { items } of client.pages({ ...kind, metadataOnly: true, isInconsistent: true }))
      count += items.filter(isCounted).length;
    return { ...kind, count };
  } catch (error) {
    // They may hang on a conversion webhook that an earlier stage of this very update repairs.
    if (error instanceof ApiError) return kind;
    throw error;
  }
}

/** The resources whose managedFields name a dropped version, read in one that stays. Undefined if there are none. */
async function staleResources(
  client: Client,
  crd: KubeObject,
  dropped: readonly string[],
): Promise<Resources | undefined> {
  const staying = stayingVersion(crd, dropped);
  if (!staying || dropped.length === 0) return undefined;
  const stale = await counted(client, kindIn(crd, staying), (item) => droppedIn(item, dropped).length > 0);
  return stale.count === 0 ? undefined : stale;
}

export async function checkVersions(
  client: Client,
  { record }: Write,
  live: KubeObject,
  next: KubeObject,
): Promise<CrdFindings> {
  const [dropped, from] = [droppedVersions(live, next, record.droppedVersions), strandedVersions(live, next)];
  const findings = { droppedVersions: dropped, dropsConversion: converts(live) && !converts(next) };
  if (from.length === 0) return { ...findings, staleResources: await staleResources(client, live, dropped) };
  const readable = versionsOf(live).find(({ served }) => served)?.name ?? storageVersionOf(live);
  const resources = await counted(client, kindIn(live, readable), () => true);
  return { ...findings, migration: { from, to: storageVersionOf(next), resources } };
}
