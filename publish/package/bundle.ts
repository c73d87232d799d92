/** An OLM bundle whose only operator is our controller. */
import validRange from 'semver/ranges/valid.js';
import { crdView } from '../../core/crd/definition.ts';
import { shortHash } from '../../core/hash.ts';
import { at, stringifyJson, withValue, type JsonObject } from '../../core/json/json.ts';
import * as kinds from '../../core/kube/kinds.ts';
import { isKind, labelsOf, type KubeObject } from '../../core/kube/object.ts';
import { roleView } from '../../core/kube/rbac.ts';
import { unique } from '../../core/lists.ts';
import { controllerName } from '../../core/names.ts';
import { InputError, type Problem } from '../../core/problems.ts';
import { stringifyYaml } from '../../core/yaml/writer.ts';
import type { Files, Installer } from './installer.ts';

const CHANNEL = 'stable';
const INSTALL_MODES = ['OwnNamespace', 'SingleNamespace', 'MultiNamespace', 'AllNamespaces'];

const ofKind = ({ objects }: Installer, kind: kinds.Kind): KubeObject[] => objects.filter((it) => isKind(it, kind));

/** OLM puts the controller in place, and so the Installation has no digest to wait for. */
const installationOf = ({ index }: Installer): JsonObject => ({
  ...kinds.INSTALLATION,
  metadata: { name: index.name },
  spec: {},
});

function annotationsOf(installer: Installer, version: string): JsonObject {
  const { index, image } = installer;
  const [namespace] = ofKind(installer, kinds.NAMESPACE);
  const template = {
    ...kinds.NAMESPACE,
    metadata: { name: index.namespace, labels: namespace && labelsOf(namespace) },
  };
  // OLM reads no shorthand such as 1.x.
  const updatesFrom = validRange(index.upgradeFrom?.replaceAll(',', ' ') ?? '*') ?? '*';
  const alternatives = updatesFrom.split('||').map((range) => `${range.replace('*', '>=0.0.0-0')} <${version}`);
  return {
    'alm-examples': stringifyJson([installationOf(installer)]),
    capabilities: 'Seamless Upgrades',
    containerImage: image,
    'olm.skipRange': alternatives.join(' || '),
    'operatorframework.io/initialization-resource': stringifyJson(installationOf(installer)),
    'operatorframework.io/suggested-namespace': index.namespace,
    'operatorframework.io/suggested-namespace-template': stringifyJson(template),
  };
}

function strategyOf(installer: Installer): JsonObject {
  const serviceAccountName = controllerName(installer.index.name);
  const permissionsIn = (kind: kinds.Kind): JsonObject[] =>
    ofKind(installer, kind).map((role) => ({ serviceAccountName, rules: [...roleView(role).rules] }));
  const deployments = ofKind(installer, kinds.DEPLOYMENT).map((it) => ({
    name: it.metadata.name,
    label: labelsOf(it),
    spec: it['spec'],
  }));
  return { clusterPermissions: permissionsIn(kinds.CLUSTER_ROLE), permissions: permissionsIn(kinds.ROLE), deployments };
}

function ownedCrd(crd: KubeObject): JsonObject {
  const { kind } = crdView(crd).spec.names;
  const [version, description] = [['name'], ['schema', 'openAPIV3Schema', 'description']].map((path) =>
    at(crd, 'spec', 'versions', 0, ...path),
  );
  return { name: crd.metadata.name, kind, version, displayName: kind, description };
}

function csvOf(installer: Installer, version: string): JsonObject {
  const { index, image } = installer;
  const images = unique([image, ...index.operators.flatMap((operator) => operator.images)]);
  const name = `${index.name}.v${version.toLowerCase().replace('+', '-')}`;
  return {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'ClusterServiceVersion',
    metadata: { name, annotations: annotationsOf(installer, version) },
    spec: {
      displayName: index.name,
      description:
        `Installs and updates the operators of ${index.name}. Install it in the namespace ${index.namespace}, ` +
        `and then create the Installation "${index.name}".`,
      provider: { name: index.name },
      version,
      minKubeVersion: '1.30.0',
      // In any other mode OLM would grant the Role's access to Secrets in further namespaces.
      installModes: INSTALL_MODES.map((type) => ({ type, supported: type === 'OwnNamespace' })),
      install: { strategy: 'deployment', spec: strategyOf(installer) },
      customresourcedefinitions: { owned: ofKind(installer, kinds.CRD).map(ownedCrd) },
      relatedImages: images.map((one) => ({
        name: one === image ? 'controller' : `image-${shortHash(one)}`,
        image: one,
      })),
    },
  };
}

export function bundleOf(installer: Installer, version: string): Files {
  const { name, controller } = installer.index;
  if (controller?.rbac === 'preinstalled') {
    const message =
      'rbac: preinstalled needs an admission policy that limits what the controller deletes, and OLM takes none';
    throw new InputError({ message, remedy: 'Generate the payload with --set controller.rbac=managed.' });
  }
  const facts = Object.entries({
    'mediatype.v1': 'registry+v1',
    'manifests.v1': 'manifests/',
    'metadata.v1': 'metadata/',
    'package.v1': name,
    'channels.v1': CHANNEL,
    'channel.default.v1': CHANNEL,
  }).map(([key, value]) => [`operators.operatorframework.io.bundle.${key}`, value] as const);
  const dockerfile = [
    'FROM scratch',
    ...facts.map((fact) => `LABEL ${fact.join('=')}`),
    'COPY manifests /manifests/',
    'COPY metadata /metadata/',
  ];
  // OLM makes up the names of the roles that it grants. This one grants nothing, and owns the controller's retained roles.
  const owners = ofKind(installer, kinds.CLUSTER_ROLE).map((role) => withValue(role, ['rules'], []));
  const monitoring = installer.objects.filter(({ kind }) => /^(Service(Monitor)?|PrometheusRule)$/.test(kind));
  return new Map([
    [`manifests/${name}.clusterserviceversion.yaml`, stringifyYaml(csvOf(installer, version))],
    ...[...ofKind(installer, kinds.CRD), ...owners, ...monitoring].map(
      (object) =>
        [`manifests/${object.metadata.name}.${object.kind.toLowerCase()}.yaml`, stringifyYaml(object)] as const,
    ),
    ['metadata/annotations.yaml', stringifyYaml({ annotations: Object.fromEntries(facts) })],
    ['bundle.Dockerfile', `${dockerfile.join('\n')}\n`],
  ]);
}

export function leftOutOfBundle({ index }: Installer): Problem {
  return {
    message: 'the bundle has no Namespace, Installation or admission policy, since OLM does not take those kinds',
    remedy:
      `Install it in ${index.namespace}, and create the Installation "${index.name}". ` +
      'A mistyped gate then shows in its status, and is not refused.',
  };
}
