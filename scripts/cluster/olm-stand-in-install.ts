/** How OLM installs a ClusterServiceVersion's Deployments, certificates and webhooks, and sees that it has to again. */
import { at, objectAt, objectsAt, stringAt, withValue, type Json, type JsonObject } from '../../core/json/json.ts';
import type { Viewed } from '../../core/json/view.ts';
import * as kinds from '../../core/kube/kinds.ts';
import { annotationsOf, labelOf, type KubeObject } from '../../core/kube/object.ts';
import { mapContainers, mapPodSpec, mergeByName } from '../../core/kube/pods.ts';
import { issueCertificate } from './certificates.ts';
import { beside, csvView, elsewhere, hashOf, MANAGED, ownerLabelsOf, servingRoles } from './olm-stand-in-objects.ts';
import { pathOf, type Store } from './olm-stand-in-store.ts';

type Spec = Viewed<typeof csvView>['spec'];
type Deployment = Spec['install']['spec']['deployments'][number];
type Webhook = Spec['webhookdefinitions'][number];

const SPEC_HASH = 'olm.deployment-spec-hash';
const GENERATE_NAME = 'olm.webhook-description-generate-name';
const CONFIGURATIONS: Readonly<Record<string, kinds.Kind>> = {
  ValidatingAdmissionWebhook: kinds.VALIDATING_WEBHOOKS,
  MutatingAdmissionWebhook: kinds.MUTATING_WEBHOOKS,
};
const VOLUMES = [
  { name: 'apiservice-cert', mountPath: '/apiserver.local.config/certificates', file: 'apiserver' },
  { name: 'webhook-cert', mountPath: '/tmp/k8s-webhook-server/serving-certs', file: 'tls' },
];

const serviceOf = (deployment: string): string => `${deployment.replaceAll('.', '-')}-service`;
const secretOf = (csv: KubeObject, deployment: string): KubeObject => ({
  ...kinds.SECRET,
  metadata: beside(csv, `${serviceOf(deployment)}-cert`),
});

export const ownerSelector = (csv: KubeObject): string =>
  Object.entries(ownerLabelsOf(csv))
    .map(([key, value]) => `${key}=${value as string}`)
    .join();

export const isLabelledFor = (object: KubeObject | undefined, csv: KubeObject): boolean =>
  Object.entries(ownerLabelsOf(csv)).every(([key, value]) => labelOf(object, key) === value);

/** A Deployment that serves no webhook and no API gets no Service, and no certificate. */
function portsOf(csv: KubeObject, deployment: string): JsonObject[] {
  const { webhookdefinitions, apiservicedefinitions } = csvView(csv).spec;
  const ports = [
    ...apiservicedefinitions.owned.map((api) => ({ ...api, targetPort: api.containerPort, containerPort: 443 })),
    ...webhookdefinitions,
  ]
    .filter(({ deploymentName }) => deploymentName === deployment)
    .map(({ containerPort: port, targetPort }) => ({ name: String(port), port, targetPort: targetPort ?? port }));
  return [...new Map(ports.map((port) => [port.name, port])).values()];
}

function withCertificate(pod: JsonObject, secretName: string): JsonObject {
  const volumes = VOLUMES.map(({ name, file }) => {
    const items = ['crt', 'key'].map((type) => ({ key: `tls.${type}`, path: `${file}.${type}` }));
    return { name, secret: { secretName, items } };
  });
  const mounts = VOLUMES.map(({ name, mountPath }) => ({ name, mountPath }));
  return mapContainers({ ...pod, volumes: mergeByName(objectsAt(pod, 'volumes'), volumes) }, (container) => {
    const others = objectsAt(container, 'volumeMounts').filter((it) =>
      mounts.every((our) => our.mountPath !== it['mountPath']),
    );
    return { ...container, volumeMounts: mergeByName(others, mounts) };
  });
}

function deploymentOf(csv: KubeObject, { name, label, spec }: Deployment, ca: string | undefined): KubeObject {
  const annotations = { ...annotationsOf(csv), ...annotationsOf(spec['template']), olmcahash: ca && hashOf(ca) };
  const plain = {
    ...kinds.DEPLOYMENT,
    metadata: beside(csv, name, { ...label, ...ownerLabelsOf(csv) }),
    spec: { ...withValue(spec, ['template', 'metadata', 'annotations'], annotations), revisionHistoryLimit: 1 },
  };
  const variable = { name: 'OPERATOR_CONDITION_NAME', value: csv.metadata.name };
  const deployment = mapPodSpec(plain, (pod) =>
    mapContainers(ca ? withCertificate(pod, secretOf(csv, name).metadata.name) : pod, (container) => ({
      ...container,
      env: mergeByName(objectsAt(container, 'env'), [variable]),
    })),
  );
  return withValue(deployment, ['metadata', 'labels', SPEC_HASH], hashOf(deployment['spec'] ?? null));
}

