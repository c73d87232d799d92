import { objectAt, objectsAt, stringAt, type JsonObject } from '../../core/json/json.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { containersOf, secretsUsedBy } from '../../core/kube/pods.ts';

export type Surroundings = { readonly isHeld: boolean; readonly hasSecret: (name: string) => boolean };

type Waiting = { readonly reason: string; readonly message?: string };

/** What becomes of a Pod: why each container that does not run is waiting, and any event that says more. */
export type Fate = { readonly waiting: Readonly<Record<string, Waiting>>; readonly failedMount?: string };

const CRASHING = 'CrashLoopBackOff';

function nameOf(item: JsonObject): string {
  return stringAt(item, 'name') ?? '';
}

export function fateOf(pod: KubeObject, { isHeld, hasSecret }: Surroundings): Fate {
  const spec = objectAt(pod, 'spec');
  const missingSecret = (part: JsonObject): string | undefined =>
    secretsUsedBy(part).find(({ name, optional }) => !optional && !hasSecret(name))?.name;
  const failedMount = objectsAt(spec, 'volumes').flatMap((volume) => {
    const secret = missingSecret({ volumes: [volume] });
    return secret ? `MountVolume.SetUp failed for volume "${nameOf(volume)}" : secret "${secret}" not found` : [];
  })[0];

  function waitingOf(container: JsonObject): Waiting | undefined {
    const image = stringAt(container, 'image') ?? '';
    const secret = missingSecret({ containers: [container] });
    // A kubelet names a Secret that it cannot mount only in an event.
    if (isHeld || failedMount) return { reason: 'ContainerCreating' };
    if (image.includes('broken')) return { reason: 'ImagePullBackOff', message: `Back-off pulling image "${image}"` };
    if (secret) return { reason: 'CreateContainerConfigError', message: `secret "${secret}" not found` };
    if (!image.includes('crashing')) return undefined;
    const message = `back-off 10s restarting failed container=${nameOf(container)} pod=${pod.metadata.name}`;
    return { reason: CRASHING, message };
  }

  const waiting: Record<string, Waiting> = {};
  let isInitializing = false;
  for (const container of containersOf(spec)) {
    const state: Waiting | undefined = isInitializing ? { reason: 'PodInitializing' } : waitingOf(container);
    if (state) waiting[nameOf(container)] = state;
    isInitializing ||= state !== undefined && objectsAt(spec, 'initContainers').includes(container);
  }
  return { waiting, failedMount };
}

/** The status that a kubelet would report. A Pod that is not meant to restart, such as a Job's, succeeds at once. */
export function statusOf(pod: KubeObject, { waiting }: Fate, podIP: string, time: string): JsonObject {
  const reasons = Object.values(waiting).map(({ reason }) => reason);
  const isStarted = reasons.length === 0;
  const isFinished = isStarted && stringAt(pod, 'spec', 'restartPolicy') !== 'Always';

  const containerStatus = (container: JsonObject, hasEnded: boolean): JsonObject => {
    const name = nameOf(container);
    const wait = waiting[name];
    const isRunning = !wait && !hasEnded;
    const ended = (exitCode: number, reason: string): JsonObject => ({
      terminated: { exitCode, reason, startedAt: time, finishedAt: time },
    });
    return {
      name,
      image: container['image'],
      imageID: '',
      ready: !wait && !isFinished,
      started: isRunning,
      state: wait ? { waiting: wait } : isRunning ? { running: { startedAt: time } } : ended(0, 'Completed'),
      ...(wait?.reason === CRASHING ? { restartCount: 3, lastState: ended(1, 'Error') } : { restartCount: 0 }),
    };
  };
  const condition = (type: string, isTrue: boolean): JsonObject => ({
    type,
    status: isTrue ? 'True' : 'False',
    lastTransitionTime: time,
  });

  return {
    phase: isFinished ? 'Succeeded' : reasons.every((reason) => reason === CRASHING) ? 'Running' : 'Pending',
    podIP,
    podIPs: [{ ip: podIP }],
    startTime: stringAt(pod, 'status', 'startTime') ?? time,
    conditions: [
      condition('PodScheduled', true),
      condition('Initialized', !reasons.includes('PodInitializing')),
      condition('ContainersReady', isStarted && !isFinished),
      condition('Ready', isStarted && !isFinished),
    ],
    initContainerStatuses: objectsAt(pod, 'spec', 'initContainers').map((container) =>
      containerStatus(container, isFinished || container['restartPolicy'] !== 'Always'),
    ),
    containerStatuses: objectsAt(pod, 'spec', 'containers').map((container) => containerStatus(container, isFinished)),
  };
}
