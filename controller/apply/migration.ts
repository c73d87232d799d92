import { createHash } from 'node:crypto';
import { kindIn } from '../../core/crd/definition.ts';
import { versionsOf } from '../../core/crd/schema.ts';
import { droppedVersions } from '../../core/crd/storage.ts';
import type { JsonObject } from '../../core/json/json.ts';
import { fields, listOf, mappings, text } from '../../core/json/view.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { FailedError } from '../../core/problems.ts';
import { pollUntil } from '../../io/retry.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import { contentOf } from '../model/change.ts';
import type { StepOf } from '../model/step.ts';
import { rewriteAll } from './managed-fields.ts';

const versionsView = fields({ spec: fields({ versions: mappings }) });
const resourceListView = fields({ resources: listOf(fields({ storageVersionHash: text })) });

/** The live versions, storing in the next one's. Everything that reads the old versions stays as it is. */
function interimVersions(live: KubeObject, next: KubeObject, storage: string): JsonObject[] {
  const isStorage = (version: JsonObject): boolean => version['name'] === storage;
  const old = versionsView(live).spec.versions.filter((version) => !isStorage(version));
  return [...old.map((it) => ({ ...it, storage: false })), ...versionsView(next).spec.versions.filter(isStorage)];
}

/** A resource rewritten before the server has switched would be stored in the old version again. */
async function awaitSwitch(client: Client, crd: KubeObject, served: string, storage: string): Promise<void> {
  const { apiVersion, kind } = kindIn(crd, storage);
  const expected = createHash('sha256').update(`${apiVersion}/${kind}`).digest().subarray(0, 8).toString('base64');
  const hasSwitched = async (): Promise<boolean> => {
    const listing = await unless([404], client.getPath(`/apis/${kindIn(crd, served).apiVersion}`));
    return resourceListView(listing).resources.some(({ storageVersionHash }) => storageVersionHash === expected);
  };
  if (await pollUntil(hasSwitched, { attempts: 12, firstMs: 50, mostMs: 5000, signal: client.signal })) return;
  throw new FailedError({ message: `the API server does not yet store ${kind} as ${storage}` });
}

/** Moves every resource to the next storage version, and only then says that no other is in use. */
export async function migrateStorage(client: Client, { ref, to, change }: StepOf<'migrateStorage'>): Promise<void> {
  const [live, next] = [await client.get(ref), contentOf(change.desired)];
  if (!live) throw new FailedError({ message: 'it was deleted meanwhile' });
  const interim = await client.patch(ref, {
    metadata: { resourceVersion: metadataOf(live).resourceVersion },
    spec: { versions: interimVersions(live, next, to) },
  });
  const served = versionsOf(interim).filter((version) => version.served);
  const version = (served.find(({ name }) => name === to) ?? served[0])?.name ?? to;
  await awaitSwitch(client, live, version, to);

  // The second round catches writes that were in flight during the switch.
  for (const _round of [1, 2]) await rewriteAll(client, kindIn(live, version), droppedVersions(live, next), 'all');
  const { generation, resourceVersion } = metadataOf(await client.get(ref, { metadataOnly: true }));
  if (generation !== metadataOf(interim).generation) {
    throw new FailedError({ message: `CRD ${ref.name} changed while its resources were being rewritten` });
  }
  await client.patch(
    ref,
    { metadata: { resourceVersion }, status: { storedVersions: [to] } },
    { subresource: 'status' },
  );
}
