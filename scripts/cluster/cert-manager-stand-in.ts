import { X509Certificate } from 'node:crypto';
import { at, entriesOf, type JsonObject } from '../../core/json/json.ts';
import { mappings } from '../../core/json/view.ts';
import { conditionOf } from '../../core/kube/metadata.ts';
import { annotationOf, type KubeObject } from '../../core/kube/object.ts';
import { pollUntil } from '../../io/retry.ts';
import { Api, type Access } from './api.ts';
import { startCaInjectorStandIn } from './ca-injector-stand-in.ts';
import { certificateView, issuerView, tlsSecretView } from './cert-manager-views.ts';
import { issueCertificate, type KeyPair } from './certificates.ts';
import { ControlLoop, now, type Cache, type Task } from './control-loop.ts';

const GROUP = '/apis/cert-manager.io/v1';
const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const KINDS = { Certificate: 'Namespaced', Issuer: 'Namespaced', ClusterIssuer: 'Cluster' };
const CERTIFICATE_NAME = 'cert-manager.io/certificate-name';
/** The real one compares a Certificate with its last CertificateRequest, which is not imitated. */
const ISSUED_FOR = 'stand-in.bindata.dev/issued-for';
const ISSUING = { type: 'Issuing', status: 'True', reason: 'ManuallyTriggered' };

function pluralOf(kind: string): string {
  return `${kind.toLowerCase()}s`;
}

function crdOf(kind: string, scope: string): JsonObject {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    metadata: { name: `${pluralOf(kind)}.cert-manager.io` },
    spec: {
      group: 'cert-manager.io',
      scope,
      names: { kind, plural: pluralOf(kind) },
      versions: [{ name: 'v1', served: true, storage: true, subresources: { status: {} }, schema }],
    },
  };
}

async function installCrds(api: Api): Promise<void> {
  for (const [kind, scope] of Object.entries(KINDS)) await api.send('POST', CRDS, crdOf(kind, scope));
  for (const kind of Object.keys(KINDS)) {
    await pollUntil(() => api.get(`${GROUP}/${pluralOf(kind)}`), { firstMs: 25, mostMs: 25 });
  }
}

type Readiness = { readonly isReady: boolean; readonly reason: string; readonly message: string };

const UP_TO_DATE = { isReady: true, reason: 'Ready', message: 'Certificate is up to date and has not expired' };

function statusPath({ kind, metadata: { namespace, name } }: KubeObject): string {
  return `${GROUP}${namespace ? `/namespaces/${namespace}` : ''}/${pluralOf(kind)}/${name}/status`;
}

/** Leaves an `Issuing` condition as it is. */
function setReady(api: Api, object: KubeObject, readiness: Readiness, rest: JsonObject = {}): Task | [] {
  const { isReady, reason, message } = readiness;
  const { generation, resourceVersion } = object.metadata;
  const current = conditionOf(object, 'Ready');
  const hasRest = entriesOf(rest).every(([field, value]) => at(object, 'status', field) === value);
  if (current?.message === message && current.observedGeneration === generation && hasRest) return [];
  const status = isReady ? 'True' : 'False';
  const ready = { type: 'Ready', status, reason, message, observedGeneration: generation, lastTransitionTime: now() };
  const conditions = [ready, ...(isIssuing(object) ? [ISSUING] : [])];
  return () =>
    api.send('PATCH', statusPath(object), { metadata: { resourceVersion }, status: { ...rest, conditions } });
}

const isIssuing = (certificate: KubeObject): boolean => conditionOf(certificate, 'Issuing')?.status === 'True';

/** A certificate is due for renewal after two thirds of its life. */
function timesOf(pem: string): JsonObject {
  const { validFrom, validTo } = new X509Certificate(pem);
  const [start, end] = [Date.parse(validFrom), Date.parse(validTo)];
  return { notBefore: now(start), notAfter: now(end), renewalTime: now(end - (end - start) / 3) };
}

function annotationsFor(certificate: KubeObject): Record<string, string> {
  const { dnsNames, issuerRef, secretTemplate: _template, ...rest } = certificateView(certificate).spec;
  return {
    [CERTIFICATE_NAME]: certificate.metadata.name,
    'cert-manager.io/alt-names': dnsNames.join(),
    'cert-manager.io/issuer-name': issuerRef.name,
    'cert-manager.io/issuer-kind': issuerRef.kind,
    [ISSUED_FOR]: JSON.stringify(rest),
  };
}

function keyPairIn(secret: KubeObject | undefined): KeyPair | undefined {
  const { 'tls.crt': cert, 'tls.key': key } = tlsSecretView(secret).data;
  return cert && key ? { cert: atob(cert), key: atob(key) } : undefined;
}

