/** Whether the API server would accept the certificate that it is served, and for how long. */
import type { X509Certificate } from 'node:crypto';
import type { Notice } from '../../core/generated/installation.ts';
import { list, texts } from '../../core/json/view.ts';
import { certificateView, EARLIER_CERTIFICATES, PUBLIC_CERTIFICATES } from '../../core/kube/certificates.ts';
import { CERTIFICATE, isWorkload, SECRET } from '../../core/kube/kinds.ts';
import { conditionOf, isTerminating, metadataOf } from '../../core/kube/metadata.ts';
import { annotationOf, describeRef, identityOf, isKind, refOf } from '../../core/kube/object.ts';
import type { KubeObject, ObjectRef } from '../../core/kube/object.ts';
import { podTemplateOf } from '../../core/kube/pods.ts';
import type { ClientConfigView } from '../../core/kube/webhooks.ts';
import { pemsIn, endOf, isSelfSigned, isTrusted, parseCertificates, startOf } from '../../core/kube/x509.ts';
import { memoized } from '../../core/memoized.ts';
import { CERTIFICATE_ISSUER } from '../../core/names.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { servingSecrets, servingSecretsOf } from '../../core/payload/serving-secrets.ts';
import { READY, stalled, waiting, worstOf, type Health } from '../model/health.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { podsOf } from './workloads.ts';

export type Seen = Pick<Snapshot, 'cluster' | 'now'>;
type Served = { readonly secret: KubeObject; readonly leaf: X509Certificate };

/** The longest that a kubelet was seen to take over a Secret's new content. */
const VOLUME_REFRESH_MS = 120_000;
/** Providers renew with a third of the life left, or more. */
const NEAR_END = 1 / 6;

const chainIn = memoized((secret: KubeObject): X509Certificate[] =>
  parseCertificates(texts(secret[PUBLIC_CERTIFICATES])),
);

const dateOf = (time: number): string => new Date(time).toISOString().replace(/\.\d+/, '');

function servedBy(payload: Payload, { cluster }: Seen): Served[] {
  return servingSecrets(payload).flatMap(({ ref }) => {
    const secret = cluster.get(ref);
    const leaf = secret && chainIn(secret)[0];
    return secret && leaf ? { secret, leaf } : [];
  });
}

/**
 * When the Secret may last have got another CA without its Pods being restarted. A self-signed certificate does so at
 * every renewal, and a workload that does not name its issuer is not restarted when the provider changes.
 */
function changedAt({ secret, leaf }: Served, workload: KubeObject): number {
  if (isSelfSigned(leaf)) return startOf(leaf);
  const isRestarted = annotationOf(podTemplateOf(workload), CERTIFICATE_ISSUER) !== undefined;
  return isRestarted ? -Infinity : Date.parse(metadataOf(secret).creationTimestamp ?? '');
}

/** When the Secret was last seen to lose a certificate that these roots do not trust, as after its CA was replaced. */
function distrustedUntil({ secret, leaf }: Served, roots: readonly X509Certificate[], now: number): number {
  const earlier = list(secret[EARLIER_CERTIFICATES]).map((chain) => parseCertificates(texts(chain)));
  const place = earlier.findIndex((chain) => !isTrusted(chain, roots, now));
  return place < 0 ? -Infinity : startOf(earlier[place - 1]?.[0] ?? leaf);
}

function mountHealth(served: Served, roots: readonly X509Certificate[], payload: Payload, seen: Seen): Health {
  const { cluster, now } = seen;
  if (now - startOf(served.leaf) > VOLUME_REFRESH_MS) return READY;
  const replacedAt = distrustedUntil(served, roots, now);
  const ref = refOf(served.secret);
  const late = payload.index.objects
    .filter(
      (entry) =>
        isWorkload(entry) && servingSecretsOf(entry, payload).some((it) => identityOf(it.ref) === identityOf(ref)),
    )
    .flatMap((entry) => cluster.get(entry) ?? [])
    .flatMap((workload) =>
      podsOf(workload, cluster).filter((pod) => {
        const { status, lastTransitionTime = '' } = conditionOf(pod, 'Ready') ?? {};
        const isEarlier = [replacedAt, changedAt(served, workload)].some(
          (time) => Date.parse(lastTransitionTime) < time,
        );
        return status === 'True' && !isTerminating(pod) && isEarlier;
      }),
    )[0];
  if (!late) return READY;
  return waiting(
    `Pod ${late.metadata.name} started before ${describeRef(ref)} got a new CA, and may serve the old certificate ` +
      'for up to two minutes. Deleting the Pod ends that at once',
  );
}

/** A Service whose certificate is not issued for the payload, or cannot be read, is not judged. */
export function trustHealth(caller: ObjectRef, client: ClientConfigView, payload: Payload, seen: Seen): Health {
  const { service, caBundle } = client;
  if (!service || !caBundle) return READY;
  const host = `${service.name}.${service.namespace}.svc`;
  const candidates = servedBy(payload, seen).filter(
    ({ secret, leaf }) => secret.metadata.namespace === service.namespace && leaf.checkHost(host, { subject: 'never' }),
  );
  const roots = candidates.length > 0 ? parseCertificates(pemsIn(caBundle)) : [];
  const trusted = candidates.find(({ secret }) => isTrusted(chainIn(secret), roots, seen.now));
  if (trusted) return mountHealth(trusted, roots, payload, seen);
  return worstOf(
    candidates.map(({ secret, leaf }) => {
      const subject = `the certificate in ${describeRef(refOf(secret))}`;
      return endOf(leaf) < seen.now
        ? stalled('CertificateExpired', `${subject} ended at ${dateOf(endOf(leaf))}. Check its provider`)
        : waiting(`the CA bundle of ${describeRef(caller)} does not trust ${subject}`);
    }),
  );
}

/** The life of the certificate in a Secret. */
export type Validity = {
  readonly secret: ObjectRef;
  readonly start: number;
  readonly end: number;
  readonly renewAt?: number;
};

/** Of a CA only its Certificate's status is read, and so too where a Secret cannot be. */
export function validities(payload: Payload, seen: Seen): Validity[] {
  const reported = payload.index.objects
    .filter((entry) => isKind(entry, CERTIFICATE))
    .flatMap((entry): Validity[] => {
      const { spec, status } = certificateView(seen.cluster.get(entry));
      if (!spec.secretName || !status.notAfter) return [];
      const [start, end, renewAt] = [status.notBefore, status.notAfter, status.renewalTime].map((it) =>
        Date.parse(it ?? ''),
      );
      return [
        {
          secret: { ...SECRET, namespace: entry.namespace, name: spec.secretName },
          start: start ?? NaN,
          end: end ?? NaN,
          renewAt,
        },
      ];
    });
  const found = new Map(reported.map((validity) => [identityOf(validity.secret), validity]));
  for (const { secret, leaf } of servedBy(payload, seen)) {
    const ref = refOf(secret);
    found.set(identityOf(ref), { ...found.get(identityOf(ref)), secret: ref, start: startOf(leaf), end: endOf(leaf) });
  }
  return [...found.values()];
}

export function expiryNotices(payload: Payload, seen: Seen): Notice[] {
  const { now } = seen;
  return validities(payload, seen)
    .filter(
      ({ start, end, renewAt = NaN }) => end - now < (end - start) * NEAR_END && !(now < renewAt && renewAt < end),
    )
    .map(({ secret, end }) => ({
      reason: 'CertificateExpiring',
      message: `the certificate in ${describeRef(secret)} ${end < now ? 'ended' : 'ends'} at ${dateOf(end)}, and has not been renewed. Check its provider`,
    }));
}
