import { groupOf, isKind, type ObjectRef } from './object.ts';

export type Kind = Pick<ObjectRef, 'apiVersion' | 'kind'>;

const kindIn =
  (apiVersion: string) =>
  (kind: string): Kind => ({ apiVersion, kind });
const core = kindIn('v1');
const apps = kindIn('apps/v1');
const rbac = kindIn('rbac.authorization.k8s.io/v1');
const admission = kindIn('admissionregistration.k8s.io/v1');
const certManager = kindIn('cert-manager.io/v1');
const bindata = kindIn('bindata.dev/v1alpha1');

export const NAMESPACE = core('Namespace');
export const SERVICE = core('Service');
export const SERVICE_ACCOUNT = core('ServiceAccount');
export const SECRET = core('Secret');
export const CONFIG_MAP = core('ConfigMap');
export const POD = core('Pod');
export const VOLUME = core('PersistentVolume');
export const VOLUME_CLAIM = core('PersistentVolumeClaim');
export const EVENT = core('Event');
export const DEPLOYMENT = apps('Deployment');
export const STATEFUL_SET = apps('StatefulSet');
export const DAEMON_SET = apps('DaemonSet');
export const REPLICA_SET = apps('ReplicaSet');
export const JOB = kindIn('batch/v1')('Job');
export const CRON_JOB = kindIn('batch/v1')('CronJob');
export const ROLE = rbac('Role');
export const CLUSTER_ROLE = rbac('ClusterRole');
export const ROLE_BINDING = rbac('RoleBinding');
export const CLUSTER_ROLE_BINDING = rbac('ClusterRoleBinding');
export const MUTATING_WEBHOOKS = admission('MutatingWebhookConfiguration');
export const VALIDATING_WEBHOOKS = admission('ValidatingWebhookConfiguration');
export const ADMISSION_POLICY = admission('ValidatingAdmissionPolicy');
export const ADMISSION_POLICY_BINDING = admission('ValidatingAdmissionPolicyBinding');
export const CRD = kindIn('apiextensions.k8s.io/v1')('CustomResourceDefinition');
export const API_SERVICE = kindIn('apiregistration.k8s.io/v1')('APIService');
export const ENDPOINT_SLICE = kindIn('discovery.k8s.io/v1')('EndpointSlice');
export const NETWORK_POLICY = kindIn('networking.k8s.io/v1')('NetworkPolicy');
export const IP_ADDRESS = kindIn('networking.k8s.io/v1')('IPAddress');
export const PRIORITY_CLASS = kindIn('scheduling.k8s.io/v1')('PriorityClass');
export const STORAGE_CLASS = kindIn('storage.k8s.io/v1')('StorageClass');
export const LEASE = kindIn('coordination.k8s.io/v1')('Lease');
export const CERTIFICATE = certManager('Certificate');
export const ISSUER = certManager('Issuer');
export const CLUSTER_ISSUER = certManager('ClusterIssuer');
export const INSTALLATION = bindata('Installation');
export const ROLLOUT = bindata('Rollout');

/** The kinds that roll out. */
export const WORKLOADS = [DEPLOYMENT, STATEFUL_SET, DAEMON_SET];
export const ROLES = [ROLE, CLUSTER_ROLE];
export const BINDINGS = [ROLE_BINDING, CLUSTER_ROLE_BINDING];
export const WEBHOOK_CONFIGURATIONS = [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS];

const BUILT_IN_GROUP =
  /^(|apps|batch|autoscaling|policy|(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io)$/;

export function isBuiltIn(kind: Kind): boolean {
  return BUILT_IN_GROUP.test(groupOf(kind));
}

export function isWorkload(kind: Kind): boolean {
  return isKind(kind, ...WORKLOADS);
}

/** The resource name that Kubernetes' conventions give a kind, for when neither a CRD nor a cluster is there to ask. */
export function conventionalResource({ kind }: Kind): string {
  const name = kind.toLowerCase();
  if (name === 'endpoints' || name === 'securitycontextconstraints') return name;
  if (/[^aeiou]y$/.test(name)) return `${name.slice(0, -1)}ies`;
  return /(s|x|ch|sh)$/.test(name) ? `${name}es` : `${name}s`;
}
