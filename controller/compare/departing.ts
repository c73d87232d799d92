import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { CRD, isWorkload } from '../../core/kube/kinds.ts';
import { identityOf, isKind } from '../../core/kube/object.ts';
import { groupBy } from '../../core/lists.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { Records, Snapshot } from '../model/snapshot.ts';
import { isEnabled } from './overrides.ts';

/** Whether an enabled operator of the payload has the object. */
export function isStillWanted(record: InventoryRecord, payload: Payload, { installation }: Records): boolean {
  const entry = layoutOf(payload).byIdentity.get(identityOf(record));
  return (
    entry !== undefined && [entry.operator, ...(entry.sharedWith ?? [])].some((it) => isEnabled(installation.spec, it))
  );
}

/** By name, the operators that still run and are about to be pruned, with the CRDs that no other operator takes on. */
export function departingOperators(snapshot: Snapshot, target: Payload): Map<string, string[]> {
  const { inventory, installation, cluster } = snapshot;
  const isStaying = (name: string): boolean =>
    isEnabled(installation.spec, name) && target.index.operators.some((operator) => operator.name === name);
  const leaving = inventory.objects.filter(
    (record) => record.operator && !isStaying(record.operator) && !isStillWanted(record, target, snapshot),
  );
  const departing = [...groupBy(leaving, (record) => record.operator ?? '')]
    .filter(([name]) => !installation.spec.abandonFinalizers?.includes(name))
    .filter(([, records]) => records.some((record) => isWorkload(record) && !record.released && cluster.get(record)));
  return new Map(departing.map(([name, all]) => [name, all.filter((it) => isKind(it, CRD)).map((crd) => crd.name)]));
}
