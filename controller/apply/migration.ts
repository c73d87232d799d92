import { createHash } from 'node:crypto';
import { versionsOf } from '../../core/crd/schema.ts';
import { at, objectsAt, stringAt, type JsonObject } from '../../core/json/json.ts';
import { refOf, type KubeObject } from '../../core/kube/object.ts';
import { FailedError } from '../../core/problems.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import { backoff, sleep } from '../../io/retry.ts';
import { kindOf, storageOf, strandedVersions } from '../check/data-loss.ts';
import { rewriteAll, type Lasts } from './rewrite.ts';

const SWITCH_ATTEMPTS = 12;

const lastsIn =
  (crd: KubeObject): Lasts =>
  (apiVersion) =>
    versionsOf(crd).some(({ name }) => apiVersion.endsWith(`/${name}`));

/** The live versions, storing in the next one's. Everything that reads the old versions stays as it is. */
function interimVersions(live: KubeObject, next: KubeObject, storage: string): JsonObject[] {
  const isStorage = (version: JsonObject): boolean => version['name'] === storage;
  const old = objectsAt(live, 'spec', 'versions').filter((version) => !isStorage(version));
  return [
    ...old.map((version) => ({ ...version, storage: false })),
    ...objectsAt(next, 'spec', 'versions').filter(isStorage),
  ];
}

/** A resource rewritten before the server has switched would be stored in the old version again. */
async function awaitSwitch(client: Client, crd: KubeObject, served: string, storage: string): Promise<void> {
  const { apiVersion, kind } = kindOf(crd, storage);
  const expected = createHash('sha256').update(`${apiVersion}/${kind}`).digest().subarray(0, 8).toString('base64');
  for (let attempt = 0; attempt < SWITCH_ATTEMPTS; attempt++) {
    const listing = await unless([404], client.getPath(`/apis/${kindOf(crd, served).apiVersion}`));
    if (objectsAt(listing, 'resources').some((resource) => resource['storageVersionHash'] === expected)) return;
    await sleep(backoff(attempt, 50, 5000), client.signal);
  }
  throw new FailedError({ message: `the API server does not yet store ${kind} as ${storage}` });
}

/** Moves every resource to the next storage version, and only then says that no other is in use. */
async function migrateStorage(client: Client, live: KubeObject, next: KubeObject): Promise<void> {
  const storage = storageOf(next)?.name ?? '';
  const ref = refOf(live);
  const interim = await client.patch(ref, {
    metadata: { resourceVersion: live.metadata['resourceVersion'] },
    spec: { versions: interimVersions(live, next, storage) },
  });
  const served = versionsOf(interim).filter((version) => version.served);
  const version = (served.find(({ name }) => name === storage) ?? served[0])?.name ?? storage;
  await awaitSwitch(client, live, version, storage);

  // The second round catches writes that were in flight during the switch.
  for (const _round of [1, 2]) await rewriteAll(client, kindOf(live, version), lastsIn(next), 'all');
  const now = await client.get(ref, { metadataOnly: true });
  if (at(now, 'metadata', 'generation') !== interim.metadata['generation']) {
    throw new FailedError({ message: `CRD ${ref.name} changed while its resources were being rewritten` });
  }
  const precondition = { resourceVersion: stringAt(now, 'metadata', 'resourceVersion') };
  await client.patch(ref, { metadata: precondition, status: { storedVersions: [storage] } }, { subresource: 'status' });
}

/** Leaves no resource that depends on a version which the next CRD lacks. Gives true if the live CRD was changed. */
export async function retireVersions(client: Client, live: KubeObject, next: KubeObject): Promise<boolean> {
  if (strandedVersions(live, next).length > 0) {
    await migrateStorage(client, live, next);
    return true;
  }
  const lasts = lastsIn(next);
  const kinds = versionsOf(live).map(({ name, served }) => ({ ...kindOf(live, name), served }));
  const staying = kinds.find(({ apiVersion, served }) => served && lasts(apiVersion));
  if (staying && !kinds.every(({ apiVersion }) => lasts(apiVersion))) await rewriteAll(client, staying, lasts, 'stale');
  return false;
}
