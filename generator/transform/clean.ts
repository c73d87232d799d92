import { at, entriesOf, withValue } from '../../core/json/json.ts';
import { CLUSTER_ROLE, CRD } from '../../core/kube/kinds.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { clientConfigView } from '../../core/kube/webhooks.ts';
import { roleView } from '../../core/kube/rbac.ts';
import { mapObjects, type Transform } from '../model/manifest.ts';
import { mapClients } from './calls.ts';

const SERVER_SET = [
  'creationTimestamp',
  'deletionGracePeriodSeconds',
  'deletionTimestamp',
  'generation',
  'managedFields',
  'ownerReferences',
  'resourceVersion',
  'selfLink',
  'uid',
];
const SERVER_SET_ANNOTATIONS = [
  'kubectl.kubernetes.io/last-applied-configuration',
  'deployment.kubernetes.io/revision',
];

const without = (object: KubeObject, ...path: string[]): KubeObject => withValue(object, path, undefined);

function withoutServerState(object: KubeObject): KubeObject {
  const paths = [
    ['status'],
    ...SERVER_SET.map((field) => ['metadata', field]),
    ...SERVER_SET_ANNOTATIONS.map((key) => ['metadata', 'annotations', key]),
    ['spec', 'template', 'metadata', 'creationTimestamp'],
  ];
  return paths.reduce((rest, path) => without(rest, ...path), object);
}

/** Applied, an empty `caBundle` wipes the injected one, and any other placeholder is refused. */
function withoutPlaceholderCa(object: KubeObject): KubeObject {
  return mapClients(object, (client) => {
    const isReal = Buffer.from(clientConfigView(client).caBundle ?? '', 'base64').includes(
      '-----BEGIN CERTIFICATE-----',
    );
    return isReal ? client : withValue(client, ['caBundle'], undefined);
  });
}

/** The control plane fills these rules in, and applying any would undo its work. */
function withoutAggregatedRules(object: KubeObject): KubeObject {
  return isKind(object, CLUSTER_ROLE) && roleView(object).aggregationRule ? without(object, 'rules') : object;
}

/** The server does not store `false`, so GitOps tools would see a difference for ever. */
function withoutPreserveUnknownFields(object: KubeObject): KubeObject {
  const path = ['spec', 'preserveUnknownFields'];
  return isKind(object, CRD) && at(object, ...path) === false ? without(object, ...path) : object;
}

/** Templates leave `labels:` and `namespace:` with nothing after them, which means the same as leaving them out. */
function withoutBlankMetadata(object: KubeObject): KubeObject {
  const blank = entriesOf(object.metadata).filter(([, value]) => value === null || value === '');
  return blank.reduce((rest, [key]) => without(rest, 'metadata', key), object);
}

const REMOVALS = [
  withoutServerState,
  withoutPlaceholderCa,
  withoutAggregatedRules,
  withoutPreserveUnknownFields,
  withoutBlankMetadata,
];

/** Drops what does harm when it is applied, and nothing else. */
export const clean: Transform = (manifests) =>
  mapObjects(manifests, (object) => REMOVALS.reduce((rest, remove) => remove(rest), object));