/** An existing Secret keeps its uid, type, owners, labels and other keys. */
async function issue(api: Api, certificate: KubeObject, secret?: KubeObject, signer?: KeyPair): Promise<void> {
  const { spec } = certificateView(certificate);
  const { cert, key } = await issueCertificate({
    hosts: [...spec.dnsNames, ...spec.ipAddresses],
    commonName: spec.commonName ?? '',
    organizations: spec.subject.organizations,
    days: Math.ceil(Number.parseFloat(spec.duration) / 24),
    isCa: spec.isCA === true,
    key: spec.privateKey.rotationPolicy === 'Never' ? keyPairIn(secret)?.key : undefined,
    signer,
  });
  const metadata = {
    name: spec.secretName,
    labels: spec.secretTemplate.labels,
    annotations: { ...spec.secretTemplate.annotations, ...annotationsFor(certificate) },
    resourceVersion: secret?.metadata['resourceVersion'],
  };
  const data = { 'tls.crt': btoa(cert), 'tls.key': btoa(key), 'ca.crt': btoa(signer?.cert ?? cert) };
  const path = `/api/v1/namespaces/${certificate.metadata.namespace}/secrets`;
  if (secret) await api.send('PATCH', `${path}/${spec.secretName}`, { metadata, data });
  else await api.send('POST', path, { metadata, type: 'kubernetes.io/tls', data });
  if (!isIssuing(certificate)) return;
  const conditions = mappings(at(certificate, 'status', 'conditions')).filter(({ type }) => type !== ISSUING.type);
  await api.send('PATCH', statusPath(certificate), { status: { conditions } });
}

type Caches = Readonly<Record<'certificates' | 'issuers' | 'clusterIssuers' | 'secrets', Cache>>;

/** Undefined while the issuer, or its CA, does not exist. */
function signingFor(certificate: KubeObject, caches: Caches): { readonly signer?: KeyPair } | undefined {
  const { kind, name } = certificateView(certificate).spec.issuerRef;
  const { namespace } = certificate.metadata;
  const issuer =
    kind === 'ClusterIssuer' ? caches.clusterIssuers.get(name) : caches.issuers.get(`${namespace}/${name}`);
  const caName = issuerView(issuer).spec.ca.secretName;
  const signer = keyPairIn(caches.secrets.get(`${issuer?.metadata.namespace ?? 'cert-manager'}/${caName}`));
  return issuer && (caName === undefined || signer) ? { signer } : undefined;
}

function certificateTask(api: Api, certificate: KubeObject, caches: Caches): Task | [] {
  const { namespace, name } = certificate.metadata;
  const { secretName } = certificateView(certificate).spec;
  const secret = caches.secrets.get(`${namespace}/${secretName}`);
  const owner = annotationOf(secret, CERTIFICATE_NAME) ?? name;
  if (owner !== name && caches.certificates.has(`${namespace}/${owner}`)) {
    const message = `Secret was issued for "${owner}"`;
    return setReady(api, certificate, { isReady: false, reason: 'IncorrectCertificate', message });
  }
  const isCurrent = Object.entries(annotationsFor(certificate)).every(([key, it]) => annotationOf(secret, key) === it);
  const issued = isCurrent ? keyPairIn(secret) : undefined;
  const signing = signingFor(certificate, caches);
  if (signing && (!issued || isIssuing(certificate))) return () => issue(api, certificate, secret, signing.signer);
  if (issued) return setReady(api, certificate, UP_TO_DATE, timesOf(issued.cert));
  const message = `Issuing certificate as Secret ${secret ? 'does not match its spec' : 'does not exist'}`;
  return setReady(api, certificate, { isReady: false, reason: secret ? 'SecretMismatch' : 'DoesNotExist', message });
}

/** Asks for a renewal as `cmctl renew` does, and resolves once the Secret has the new certificate. */
export async function renewCertificate(api: Api, namespace: string, name: string): Promise<void> {
  const path = `${GROUP}/namespaces/${namespace}/certificates/${name}`;
  const patch = [{ op: 'add', path: '/status/conditions/-', value: ISSUING }];
  await api.send('PATCH', `${path}/status`, patch, { 'content-type': 'application/json-patch+json' });
  await pollUntil(async () => !isIssuing((await api.get(path)) as KubeObject), { firstMs: 25, mostMs: 100 });
}

/**
 * A stand-in for cert-manager. A `ca` issuer signs with its Secret, and any other acts as a self-signed one. It
 * issues again when a spec changes, a Secret goes or `Issuing` is set, but never by the clock. Returns its stop.
 */
export async function startCertManagerStandIn(access: Access): Promise<() => void> {
  const api = new Api(access, 'cert-manager');
  await installCrds(api);
  const loop = new ControlLoop(api);
  const certificates = await loop.watch(`${GROUP}/certificates`);
  const caches = {
    certificates,
    issuers: await loop.watch(`${GROUP}/issuers`),
    clusterIssuers: await loop.watch(`${GROUP}/clusterissuers`),
    secrets: await loop.watch('/api/v1/secrets'),
  };
  const injector = await startCaInjectorStandIn(access, certificates, caches.secrets);
  loop.start(() => {
    injector.wake();
    return [
      ...[...caches.issuers.values(), ...caches.clusterIssuers.values()].flatMap((issuer) =>
        setReady(api, issuer, { isReady: true, reason: 'IsReady', message: 'Issuer is ready' }),
      ),
      ...[...certificates.values()].flatMap((certificate) => certificateTask(api, certificate, caches)),
    ];
  });
  return () => {
    loop.stop();
    injector.stop();
  };
}
