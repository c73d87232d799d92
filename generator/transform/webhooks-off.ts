import { converts } from '../../core/crd/definition.ts';
import { versionsOf } from '../../core/crd/schema.ts';
import { stringifyJson, withValue, type JsonObject } from '../../core/json/json.ts';
import { CERTIFICATE, CRD, ISSUER, SECRET, WEBHOOK_CONFIGURATIONS } from '../../core/kube/kinds.ts';
import { INJECT_CA_FROM, OPENSHIFT_INJECT_CA } from '../../core/names.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { mapContainers, mapPodSpec, withMainEnv } from '../../core/kube/pods.ts';
import type { Problem } from '../../core/problems.ts';
import { refuse } from '../../core/every.ts';
import { serviceView } from '../../core/kube/services.ts';
import { texts } from '../../core/json/view.ts';
import { certificateView } from '../../core/kube/certificates.ts';
import {
  describeObject,
  mapObjects,
  ofKind,
  withAnnotation,
  type Manifest,
  type Transform,
  type TransformContext,
} from '../model/manifest.ts';
import { calledServices, selects } from './calls.ts';
import { secretMadeBy, secretMounts, WEBHOOK_CERT_DIR, WEBHOOK_CERT_FLAG, withoutVolumes } from './mounts.ts';

/** kubebuilder's and operator-sdk's switch. Without it an operator that finds no certificate exits. */
const SWITCH = { name: 'ENABLE_WEBHOOKS', value: 'false' };

const isConvertingCrd = (object: KubeObject): boolean => isKind(object, CRD) && converts(object);

/** `webhooks: false`: removes the webhooks and what only they needed, and tells the operator not to serve them. */
export const switchOffWebhooks: Transform = (manifests, context) => {
  if (context.settings.webhooks !== false) return manifests;
  refuseNeededConversions(manifests, context);
  const rest = mapObjects(
    manifests.filter(({ object }) => !isKind(object, ...WEBHOOK_CONFIGURATIONS)),
    (object) => (isConvertingCrd(object) ? withoutConversion(object) : object),
  );
  const formerlyCalled = calledServices(rest, manifests).map(({ object }) => object);
  const stillCalled = calledServices(rest).map(({ object }) => object);
  const shippedSecrets = ofKind(rest, SECRET).map(({ object }) => object.metadata.name);

  const freedSecrets: string[] = [];
  const switched = mapObjects(rest, (object) => {
    const mounts = secretMounts(object).filter(({ purpose }) => purpose === 'webhook');
    if (mounts.length === 0 && !formerlyCalled.some((service) => selects(service, object))) return object;
    if (!looksScaffolded(object)) context.warn(unknownSwitch(object, context));
    // A Secret that ships with the operator, or is optional, never keeps the Pod from starting.
    const blocking = mounts.filter(({ secret, optional }) => !optional && !shippedSecrets.includes(secret));
    const keepsCertificate = blocking.length < mounts.length || stillCalled.some((service) => selects(service, object));
    if (keepsCertificate) return withMainEnv(object, [SWITCH]);
    freedSecrets.push(...blocking.map(({ secret }) => secret));
    const volumes = blocking.map(({ volume }) => volume);
    return mapPodSpec(withMainEnv(object, [SWITCH]), (pod) =>
      mapContainers(withoutVolumes(pod, volumes), withoutCertFlags),
    );
  });
  const isIdle = (service: KubeObject): boolean =>
    formerlyCalled.includes(service) && !stillCalled.includes(service) && serviceView(service).spec.ports.length <= 1;
  return withoutCertificates(
    switched.filter(({ object }) => !isIdle(object)),
    freedSecrets,
  );
};

function refuseNeededConversions(manifests: readonly Manifest[], { settings, placeOf }: TransformContext): void {
  const problems = manifests.flatMap(({ object }) => {
    const inUse = isConvertingCrd(object) ? versionsOf(object).filter(({ served, storage }) => served || storage) : [];
    if (inUse.length < 2) return [];
    const versions = inUse.map(({ name }) => name).join(' and ');
    return {
      ...placeOf('webhooks'),
      message: `${settings.name} cannot do without webhooks: ${object.metadata.name} needs one to convert between ${versions}`,
      remedy: 'Set "webhooks: true" for it. To drop only its admission webhooks, exclude their configurations.',
    };
  });
  refuse(problems);
}

function looksScaffolded(workload: KubeObject): boolean {
  const text = stringifyJson(workload);
  return [SWITCH.name, WEBHOOK_CERT_DIR, '-webhook-cert-path', 'go.kubebuilder.io'].some((sign) => text.includes(sign));
}

function unknownSwitch(workload: KubeObject, { settings }: TransformContext): Problem {
  return {
    message: `${settings.name}: ${describeObject(workload)} gets ${SWITCH.name}=false, but shows no sign of knowing it`,
    remedy: "If it does not start without its webhooks, set the operator's own switch with a patch.",
  };
}

function withoutConversion(crd: KubeObject): KubeObject {
  const plain = withValue(crd, ['spec', 'conversion'], { strategy: 'None' });
  return [INJECT_CA_FROM, OPENSHIFT_INJECT_CA].reduce((rest, key) => withAnnotation(rest, key, undefined), plain);
}

function withoutCertFlags(container: JsonObject): JsonObject {
  const takesNextWord = (word = ''): boolean => WEBHOOK_CERT_FLAG.test(word) && !word.includes('=');
  return ['command', 'args'].reduce((rest, list) => {
    const words = texts(rest[list]);
    const kept = words.filter((word, index) => !WEBHOOK_CERT_FLAG.test(word) && !takesNextWord(words[index - 1]));
    return kept.length < words.length ? { ...rest, [list]: kept } : rest;
  }, container);
}

/** Drops the source's own Certificates for Secrets that nothing mounts any more, and the Issuers that only they used. */
function withoutCertificates(manifests: readonly Manifest[], freed: readonly string[]): Manifest[] {
  const mounted = manifests.flatMap(({ object }) => secretMounts(object).map(({ secret }) => secret));
  const isUnused = (secret = ''): boolean => freed.includes(secret) && !mounted.includes(secret);
  const kept = manifests.filter(({ object }) => !(isKind(object, CERTIFICATE) && isUnused(secretMadeBy(object))));
  const issuersOf = (all: readonly Manifest[]): (string | undefined)[] =>
    ofKind(all, CERTIFICATE).map(({ object }) => certificateView(object).spec.issuerRef.name);
  const idle = issuersOf(manifests).filter((name) => !issuersOf(kept).includes(name));
  return kept.filter(({ object }) => !(isKind(object, ISSUER) && idle.includes(object.metadata.name)));
}
