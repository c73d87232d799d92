import { isKind, describeRef, refOf, type KubeObject } from '../../core/kube/object.ts';
import { compareText, stringAt } from '../../core/json/json.ts';
import { POD } from '../../core/kube/kinds.ts';
import { metadataOf, uidOf } from '../../core/kube/metadata.ts';
import { podStatusView } from '../../core/kube/workload-status.ts';
import type { Source } from '../model/change.ts';
import { READY, stalled, waiting, type Health } from '../model/health.ts';
import type { Observed, Snapshot } from '../model/snapshot.ts';
import { readinessOf } from './readiness.ts';
import { troubleOf } from './workloads.ts';

export const HOOK_FAILED = 'HookFailed';

function exitOf(pod: KubeObject): string | undefined {
  const { initContainerStatuses, containerStatuses } = podStatusView(pod).status;
  const exits = [...initContainerStatuses, ...containerStatuses].flatMap(({ name, state, lastState }) => {
    const { exitCode, reason, message } = state.terminated ?? lastState.terminated ?? {};
    const detail = [reason, message?.trim().slice(0, 300)].filter(Boolean).join(': ');
    return exitCode ? `Pod ${pod.metadata.name}: container ${name} exited with ${exitCode} (${detail})` : [];
  });
  return exits[0];
}

const createdAt = (pod: KubeObject): string => metadataOf(pod).creationTimestamp ?? '';

/** Why the latest Pod of a hook's Job, or a hook that is a Pod, has failed or cannot start. */
export function troubleOfHook(live: KubeObject, cluster: Observed): string | undefined {
  const isOwn = (pod: KubeObject): boolean => metadataOf(pod).ownerReferences.some(({ uid }) => uid === uidOf(live));
  const pods = isKind(live, POD) ? [live] : cluster.list(POD, live.metadata.namespace).filter(isOwn);
  return pods
    .toSorted((a, b) => compareText(createdAt(b), createdAt(a)))
    .map((pod) => exitOf(pod) ?? troubleOf(pod))
    .find(Boolean);
}

/** Ready once the hook's Job or Pod has succeeded, and stalled once it has given up. */
export function completionOf(live: KubeObject, source: Source, snapshot: Snapshot): Health {
  if (!isKind(live, POD)) return readinessOf(live, source, snapshot);
  const [subject, { phase }] = [describeRef(refOf(live)), podStatusView(live).status];
  if (phase === 'Succeeded') return READY;
  if (phase !== 'Failed') return waiting(`${subject} has not finished`);
  return stalled(HOOK_FAILED, [`${subject} failed`, stringAt(live, 'status', 'message')].filter(Boolean).join(': '));
}
