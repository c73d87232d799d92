import type { Phase } from '../generated/index.ts';
import { compareText } from '../json/json.ts';
import { DEPLOYMENT, isWorkload } from '../kube/kinds.ts';
import { identityOf, isKind, type KubeObject, type ObjectRef } from '../kube/object.ts';
import { mainContainerName } from '../kube/pods.ts';
import { PHASES } from './phases.ts';

/**
 * Of an operator's objects, the workload that runs the operator itself: the one whose main container is `manager`,
 * else the one named as the operator, else the first Deployment. "First" is the order of the index, whatever order
 * the objects come in. `read` is called only where there is a choice, since it may have to parse.
 */
export function mainWorkloadOf<T extends ObjectRef & { readonly phase: Phase }>(
  operator: string | undefined,
  objects: readonly T[],
  read: (workload: T) => KubeObject,
): T | undefined {
  const workloads = objects
    .filter(isWorkload)
    .toSorted((a, b) => PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase) || compareText(identityOf(a), identityOf(b)));
  if (workloads.length <= 1) return workloads[0];
  return (
    workloads.find((workload) => mainContainerName(read(workload)) === 'manager') ??
    workloads.find(({ name }) => name === operator) ??
    workloads.find((workload) => isKind(workload, DEPLOYMENT)) ??
    workloads[0]
  );
}
