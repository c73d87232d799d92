import { parseDuration } from '../../core/crd/go/time.ts';
import { withValue, type JsonObject } from '../../core/json/json.ts';
import {
  certificateView,
  DEFAULT_CERTIFICATE_DAYS,
  issuerView,
  secretIssuedFor,
} from '../../core/kube/certificates.ts';
import { CERTIFICATE, ISSUER } from '../../core/kube/kinds.ts';
import { annotationOf, isKind, qualifiedName, type KubeObject } from '../../core/kube/object.ts';
import { podSpecOf, secretsUsedBy } from '../../core/kube/pods.ts';
import { groupBy, unique } from '../../core/lists.ts';
import { CERTIFICATE_ISSUER, INJECT_CA_FROM } from '../../core/names.ts';
import caTemplate from '../../templates/operator/ca-certificate.yaml.hbs';
import caIssuerTemplate from '../../templates/operator/ca-issuer.yaml.hbs';
import issuerTemplate from '../../templates/operator/issuer.yaml.hbs';
import { mapObjects, ofKind, type Manifest, type Transform, type TransformContext } from '../model/manifest.ts';
import { objectTemplate } from '../model/template.ts';
import { calledServices, selects } from './calls.ts';

const DEFAULT_CA_DAYS = 3650;
const LONGEST_COMMON_NAME = 64;

type Named = { name: string; namespace: string };
export const renderSelfSignedIssuer = objectTemplate<Named>(issuerTemplate);
const renderCaIssuer = objectTemplate<Named>(caIssuerTemplate);
const renderCa = objectTemplate<Named & { commonName: string; duration: string; issuer: string }>(caTemplate);

export const selfSignedName = (payload: string): string => `${payload}-selfsigned`;

const inHours = (days: number): string => `${days * 24}h`;

/** Fills in the subject and the life, where a Certificate has none. */
function withSubjectAndLife(certificate: KubeObject, { certificates }: TransformContext): KubeObject {
  const { dnsNames, commonName, literalSubject, json } = certificateView(certificate).spec;
  const [host = certificate.metadata.name] = dnsNames;
  const { commonName: chosen, ...subject } = certificates.subject ?? {};
  const ownName = host.length <= LONGEST_COMMON_NAME ? host : host.replace(/\..*/, '').slice(0, LONGEST_COMMON_NAME);
  const naming: JsonObject = {
    commonName: commonName ?? chosen ?? ownName,
    ...(Object.keys(subject).length > 0 && { subject }),
  };
  const duration = inHours(certificates.days ?? DEFAULT_CERTIFICATE_DAYS);
  return { ...certificate, spec: { ...(literalSubject ? {} : naming), duration, ...json } };
}

const hoursIn = (duration = ''): number => Number(parseDuration(duration) ?? NaN) / 3.6e12;

/** Bundles get a renewed CA only with a renewed certificate, so one has to come within the last third of the CA's life. */
function renewedInTime(certificate: KubeObject, caDays: number): KubeObject {
  const { duration, renewBefore, renewBeforePercentage = 100 / 3, json } = certificateView(certificate).spec;
  const [life, longest] = [hoursIn(duration), (caDays * 24) / 4];
  const isLate = life - (hoursIn(renewBefore) || (life * renewBeforePercentage) / 100) > longest;
  const renewal = { renewBefore: `${Math.ceil(life - longest)}h`, renewBeforePercentage: undefined };
  return isLate ? { ...certificate, spec: { ...json, ...renewal } } : certificate;
}

/** The serving certificates that a self-signed Issuer makes. */
function ownCasAmong(manifests: readonly Manifest[], payload: string): Manifest[] {
  const selfSigning = ofKind(manifests, ISSUER).filter(
    ({ object }) => issuerView(object).spec.selfSigned !== undefined,
  );
  const issuers = new Set(selfSigning.map(({ object }) => qualifiedName(object.metadata)));
  const injected = new Set(manifests.map(({ object }) => annotationOf(object, INJECT_CA_FROM)));
  return ofKind(manifests, CERTIFICATE).filter(({ object, isResource }) => {
    const { isCA, issuerRef } = certificateView(object).spec;
    const { kind = ISSUER.kind, name = '' } = issuerRef;
    if (isResource || isCA || kind !== ISSUER.kind) return false;
    const isServing = injected.has(qualifiedName(object.metadata)) || name === selfSignedName(payload);
    return isServing && issuers.has(qualifiedName({ ...object.metadata, name }));
  });
}

/**
 * A self-signed serving certificate is its own CA, so each renewal would swap the callers' bundles while the Pods still
 * serve the old one. Such Certificates are issued by a long-lived CA instead, one for each namespace. It keeps its key
 * and its subject when it is renewed, so that certificates and bundles from before and after go together.
 */
export const issueFromLongLivedCa: Transform = (manifests, context) => {
  const { payload, certificates } = context;
  const moving = new Set(ownCasAmong(manifests, payload));
  const [name, issuer] = [`${payload}-serving-ca`, selfSignedName(payload)];
  const caDays = certificates.caDays ?? Math.max(DEFAULT_CA_DAYS, 5 * (certificates.days ?? 0));
  const commonName = `${payload} serving CA`.slice(-LONGEST_COMMON_NAME);
  const authorities = unique([...moving].map(({ object }) => object.metadata.namespace ?? '')).flatMap((namespace) => {
    const hasIssuer = ofKind(manifests, ISSUER).some(
      ({ object }) => qualifiedName(object.metadata) === `${namespace}/${issuer}`,
    );
    return [
      ...(hasIssuer ? [] : [renderSelfSignedIssuer({ name: issuer, namespace })]),
      renderCa({ name, namespace, commonName, duration: inHours(caDays), issuer }),
      renderCaIssuer({ name, namespace }),
    ];
  });
  const moved = manifests.map((manifest) => {
    const isMoving = moving.has(manifest);
    if (!isKind(manifest.object, CERTIFICATE) || !(isMoving || manifest.isAddedRequest)) return manifest;
    const named = withSubjectAndLife(manifest.object, context);
    return {
      ...manifest,
      object: isMoving
        ? withValue(renewedInTime(named, caDays), ['spec', 'issuerRef'], { kind: ISSUER.kind, name })
        : named,
    };
  });
  return [...moved, ...authorities.map((object) => ({ object, origin: {} }))];
};

function issuerOf(request: KubeObject): string {
  const { kind = ISSUER.kind, name } = certificateView(request).spec.issuerRef;
  return isKind(request, CERTIFICATE) ? `${kind}/${name}` : 'openshift-service-ca';
}

/** A new issuer means a new CA. Naming it in the Pod template restarts the Pods, which is quicker than the kubelet. */
export const restartForNewIssuer: Transform = (manifests) => {
  const services = calledServices(manifests).map(({ object }) => object);
  const requests = groupBy(manifests.map(({ object }) => object).filter(secretIssuedFor), (request) =>
    qualifiedName({ ...request.metadata, name: secretIssuedFor(request) ?? '' }),
  );
  return mapObjects(manifests, (workload) => {
    const issuers = secretsUsedBy(podSpecOf(workload))
      .flatMap(({ name }) => requests.get(qualifiedName({ ...workload.metadata, name })) ?? [])
      .map(issuerOf);
    if (issuers.length === 0 || !services.some((service) => selects(service, workload))) return workload;
    const path = ['spec', 'template', 'metadata', 'annotations', CERTIFICATE_ISSUER];
    return withValue(workload, path, unique(issuers).toSorted().join());
  });
};
