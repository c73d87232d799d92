import { setTimeout as sleep } from 'node:timers/promises';
import { at, objectAt, objectsAt, stringAt, stringsAt, type JsonObject } from '../../core/json/json.ts';
import { annotationOf, type KubeObject } from '../../core/kube/object.ts';
import { Api, type Access } from './api.ts';
import { startCaInjectorStandIn } from './ca-injector-stand-in.ts';
import { issueCertificate, type KeyPair } from './certificates.ts';
import { ControlLoop, now, type Mirror, type Task } from './control-loop.ts';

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
    while ((await api.get(`${GROUP}/${pluralOf(kind)}`)) === undefined) await sleep(25);
  }
}

function setReady(api: Api, object: KubeObject, isReady: boolean, reason: string, message: string): Task | [] {
  const { name, namespace, generation, resourceVersion } = object.metadata;
  const [current] = objectsAt(object, 'status', 'conditions');
  if (current?.['message'] === message && current['observedGeneration'] === generation) return [];
  const status = isReady ? 'True' : 'False';
  const ready = { type: 'Ready', status, reason, message, observedGeneration: generation, lastTransitionTime: now() };
  const path = `${GROUP}${namespace ? `/namespaces/${namespace}` : ''}/${pluralOf(object.kind)}/${name}/status`;
  return () => api.send('PATCH', path, { metadata: { resourceVersion }, status: { conditions: [ready] } });
}

function hostsOf(certificate: KubeObject): string[] {
  return ['dnsNames', 'ipAddresses'].flatMap((field) => stringsAt(certificate, 'spec', field));
}

async function secretFor(certificate: KubeObject, signer: KeyPair | undefined): Promise<JsonObject> {
  const hosts = hostsOf(certificate);
  const commonName = stringAt(certificate, 'spec', 'commonName');
  const isCa = at(certificate, 'spec', 'isCA') === true;
  const { cert, key } = await issueCertificate({ hosts, commonName, isCa, signer });
  const template = objectAt(certificate, 'spec', 'secretTemplate');
  const annotations = { 'cert-manager.io/certificate-name': certificate.metadata.name, [ISSUED_FOR]: hosts.join() };
  return {
    metadata: {
      name: at(certificate, 'spec', 'secretName'),
      labels: objectAt(template, 'labels'),
      annotations: { ...objectAt(template, 'annotations'), ...annotations },
    },
    type: 'kubernetes.io/tls',
    data: { 'tls.crt': btoa(cert), 'tls.key': btoa(key), 'ca.crt': btoa(signer?.cert ?? cert) },
  };
}

function keyPairIn(secret: KubeObject | undefined): KeyPair | undefined {
  const [cert, key] = ['tls.crt', 'tls.key'].map((name) => stringAt(secret, 'data', name));
  return cert && key ? { cert: atob(cert), key: atob(key) } : undefined;
}

type View = Readonly<Record<'issuers' | 'clusterIssuers' | 'secrets', Mirror>>;

function certificateTask(api: Api, certificate: KubeObject, { issuers, clusterIssuers, secrets }: View): Task | [] {
  const { namespace, name } = certificate.metadata;
  const secretName = stringAt(certificate, 'spec', 'secretName');
  const secret = secrets.get(`${namespace}/${secretName}`);
  const owner = annotationOf(secret, 'cert-manager.io/certificate-name');
  if (annotationOf(secret, ISSUED_FOR) === hostsOf(certificate).join()) {
    return setReady(api, certificate, true, 'Ready', 'Certificate is up to date and has not expired');
  }
  if (owner !== undefined && owner !== name) {
    return setReady(api, certificate, false, 'IncorrectCertificate', `Secret was issued for "${owner}"`);
  }

  const { kind, name: issuerName } = objectAt(certificate, 'spec', 'issuerRef') ?? {};
  const issuer =
    kind === 'ClusterIssuer'
      ? clusterIssuers.get(stringAt(issuerName) ?? '')
      : issuers.get(`${namespace}/${stringAt(issuerName)}`);
  const caName = stringAt(issuer, 'spec', 'ca', 'secretName');
  const signer = keyPairIn(secrets.get(`${issuer?.metadata.namespace ?? 'cert-manager'}/${caName}`));
  if (!issuer || (caName !== undefined && !signer)) {
    return setReady(api, certificate, false, 'DoesNotExist', 'Issuing certificate as Secret does not exist');
  }
  const path = `/api/v1/namespaces/${namespace}/secrets`;
  return async () => {
    const issued = await secretFor(certificate, signer);
    if (!secret) return api.send('POST', path, issued);
    // A Secret's type cannot change.
    const metadata = { ...objectAt(issued, 'metadata'), resourceVersion: secret.metadata['resourceVersion'] };
    return api.send('PATCH', `${path}/${secretName}`, { metadata, data: issued['data'] });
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
  const certificates = await loop.mirror(`${GROUP}/certificates`);
  const view = {
    issuers: await loop.mirror(`${GROUP}/issuers`),
    clusterIssuers: await loop.mirror(`${GROUP}/clusterissuers`),
    secrets: await loop.mirror('/api/v1/secrets'),
  };
  const stopInjector = await startCaInjectorStandIn(access);
  loop.start(() => [
    ...[...view.issuers.values(), ...view.clusterIssuers.values()].flatMap((issuer) =>
      setReady(api, issuer, true, 'IsReady', 'Issuer is ready'),
    ),
    ...[...certificates.values()].flatMap((certificate) => certificateTask(api, certificate, view)),
  ]);
  return () => {
    loop.stop();
    stopInjector();
  };
}
