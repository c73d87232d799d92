import { createHmac } from 'node:crypto';
import type { InstallationSpec } from '../../core/generated/installation.ts';
import type { Inventory, SeenSecret } from '../../core/generated/inventory.ts';
import { compareText, withValue, type Json } from '../../core/json/json.ts';
import { text } from '../../core/json/view.ts';
import { isWorkload } from '../../core/kube/kinds.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import { annotationOf, qualifiedName, type KubeObject } from '../../core/kube/object.ts';
import { podTemplateOf } from '../../core/kube/pods.ts';
import { groupBy } from '../../core/lists.ts';
import { SECRET_HASHES } from '../../core/names.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { trackedSecretsOf, type TrackedSecret } from '../../core/payload/secret-use.ts';
import type { Hashes } from '../model/plan.ts';
import { revisionsInUse } from '../model/records.ts';
import type { Observed, Snapshot } from '../model/snapshot.ts';
import { overridden, STAMP_PATH, type Stamper } from './desired.ts';

/** What an observed Secret holds in place of its data. */
export const CONTENT_DIGEST = 'contentDigest';

/** The Secrets that the workloads of these payloads read, once overridden. Optional only if it is so for all. */
export function trackedSecrets(payloads: Iterable<Payload>, spec: InstallationSpec): TrackedSecret[] {
  const uses = [...payloads].flatMap((payload) =>
    payload.index.objects
      .filter(isWorkload)
      .flatMap((entry) => trackedSecretsOf(overridden({ entry, payload }, spec), payload)),
  );
  return [...groupBy(uses, qualifiedName).values()].flatMap((same) =>
    same.slice(0, 1).map((use) => ({ ...use, optional: same.every(({ optional }) => optional) })),
  );
}

/** For an optional Secret, being absent is a value like any other. */
function digestOf(secret: TrackedSecret, cluster: Observed): string | undefined {
  const live = cluster.get(secret);
  return cluster.unreadable(secret) || !(live ?? secret.optional) ? undefined : (text(live?.[CONTENT_DIGEST]) ?? '');
}

/** The key goes with a lost inventory. The status still vouches for a Secret that nobody has touched since. */
function hashInStatus(secret: TrackedSecret, { installation, storedInventory, cluster }: Snapshot): string | undefined {
  const { conditions = [], secretHashes = {}, secretVersions = {} } = installation.status;
  if (storedInventory ?? installation.origin === 'restored') return undefined;
  const wasInSync = conditions.some(({ type, status }) => type === 'SecretsInSync' && status === 'True');
  const key = qualifiedName(secret);
  return wasInSync && secretVersions[key] === metadataOf(cluster.get(secret)).resourceVersion
    ? secretHashes[key]
    : undefined;
}

/** Nobody can tell which Secrets a missing revision reads, and a forgotten hash would restart Pods once it is back. */
function stillSeen({ inventory, revisions }: Snapshot): Record<string, SeenSecret> {
  return [...revisionsInUse(inventory)].every((digest) => revisions.has(digest)) ? {} : { ...inventory.secrets };
}

export type SeenSecrets = {
  readonly seen: Inventory['secrets'];
  /** Lacks the Secrets that are missing or cannot be read. */
  readonly current: Hashes;
};

/**
 * Each hash also covers the one before it. A Secret that returns to an earlier value thus gets a new hash, and the Pods
 * that started in between do not pass for current. `coming` has the digests of data that is about to be written.
 */
export function seeSecrets(snapshot: Snapshot, coming: ReadonlyMap<string, string>): SeenSecrets {
  const { inventory, cluster } = snapshot;
  const keyed = (content: string): string =>
    createHmac('sha256', inventory.hashKey).update(content).digest('hex').slice(0, 20);
  const seen = stillSeen(snapshot);
  const current: Record<string, string> = {};
  for (const secret of snapshot.trackedSecrets) {
    const key = qualifiedName(secret);
    const [before, digest] = [inventory.secrets[key], coming.get(key) ?? digestOf(secret, cluster)];
    if (before) seen[key] = before;
    if (digest === undefined) continue;
    const content = keyed(`${key}\n${digest}`);
    const known = before?.content === content ? before.hash : undefined;
    const hash =
      known ??
      (coming.has(key) ? undefined : hashInStatus(secret, snapshot)) ??
      keyed(`${before?.hash ?? ''}\n${content}`);
    seen[key] = { content, hash };
    current[key] = hash;
  }
  return { seen, current };
}

/** The hashes that a Pod or Pod template was started with. */
export function stampOf(pod: Json | undefined, namespace: string | undefined): Hashes {
  const pairs = annotationOf(pod, SECRET_HASHES)?.split(',') ?? [];
  return Object.fromEntries(
    pairs.map((pair) => pair.split('=')).map(([name = '', hash = '']) => [qualifiedName({ namespace, name }), hash]),
  );
}

export function withStamp(workload: KubeObject, hashes: Hashes): KubeObject {
  const pairs = Object.entries(hashes).map(([key, hash]) => `${key.slice(key.indexOf('/') + 1)}=${hash}`);
  const stamp = pairs.toSorted(compareText).join(',') || undefined;
  return withValue(workload, STAMP_PATH, stamp);
}

export const templateStampOf = (live: KubeObject | undefined): Hashes =>
  stampOf(live && podTemplateOf(live), live?.metadata.namespace);

/** Restarts nothing. */
export const keepStamp: Stamper = (workload, live) => withStamp(workload, templateStampOf(live));
