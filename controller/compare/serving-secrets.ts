/** Whose certificate a serving Secret holds, and what OpenShift's service CA says about a Service. */
import { secretIssuedFor } from '../../core/kube/certificates.ts';
import { CERTIFICATE, SECRET, SERVICE } from '../../core/kube/kinds.ts';
import { metadataOf, uidOf } from '../../core/kube/metadata.ts';
import { annotationOf, describeRef, isKind, labelOf, refOf } from '../../core/kube/object.ts';
import type { KubeObject, ObjectRef } from '../../core/kube/object.ts';
import { VALUE_KEYS } from '../../core/kube/values.ts';
import { texts } from '../../core/json/view.ts';
import { servingSecrets } from '../../core/payload/serving-secrets.ts';
import type { Source } from '../model/change.ts';
import { READY, stalled, waiting, type Health } from '../model/health.ts';
import { OLM_CA_KEY, OLM_MANAGED, owningCsvOf } from '../model/olm.ts';
import type { Observed } from '../model/snapshot.ts';
import { isExempt } from './ownership.ts';
import type { Removal } from './removals.ts';
import { removalCommand } from './retention.ts';
import type { Seen } from './trust.ts';

export const NOT_ISSUED = 'CertificateNotIssued';

const CERTIFICATE_KEYS = ['tls.crt', 'tls.key', 'ca.crt', OLM_CA_KEY];
const SERVICE_CA_TRIES = 10;
const [ERROR, TRIES] = ['serving-cert-generation-error', 'serving-cert-generation-error-num'];

const serviceCaKeys = (name: string): string[] => ['beta', 'alpha'].map((age) => `service.${age}.openshift.io/${name}`);
const serviceCaNote = (object: KubeObject | undefined, name: string): string | undefined =>
  serviceCaKeys(name)
    .map((key) => annotationOf(object, key))
    .find(Boolean);

const keysOf = (secret: KubeObject): readonly string[] => texts(secret[VALUE_KEYS]);
const isCertManagers = (secret: KubeObject): boolean =>
  Boolean(annotationOf(secret, 'cert-manager.io/certificate-name'));

/** cert-manager keeps the owner of a Secret that it overwrites, so that Secret would still go with OLM's objects. */
function isOlms(secret: KubeObject): boolean {
  const owners = metadataOf(secret).ownerReferences.filter(
    ({ kind }) => ![CERTIFICATE.kind, SERVICE.kind].includes(kind),
  );
  const isMarked = keysOf(secret).includes(OLM_CA_KEY) || labelOf(secret, OLM_MANAGED) === 'true';
  return owningCsvOf(secret) !== undefined || (isMarked && (owners.length > 0 || !isCertManagers(secret)));
}

const isIssuedFor = (secret: KubeObject, service: KubeObject | undefined): boolean =>
  service !== undefined &&
  serviceCaNote(secret, 'originating-service-uid') === uidOf(service) &&
  !isCertManagers(secret);

/**
 * Who has left a Secret that is in the provider's way, if it holds nothing that cannot be issued again. cert-manager
 * overwrites any other Secret itself. `service` is the live Service, where the service CA is the provider.
 */
export function leftBy(
  secret: KubeObject,
  provider: { readonly service?: KubeObject } | 'cert-manager',
): string | undefined {
  if (isExempt(secret) || keysOf(secret).some((key) => !CERTIFICATE_KEYS.includes(key))) return undefined;
  if (isOlms(secret)) return 'OLM';
  if (provider === 'cert-manager' || isIssuedFor(secret, provider.service)) return undefined;
  if (isCertManagers(secret)) return 'cert-manager';
  return serviceCaNote(secret, 'originating-service-uid') && 'another Service';
}

const secretRefOf = (service: KubeObject): ObjectRef | undefined => {
  const name = isKind(service, SERVICE) ? secretIssuedFor(service) : undefined;
  return name ? { ...SECRET, namespace: service.metadata.namespace, name } : undefined;
};

/** The service CA gives up for good on a Service whose Secret was taken. Any other error would only come back. */
export function serviceCaRetry(service: KubeObject, cluster: Observed): Removal | undefined {
  const ref = secretRefOf(service);
  if (!ref || cluster.get(ref) || cluster.unreadable(ref) || !/\buid\b/i.test(serviceCaNote(service, ERROR) ?? '')) {
    return undefined;
  }
  const keys = [ERROR, TRIES].flatMap(serviceCaKeys).filter((key) => annotationOf(service, key) !== undefined);
  return {
    paths: keys.map((key) => `metadata.annotations.${key}`),
    patch: { metadata: { annotations: Object.fromEntries(keys.map((key) => [key, null])) } },
    why: 'the Secret that was in its way has gone, and the service CA tries again only without them',
  };
}

function errorHealth(service: KubeObject, error: string, secret: KubeObject | undefined): Health {
  const subject = describeRef(refOf(service));
  const message = `OpenShift's service CA issues no certificate for ${subject}: "${error}"`;
  if (secret && !isIssuedFor(secret, service)) {
    const remedy = `Save what ${describeRef(refOf(secret))} holds, and run: ${removalCommand(refOf(secret))}`;
    return stalled(NOT_ISSUED, `${message}. ${remedy}`);
  }
  if (secret && Number(serviceCaNote(service, TRIES)) < SERVICE_CA_TRIES) return waiting(message);
  const { name, namespace } = service.metadata;
  const removals = [ERROR, TRIES].flatMap(serviceCaKeys).map((key) => `${key}-`);
  const command = `kubectl annotate service ${name} --namespace ${namespace} ${removals.join(' ')}`;
  return stalled(NOT_ISSUED, `${message}. Once the cause is gone, run: ${command}`);
}

/** A Secret that is absent holds up the Pods that need it, and they say so. */
export function serviceHealth(service: KubeObject, { entry, payload }: Source, { cluster }: Seen): Health {
  const ref = servingSecrets(payload).find(({ request }) => request === entry)?.ref;
  if (!ref) return READY;
  const [secret, error] = [cluster.get(ref), serviceCaNote(service, ERROR)];
  const unissued = waiting(`waiting for OpenShift's service CA to issue ${describeRef(ref)}`);
  if ((secret && leftBy(secret, { service })) ?? serviceCaRetry(service, cluster)) return unissued;
  if (error) return errorHealth(service, error, secret);
  return secret && !isIssuedFor(secret, service) ? unissued : READY;
}
