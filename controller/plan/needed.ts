import { POD } from '../../core/kube/kinds.ts';
import { whyStillNeeded } from '../../core/kube/needs.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { podSpecPath } from '../../core/kube/pods.ts';
import { unique } from '../../core/lists.ts';
import { objectOf } from '../../core/payload/facts.ts';
import { keptDependents } from '../compare/retention.ts';
import { manifestsOf, partPods } from '../compare/usage.ts';
import type { ObjectStatus } from '../model/change.ts';
import { supersededFor } from './certificates.ts';
import type { Planning } from './turn.ts';

/** A deletion that has been refused for good has a notice. It is tried again, but nothing may count on it. */
export const isGoing = ({ change, notice }: ObjectStatus): boolean => change?.action === 'prune' && !notice;

/** By identity, why objects that are about to be pruned have to stay for the sake of others. */
export function whyNeededAmong(
  staying: readonly ObjectStatus[],
  leaving: readonly ObjectStatus[],
  planning: Planning,
): Map<string, string> {
  const { baseline, findings, target, waitMode } = planning;
  const { snapshot } = baseline;
  const { cluster } = snapshot;
  const liveOf = (objects: readonly ObjectStatus[]): KubeObject[] =>
    objects.flatMap(({ ref, record, change, notice }) => ((record ?? change ?? notice) && cluster.get(ref)) ?? []);
  const going = leaving.filter(isGoing);
  const namespaces = unique([...staying, ...leaving].flatMap(({ ref }) => ref.namespace ?? []));
  const pods = namespaces.flatMap((namespace) => cluster.list(POD, namespace));

  const managed = staying.filter(({ ref, record }) => podSpecPath(ref) && record);
  // The old Pods of a workload that is ready are gone or going, whatever a watch that lags still shows.
  const isSettled = ({ health, notice }: ObjectStatus): boolean =>
    !notice && (health.state === 'ready' || waitMode === 'forecast');
  const accountedFor = [...going, ...managed.filter(isSettled)].map(({ ref }) => ref);
  const unsettled = managed.map(({ ref }) => ref);
  const { theirs, others } = partPods(partPods(pods, accountedFor).others, unsettled);
  const records = staying.flatMap(({ record }) => record ?? []);
  // What is to fill a Secret from now on may be written only once the old Certificate has gone.
  const successors = going.flatMap(({ record }) => (record && supersededFor(record, planning)?.request) ?? []);
  return whyStillNeeded({
    going: liveOf(going),
    kept: liveOf(leaving.filter((status) => !isGoing(status))),
    wanted: [...manifestsOf(records, snapshot), ...successors.map((entry) => objectOf(entry, target)), ...theirs],
    pods: others,
    dependents: new Map([...findings.dependents, ...keptDependents(snapshot, target.index)]),
  });
}
