import { createHash } from 'node:crypto';
import { kindIn, splitCrdName } from '../../core/crd/definition.ts';
import { interimVersions } from '../../core/crd/interim.ts';
import { versionsOf } from '../../core/crd/schema.ts';
import { stayingVersion, storageVersionOf } from '../../core/crd/storage.ts';
import type { MigrationCursor } from '../../core/generated/inventory.ts';
import { fields, listOf, text } from '../../core/json/view.ts';
import type { Kind } from '../../core/kube/kinds.ts';
import { lastWrittenAt } from '../../core/kube/managed-fields.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import { refOf, type KubeObject } from '../../core/kube/object.ts';
import { FailedError } from '../../core/problems.ts';
import { pollUntil } from '../../io/retry.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import { contentOf } from '../model/change.ts';
import type { StepOf } from '../model/step.ts';
import { CrdWatch } from './crd-watch.ts';
import { recheckCrd } from './crd.ts';
import { replaceVersions } from './managed-fields.ts';
import { rewriteUntil } from './rewrite.ts';

/** A pass rewrites resources for this long, and then sees to everything else. */
const SLICE_MS = 2000;

/** A request that began this long before the switch has ended before it. */
const IN_FLIGHT_MS = 120_000;

const resourceListView = fields({ resources: listOf(fields({ name: text, storageVersionHash: text })) });

const generationOf = (crd: KubeObject | undefined): number => metadataOf(crd).generation ?? 0;

function writableKind(crd: KubeObject, dropped: readonly string[]): Kind {
  const version = stayingVersion(crd, dropped) ?? versionsOf(crd).find(({ served }) => served)?.name;
  return kindIn(crd, version ?? storageVersionOf(crd));
}

/** A request that began before the write stores in the old version, however late it ends, so those are waited for. */
async function writeInterim(client: Client, live: KubeObject, next: KubeObject): Promise<KubeObject> {
  const patch = {
    metadata: { resourceVersion: metadataOf(live).resourceVersion },
    spec: { versions: interimVersions(live, next) },
  };
  const watch = new CrdWatch(client);
  try {
    await watch.add({ ...writableKind(live, []), metadataOnly: true });
    return await watch.across(live, () => client.patch(refOf(live), patch));
  } finally {
    watch.close();
  }
}

/** Gives the CRD once the server has switched. A resource rewritten earlier would be stored in the old version again. */
async function switchStorage(client: Client, live: KubeObject, step: StepOf<'migrateStorage'>): Promise<KubeObject> {
  const interim = await writeInterim(client, live, contentOf(step.change.desired));
  const { apiVersion, kind } = kindIn(interim, step.to);
  const hash = createHash('sha256').update(`${apiVersion}/${kind}`).digest().subarray(0, 8).toString('base64');
  // Discovery gives no hash for a storage version that is not served.
  const expected = versionsOf(interim).some(({ served, storage }) => served && storage) ? hash : undefined;
  const { plural } = splitCrdName(live.metadata.name);
  const hasSwitched = async (): Promise<boolean> => {
    const listing = await unless(
      [404],
      client.getPath(`/apis/${writableKind(interim, step.droppedVersions).apiVersion}`),
    );
    return resourceListView(listing).resources.some((it) => it.name === plural && it.storageVersionHash === expected);
  };
  if (await pollUntil(hasSwitched, { attempts: 12, firstMs: 50, mostMs: 5000, signal: client.signal })) return interim;
  throw new FailedError({ message: `the API server does not yet store ${kind} as ${step.to}` });
}

async function resume(client: Client, step: StepOf<'migrateStorage'>): Promise<[KubeObject, MigrationCursor]> {
  const [live, cursor] = [await client.get(step.ref), step.change.record.migration];
  if (!live) throw new FailedError({ message: 'it was deleted meanwhile' });
  const isCurrent = cursor?.generation === generationOf(live) && cursor.round !== 'stale';
  if (isCurrent && storageVersionOf(live) === step.to) return [live, cursor];
  if (step.recheck) await recheckCrd(client, step.change, step.recheck);
  const interim = await switchStorage(client, live, step);
  const since = lastWrittenAt(interim) - IN_FLIGHT_MS;
  return [
    interim,
    { generation: generationOf(interim), round: 'all', since: Number.isFinite(since) ? since : 0, done: 0 },
  ];
}

/**
 * Moves every resource to the next storage version, and only then says that no other is in use. The second round is for
 * the writes that were in flight during the switch. Gives a cursor while there is more to do.
 */
export async function migrateStorage(
  client: Client,
  step: StepOf<'migrateStorage'>,
): Promise<MigrationCursor | undefined> {
  const { ref, to, droppedVersions: dropped } = step;
  const [interim, from] = await resume(client, step);
  const [rewrite, deadline] = [{ kind: writableKind(interim, dropped), dropped }, Date.now() + SLICE_MS];
  const again: MigrationCursor = { ...from, round: 'recent', continue: undefined, done: 0 };
  const rest =
    (await rewriteUntil(client, rewrite, from, deadline)) ??
    (from.round === 'all' ? await rewriteUntil(client, rewrite, again, deadline) : undefined);
  if (rest) return rest;

  const crd = await client.get(ref, { metadataOnly: true });
  if (generationOf(crd) !== from.generation) {
    throw new FailedError({ message: `CRD ${ref.name} changed while its resources were being rewritten` });
  }
  const patch = { metadata: { resourceVersion: metadataOf(crd).resourceVersion }, status: { storedVersions: [to] } };
  await client.patch(ref, patch, { subresource: 'status', metadataOnly: true });
  return undefined;
}

/** Gives a cursor while there is more to do. */
export async function rewriteManagedFields(
  client: Client,
  step: StepOf<'rewriteManagedFields'>,
): Promise<MigrationCursor | undefined> {
  const { ref, resources, droppedVersions: dropped, change } = step;
  if (!resources) return replaceVersions(client, ref, dropped).then(() => undefined);
  const [generation, cursor] = [generationOf(change.live), change.record.migration];
  const from = cursor?.round === 'stale' && cursor.generation === generation ? cursor : undefined;
  const kind = { apiVersion: resources.apiVersion, kind: resources.kind };
  return rewriteUntil(
    client,
    { kind, dropped },
    from ?? { generation, round: 'stale', done: 0 },
    Date.now() + SLICE_MS,
  );
}