/** Gives the CA in base64. A certificate that OLM has issued is used again. */
async function installCertificate(
  store: Store,
  csv: KubeObject,
  { name, spec }: Deployment,
): Promise<string | undefined> {
  const [ports, service] = [portsOf(csv, name), serviceOf(name)];
  if (ports.length === 0) return undefined;
  const selector = at(spec, 'selector', 'matchLabels');
  const body = { ...kinds.SERVICE, metadata: beside(csv, service), spec: { ports, selector } };
  const headers = { 'content-type': 'application/apply-patch+yaml' };
  await store.api.send('PATCH', `${pathOf(body)}?fieldManager=olm.install&force=true`, body, headers);

  const secret = secretOf(csv, name);
  let ca = stringAt(await store.get(secret), 'data', 'olmCAKey');
  if (ca === undefined) {
    const signer = await issueCertificate({ hosts: [], commonName: 'olm-selfsigned', isCa: true });
    const host = `${service}.${csv.metadata.namespace}`;
    const { cert, key } = await issueCertificate({ hosts: [host, `${host}.svc`], signer });
    ca = btoa(signer.cert);
    const metadata = { ...secret.metadata, annotations: { olmcahash: hashOf(ca) } };
    const data = { 'tls.crt': btoa(cert), 'tls.key': btoa(key), olmCAKey: ca };
    await store.replace({ ...secret, metadata, type: 'kubernetes.io/tls', data });
  }
  const account = stringAt(spec, 'template', 'spec', 'serviceAccountName') ?? 'default';
  for (const object of servingRoles(csv, service, account)) await store.replace(object);
  return ca;
}

async function installWebhook(store: Store, csv: KubeObject, definition: Webhook, caBundle: Json): Promise<void> {
  const { type, generateName, deploymentName, containerPort: port, webhookPath: path, json } = definition;
  const service = { name: serviceOf(deploymentName), namespace: csv.metadata.namespace, port, path };
  const [kind, clientConfig] = [CONFIGURATIONS[type], { service, caBundle }];
  if (!kind) {
    const webhook = { clientConfig, conversionReviewVersions: json['admissionReviewVersions'] };
    for (const name of definition.conversionCRDs) {
      await store.patch(
        { ...kinds.CRD, metadata: { name } },
        { spec: { conversion: { strategy: 'Webhook', webhook } } },
      );
    }
    return;
  }
  const copied = ['rules', 'failurePolicy', 'matchPolicy', 'objectSelector', 'sideEffects', 'admissionReviewVersions'];
  const webhooks = [{ ...Object.fromEntries(copied.map((key) => [key, json[key]])), name: generateName, clientConfig }];
  const existing = await store.select(kind, `${ownerSelector(csv)},${GENERATE_NAME}=${generateName}`);
  for (const configuration of existing) await store.patch(configuration, { webhooks });
  if (existing.length > 0) return;
  const labels = { ...MANAGED, ...ownerLabelsOf(csv), [GENERATE_NAME]: generateName };
  await store.create({ ...kind, metadata: { name: '', generateName: `${generateName}-`, labels }, webhooks });
}

export function apiServicesOf(csv: KubeObject, deployment?: string, caBundle?: string): KubeObject[] {
  return csvView(csv)
    .spec.apiservicedefinitions.owned.filter(({ deploymentName }) => (deployment ?? deploymentName) === deploymentName)
    .map(({ group, version, deploymentName }) => {
      const service = { name: serviceOf(deploymentName), namespace: csv.metadata.namespace, port: 443 };
      const spec = { group, version, service, caBundle, groupPriorityMinimum: 2000, versionPriority: 15 };
      return { ...kinds.API_SERVICE, metadata: elsewhere(csv, `${version}.${group}`), spec };
    });
}

/** Overwrites whatever is there, whoever has written it since. */
export async function install(store: Store, csv: KubeObject): Promise<void> {
  const { install: strategy, webhookdefinitions } = csvView(csv).spec;
  for (const deployment of strategy.spec.deployments) {
    const ca = await installCertificate(store, csv, deployment);
    await store.replace(deploymentOf(csv, deployment, ca));
    for (const api of apiServicesOf(csv, deployment.name, ca)) await store.replace(api);
    for (const definition of webhookdefinitions.filter(({ deploymentName }) => deploymentName === deployment.name)) {
      await installWebhook(store, csv, definition, ca ?? null);
    }
  }
}

const configurationsOf = (store: Store, csv: KubeObject): KubeObject[] =>
  kinds.WEBHOOK_CONFIGURATIONS.flatMap((kind) => store.all(kind)).filter((it) => isLabelledFor(it, csv));

/** The configurations whose definitions have left the ClusterServiceVersion. */
export function droppedWebhooks(store: Store, csv: KubeObject): KubeObject[] {
  const names = csvView(csv).spec.webhookdefinitions.map(({ generateName }) => generateName);
  return configurationsOf(store, csv).filter((it) => !names.includes(labelOf(it, GENERATE_NAME) ?? ''));
}

/** OLM finds its objects by their labels, and compares a Deployment by the hash in one of them. */
export function phaseOf(store: Store, csv: KubeObject): 'InstallReady' | 'Installing' | 'Succeeded' {
  const { install: strategy, webhookdefinitions } = csvView(csv).spec;
  const deployments = strategy.spec.deployments.map((deployment) => {
    const isServing = portsOf(csv, deployment.name).length > 0;
    const ca = stringAt(store.cached(secretOf(csv, deployment.name)), 'data', 'olmCAKey');
    const wanted = deploymentOf(csv, deployment, isServing ? (ca ?? 'missing') : undefined);
    const live = store.cached(wanted);
    return isLabelledFor(live, csv) && labelOf(live, SPEC_HASH) === labelOf(wanted, SPEC_HASH) ? live : undefined;
  });
  const configured = configurationsOf(store, csv).map((it) => labelOf(it, GENERATE_NAME));
  const isInstalled =
    deployments.every(Boolean) &&
    webhookdefinitions.every(({ type, generateName }) => !CONFIGURATIONS[type] || configured.includes(generateName)) &&
    apiServicesOf(csv).every((api) => isLabelledFor(store.cached(api), csv));
  if (!isInstalled) return 'InstallReady';
  return deployments.every((live) => objectAt(live, 'status')?.['availableReplicas']) ? 'Succeeded' : 'Installing';
}
