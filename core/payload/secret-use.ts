import { isWorkload, SECRET } from '../kube/kinds.ts';
import { qualifiedName, type KubeObject, type ObjectRef } from '../kube/object.ts';
import { issuedSecrets, objectOf } from './facts.ts';
import type { Payload } from './payload.ts';
import { podSpecOf, secretsUsedBy } from '../kube/pods.ts';

export type TrackedSecret = ObjectRef & { readonly optional: boolean };

/** The Secrets whose rotation a workload has to follow. */
export function trackedSecretsOf(workload: KubeObject, payload: Payload): TrackedSecret[] {
  return secretsUsedBy(podSpecOf(workload))
    .map((use) => ({ ...SECRET, namespace: workload.metadata.namespace, ...use }))
    .filter((secret) => !issuedSecrets(payload).has(qualifiedName(secret)));
}

export function trackedSecretsIn(payload: Payload): TrackedSecret[] {
  const workloads = payload.index.objects.filter(isWorkload);
  return workloads.flatMap((entry) => trackedSecretsOf(objectOf(entry, payload), payload));
}
