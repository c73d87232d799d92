/** What a cluster of one Kubernetes version serves when nothing is switched on, as a chart asks for it. */

/** A group version, the first and last minor release that serve these kinds of it, and the kinds. */
type Served = readonly [apiVersion: string, since: number, until: number, kinds: string];

const EVER = Infinity;
const WEBHOOKS = 'MutatingWebhookConfiguration ValidatingWebhookConfiguration';
const RBAC = 'ClusterRole ClusterRoleBinding Role RoleBinding';
const REVIEWS = 'LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview';
const FLOWS = 'FlowSchema PriorityLevelConfiguration';
const STORAGE = 'CSIDriver CSINode StorageClass VolumeAttachment';
const CORE =
  'Binding ComponentStatus ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolume ' +
  'PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount';

/** From Kubernetes 1.21 on. A test holds the row of the local cluster's version against its discovery. */
const SERVED: readonly Served[] = [
  ['v1', 0, EVER, CORE],
  ['admissionregistration.k8s.io/v1', 0, EVER, WEBHOOKS],
  ['admissionregistration.k8s.io/v1', 30, EVER, 'ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding'],
  ['admissionregistration.k8s.io/v1', 36, EVER, 'MutatingAdmissionPolicy MutatingAdmissionPolicyBinding'],
  ['admissionregistration.k8s.io/v1beta1', 0, 21, WEBHOOKS],
  ['apiextensions.k8s.io/v1', 0, EVER, 'CustomResourceDefinition'],
  ['apiextensions.k8s.io/v1beta1', 0, 21, 'CustomResourceDefinition'],
  ['apiregistration.k8s.io/v1', 0, EVER, 'APIService'],
  ['apiregistration.k8s.io/v1beta1', 0, 21, 'APIService'],
  ['apps/v1', 0, EVER, 'ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet'],
  ['authentication.k8s.io/v1', 0, EVER, 'TokenReview'],
  ['authentication.k8s.io/v1', 28, EVER, 'SelfSubjectReview'],
  ['authentication.k8s.io/v1beta1', 0, 21, 'TokenReview'],
  ['authorization.k8s.io/v1', 0, EVER, REVIEWS],
  ['authorization.k8s.io/v1beta1', 0, 21, REVIEWS],
  ['autoscaling/v1', 0, EVER, 'HorizontalPodAutoscaler'],
  ['autoscaling/v2', 23, EVER, 'HorizontalPodAutoscaler'],
  ['autoscaling/v2beta1', 0, 24, 'HorizontalPodAutoscaler'],
  ['autoscaling/v2beta2', 0, 25, 'HorizontalPodAutoscaler'],
  ['batch/v1', 0, EVER, 'CronJob Job'],
  ['batch/v1beta1', 0, 24, 'CronJob'],
  ['certificates.k8s.io/v1', 0, EVER, 'CertificateSigningRequest'],
  ['certificates.k8s.io/v1beta1', 0, 21, 'CertificateSigningRequest'],
  ['coordination.k8s.io/v1', 0, EVER, 'Lease'],
  ['coordination.k8s.io/v1beta1', 0, 21, 'Lease'],
  ['discovery.k8s.io/v1', 0, EVER, 'EndpointSlice'],
  ['discovery.k8s.io/v1beta1', 0, 24, 'EndpointSlice'],
  ['events.k8s.io/v1', 0, EVER, 'Event'],
  ['events.k8s.io/v1beta1', 0, 24, 'Event'],
  ['extensions/v1beta1', 0, 21, 'Ingress'],
  ['flowcontrol.apiserver.k8s.io/v1', 29, EVER, FLOWS],
  ['flowcontrol.apiserver.k8s.io/v1beta1', 0, 25, FLOWS],
  ['flowcontrol.apiserver.k8s.io/v1beta2', 23, 28, FLOWS],
  ['flowcontrol.apiserver.k8s.io/v1beta3', 26, 31, FLOWS],
  ['networking.k8s.io/v1', 0, EVER, 'Ingress IngressClass NetworkPolicy'],
  ['networking.k8s.io/v1', 33, EVER, 'IPAddress ServiceCIDR'],
  ['networking.k8s.io/v1beta1', 0, 21, 'Ingress IngressClass'],
  ['node.k8s.io/v1', 0, EVER, 'RuntimeClass'],
  ['node.k8s.io/v1beta1', 0, 24, 'RuntimeClass'],
  ['policy/v1', 0, EVER, 'PodDisruptionBudget'],
  ['policy/v1beta1', 0, 24, 'PodDisruptionBudget PodSecurityPolicy'],
  ['rbac.authorization.k8s.io/v1', 0, EVER, RBAC],
  ['rbac.authorization.k8s.io/v1beta1', 0, 21, RBAC],
  ['resource.k8s.io/v1', 34, EVER, 'DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice'],
  ['scheduling.k8s.io/v1', 0, EVER, 'PriorityClass'],
  ['scheduling.k8s.io/v1beta1', 0, 21, 'PriorityClass'],
  ['storage.k8s.io/v1', 0, EVER, STORAGE],
  ['storage.k8s.io/v1', 24, EVER, 'CSIStorageCapacity'],
  ['storage.k8s.io/v1', 34, EVER, 'VolumeAttributesClass'],
  ['storage.k8s.io/v1beta1', 0, 21, STORAGE],
  ['storage.k8s.io/v1beta1', 0, 26, 'CSIStorageCapacity'],
];

/** Both `apps/v1` and `apps/v1/Deployment`, as Helm lists them from a real cluster. */
export function apisOf(kubeVersion: string): string[] {
  const minor = Number(kubeVersion.split('.')[1]);
  const served = SERVED.filter(([, since, until]) => since <= minor && minor <= until);
  return [...new Set(served.flatMap(([api, , , kinds]) => [api, ...kinds.split(' ').map((kind) => `${api}/${kind}`)]))];
}

/** Helm renders the deepest file first, so this one runs before every template of the chart and its subcharts. */
export const NARROWING_FILE = `templates/${'0/'.repeat(24)}capabilities.yaml`;

/**
 * `--api-versions` only adds to Helm's own list, which has versions that were removed long ago. This template cuts
 * the list down to its last `count` entries. A slice keeps its type, and with it the method `Has`. A copy of
 * `KubeVersion` would lose its methods, so a mapping has their results.
 */
export function narrowingTemplate(count: number): string {
  return `{{- define "bindata.capabilities" }}
  {{- $_ := set .scope "Capabilities" .capabilities }}
  {{- range .scope.Subcharts }}
    {{- include "bindata.capabilities" (dict "scope" . "capabilities" $.capabilities) }}
  {{- end }}
{{- end }}
{{- $own := .Capabilities }}
{{- $apis := slice $own.APIVersions (sub (len $own.APIVersions) ${count}) }}
{{- $it := $own.KubeVersion }}
{{- $kube := dict "GitVersion" $it.GitVersion "Major" $it.Major "Minor" $it.Minor "String" $it.String "Version" $it.Version }}
{{- $narrow := dict "APIVersions" $apis "KubeVersion" $kube "HelmVersion" $own.HelmVersion }}
{{- include "bindata.capabilities" (dict "scope" . "capabilities" $narrow) }}
`;
}

/** Where a chart prints `KubeVersion` as a whole, Helm gives its text, and Go would give that mapping. */
export const withKubeVersionAsText = (output: string): string =>
  output.replace(/map\[GitVersion:\S+ Major:\S+ Minor:\S+ String:(\S+) Version:[^\s\]]+\]/g, '$1');
