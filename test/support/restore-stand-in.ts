/** A stand-in for a backup tool, after Velero's restore code. It copies objects, and no volumes. */
import { expect } from 'vitest';
import type { TestCluster } from './cluster.ts';

/** `path` is that of the object's collection. */
export type Item = { readonly path: string; readonly object: any };

export type Habits = {
  /** Velero patches managedFields back in after the create. Other tools leave every field with themselves. */
  readonly keepsManagers?: boolean;
  /** Velero drops owner references. An export with kubectl has them, with the old cluster's uids. */
  readonly keepsOwners?: boolean;
};

/** The kinds that Velero restores first. The others follow in alphabetical order. */
const FIRST = [
  'CustomResourceDefinition',
  'Namespace',
  'PersistentVolumeClaim',
  'ClusterRole',
  'Role',
  'ServiceAccount',
  'ClusterRoleBinding',
  'RoleBinding',
  'Secret',
  'ConfigMap',
  'Pod',
  'ReplicaSet',
  'Endpoints',
  'Service',
];

const DROPPED = ['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'generateName', 'managedFields'];

export async function itemAt(cluster: TestCluster, path: string): Promise<Item> {
  return { path: path.replace(/\/[^/]+$/, ''), object: await cluster.get(path) };
}

/** Every object of any kind that has the label, in Velero's order. */
export async function backUp(cluster: TestCluster, selector: string): Promise<Item[]> {
  const groups = (await cluster.get('/apis')).groups.map((group: any) => group.preferredVersion.groupVersion);
  const items: Item[] = [];
  for (const apiVersion of ['v1', ...groups]) {
    const root = `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}`;
    for (const { name, kind, verbs } of (await cluster.get(root)).resources) {
      if (!verbs.includes('list') || !verbs.includes('create')) continue;
      for (const item of (await cluster.get(`${root}/${name}?labelSelector=${encodeURIComponent(selector)}`)).items) {
        const namespace = item.metadata.namespace ? `/namespaces/${item.metadata.namespace}` : '';
        items.push({ path: `${root}${namespace}/${name}`, object: { ...item, apiVersion, kind } });
      }
    }
  }
  const rank = ({ object: { kind } }: Item) => (FIRST.includes(kind) ? FIRST.indexOf(kind) : FIRST.length);
  return items.toSorted((a, b) => rank(a) - rank(b) || a.object.kind.localeCompare(b.object.kind));
}

/** Creates each object without its status and identity, and a namespace as it is needed. Gives those that were skipped because they exist. */
export async function restore(cluster: TestCluster, items: readonly Item[], habits: Habits = {}): Promise<string[]> {
  const skipped: string[] = [];
  const namespaces = new Set<string>();
  for (const { path, object } of items) {
    const dropped = habits.keepsOwners ? DROPPED : [...DROPPED, 'ownerReferences'];
    const kept = Object.fromEntries(Object.entries(object.metadata).filter(([key]) => !dropped.includes(key)));
    const labels = { ...object.metadata.labels, 'stand-in.example.com/restore-name': 'restore' };
    const copy = { ...object, metadata: { ...kept, labels }, status: undefined };
    const { namespace } = object.metadata;
    if (namespace && !namespaces.has(namespace)) {
      namespaces.add(namespace);
      await cluster.request('POST', '/api/v1/namespaces', { metadata: { name: namespace } });
    }
    let reply = { status: 404, body: {} };
    // A kind is served only a moment after its CRD is created.
    await expect
      .poll(async () => (reply = await cluster.request('POST', `${path}?fieldManager=restore-stand-in`, copy)).status)
      .not.toBe(404);
    expect([201, 409], JSON.stringify(reply.body)).toContain(reply.status);
    const { name, managedFields } = object.metadata;
    if (reply.status === 409) skipped.push(`${object.kind} ${name}`);
    else if (habits.keepsManagers) await cluster.patch(`${path}/${name}`, { metadata: { managedFields } });
  }
  return skipped;
}
