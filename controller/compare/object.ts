import type { IndexedObject } from '../../core/generated/index.ts';
import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { isWorkload, NAMESPACE } from '../../core/kube/kinds.ts';
import { isTerminating } from '../../core/kube/metadata.ts';
import { describeRef, isKind, type KubeObject } from '../../core/kube/object.ts';
import { memoized } from '../../core/memoized.ts';
import { UNMANAGED } from '../../core/names.ts';
import { identityIn, layoutOf } from '../../core/payload/layout.ts';
import { placeOf, type ObjectStatus, type Source } from '../model/change.ts';
import { READY, stalled, untimed, waiting, type Health } from '../model/health.ts';
import type { Installation } from '../model/installation.ts';
import { CSV, owningCsvOf } from '../model/olm.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { desire, type Stamper } from './desired.ts';
import { leftOutHook } from './hooks.ts';
import { adoptionOf, needOf, type Need } from './need.ts';
import { takenBackBy } from './olm-operators.ts';
import { respectingOthers } from './outgoing.ts';
import { needForOwnPods, withOwnPodsLetIn } from './own-pods.ts';
import { isExempt, ownerOf, type Owner } from './ownership.ts';
import { isMetadataEnough, readinessOf } from './readiness.ts';
import { claimFor, earlierSource } from './copies.ts';
import { needForValues, whyValuesWait, withGeneratedCa } from './generated.ts';
import { unservedOptional } from './optional.ts';

/** What objects are compared with. */
export type Baseline = {
  readonly snapshot: Snapshot;
  /** By identity. */
  readonly records: ReadonlyMap<string, InventoryRecord>;
  readonly stamp: Stamper;
  /** Gives a write even where its kind is not served yet, as it will be by then. */
  readonly assumesServed: boolean;
};

export const CONFLICT = 'Conflict';

const PROGRESSIVE = { create: 'creating', update: 'updating', repair: 'repairing', adopt: 'adopting' };

type Outcome = Pick<ObjectStatus, 'health'> & Partial<ObjectStatus>;

type Compared = { readonly record: InventoryRecord | undefined; readonly status: ObjectStatus };

/** The check and the plan both ask about every object of a snapshot. */
const comparedIn = memoized((_snapshot: Snapshot) => new Map<IndexedObject, Compared>());

/** Compares one object of one payload with the cluster. */
export function compareObject(source: Source, baseline: Baseline): ObjectStatus {
  const { entry } = source;
  const { snapshot, records } = baseline;
  // Only for these does the rest of the baseline matter.
  if (isWorkload(entry) || entry.generated || !snapshot.cluster.serves(entry)) return compareAfresh(source, baseline);
  const [record, known] = [records.get(identityIn(entry)), comparedIn(snapshot).get(entry)];
  const status = known && known.record === record ? known.status : compareAfresh(source, baseline);
  comparedIn(snapshot).set(entry, { record, status });
  return status;
}

function compareAfresh(source: Source, baseline: Baseline): ObjectStatus {
  const { entry, payload } = source;
  const { cluster, installation } = baseline.snapshot;
  const identity = identityIn(entry);
  const [record, live] = [baseline.records.get(identity), cluster.get(entry)];
  const status = { ...placeOf(entry, layoutOf(payload).stageOf(entry)), identity, record };

  const notice = leftOutHook(source) ?? unservedOptional(source, cluster);
  if (notice) return { ...status, health: READY, isApplied: true, notice, record: record && recordAt(source, record) };
  const unavailable = whyUnavailable(source, live, baseline);
  if (unavailable) return { ...status, health: waiting(unavailable) };
  const owner: Owner = live ? ownerOf(live, record, installation.name) : { is: 'us' };
  if (owner.is !== 'us' && (isKind(entry, NAMESPACE) || entry.preinstalled)) {
    return { ...status, health: READY, record: undefined };
  }
  const conflict = conflictWith(owner, live, installation);
  if (conflict) return { ...status, health: stalled(CONFLICT, `${describeRef(entry)} ${conflict}`), hasFailed: true };
  return { ...status, ...compareContent(source, owner, baseline) };
}

