import { fields, text } from '../json/view.ts';
import { OPENSHIFT_SERVING_SECRET } from '../names.ts';
import { CERTIFICATE, SERVICE } from './kinds.ts';
import { annotationOf, isKind, type KubeObject } from './object.ts';

/** cert-manager's Certificate. */
export const certificateView = fields({
  spec: fields({ secretName: text, issuerRef: fields({ name: text, kind: text }) }),
});

export const issuerView = fields({ spec: fields({ ca: fields({ secretName: text }) }) });

/** The name of the Secret that cert-manager or OpenShift keeps filled for as long as the object exists. */
export function secretIssuedFor(object: KubeObject): string | undefined {
  if (isKind(object, CERTIFICATE)) return certificateView(object).spec.secretName;
  return isKind(object, SERVICE) ? annotationOf(object, OPENSHIFT_SERVING_SECRET) : undefined;
}
