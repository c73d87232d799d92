import type { IndexedObject } from '../generated/index.ts';
import { certificateView, secretIssuedFor } from '../kube/certificates.ts';
import { CERTIFICATE, isWorkload, SECRET, SERVICE } from '../kube/kinds.ts';
import { identityOf, isKind, type ObjectRef } from '../kube/object.ts';
import { podSpecOf, secretsUsedBy } from '../kube/pods.ts';
import { groupBy } from '../lists.ts';
import { memoized } from '../memoized.ts';
import { mayIssueSecret, objectOf } from './facts.ts';
import { layoutOf } from './layout.ts';
import type { Payload } from './payload.ts';

/** A Secret that a provider fills with an operator's serving certificate. */
export type ServingSecret = {
  readonly ref: ObjectRef;
  /** The Certificate that asks cert-manager for it, or the Service that asks OpenShift's service CA. */
  readonly request: IndexedObject;
};

/** A CA's Secret is not among them, since its key cannot be replaced unnoticed. Nor is one that the payload ships. */
export const servingSecrets = memoized((payload: Payload): readonly ServingSecret[] => {
  const all = payload.index.objects
    .filter((entry) => entry.phase !== 'resources' && mayIssueSecret(entry, payload))
    .filter((entry) => !certificateView(objectOf(entry, payload)).spec.isCA)
    .flatMap((request): ServingSecret[] => {
      const name = secretIssuedFor(objectOf(request, payload));
      return name ? [{ ref: { ...SECRET, namespace: request.namespace, name }, request }] : [];
    });
  return [...groupBy(all, ({ ref }) => identityOf(ref))]
    .filter(([identity]) => !layoutOf(payload).byIdentity.has(identity))
    .flatMap(([, rivals]) => rivals.find(({ request }) => isKind(request, CERTIFICATE)) ?? rivals.slice(0, 1));
});

export const isFromServiceCa = ({ request }: ServingSecret): boolean => isKind(request, SERVICE);

/** The serving Secrets that a workload's containers read. */
export const servingSecretsOf = memoized(
  (workload: IndexedObject, payload: Payload): readonly (ServingSecret & { readonly optional: boolean })[] => {
    const beside = servingSecrets(payload).filter(({ ref }) => ref.namespace === workload.namespace);
    if (!isWorkload(workload) || beside.length === 0) return [];
    return secretsUsedBy(podSpecOf(objectOf(workload, payload))).flatMap(({ name, optional }) =>
      beside.filter(({ ref }) => ref.name === name).map((secret) => ({ ...secret, optional })),
    );
  },
);
