import type { JsonObject } from '../../core/json/json.ts';
import { fields, listOf, number, text, withDefault, withJson, type Viewed } from '../../core/json/view.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { secretsUsedBy } from '../../core/kube/pods.ts';
import { failedMountOf, type Secrets } from './secret-volumes.ts';

export type Surroundings = { readonly isHeld: boolean; readonly secrets: Secrets };

type Waiting = { readonly reason: string; readonly message?: string };

/** What becomes of a Pod: why each container that does not run is waiting, and any event that says more. */
export type Fate = { readonly waiting: Readonly<Record<string, Waiting>>; readonly failedMount?: string };

const CRASHING = 'CrashLoopBackOff';

const containerView = withJson({ name: withDefault(text, ''), image: withDefault(text, ''), restartPolicy: text });
type Container = Viewed<typeof containerView>;

/** A Pod as the scheduler and the kubelet read it. */
export const podView = fields({
  metadata: fields({ deletionGracePeriodSeconds: number }),
  spec: fields({
    nodeName: text,
    restartPolicy: text,
    initContainers: listOf(containerView),
    containers: listOf(containerView),
  }),
  status: fields({ phase: text, podIP: text, startTime: text }),
});

export function fateOf(pod: KubeObject, { isHeld, secrets }: Surroundings): Fate {
  const { spec } = podView(pod);
  const missingSecret = (part: JsonObject): string | undefined =>
    secretsUsedBy(part).find(({ name, optional }) => !optional && !secrets(name))?.name;
  const failedMount = failedMountOf(pod, secrets);

  function waitingOf({ name, image, json }: Container): Waiting | undefined {
    const secret = missingSecret({ containers: [json] });
    // A kubelet names a Secret that it cannot mount only in an event.
    if (isHeld || failedMount) return { reason: 'ContainerCreating' };
    if (image.includes('broken')) return { reason: 'ImagePullBackOff', message: `Back-off pulling image "${image}"` };
    if (secret) return { reason: 'CreateContainerConfigError', message: `secret "${secret}" not found` };
    if (!image.includes('crashing')) return undefined;
    const message = `back-off 10s restarting failed container=${name} pod=${pod.metadata.name}`;
    return { reason: CRASHING, message };
  }

  const waiting: Record<string, Waiting> = {};
  let isInitializing = false;
  for (const container of [...spec.initContainers, ...spec.containers]) {
    const state: Waiting | undefined = isInitializing ? { reason: 'PodInitializing' } : waitingOf(container);
    if (state) waiting[container.name] = state;
    isInitializing ||= state !== undefined && spec.initContainers.includes(container);
  }
  return { waiting, failedMount };
}

/** The status that a kubelet would report. A Pod that is not meant to restart, such as a Job's, succeeds at once. */
export function statusOf(pod: KubeObject, { waiting }: Fate, podIP: string, time: string): JsonObject {
  const { spec, status } = podView(pod);
  const reasons = Object.values(waiting).map(({ reason }) => reason);
  const isStarted = reasons.length === 0;
  const isFinished = isStarted && spec.restartPolicy !== 'Always';

  const containerStatus = ({ name, image }: Container, hasEnded: boolean): JsonObject => {
    const wait = waiting[name];
    const isRunning = !wait && !hasEnded;
    const ended = (exitCode: number, reason: string): JsonObject => ({
      terminated: { exitCode, reason, startedAt: time, finishedAt: time },
    });
    return {
      name,
      image,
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
    startTime: status.startTime ?? time,
    conditions: [
      condition('PodScheduled', true),
      condition('Initialized', !reasons.includes('PodInitializing')),
      condition('ContainersReady', isStarted && !isFinished),
      condition('Ready', isStarted && !isFinished),
    ],
    initContainerStatuses: spec.initContainers.map((container) =>
      containerStatus(container, isFinished || container.restartPolicy !== 'Always'),
    ),
    containerStatuses: spec.containers.map((container) => containerStatus(container, isFinished)),
  };
}
