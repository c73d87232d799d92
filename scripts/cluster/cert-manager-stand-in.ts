import type { JsonObject } from '../../core/json/json.ts';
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
const ISSUED_FOR = 'cert-manager.io/alt-names';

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

function setReady(api: Api, object: KubeObject, isReady: boolean, reason: string, message: string): Task | [] {
  const { name, namespace, generation, resourceVersion } = object.metadata;
  const current = conditionOf(object, 'Ready');
  if (current?.message === message && current.observedGeneration === generation) return [];
  const status = isReady ? 'True' : 'False';
  const ready = { type: 'Ready', status, reason, message, observedGeneration: generation, lastTransitionTime: now() };
  const path = `${GROUP}${namespace ? `/namespaces/${namespace}` : ''}/${pluralOf(object.kind)}/${name}/status`;
  return () => api.send('PATCH', path, { metadata: { resourceVersion }, status: { conditions: [ready] } });
}

function hostsOf(certificate: KubeObject): string[] {
  const { dnsNames, ipAddresses } = certificateView(certificate).spec;
  return [...dnsNames, ...ipAddresses];
}

type Secret = { metadata: JsonObject; type: string; data: JsonObject };

async function secretFor(certificate: KubeObject, signer: KeyPair | undefined): Promise<Secret> {
  const hosts = hostsOf(certificate);
  const { commonName, isCA, secretName, secretTemplate } = certificateView(certificate).spec;
  const { cert, key } = await issueCertificate({ hosts, commonName, isCa: isCA === true, signer });
  const annotations = { 'cert-manager.io/certificate-name': certificate.metadata.name, [ISSUED_FOR]: hosts.join() };
  return {
    metadata: {
      name: secretName,
      labels: secretTemplate.labels,
      annotations: { ...secretTemplate.annotations, ...annotations },
    },
    type: 'kubernetes.io/tls',
    data: { 'tls.crt': btoa(cert), 'tls.key': btoa(key), 'ca.crt': btoa(signer?.cert ?? cert) },
  };
}

function keyPairIn(secret: KubeObject | undefined): KeyPair | undefined {
  const { 'tls.crt': cert, 'tls.key': key } = tlsSecretView(secret).data;
  return cert && key ? { cert: atob(cert), key: atob(key) } : undefined;
}

type Caches = Readonly<Record<'issuers' | 'clusterIssuers' | 'secrets', Cache>>;

function certificateTask(api: Api, certificate: KubeObject, { issuers, clusterIssuers, secrets }: Caches): Task | [] {
  const { namespace, name } = certificate.metadata;
  const { secretName, issuerRef } = certificateView(certificate).spec;
  const secret = secrets.get(`${namespace}/${secretName}`);
  const owner = annotationOf(secret, 'cert-manager.io/certificate-name');
  if (annotationOf(secret, ISSUED_FOR) === hostsOf(certificate).join()) {
    return setReady(api, certificate, true, 'Ready', 'Certificate is up to date and has not expired');
  }
  if (owner !== undefined && owner !== name) {
    return setReady(api, certificate, false, 'IncorrectCertificate', `Secret was issued for "${owner}"`);
  }

  const issuer =
    issuerRef.kind === 'ClusterIssuer'
      ? clusterIssuers.get(issuerRef.name)
      : issuers.get(`${namespace}/${issuerRef.name}`);
  const caName = issuerView(issuer).spec.ca.secretName;
  const signer = keyPairIn(secrets.get(`${issuer?.metadata.namespace ?? 'cert-manager'}/${caName}`));
  if (!issuer || (caName !== undefined && !signer)) {
    return setReady(api, certificate, false, 'DoesNotExist', 'Issuing certificate as Secret does not exist');
  }
  const path = `/api/v1/namespaces/${namespace}/secrets`;
  return async () => {
    const issued = await secretFor(certificate, signer);
    if (!secret) return api.send('POST', path, issued);
    // A Secret's type cannot change.
    const metadata = { ...issued.metadata, resourceVersion: secret.metadata['resourceVersion'] };
    return api.send('PATCH', `${path}/${secretName}`, { metadata, data: issued.data });
  };
}

/**
 * A stand-in for cert-manager. A `ca` issuer signs with its Secret, and any other acts as a self-signed one. Nothing
 * is renewed: delete a Secret to have it issued again. Returns its stop.
 */
export async function startCertManagerStandIn(access: Access): Promise<() => void> {
  const api = new Api(access, 'cert-manager');
  await installCrds(api);
  const loop = new ControlLoop(api);
  const certificates = await loop.watch(`${GROUP}/certificates`);
  const caches = {
    issuers: await loop.watch(`${GROUP}/issuers`),
    clusterIssuers: await loop.watch(`${GROUP}/clusterissuers`),
    secrets: await loop.watch('/api/v1/secrets'),
  };
  const stopInjector = await startCaInjectorStandIn(access);
  loop.start(() => [
    ...[...caches.issuers.values(), ...caches.clusterIssuers.values()].flatMap((issuer) =>
      setReady(api, issuer, true, 'IsReady', 'Issuer is ready'),
    ),
    ...[...certificates.values()].flatMap((certificate) => certificateTask(api, certificate, caches)),
  ]);
  return () => {
    loop.stop();
    stopInjector();
  };
}
