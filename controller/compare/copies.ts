/** Objects that a restore has brought back, as they compare with the manifests that they were written from. */
import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { at } from '../../core/json/json.ts';
import { asBackedUp, isFreshCopy, restoredEntries, type Claim } from '../../core/kube/copies.ts';
import { CRD, isWorkload, NAMESPACE, SECRET } from '../../core/kube/kinds.ts';
import { isAutoscaled, isInstaller, isInteractive } from '../../core/kube/managed-fields.ts';
import { identityOf, isKind, refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { dataDigestOf, withoutStringData } from '../../core/kube/secrets.ts';
import { memoized } from '../../core/memoized.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import { contentOf, type Desired, type Source, type Write } from '../model/change.ts';
import type { Observed, Records } from '../model/snapshot.ts';
import { desire, manifestOf, overridden } from './desired.ts';
import { CONTENT_DIGEST, keepStamp } from './secret-hashes.ts';

/** What the object was last written from, as far as that can still be told. */
export function earlierSource(record: InventoryRecord | undefined, { revisions }: Records): Source | undefined {
  const payload = revisions.get(record?.revision ?? '');
  const entry = record && payload && layoutOf(payload).byIdentity.get(identityOf(record));
  return payload && entry && { entry, payload };
}

function earlierManifest(source: Source, { installation }: Records): KubeObject {
  if (isKind(source.entry, CRD)) return manifestOf(source);
  const manifest = overridden(source, installation.spec);
  return isKind(manifest, SECRET) ? withoutStringData(manifest) : manifest;
}

/** The copy does not say who had the replicas, but the record says whether we last sent them. */
function wasAutoscaled(live: KubeObject, source: Source, { applied }: InventoryRecord, records: Records): boolean {
  const isAsApplied = (object: KubeObject): boolean =>
    desire(source, object, records.installation, keepStamp).hash === applied;
  return isWorkload(live) && !isAsApplied(live) && isAsApplied(asBackedUp(live, { manifests: [], isAutoscaled: true }));
}

function beforeRestore(live: KubeObject, records: Records): KubeObject {
  const identity = identityOf(refOf(live));
  const record = records.inventory.objects.find((it) => identityOf(it) === identity);
  const source = earlierSource(record, records);
  if (record?.uid === undefined || !source) return live;
  const manifest = earlierManifest(source, records);
  const claim = { manifests: [manifest], isAutoscaled: wasAutoscaled(live, source, record, records) };
  // Of a Secret's values only the digest is observed.
  const isIntact = isKind(live, SECRET) && live[CONTENT_DIGEST] === dataDigestOf(manifest);
  return { ...live, metadata: asBackedUp(isIntact ? { ...live, data: manifest['data'] } : live, claim).metadata };
}

const needsOwners = memoized((live: KubeObject): boolean => !isKind(live, CRD) && isFreshCopy(live));

/** The cluster with each field of a restored object counted as its owner's, so that every rule holds as it did before. */
export function withOwnersRestored(cluster: Observed, records: Records): Observed {
  const restored = memoized((live: KubeObject) => beforeRestore(live, records));
  const get = (ref: ObjectRef): KubeObject | undefined => {
    const live = cluster.get(ref);
    return live && needsOwners(live) ? restored(live) : live;
  };
  return { ...cluster, get };
}

/**
 * What a write takes from a copy. A repair must restart no Pod, so the fields of unknown origin wait for an update,
 * unless a person has made the copy and may have edited it.
 */
export function claimFor(
  action: Write['action'],
  desired: Desired,
  live: KubeObject | undefined,
  earlier: Source | undefined,
  records: Records,
): Claim | undefined {
  const copies = live && action !== 'adopt' ? restoredEntries(live) : [];
  // Whoever applies install/ has a Namespace of ours too, and with good right.
  if (!live || copies.every((entry) => isKind(live, NAMESPACE) && (!earlier || isInstaller(entry)))) return undefined;
  return {
    manifests: [contentOf(desired), ...(earlier ? [earlierManifest(earlier, records)] : [])],
    takesRest: action !== 'repair' || copies.some(isInteractive),
    isAutoscaled: isAutoscaled(live) && at(desired.object, 'spec', 'replicas') === undefined,
  };
}
