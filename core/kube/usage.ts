import { fields, text, texts } from '../json/view.ts';
import { certificateView, issuerView } from './certificates.ts';
import * as kinds from './kinds.ts';
import type { Kind } from './kinds.ts';
import { identityOf, isKind, type KubeObject } from './object.ts';
import { podOf, podSpecPath, referencesOf } from './pods.ts';
import { bindingView } from './rbac.ts';

const PRIORITY_CLASS = { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass' };
const RUNTIME_CLASS = { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass' };

/** What an observed Pod holds in place of its spec. */
export const USED_OBJECTS = 'usedObjects';

type Named = Kind & { readonly namespace?: string; readonly name: string | undefined };

/** Whether it takes a look at the Pods beside it to tell that an object of this kind is unused. */
export const isUsedByPods = (kind: Kind): boolean =>
  isKind(kind, kinds.SECRET, kinds.CONFIG_MAP, kinds.SERVICE_ACCOUNT, kinds.SERVICE, kinds.CERTIFICATE);

const identitiesOf = (named: readonly Named[]): string[] =>
  named.flatMap(({ name, ...rest }) => (name ? identityOf({ ...rest, name }) : []));

const statefulSetView = fields({ spec: fields({ serviceName: text }) });

function namedByPods(workload: KubeObject): Named[] {
  const [pod, { namespace }] = [podOf(workload), workload.metadata];
  return [
    ...referencesOf(pod).map(({ kind, name }) => ({ ...kind, namespace, name })),
    { ...kinds.SERVICE_ACCOUNT, namespace, name: pod.serviceAccountName ?? pod.serviceAccount ?? 'default' },
    { ...kinds.SERVICE, namespace, name: statefulSetView(workload).spec.serviceName },
    { ...PRIORITY_CLASS, name: pod.priorityClassName },
    { ...RUNTIME_CLASS, name: pod.runtimeClassName },
  ];
}

function namedBy(object: KubeObject): Named[] {
  const { apiVersion, metadata } = object;
  const beside = (kind: string, name: string | undefined): Named[] => [
    { apiVersion, kind, name, namespace: kind.startsWith('Cluster') ? undefined : metadata.namespace },
  ];
  if (isKind(object, ...kinds.BINDINGS)) {
    const { kind, name } = bindingView(object).roleRef;
    return beside(kind, name);
  }
  if (isKind(object, kinds.CERTIFICATE)) {
    const { kind = kinds.ISSUER.kind, name } = certificateView(object).spec.issuerRef;
    return beside(kind, name);
  }
  if (isKind(object, kinds.ISSUER)) {
    return [{ ...kinds.SECRET, namespace: metadata.namespace, name: issuerView(object).spec.ca.secretName }];
  }
  return podSpecPath(object) ? namedByPods(object) : [];
}

/** The identities of the objects that this one names, and cannot work without. */
export function objectsUsedBy(user: KubeObject): readonly string[] {
  return USED_OBJECTS in user ? texts(user[USED_OBJECTS]) : identitiesOf(namedBy(user));
}

/** The identities of the ServiceAccounts that a binding names. */
export function accountsBoundBy(binding: KubeObject): string[] {
  const subjects = isKind(binding, ...kinds.BINDINGS) ? bindingView(binding).subjects : [];
  return identitiesOf(
    subjects
      .filter(({ kind }) => kind === kinds.SERVICE_ACCOUNT.kind)
      .map(({ name, namespace = binding.metadata.namespace }) => ({ ...kinds.SERVICE_ACCOUNT, namespace, name })),
  );
}
