import { at, numberAt, objectAt, objectsAt, stringAt, type Json, type JsonObject } from '../../core/json/json.ts';
import { DAEMON_SET, DEPLOYMENT, POD, REPLICA_SET } from '../../core/kube/kinds.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { DEADLINE_EXCEEDED, READY, stalled, waiting, type Health } from '../model/health.ts';
import { writtenAt } from './field-managers.ts';
import { isSelected, requirementsOf } from '../../core/kube/selectors.ts';
import type { Observed } from '../model/snapshot.ts';

export type Deadline = { readonly now: number; readonly progressDeadlineMs: number };

/** What a kubelet says about any container that it is starting. */
const ROUTINE = ['ContainerCreating', 'PodInitializing'];

const STALE_MS = 5000;

export function conditionOf(object: Json | undefined, type: string): JsonObject | undefined {
  return objectsAt(object, 'status', 'conditions').find((condition) => condition['type'] === type);
}

export const hasExited = (pod: KubeObject): boolean =>
  ['Succeeded', 'Failed'].includes(stringAt(pod, 'status', 'phase') ?? '');

export const isTerminating = (object: KubeObject): boolean => object.metadata['deletionTimestamp'] !== undefined;

/** Those that still run or may start, terminating ones included. Workloads may share labels, so the owner counts too. */
export function podsOf(workload: KubeObject, cluster: Observed): KubeObject[] {
  const { name, namespace } = workload.metadata;
  const selector = requirementsOf(objectAt(workload, 'spec', 'selector'));
  const isOwner = (owner: JsonObject): boolean =>
    isKind(workload, DEPLOYMENT)
      ? owner['kind'] === REPLICA_SET.kind && stringAt(owner, 'name')?.replace(/-[^-]+$/, '') === name
      : owner['kind'] === workload.kind && owner['name'] === name;
  return cluster
    .list(POD, namespace)
    .filter((pod) => objectsAt(pod, 'metadata', 'ownerReferences').some(isOwner) && isSelected(pod, selector))
    .filter((pod) => !hasExited(pod));
}

/** Old replicas keep a Deployment available while its update is stuck, so availability alone proves nothing. */
export function rolloutHealth(workload: KubeObject, pods: readonly KubeObject[], deadline: Deadline): Health {
  const isObserved = (numberAt(workload, 'status', 'observedGeneration') ?? 0) >= generationOf(workload);
  if (!isObserved) return waiting('rollout status: waiting for the update to be observed');
  const progress = progressOf(workload);
  if (progress === undefined) return READY;

  const unready = pods.filter((pod) => !isTerminating(pod) && at(conditionOf(pod, 'Ready'), 'status') !== 'True');
  const cause = stringAt(conditionOf(workload, 'ReplicaFailure'), 'message') ?? unready.map(troubleOf).find(Boolean);
  const because = cause === undefined ? '' : ` (${cause})`;
  const timeout = isKind(workload, DEPLOYMENT) ? reportedTimeout(workload, deadline) : podTimeout(unready, deadline);
  if (timeout === undefined) return waiting(`rollout status: ${progress}${because}`);
  return stalled(DEADLINE_EXCEEDED, `${workload.metadata.name} ${DEADLINE_EXCEEDED} - ${timeout}${because}`);
}

const generationOf = (object: KubeObject): number => numberAt(object, 'metadata', 'generation') ?? 0;

/** What is left to do, or undefined once the rollout is complete. */
function progressOf(workload: KubeObject): string | undefined {
  const count = (field: string): number => numberAt(workload, 'status', field) ?? 0;
  const isDaemon = isKind(workload, DAEMON_SET);
  const desired = isDaemon ? count('desiredNumberScheduled') : (numberAt(workload, 'spec', 'replicas') ?? 1);
  const updated = count(isDaemon ? 'updatedNumberScheduled' : 'updatedReplicas');
  const available = count(isDaemon ? 'numberAvailable' : 'availableReplicas');
  const strategy = objectAt(workload, 'spec', 'updateStrategy');
  const keptBack = numberAt(strategy, 'rollingUpdate', 'partition') ?? 0;
  const old = count('replicas') - Math.max(updated, desired);

  if (updated < desired - keptBack) {
    const hint = at(strategy, 'type') === 'OnDelete' ? '; its strategy is OnDelete, so delete its old Pods' : '';
    return `${updated}/${desired} replicas updated${at(workload, 'spec', 'paused') === true ? '; paused' : hint}`;
  }
  if (old > 0) return `${updated}/${desired} replicas updated, ${old} old still running`;
  return available < desired ? `${available}/${desired} replicas available` : undefined;
}

/** For a moment after a write, a Deployment can still show the timeout of the rollout before. */
function reportedTimeout(deployment: KubeObject, { now }: Deadline): string | undefined {
  const progressing = conditionOf(deployment, 'Progressing');
  const written = writtenAt(deployment);
  const mayBeStale = Date.parse(stringAt(progressing, 'lastUpdateTime') ?? '') <= written && now - written < STALE_MS;
  return at(progressing, 'reason') === DEADLINE_EXCEEDED && !mayBeStale ? stringAt(progressing, 'message') : undefined;
}

function podTimeout(unready: readonly KubeObject[], { now, progressDeadlineMs }: Deadline): string | undefined {
  const since = (pod: KubeObject): string =>
    stringAt(conditionOf(pod, 'Ready'), 'lastTransitionTime') ?? stringAt(pod, 'metadata', 'creationTimestamp') ?? '';
  const late = unready.find((pod) => now - Date.parse(since(pod)) > progressDeadlineMs);
  return late && `Pod "${late.metadata.name}" has timed out progressing.`;
}

/** The Pod's own reason for not being ready. */
function troubleOf(pod: KubeObject): string | undefined {
  const containers = ['initContainerStatuses', 'containerStatuses'].flatMap((list) => objectsAt(pod, 'status', list));
  const scheduling = conditionOf(pod, 'PodScheduled');
  const trouble = [
    ...containers.map((container) => objectAt(container, 'state', 'waiting')),
    at(scheduling, 'status') === 'False' ? scheduling : undefined,
  ].find((state) => state && !ROUTINE.includes(stringAt(state, 'reason') ?? 'ContainerCreating'));
  const detail = [stringAt(trouble, 'reason'), stringAt(trouble, 'message')?.slice(0, 300)].filter(Boolean).join(': ');
  return trouble && `Pod ${pod.metadata.name}: ${detail}`;
}
