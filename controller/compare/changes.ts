import { CRD, NAMESPACE } from '../../core/kube/kinds.ts';
import { identityOf, isKind } from '../../core/kube/object.ts';
import { hasOperatorOn, isNeeded } from '../../core/payload/disabled.ts';
import { identityIn, layoutOf } from '../../core/payload/layout.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { ObjectStatus, Source, Write } from '../model/change.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { compareObject, type Baseline } from './object.ts';
import { isEnabled } from './overrides.ts';
import { isTakenOver, ownerOf } from './ownership.ts';
import { keepStamp } from './secret-hashes.ts';

/** A disabled operator claims nothing. Its CRDs are only kept up while they are ours alone, or made for others' sake. */
export function isWanted({ entry, payload }: Source, snapshot: Snapshot): boolean {
  const { installation, inventory, cluster, writesPreinstalled } = snapshot;
  if (entry.preinstalled && !writesPreinstalled) return false;
  const isOn = (operator: string | undefined): boolean => isEnabled(installation.spec, operator, payload);
  if (!isKind(entry, NAMESPACE, CRD)) return hasOperatorOn(entry, isOn);
  const live = cluster.get(entry);
  if (!live) return cluster.unreadable(entry) !== undefined || isNeeded(entry, payload, isOn);
  if (hasOperatorOn(entry, isOn)) return true;
  const record = inventory.objects.find((it) => identityOf(it) === identityIn(entry));
  return ownerOf(live, record, installation.name).is === 'us' && !isTakenOver(live);
}

/** Each wanted object of a payload as it compares if its turn has come, with no regard to order or rotation. */
export function comparePayload(payload: Payload, snapshot: Snapshot, among?: ReadonlySet<string>): ObjectStatus[] {
  const records = new Map(snapshot.inventory.objects.map((record) => [identityOf(record), record]));
  const baseline: Baseline = { snapshot, records, stamp: keepStamp, assumesServed: true };
  return layoutOf(payload)
    .entries.filter((entry) => (among?.has(identityIn(entry)) ?? true) && isWanted({ entry, payload }, snapshot))
    .map((entry) => compareObject({ entry, payload }, baseline));
}

/** The objects that are kept at some other payload than `moving`, as they compare with that one. */
export function compareKept(snapshot: Snapshot, moving: Payload | undefined): ObjectStatus[] {
  return [...snapshot.revisions].flatMap(([digest, payload]) => {
    const kept = snapshot.inventory.objects.filter((record) => record.revision === digest && !record.released);
    return payload === moving ? [] : comparePayload(payload, snapshot, new Set(kept.map(identityOf)));
  });
}

export function writesIn(objects: readonly ObjectStatus[]): Write[] {
  return objects.flatMap(({ change }) => (change && change.action !== 'prune' ? change : []));
}
