import type { IndexedObject } from '../../core/generated/index.ts';
import { CRD, NAMESPACE } from '../../core/kube/kinds.ts';
import { identityOf, isKind } from '../../core/kube/object.ts';
import { identityIn, layoutOf } from '../../core/payload/layout.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { ObjectStatus, Write } from '../model/change.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { compareObject, type Baseline } from './object.ts';
import { isEnabled } from './overrides.ts';
import { keepStamp } from './secret-hashes.ts';

/** Operators watch each other's kinds, so even a disabled operator's CRDs have to exist. */
export function isWanted(entry: IndexedObject, { installation, writesPreinstalled }: Snapshot): boolean {
  if (entry.preinstalled && !writesPreinstalled) return false;
  const operators = [entry.operator, ...(entry.sharedWith ?? [])];
  return isKind(entry, NAMESPACE, CRD) || operators.some((name) => isEnabled(installation.spec, name));
}

/** Each wanted object of a payload as it compares if its turn has come, with no regard to order or rotation. */
export function comparePayload(payload: Payload, snapshot: Snapshot, among?: ReadonlySet<string>): ObjectStatus[] {
  const records = new Map(snapshot.inventory.objects.map((record) => [identityOf(record), record]));
  const baseline: Baseline = { snapshot, records, stamp: keepStamp, assumesServed: true };
  return layoutOf(payload)
    .entries.filter((entry) => (among?.has(identityIn(entry)) ?? true) && isWanted(entry, snapshot))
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
