import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { CRD } from '../../core/kube/kinds.ts';
import { identityOf, isKind } from '../../core/kube/object.ts';
import { groupBy } from '../../core/lists.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { Placed } from '../model/change.ts';
import { RETIRED } from '../model/findings.ts';
import type { Records, Snapshot } from '../model/snapshot.ts';
import { isEnabled } from './overrides.ts';
import { whyRecordIsKept } from './retention.ts';
import { retireesIn, whyNotRetired } from './retired.ts';

export type Departure = {
  /** The operator's CRDs that no other operator takes on. */
  readonly crds: readonly string[];
  /** The identities of its objects that are there to be pruned. */
  readonly going: ReadonlySet<string>;
};

function operatorsOf(record: InventoryRecord, payload: Payload | undefined): (string | undefined)[] {
  const [layout, identity] = [payload && layoutOf(payload), identityOf(record)];
  const entry = layout?.byIdentity.get(identity) ?? layout?.hooks.find((hook) => identityOf(hook) === identity);
  return entry ? [entry.operator, ...(entry.sharedWith ?? [])] : [];
}

/** Whether an enabled operator of the payload has the object. */
export function isStillWanted(record: InventoryRecord, payload: Payload, { installation }: Records): boolean {
  return operatorsOf(record, payload).some((name) => isEnabled(installation.spec, name, payload));
}

/** The objects that are no longer wanted, and that nothing about themselves keeps. */
export function prunable(snapshot: Snapshot, target: Payload): InventoryRecord[] {
  return snapshot.inventory.objects.filter((record) => {
    const live = isStillWanted(record, target, snapshot) ? undefined : snapshot.cluster.get(record);
    return live && !whyRecordIsKept(record, live, snapshot.revisions.get(record.revision), target.index);
  });
}

/** By name, the operators that are dropped or disabled, and of which something is left to prune. */
export function departingOperators(snapshot: Snapshot, target: Payload): Map<string, Departure> {
  const { inventory, installation, revisions } = snapshot;
  const isStaying = (name: string): boolean =>
    isEnabled(installation.spec, name, target) && target.index.operators.some((operator) => operator.name === name);
  const leaving = inventory.objects.filter((record) => !isStillWanted(record, target, snapshot));
  const going = prunable(snapshot, target).filter(({ operator }) => operator && !isStaying(operator));
  const crdsOf = (name: string): string[] =>
    leaving
      .filter((it) => isKind(it, CRD) && [it.operator, ...operatorsOf(it, revisions.get(it.revision))].includes(name))
      .map((crd) => crd.name);
  const byOperator = [...groupBy(going, (record) => record.operator ?? '')];
  return new Map(byOperator.map(([name, own]) => [name, { crds: crdsOf(name), going: new Set(own.map(identityOf)) }]));
}

/** What the payload retires may own resources of any of our kinds. */
export function departingInstaller(snapshot: Snapshot, target: Payload): Map<string, Departure> {
  const going = retireesIn(snapshot, target).filter((retiree) => !whyNotRetired(retiree, target));
  const crds = target.index.objects.flatMap((it) => (isKind(it, CRD) && snapshot.cluster.get(it) ? it.name : []));
  return new Map(
    going.length > 0 ? [[RETIRED, { crds, going: new Set(going.map(({ ref }) => identityOf(ref))) }]] : [],
  );
}

/** By name, the operators that stay and of which one of these objects is about to be deleted, with their CRDs. */
export function operatorsLosing(
  doomed: readonly Placed[],
  departing: ReadonlyMap<string, Departure>,
  snapshot: Snapshot,
  target: Payload,
): Map<string, Departure> {
  const staying = doomed.filter(({ operator }) => operator !== undefined && !departing.has(operator));
  const crds = snapshot.inventory.objects.filter((record) => isKind(record, CRD));
  return new Map(
    [...groupBy(staying, ({ operator = '' }) => operator)].map(([name, own]) => [
      name,
      {
        crds: crds.filter((crd) => [crd.operator, ...operatorsOf(crd, target)].includes(name)).map((crd) => crd.name),
        going: new Set(own.map(({ ref }) => identityOf(ref))),
      },
    ]),
  );
}
