import { createHmac } from 'node:crypto';
import { compareText, stringAt, withValue, type Json } from '../../core/json/json.ts';
import { isWorkload } from '../../core/kube/kinds.ts';
import { groupBy } from '../../core/lists.ts';
import { SECRET_HASHES } from '../../core/names.ts';
import { annotationOf, qualifiedName, type KubeObject } from '../../core/kube/object.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { trackedSecretsOf, type TrackedSecret } from '../../core/payload/secret-use.ts';
import type { InstallationSpec } from '../../core/generated/installation.ts';
import type { Inventory, SeenSecret } from '../../core/generated/inventory.ts';
import { overridden } from './desired.ts';
import type { Observed } from '../model/snapshot.ts';

/** By namespace/name. */
export type Hashes = Readonly<Record<string, string>>;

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

/**
 * Each hash also covers the one before it. A Secret that returns to an earlier value thus gets a new hash, and the Pods
 * that started in between do not pass for current.
 */
export function seeSecrets(
  tracked: readonly TrackedSecret[],
  inventory: Inventory,
  cluster: Observed,
): Inventory['secrets'] {
  const keyed = (text: string): string =>
    createHmac('sha256', inventory.hashKey).update(text).digest('hex').slice(0, 20);
  const seen = tracked.flatMap((secret): [string, SeenSecret][] => {
    const key = qualifiedName(secret);
    const before = inventory.secrets[key];
    if (!hasValue(secret, cluster)) return before ? [[key, before]] : [];
    const content = keyed(`${key}\n${stringAt(cluster.get(secret), CONTENT_DIGEST) ?? ''}`);
    return [
      [key, before?.content === content ? before : { content, hash: keyed(`${before?.hash ?? ''}\n${content}`) }],
    ];
  });
  return Object.fromEntries(seen);
}

/** For an optional Secret, being absent is a value like any other. */
export function hasValue(secret: TrackedSecret, cluster: Observed): boolean {
  return !cluster.unreadable(secret) && (secret.optional || cluster.get(secret) !== undefined);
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
  return withValue(workload, ['spec', 'template', 'metadata', 'annotations', SECRET_HASHES], stamp);
}
