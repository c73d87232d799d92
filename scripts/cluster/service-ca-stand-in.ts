import { isTerminating, uidOf } from '../../core/kube/metadata.ts';
import { annotationOf, type KubeObject } from '../../core/kube/object.ts';
import { OPENSHIFT_INJECT_CA, OPENSHIFT_SERVING_SECRET } from '../../core/names.ts';
import { Api, type Access } from './api.ts';
import { injectionTasks } from './ca-injector-stand-in.ts';
import { issueCertificate, type KeyPair } from './certificates.ts';
import { ControlLoop, type Task } from './control-loop.ts';

const [ALPHA, BETA] = ['service.alpha.openshift.io', 'service.beta.openshift.io'];
const ERROR = 'serving-cert-generation-error';
const MOST_TRIES = 10;

const failuresOf = (service: KubeObject): number =>
  Number(annotationOf(service, `${BETA}/${ERROR}-num`) ?? annotationOf(service, `${ALPHA}/${ERROR}-num`) ?? 0);

/** Without a message, the error is cleared. */
function report(api: Api, service: KubeObject, message?: string): Promise<unknown> {
  const { namespace, name, resourceVersion } = service.metadata;
  const annotations = Object.fromEntries(
    [ALPHA, BETA].flatMap((prefix): [string, string | null][] => [
      [`${prefix}/${ERROR}`, message ?? null],
      [`${prefix}/${ERROR}-num`, message ? String(failuresOf(service) + 1) : null],
    ]),
  );
  const path = `/api/v1/namespaces/${namespace}/services/${name}`;
  return api.send('PATCH', path, { metadata: { resourceVersion, annotations } });
}

async function issue(api: Api, service: KubeObject, secretName: string, signer: KeyPair): Promise<void> {
  const { namespace, name, uid } = service.metadata;
  const hosts = [`${name}.${namespace}.svc`, `${name}.${namespace}.svc.cluster.local`];
  const { cert, key } = await issueCertificate({ hosts, signer, days: 730 });
  await api.send('POST', `/api/v1/namespaces/${namespace}/secrets`, {
    metadata: {
      name: secretName,
      annotations: { [`${BETA}/originating-service-name`]: name, [`${BETA}/originating-service-uid`]: uid },
      ownerReferences: [{ apiVersion: 'v1', kind: 'Service', name, uid }],
    },
    type: 'kubernetes.io/tls',
    data: { 'tls.crt': btoa(cert + signer.cert), 'tls.key': btoa(key) },
  });
}

/** A stand-in for OpenShift's service CA. Returns its stop. */
export async function startServiceCaStandIn(access: Access): Promise<() => void> {
  const api = new Api(access, 'service-ca-operator');
  const loop = new ControlLoop(api);
  const commonName = 'openshift-service-serving-signer';
  const signer = await issueCertificate({ hosts: [], commonName, isCa: true, days: 790 });
  const services = await loop.watch('/api/v1/services', { metadataOnly: true });
  const secrets = await loop.watch('/api/v1/secrets', { metadataOnly: true });
  const injections = await injectionTasks(api, loop, (metadata) =>
    annotationOf(metadata, OPENSHIFT_INJECT_CA) === 'true' ? btoa(signer.cert) : undefined,
  );

  function taskFor(service: KubeObject): Task | [] {
    const name = annotationOf(service, OPENSHIFT_SERVING_SECRET);
    // It gives up for good, even once the Secret that was in the way has gone.
    if (!name || isTerminating(service) || failuresOf(service) >= MOST_TRIES) return [];
    const key = `${service.metadata.namespace}/${name}`;
    const secret = secrets.get(key);
    if (!secret) return () => issue(api, service, name, signer);
    if (annotationOf(secret, `${BETA}/originating-service-uid`) !== uidOf(service)) {
      return () => report(api, service, `secret ${key} does not have corresponding service UID ${uidOf(service)}`);
    }
    return annotationOf(service, `${BETA}/${ERROR}`) ? () => report(api, service) : [];
  }

  loop.start(() => [...injections(), ...[...services.values()].flatMap(taskFor)]);
  return () => loop.stop();
}
