import { fields, number, optional, text, withDefault } from '../../core/json/view.ts';
import { conditionOf, isTerminating, metadataOf } from '../../core/kube/metadata.ts';
import { labelOf, type KubeObject } from '../../core/kube/object.ts';
import { podStatusView, workloadView } from '../../core/kube/workload-status.ts';
import { troubleOf } from './workloads.ts';

/** `isSafe` says whether it may be deleted without asking. */
export type StuckPod = { readonly pod: KubeObject; readonly isSafe: boolean };

const setView = fields({
  spec: fields({ podManagementPolicy: text, ordinals: optional(fields({ start: withDefault(number, 0) })) }),
  status: fields({ currentRevision: text, updateRevision: text }),
});

const revisionOf = (pod: KubeObject): string | undefined => labelOf(pod, 'controller-revision-hash');
const ordinalOf = (pod: KubeObject): number => Number(/\d+$/.exec(pod.metadata.name)?.[0]);

/** A Pod that runs and is not ready may be recovering its data, which a deletion would cut short. */
function cannotRun(pod: KubeObject): boolean {
  const { initContainerStatuses, containerStatuses } = podStatusView(pod).status;
  const containers = [...initContainerStatuses, ...containerStatuses];
  return troubleOf(pod) !== undefined || containers.every(({ state }) => state.waiting);
}

/** Velero fills the volumes of the very Pod that it has restored, and holds it in an init container meanwhile. */
const isBeingRestored = (pod: KubeObject): boolean =>
  labelOf(pod, 'velero.io/restore-name') !== undefined && conditionOf(pod, 'Initialized')?.status !== 'True';

function rollsInOrder(set: KubeObject): boolean {
  const { spec, status } = workloadView(set);
  const isObserved = status.observedGeneration >= (metadataOf(set).generation ?? 0);
  return isObserved && spec.updateStrategy.type !== 'OnDelete' && setView(set).spec.podManagementPolicy !== 'Parallel';
}

/** A StatefulSet replaces no Pod while one is not ready, not even that one, and not if the new template is the cure. */
export function stuckPodOf(set: KubeObject, pods: readonly KubeObject[]): StuckPod | undefined {
  const { spec, status } = setView(set);
  if (!status.updateRevision || !rollsInOrder(set)) return undefined;
  if (pods.some(isTerminating)) return undefined;
  const first = (spec.ordinals?.start ?? 0) + workloadView(set).spec.updateStrategy.rollingUpdate.partition;
  const isAbandoned = (pod: KubeObject): boolean => revisionOf(pod) !== status.currentRevision;
  const outdated = pods
    .filter((pod) => revisionOf(pod) !== status.updateRevision && (ordinalOf(pod) >= first || isAbandoned(pod)))
    .toSorted((a, b) => ordinalOf(b) - ordinalOf(a));
  const pod = outdated.find((it) => conditionOf(it, 'Ready')?.status !== 'True');
  if (pod && isBeingRestored(pod)) return { pod, isSafe: false };
  // The members of a database may depend on being updated from the highest ordinal down.
  return pod && { pod, isSafe: isAbandoned(pod) || (pod === outdated[0] && cannotRun(pod)) };
}
