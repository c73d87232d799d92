import type { MigrationCursor } from '../../core/generated/inventory.ts';
import type { Kind } from '../../core/kube/kinds.ts';
import { lastWrittenAt, withVersionsReplaced } from '../../core/kube/managed-fields.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import { describeRef, refOf, type KubeObject } from '../../core/kube/object.ts';
import { mapLimited } from '../../core/lists.ts';
import { droppedIn } from '../check/crd-versions.ts';
import type { Client, Position } from '../kube/client.ts';
import { ApiError, hasCode } from '../kube/errors.ts';
import { replaceVersions } from './managed-fields.ts';

/** The resources of a kind, and the versions that their managedFields may no longer name. */
export type Rewrite = { readonly kind: Kind; readonly dropped: readonly string[] };

/** Admission webhooks make each write slow, and not the server busy. */
const CONCURRENCY = 16;
const QUICK_PAGE_MS = 400;

/** Asked with a list, because a get answers 404 also on an API server that does not serve the version yet. */
async function isUntouched(client: Client, resource: KubeObject): Promise<boolean> {
  const [now] = await client.list({ ...refOf(resource), metadataOnly: true });
  return now !== undefined && metadataOf(now).resourceVersion === metadataOf(resource).resourceVersion;
}

/** Even a patch that changes nothing makes the server store the resource again, in the storage version. */
async function rewriteOne(client: Client, resource: KubeObject, dropped: readonly string[]): Promise<void> {
  const stale = droppedIn(resource, dropped);
  const { resourceVersion } = metadataOf(resource);
  const metadata = stale.length > 0 ? { resourceVersion, managedFields: withVersionsReplaced(resource, stale) } : {};
  try {
    await client.patch(refOf(resource), { metadata }, { metadataOnly: true });
  } catch (error) {
    // Whoever has written it since has stored it too, and the sweep after the CRD's write sees to its managedFields.
    // The code alone does not tell, since admission may refuse with any.
    if (!hasCode(error, 404, 409) || (await isUntouched(client, resource))) throw error;
  }
}

function naming(resource: KubeObject): (error: unknown) => never {
  return (error) => {
    if (error instanceof ApiError) error.message = `${describeRef(refOf(resource))}: ${error.message}`;
    throw error;
  };
}

/**
 * Goes on with one round of writing resources again, their content unchanged. Gives where it had come to when the
 * deadline passed, or undefined at the end of the round.
 */
export async function rewriteUntil(
  client: Client,
  { kind, dropped }: Rewrite,
  from: MigrationCursor,
  deadline: number,
): Promise<MigrationCursor | undefined> {
  const isDue = (resource: KubeObject): boolean =>
    from.round === 'all' ||
    droppedIn(resource, dropped).length > 0 ||
    (from.round === 'recent' && lastWrittenAt(resource) >= (from.since ?? 0));
  let position: Position = { limit: CONCURRENCY, continue: from.continue };
  for (let { done } = from; ;) {
    const started = Date.now();
    const { items, next } = await client.page({ ...kind, metadataOnly: true, isInconsistent: true }, position);
    await mapLimited(items.filter(isDue), CONCURRENCY, (item) => rewriteOne(client, item, dropped).catch(naming(item)));
    done += items.length;
    if (!next) return undefined;
    if (Date.now() >= deadline) return { ...from, continue: next.continue, done };
    // A round can pause only between pages, so they grow only while they are quick.
    const limit = position.limit * (Date.now() - started < QUICK_PAGE_MS ? 2 : 1);
    position = { ...next, limit: Math.min(limit, next.limit) };
  }
}

/** For the few resources that clients wrote in a version until the moment that it was dropped. */
export async function sweep(client: Client, { kind, dropped }: Rewrite): Promise<void> {
  for await (const { items } of client.pages({ ...kind, metadataOnly: true, isInconsistent: true })) {
    await mapLimited(items, CONCURRENCY, (item) =>
      replaceVersions(client, refOf(item), dropped, item).catch(naming(item)),
    );
  }
}