function whyUnavailable(source: Source, live: KubeObject | undefined, baseline: Baseline): string | undefined {
  const { entry } = source;
  const { cluster } = baseline.snapshot;
  const unreadable = cluster.unreadable(entry);
  if (unreadable) return `cannot read ${describeRef(entry)}: ${unreadable}`;
  if (!baseline.assumesServed && !cluster.serves(entry)) {
    return `the cluster does not serve ${entry.kind} in ${entry.apiVersion} yet`;
  }
  if (isTerminating(live)) return `${describeRef(entry)} is being deleted, and will be restored once it is gone`;
  return baseline.assumesServed ? undefined : whyValuesWait(source, live, cluster);
}

function conflictWith(owner: Owner, live: KubeObject | undefined, installation: Installation): string | undefined {
  if (owner.is === 'another installation') {
    return `belongs to the Installation "${owner.name}"; exclude it from one of the two`;
  }
  const csv = live && !installation.isLeavingOlm ? owningCsvOf(live) : undefined;
  if (csv !== undefined) return takenBackBy({ ...CSV, namespace: live?.metadata.namespace, name: csv });
  const isTaken = owner.is === 'another tool' && !installation.spec.adopt;
  return isTaken ? `was installed by ${owner.name}; set spec.adopt (--adopt) to take it over` : undefined;
}

function recordAt({ entry, payload }: Source, before: InventoryRecord | undefined): InventoryRecord {
  const { ref, ...place } = placeOf(entry, layoutOf(payload).stageOf(entry));
  const revision = payload.index.digest;
  const keptFor = before?.keptFor === revision ? undefined : before?.keptFor;
  return {
    ...before,
    ...ref,
    ...place,
    revision,
    keptFor,
    hook: entry.hook && true,
    released: undefined,
    provisional: undefined,
    keepMark: undefined,
    stray: undefined,
  };
}

/** For an object that is ours to write. */
function compareContent(source: Source, owner: Owner, { snapshot, records, stamp }: Baseline): Outcome {
  const { entry } = source;
  const [before, live] = [records.get(identityIn(entry)), snapshot.cluster.get(entry)];
  const wanted = withGeneratedCa(desire(source, live, snapshot.installation, stamp), snapshot.cluster);
  const desired = withOwnPodsLetIn(wanted, snapshot.cluster);
  const record = recordAt(source, before);
  const health = (): Health => (live ? readinessOf(live, source, snapshot) : READY);

  if (live && isExempt(live)) {
    const message = `${describeRef(entry)} is annotated ${UNMANAGED}, so it is not repaired or updated`;
    const notice = { reason: 'Exempt', message };
    const missesUpdate = before?.revision !== record.revision && before?.applied !== desired.hash;
    return missesUpdate ? { health: untimed(message), notice } : { health: health(), record, notice, isApplied: true };
  }
  const difference = needForOwnPods(desired, live, needOf(desired, live, before));
  const need = adoptionOf(owner, live, before) ?? needForValues(desired, live, difference);
  if (!need) return { health: health(), record, isApplied: true };

  const place = placeOf(record);
  const sent = respectingOthers(desired, need, before, snapshot);
  const claim = claimFor(need.action, sent, live, earlierSource(before, snapshot), snapshot);
  return {
    health: waiting(`${PROGRESSIVE[need.action]} ${describeRef(entry)}`),
    change: { ...place, ...need, desired: sent, live, claim, record, isMetadataEnough: isMetadataEnough(entry) },
    record: before?.uid && mayBeRefused(entry, need) ? before : record,
  };
}

/** For the data's sake. Such an object counts as moved only once it is written. */
const mayBeRefused = ({ phase }: IndexedObject, { action }: Need): boolean => phase === 'crds' || action === 'adopt';
