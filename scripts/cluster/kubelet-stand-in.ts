import { at, type JsonObject } from '../../core/json/json.ts';
import { mappings } from '../../core/json/view.ts';
import { conditionOf, isTerminating, uidOf } from '../../core/kube/metadata.ts';
import { qualifiedName, type KubeObject } from '../../core/kube/object.ts';
import { Api, type Access } from './api.ts';
import { ControlLoop, now, type Cache, type Task } from './control-loop.ts';
import { fateOf, podView, statusOf, type Fate } from './pod-status.ts';
import { mountedFiles, type Files, type Secrets } from './secret-volumes.ts';

const NODE_NAME = 'stand-in';
/** An EndpointSlice may not hold a loopback address. This range is reserved for documentation, and nothing dials it. */
const POD_NETWORK = '192.0.2';

/** The start of a Pod's name, such as its Deployment's name, or a test of the Pod. */
export type PodChoice = string | ((pod: KubeObject) => boolean);

export type Kubelet = {
  /** Keeps these Pods, or all, in ContainerCreating. Pods that already run go on. Returns what undoes this hold. */
  readonly hold: (pods?: PodChoice) => () => void;
  /** Undoes the holds made with this choice, or all of them. */
  readonly release: (pods?: PodChoice) => void;
  /** The Pods that are ready and not being deleted, each with the files that it has from Secrets. */
  readonly readyPods: () => { readonly pod: KubeObject; readonly files: Files }[];
  /** Lets running Pods see what their Secrets hold now, which a real kubelet does within a minute or two. */
  readonly refreshVolumes: () => Promise<void>;
  readonly stop: () => void;
};

function node(): JsonObject {
  const labels = { 'kubernetes.io/hostname': NODE_NAME, 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'amd64' };
  return {
    metadata: { name: NODE_NAME, labels },
    status: { conditions: [{ type: 'Ready', status: 'True', reason: 'KubeletReady', lastTransitionTime: now() }] },
  };
}

function pathOf({ metadata: { namespace, name } }: KubeObject): string {
  return `/api/v1/namespaces/${namespace}/pods/${name}`;
}

function secretsBeside({ metadata: { namespace } }: KubeObject, secrets: Cache): Secrets {
  return (name) => secrets.get(qualifiedName({ namespace, name }));
}

function hasStarted(pod: KubeObject): boolean {
  const isReady = conditionOf(pod, 'Ready')?.status === 'True';
  return isReady || ['Succeeded', 'Failed'].includes(podView(pod).status.phase ?? '');
}

function failedMountEvent({ metadata: { name, namespace, uid } }: KubeObject, message: string): JsonObject {
  return {
    metadata: { generateName: `${name}.` },
    involvedObject: { apiVersion: 'v1', kind: 'Pod', name, namespace, uid },
    type: 'Warning',
    reason: 'FailedMount',
    message,
    source: { component: 'kubelet', host: NODE_NAME },
    count: 1,
    firstTimestamp: now(),
    lastTimestamp: now(),
  };
}

/** `files` are by the uid of their Pod. */
function volumesOf(
  api: Api,
  pods: Cache,
  files: Map<string | undefined, Files>,
): Pick<Kubelet, 'readyPods' | 'refreshVolumes'> {
  return {
    readyPods: () =>
      [...pods.values()]
        .filter((pod) => conditionOf(pod, 'Ready')?.status === 'True' && !isTerminating(pod))
        .map((pod) => ({ pod, files: files.get(uidOf(pod)) ?? new Map() })),
    async refreshVolumes() {
      // The watch may not have seen the write that the test has just made.
      const items = mappings(at(await api.get('/api/v1/secrets'), 'items')) as KubeObject[];
      const fresh = new Map(items.map((secret) => [qualifiedName(secret.metadata), secret]));
      for (const pod of pods.values()) {
        files.set(uidOf(pod), mountedFiles(pod, secretsBeside(pod, fresh), files.get(uidOf(pod))));
      }
    },
  };
}

/** A stand-in for the scheduler and the kubelet. It runs no container: it only reports what they would. */
export async function startKubeletStandIn(access: Access): Promise<Kubelet> {
  const api = new Api(access, 'kubelet');
  const loop = new ControlLoop(api);
  await api.send('POST', '/api/v1/nodes', node());
  const pods = await loop.watch('/api/v1/pods');
  const secrets = await loop.watch('/api/v1/secrets');
  const files = new Map<string | undefined, Files>();
  const reported = new Map<string | undefined, string>();
  let holds: { readonly pods: PodChoice }[] = [];
  let addresses = 0;

  async function report(pod: KubeObject, fate: Fate): Promise<void> {
    const { namespace, uid } = pod.metadata;
    const podIP = podView(pod).status.podIP ?? `${POD_NETWORK}.${1 + (addresses++ % 254)}`;
    const status = statusOf(pod, fate, podIP, now());
    if (fate.failedMount) {
      await api.send('POST', `/api/v1/namespaces/${namespace}/events`, failedMountEvent(pod, fate.failedMount));
    }
    files.set(uidOf(pod), mountedFiles(pod, secretsBeside(pod, secrets)));
    const metadata = { uid, resourceVersion: pod.metadata['resourceVersion'] };
    await api.send('PATCH', `${pathOf(pod)}/status`, { metadata, status });
    reported.set(uidOf(pod), JSON.stringify(fate));
  }

  function taskFor(pod: KubeObject): Task | [] {
    const { name, uid } = pod.metadata;
    const { metadata, spec } = podView(pod);
    if (isTerminating(pod)) {
      if (metadata.deletionGracePeriodSeconds === 0) return [];
      return () => api.send('DELETE', pathOf(pod), { gracePeriodSeconds: 0, preconditions: { uid } });
    }
    if (!spec.nodeName) {
      return () => api.send('POST', `${pathOf(pod)}/binding`, { metadata: { name, uid }, target: { name: NODE_NAME } });
    }
    if (hasStarted(pod)) return [];
    const fate = fateOf(pod, {
      isHeld: holds.some((hold) => (typeof hold.pods === 'string' ? name.startsWith(hold.pods) : hold.pods(pod))),
      secrets: secretsBeside(pod, secrets),
    });
    return reported.get(uidOf(pod)) === JSON.stringify(fate) ? [] : () => report(pod, fate);
  }

  function setHolds(next: typeof holds): void {
    holds = next;
    loop.wake();
  }

  loop.start(() => [...pods.values()].flatMap(taskFor));
  return {
    hold(choice = '') {
      const hold = { pods: choice };
      setHolds([...holds, hold]);
      return () => setHolds(holds.filter((other) => other !== hold));
    },
    release: (choice) => setHolds(choice === undefined ? [] : holds.filter((hold) => hold.pods !== choice)),
    ...volumesOf(api, pods, files),
    stop: () => loop.stop(),
  };
}
