import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { conventionalResource } from '../../core/kube/kinds.ts';
import { mapLimited } from '../../core/lists.ts';
import type { TestCluster } from './cluster.ts';
import { CRDS } from './site.ts';

export const entriesIn = (payload: string): any[] =>
  JSON.parse(readFileSync(join(payload, 'index.json'), 'utf8')).objects.filter(({ kind }) => kind !== 'Namespace');

function collectionOf({ apiVersion, kind, namespace }: any) {
  const group = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  return `${group}${namespace ? `/namespaces/${namespace}` : ''}/${conventionalResource({ apiVersion, kind })}`;
}

const pathOf = (entry: any) => `${collectionOf(entry)}/${entry.name}`;

/** By `Kind name`, those objects of the payloads that exist. */
export async function liveObjects(cluster: TestCluster, ...payloads: string[]): Promise<Record<string, any>> {
  const entries = new Map(payloads.flatMap(entriesIn).map((entry) => [`${entry.kind} ${entry.name}`, entry]));
  const found = await mapLimited([...entries], 4, async ([name, entry]) => [name, await cluster.get(pathOf(entry))]);
  return Object.fromEntries(found.filter(([, object]) => object && !object.metadata.deletionTimestamp));
}

/** What tells of an object's history. */
const HISTORY =
  /^(managedFields|resourceVersion|generation|creationTimestamp|deployment\.kubernetes\.io\/revision|deprecated\.daemonset\.template\.generation)$/;
/** What differs between two fresh installs too, so that only its presence is compared. */
const RANDOM =
  /^(uid|clusterIPs?|(healthCheckN|n)odePort|caBundle|token|(.*\/)?controller-uid|bindata\.dev\/secret-hashes|kubernetes\.io\/service-account\.uid)$/;

export function withoutHistory(objects: Record<string, any>) {
  const replacer = (key: string, value: any) => {
    if (HISTORY.test(key)) return undefined;
    return RANDOM.test(key) && value !== 'None' && !value?.type ? 'set' : value;
  };
  const entries = Object.entries(objects).map(([name, { status: _status, ...object }]) => [name, object]);
  return JSON.parse(JSON.stringify(Object.fromEntries(entries), replacer));
}

export async function deleteAll(cluster: TestCluster, entries: any[]) {
  await mapLimited(entries, 4, (entry) => cluster.request('DELETE', `${pathOf(entry)}?propagationPolicy=Background`));
  for (const entry of entries) await expect.poll(() => cluster.get(pathOf(entry))).toBeUndefined();
}

/** As a restore tool would have it: a Job's selector names the old uid. */
function backupOf({ status: _status, ...object }: any) {
  const copy = structuredClone(object);
  for (const key of ['uid', 'resourceVersion', 'managedFields', 'generation', 'creationTimestamp']) {
    delete copy.metadata[key];
  }
  if (copy.kind !== 'Job') return copy;
  delete copy.spec.selector;
  for (const key of ['controller-uid', 'batch.kubernetes.io/controller-uid']) {
    delete copy.spec.template.metadata.labels[key];
  }
  return copy;
}

/** Deletes the payload's objects, and creates them again from copies. The records stay. */
export async function restore(cluster: TestCluster, payload: string, manager = 'restore-tool') {
  const [entries, objects] = [entriesIn(payload), await liveObjects(cluster, payload)];
  await deleteAll(cluster, entries.toReversed());
  for (const entry of entries) {
    const create = async () => {
      const copy = backupOf(objects[`${entry.kind} ${entry.name}`]);
      const { status, body } = await cluster.request('POST', `${collectionOf(entry)}?fieldManager=${manager}`, copy);
      return status === 201 ? 'created' : body;
    };
    // A kind is served a moment after its CRD is created.
    await expect.poll(create).toBe('created');
    if (collectionOf(entry) !== CRDS) continue;
    await expect
      .poll(async () => JSON.stringify((await cluster.get(pathOf(entry))).status))
      .toContain('InitialNamesAccepted');
  }
}
