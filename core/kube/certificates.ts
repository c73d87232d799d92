import { fields, flag, mapping, number, text, texts, withJson } from '../json/view.ts';
import { OPENSHIFT_SERVING_SECRET } from '../names.ts';
import { CERTIFICATE, SERVICE } from './kinds.ts';
import { annotationOf, isKind, type KubeObject } from './object.ts';

/** cert-manager's Certificate. */
export const certificateView = fields({
  spec: withJson({
    secretName: text,
    commonName: text,
    literalSubject: text,
    dnsNames: texts,
    isCA: flag,
    duration: text,
    renewBefore: text,
    renewBeforePercentage: number,
    issuerRef: fields({ name: text, kind: text }),
  }),
  status: fields({ notBefore: text, notAfter: text, renewalTime: text }),
});

export const issuerView = fields({ spec: fields({ selfSigned: mapping, ca: fields({ secretName: text }) }) });

/** What an observed Secret holds in place of `tls.crt`. */
export const PUBLIC_CERTIFICATES = 'publicCertificates';
/** The chains that the same Secret was seen to hold before, the newest first. */
export const EARLIER_CERTIFICATES = 'earlierCertificates';
/** What the observed metadata of a CRD holds of its conversion webhook. */
export const CONVERSION_CA = 'conversionCaBundle';

/** The name of the Secret that cert-manager or OpenShift keeps filled for as long as the object exists. */
export function secretIssuedFor(object: KubeObject): string | undefined {
  if (isKind(object, CERTIFICATE)) return certificateView(object).spec.secretName;
  return isKind(object, SERVICE) ? annotationOf(object, OPENSHIFT_SERVING_SECRET) : undefined;
}

/** As long as OLM's certificates last. */
export const DEFAULT_CERTIFICATE_DAYS = 730;
