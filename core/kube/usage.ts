import { CONFIG_MAP, SECRET, SERVICE_ACCOUNT, type Kind } from './kinds.ts';
import { identityOf, isKind, type KubeObject } from './object.ts';
import { podOf, podSpecPath, referencesOf } from './pods.ts';

const PRIORITY_CLASS = { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass' };
const RUNTIME_CLASS = { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass' };

/** Whether a Pod can name an object of this kind, and cannot start without it. */
export const isUsedByPods = (kind: Kind): boolean =>
  isKind(kind, SECRET, CONFIG_MAP, SERVICE_ACCOUNT, PRIORITY_CLASS, RUNTIME_CLASS);

/** The identities of the objects that a Pod, or the Pods of a workload, name. */
export function objectsUsedBy(user: KubeObject): string[] {
  if (!podSpecPath(user)) return [];
  const [pod, { namespace }] = [podOf(user), user.metadata];
  const named = [
    ...referencesOf(pod).map(({ kind, name }) => ({ ...kind, namespace, name })),
    { ...SERVICE_ACCOUNT, namespace, name: pod.serviceAccountName ?? pod.serviceAccount },
    { ...PRIORITY_CLASS, name: pod.priorityClassName },
    { ...RUNTIME_CLASS, name: pod.runtimeClassName },
  ];
  return named.flatMap(({ name, ...rest }) => (name ? identityOf({ ...rest, name }) : []));
}
