import { DAEMON_SET, DEPLOYMENT, POD, REPLICA_SET } from '../../core/kube/kinds.ts';
import { writtenAt } from '../../core/kube/managed-fields.ts';
import { conditionOf, isTerminating, metadataOf, type MetadataView } from '../../core/kube/metadata.ts';
import { isKind, refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { isSelected, requirementsOf, type Requirement } from '../../core/kube/selectors.ts';
import { hasExited, podStatusView, workloadView, type WorkloadView } from '../../core/kube/workload-status.ts';
import { memoized } from '../../core/memoized.ts';
import { DEADLINE_EXCEEDED, READY, stalled, untimed, waiting, type Health } from '../model/health.ts';
import type { Observed } from '../model/snapshot.ts';

export type Deadline = { readonly now: number; readonly progressDeadlineMs: number };

/** What a kubelet says about any container that it is starting. */
const ROUTINE = ['ContainerCreating', 'PodInitializing'];

const STALE_MS = 5000;

/** By the names of its owners, which a Pod still has when its workload is gone. */
export function isOwnedBy(pod: KubeObject, workload: ObjectRef): boolean {
  const { name, namespace } = workload;
  const isOwner = (owner: MetadataView['ownerReferences'][number]): boolean =>
    isKind(workload, DEPLOYMENT)
      ? owner.kind === REPLICA_SET.kind && owner.name.replace(/-[^-]+$/, '') === name
      : owner.kind === workload.kind && owner.name === name;
  return pod.metadata.namespace === namespace && metadataOf(pod).ownerReferences.some(isOwner);
}

/** Undefined for a Pod that has no owner. */
export function workloadKindOf(pod: KubeObject): string | undefined {
  const kind = metadataOf(pod).ownerReferences[0]?.kind;
  return kind === REPLICA_SET.kind ? DEPLOYMENT.kind : kind;
}

/** Workloads may share labels, so the owner counts too. */
export function isPodOf(pod: KubeObject, workload: KubeObject): boolean {
  return isSelected(pod, selectorOf(workload)) && isOwnedBy(pod, refOf(workload));
}

const selectorOf = memoized((workload: KubeObject): Requirement[] =>
  requirementsOf(workloadView(workload).spec.selector),
);

/** Those that still run or may start, terminating ones included. */
export function podsOf(workload: KubeObject, cluster: Observed): KubeObject[] {
  return cluster.list(POD, workload.metadata.namespace).filter((pod) => isPodOf(pod, workload) && !hasExited(pod));
}

/** Old replicas keep a Deployment available while its update is stuck, so availability alone proves nothing. */
export function rolloutHealth(workload: KubeObject, pods: readonly KubeObject[], deadline: Deadline): Health {
  const view = workloadView(workload);
  if (view.status.observedGeneration < (metadataOf(workload).generation ?? 0)) {
    return waiting('rollout status: waiting for the update to be observed');
  }
  const progress = progressOf(view, isKind(workload, DAEMON_SET));
  if (progress === undefined) return READY;

  const unready = pods.filter((pod) => !isTerminating(pod) && conditionOf(pod, 'Ready')?.status !== 'True');
  const cause = conditionOf(workload, 'ReplicaFailure')?.message ?? unready.map(troubleOf).find(Boolean);
  const because = cause === undefined ? '' : ` (${cause})`;
  const timeout = isKind(workload, DEPLOYMENT) ? reportedTimeout(workload, deadline) : podTimeout(unready, deadline);
  const wait = isTimedOtherwise(workload, unready) ? untimed : waiting;
  if (timeout === undefined) return wait(`rollout status: ${progress}${because}`);
  return stalled(DEADLINE_EXCEEDED, `${workload.metadata.name} ${DEADLINE_EXCEEDED} - ${timeout}${because}`);
}

/** Kubernetes times a Deployment only until its rollout has once been complete. */
function isTimedOtherwise(workload: KubeObject, unready: readonly KubeObject[]): boolean {
  const { spec, status } = workloadView(workload);
  if (!isKind(workload, DEPLOYMENT)) {
    const updated = status.updatedReplicas + status.updatedNumberScheduled;
    const hasOldPods = updated < status.replicas + status.currentNumberScheduled;
    return unready.length > 0 || (spec.updateStrategy.type === 'OnDelete' && hasOldPods);
  }
  const reason = conditionOf(workload, 'Progressing')?.reason;
  return spec.paused === true || (reason !== undefined && reason !== 'NewReplicaSetAvailable');
}

/** What is left to do, or undefined once the rollout is complete. */
function progressOf({ spec, status }: WorkloadView, isDaemonSet: boolean): string | undefined {
  const [desired, updated, available] = isDaemonSet
    ? [status.desiredNumberScheduled, status.updatedNumberScheduled, status.numberAvailable]
    : [spec.replicas, status.updatedReplicas, status.availableReplicas];
  const old = status.replicas - Math.max(updated, desired);

  if (updated < desired - spec.updateStrategy.rollingUpdate.partition) {
    const hint = spec.updateStrategy.type === 'OnDelete' ? '; its strategy is OnDelete, so delete its old Pods' : '';
    return `${updated}/${desired} replicas updated${spec.paused ? '; paused' : hint}`;
  }
  if (old > 0) return `${updated}/${desired} replicas updated, ${old} old still running`;
  return available < desired ? `${available}/${desired} replicas available` : undefined;
}

/** For a moment after a write, a Deployment can still show the timeout of the rollout before. */
function reportedTimeout(deployment: KubeObject, { now }: Deadline): string | undefined {
  const progressing = conditionOf(deployment, 'Progressing');
  const written = writtenAt(deployment);
  const mayBeStale = Date.parse(progressing?.lastUpdateTime ?? '') <= written && now - written < STALE_MS;
  return progressing?.reason === DEADLINE_EXCEEDED && !mayBeStale ? progressing.message : undefined;
}

function podTimeout(unready: readonly KubeObject[], { now, progressDeadlineMs }: Deadline): string | undefined {
  const since = (pod: KubeObject): string =>
    conditionOf(pod, 'Ready')?.lastTransitionTime ?? metadataOf(pod).creationTimestamp ?? '';
  const late = unready.find((pod) => now - Date.parse(since(pod)) > progressDeadlineMs);
  return late && `Pod "${late.metadata.name}" has timed out progressing.`;
}

/** The Pod's own reason for not being ready. */
export function troubleOf(pod: KubeObject): string | undefined {
  const { initContainerStatuses, containerStatuses } = podStatusView(pod).status;
  const scheduling = conditionOf(pod, 'PodScheduled');
  const trouble = [
    ...[...initContainerStatuses, ...containerStatuses].map(({ state }) => state.waiting),
    scheduling?.status === 'False' ? scheduling : undefined,
  ].find((state) => state?.reason !== undefined && !ROUTINE.includes(state.reason));
  const detail = [trouble?.reason, trouble?.message?.slice(0, 300)].filter(Boolean).join(': ');
  return trouble && `Pod ${pod.metadata.name}: ${detail}`;
}
