import { ownCrds } from '../../../core/install/crds.ts';
import { installedNamespaces, installedPermissions } from '../../../core/install/permissions.ts';
import { gatePolicy } from '../../../core/install/gate-policy.ts';
import { withValue } from '../../../core/json/json.ts';
import { INSTALLATION, NAMESPACE, SERVICE_ACCOUNT } from '../../../core/kube/kinds.ts';
import { ARGO_SYNC_OPTIONS, controllerName, INSTALLATION_LABEL } from '../../../core/names.ts';
import { annotationOf, annotationsOf, isKind, type KubeObject, type Metadata } from '../../../core/kube/object.ts';
import { objectOf } from '../../../core/payload/facts.ts';
import type { Payload } from '../../../core/payload/payload.ts';
import { rolesFor } from '../../../core/kube/rbac.ts';
import { KEEP_ANNOTATIONS, whyKept } from '../../../core/kube/retention.ts';
import type { ControllerConfig } from '../../../core/generated/config.ts';
import { stringifyYaml } from '../../../core/yaml/writer.ts';
import { unique } from '../../../core/lists.ts';
import { controllerDeployment } from './deployment.ts';
import { monitoringOf } from './monitoring.ts';
import { prunePolicy } from './prune-policy.ts';

type Manifests = (payload: Payload, controller: ControllerConfig) => KubeObject[];

const FOLDER = 'install/';

function metadataOf({ index }: Payload, name = controllerName(index.name)): Metadata {
  return { name, labels: { [INSTALLATION_LABEL]: index.name } };
}

const namespaces: Manifests = (payload) =>
  installedNamespaces(payload).map((name) => {
    const entry = payload.index.objects.find((object) => isKind(object, NAMESPACE) && object.name === name);
    const namespace = entry ? objectOf(entry, payload) : { ...NAMESPACE, metadata: metadataOf(payload, name) };
    // The payload's options are for the direct way.
    return withValue(namespace, ['metadata', 'annotations', ARGO_SYNC_OPTIONS], KEEP_ANNOTATIONS[ARGO_SYNC_OPTIONS]);
  });

const permissions: Manifests = (payload) => {
  const account = { name: controllerName(payload.index.name), namespace: payload.index.namespace };
  return [
    { ...SERVICE_ACCOUNT, metadata: { ...metadataOf(payload), ...account } },
    ...rolesFor(installedPermissions(payload), metadataOf(payload), account),
  ];
};

const policies: Manifests = ({ index }, { rbac }) => [
  ...gatePolicy(index),
  ...(rbac === 'preinstalled' ? prunePolicy(index) : []),
];

const installation: Manifests = (payload) => {
  const annotations = { [ARGO_SYNC_OPTIONS]: 'SkipDryRunOnMissingResource=true' };
  const metadata = { ...metadataOf(payload, payload.index.name), annotations };
  return [{ ...INSTALLATION, metadata, spec: { payloadDigest: payload.index.digest } }];
};

const MANIFESTS: Readonly<Record<string, Manifests>> = {
  'crds.yaml': ownCrds,
  'namespaces.yaml': namespaces,
  'permissions.yaml': permissions,
  'policies.yaml': policies,
  'controller.yaml': ({ index }, controller) => [controllerDeployment(index, controller)],
  'installation.yaml': installation,
};

function withKeepAnnotations(object: KubeObject): KubeObject {
  if (whyKept(object, {}) === undefined) return object;
  const options = [annotationOf(object, ARGO_SYNC_OPTIONS), KEEP_ANNOTATIONS[ARGO_SYNC_OPTIONS]].filter(Boolean);
  const annotations = { ...annotationsOf(object), ...KEEP_ANNOTATIONS, [ARGO_SYNC_OPTIONS]: unique(options).join(',') };
  return withValue(object, ['metadata', 'annotations'], annotations);
}

function manifestsFor({ monitoring }: ControllerConfig): Readonly<Record<string, Manifests>> {
  return monitoring ? { ...MANIFESTS, 'monitoring.yaml': ({ index }) => monitoringOf(index) } : MANIFESTS;
}

/** The paths that `installFiles` writes. The index lists them before it is sealed. */
export const installPaths = (controller: ControllerConfig): string[] =>
  ['kustomization.yaml', ...Object.keys(manifestsFor(controller))].map((file) => FOLDER + file);

/** The text of install/ by path in the payload, apart from preinstalled RBAC, which the index already holds. */
export function installFiles(payload: Payload, controller: ControllerConfig): Map<string, string> {
  const preinstalled = payload.index.objects.filter((entry) => entry.preinstalled);
  const resources = [
    ...Object.keys(manifestsFor(controller)),
    ...preinstalled.map(({ file }) => file.slice(FOLDER.length)),
  ];
  const kustomization = { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization', resources };
  const documents = (manifests: Manifests): string =>
    manifests(payload, controller).map(withKeepAnnotations).map(stringifyYaml).join('---\n');
  return new Map([
    [`${FOLDER}kustomization.yaml`, stringifyYaml(kustomization)],
    ...Object.entries(manifestsFor(controller)).map(
      ([file, manifests]) => [FOLDER + file, documents(manifests)] as const,
    ),
  ]);
}
