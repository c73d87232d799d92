import { CRD, isBuiltIn } from '../../core/kube/kinds.ts';
import { groupKindOf, type KubeObject } from '../../core/kube/object.ts';
import { crdView } from '../../core/crd/definition.ts';
import { ofKind, type Manifest } from '../model/manifest.ts';

const BUILT_IN = new Set([
  'APIService',
  'CSIDriver',
  'CSINode',
  'CertificateSigningRequest',
  'ClusterRole',
  'ClusterRoleBinding',
  'ClusterTrustBundle',
  'CustomResourceDefinition',
  'DeviceClass',
  'DeviceTaintRule',
  'FlowSchema',
  'IPAddress',
  'IngressClass',
  'MutatingAdmissionPolicy',
  'MutatingAdmissionPolicyBinding',
  'MutatingWebhookConfiguration',
  'Namespace',
  'Node',
  'PersistentVolume',
  'PriorityClass',
  'PriorityLevelConfiguration',
  'ResourceSlice',
  'RuntimeClass',
  'ServiceCIDR',
  'StorageClass',
  'ValidatingAdmissionPolicy',
  'ValidatingAdmissionPolicyBinding',
  'ValidatingWebhookConfiguration',
  'VolumeAttachment',
  'VolumeAttributesClass',
]);

/** Kinds that operators often ship without the CRD. Any other unknown kind is taken to be namespaced. */
const WELL_KNOWN =
  /^(ClusterIssuer\.cert-manager\.io|GatewayClass\.gateway\.networking\.k8s\.io|VolumeSnapshotClass\.snapshot\.storage\.k8s\.io|SecurityContextConstraints\.security\.openshift\.io|\w+\.(console|config)\.openshift\.io)$/;

/** The kind that a CRD defines, written as `groupKindOf` writes it. */
export function definedKind(crd: KubeObject): string {
  const { names, group } = crdView(crd).spec;
  return `${names.kind}.${group}`;
}

/** Tells which objects have no namespace, going by Kubernetes' own kinds and the CRDs among `manifests`. */
export function clusterScopeTest(manifests: readonly Manifest[]): (object: KubeObject) => boolean {
  const scopes = new Map(ofKind(manifests, CRD).map(({ object }) => [definedKind(object), crdView(object).spec.scope]));
  return (object) => {
    if (isBuiltIn(object)) return BUILT_IN.has(object.kind);
    const scope = scopes.get(groupKindOf(object));
    return scope === undefined ? WELL_KNOWN.test(groupKindOf(object)) : scope === 'Cluster';
  };
}
