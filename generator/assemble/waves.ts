import { certificateView, issuerView } from '../../core/kube/certificates.ts';
import { CERTIFICATE, CLUSTER_ISSUER, CRD, ISSUER } from '../../core/kube/kinds.ts';
import { groupKindOf, isKind, type KubeObject } from '../../core/kube/object.ts';
import { isInjectedByOperator } from '../../core/kube/webhooks.ts';
import { memoized } from '../../core/memoized.ts';
import { phaseOf } from '../../core/payload/phases.ts';
import { ofKind, type Manifest } from '../model/manifest.ts';
import { lockoutsAmong } from '../transform/calls.ts';
import { definedKind } from '../transform/scope.ts';

/** Whether a Certificate or an issuer gets ready with nothing of its stage but others of these kinds. */
function standsAlone({ object, isResource }: Manifest, issued: ReadonlySet<string | undefined>): boolean {
  if (isResource) return isKind(object, CERTIFICATE);
  const { kind = ISSUER.kind } = certificateView(object).spec.issuerRef;
  if (isKind(object, CERTIFICATE)) return kind === ISSUER.kind || kind === CLUSTER_ISSUER.kind;
  const { selfSigned, ca } = issuerView(object).spec;
  return selfSigned !== undefined || issued.has(ca.secretName);
}

const canIssueEarly = memoized((stage: readonly Manifest[]): boolean => {
  const bringsProvider = ofKind(stage, CRD).some((crd) => definedKind(crd.object) === groupKindOf(CERTIFICATE));
  const issued = new Set(ofKind(stage, CERTIFICATE).map((it) => certificateView(it.object).spec.secretName));
  return !bringsProvider && ofKind(stage, CERTIFICATE, ISSUER, CLUSTER_ISSUER).every((it) => standsAlone(it, issued));
});

/**
 * Whether Argo CD has to apply an object one wave before its phase. A certificate has to be issued before the Pods
 * restart for it, and an operator that is its own CA may wait for its webhook configuration.
 */
export function isWaveEarly(object: KubeObject, stage: readonly Manifest[], all: readonly Manifest[]): boolean {
  if (phaseOf(object) === 'webhooks') return isInjectedByOperator(object) && lockoutsAmong(object, all).length === 0;
  return phaseOf(object) === 'certificates' && canIssueEarly(stage);
}
