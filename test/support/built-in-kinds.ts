import { withValue } from '../../core/json/json.ts';

const of = (apiVersion: string, kind: string, body = {}): any => ({
  apiVersion,
  kind,
  metadata: { name: 'a' },
  ...body,
});
const core = (kind: string, body?: object) => of('v1', kind, body);
const inGroup = (group: string, kind: string, body?: object) => of(`${group}.k8s.io/v1`, kind, body);

const RBAC = 'rbac.authorization.k8s.io';
const labels = { app: 'a', tier: 'b' };
const selector = { matchLabels: { app: 'a' } };
const pod = { containers: [{ name: 'a', image: 'registry.example.com/a:1', args: ['a'] }] };
const template = { metadata: { labels }, spec: pod };
const once = { spec: { ...pod, restartPolicy: 'Never' } };
const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '2Gi' } } };
const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }];
const bound = {
  roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'none' },
  subjects: [{ kind: 'Group', apiGroup: RBAC, name: 'nobody' }],
};
/** For a kind that does not exist, so that nothing is ever called. */
const idle = [
  { apiGroups: ['none.example.com'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['nothings'] },
];
const webhooks = [
  {
    name: 'a.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { url: 'https://127.0.0.1:1/a' },
    rules: idle,
  },
];
const devices = [{ cel: { expression: 'true' } }];

/** A small valid object of each built-in kind that operators ship. */
export const SAMPLES: any[] = [
  core('ConfigMap', { data: { a: 'a' }, binaryData: { b: 'YQ==' } }),
  core('Endpoints', { subsets: [{ addresses: [{ ip: '192.0.2.1' }], ports: [{ port: 80 }] }] }),
  core('LimitRange', { spec: { limits: [{ type: 'PersistentVolumeClaim', max: { storage: 1e12 } }] } }),
  core('PersistentVolume', {
    spec: {
      accessModes: ['ReadWriteOnce'],
      capacity: { storage: '1Gi' },
      storageClassName: 'unclaimed',
      csi: { driver: 'a.example.com', volumeHandle: 'a' },
    },
  }),
  core('PersistentVolumeClaim', { spec: { ...claim, storageClassName: 'none' } }),
  core('Pod', { spec: pod }),
  core('PodTemplate', { template }),
  core('ReplicationController', { spec: { replicas: 0, selector: { app: 'a' }, template } }),
  core('ResourceQuota', { spec: { hard: { pods: 1000 }, scopes: ['Terminating', 'NotBestEffort'] } }),
  core('Secret', { data: { a: 'YQ==' } }),
  core('Service', { spec: { selector: { app: 'none' }, ports: [{ port: 80, targetPort: 8080 }] } }),
  core('ServiceAccount', { automountServiceAccountToken: false, imagePullSecrets: [{ name: 'a' }] }),
  of('apps/v1', 'DaemonSet', { spec: { selector, template, minReadySeconds: 0, revisionHistoryLimit: 1 } }),
  of('apps/v1', 'Deployment', { spec: { replicas: 0, selector, template, revisionHistoryLimit: 1 } }),
  of('apps/v1', 'ReplicaSet', { spec: { replicas: 0, selector, template } }),
  of('apps/v1', 'StatefulSet', {
    spec: { replicas: 0, selector, template, serviceName: 'a', revisionHistoryLimit: 1, minReadySeconds: 1 },
  }),
  of('autoscaling/v2', 'HorizontalPodAutoscaler', {
    spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'none' }, maxReplicas: 2 },
  }),
  of('batch/v1', 'CronJob', {
    spec: { schedule: '@yearly', suspend: true, jobTemplate: { spec: { template: once } } },
  }),
  of('batch/v1', 'Job', { spec: { template: once, backoffLimit: 2, activeDeadlineSeconds: 3600 } }),
  of('policy/v1', 'PodDisruptionBudget', { spec: { selector, maxUnavailable: 1 } }),
  inGroup('admissionregistration', 'MutatingWebhookConfiguration', { webhooks }),
  inGroup('admissionregistration', 'ValidatingWebhookConfiguration', { webhooks }),
  inGroup('admissionregistration', 'ValidatingAdmissionPolicy', {
    spec: { matchConstraints: { resourceRules: idle }, validations: [{ expression: 'true', message: 'a' }] },
  }),
  inGroup('admissionregistration', 'ValidatingAdmissionPolicyBinding', {
    spec: { policyName: 'none', validationActions: ['Audit'] },
  }),
  inGroup('apiregistration', 'APIService', {
    spec: { version: 'v1', groupPriorityMinimum: 100, versionPriority: 10 },
  }),
  inGroup('coordination', 'Lease', { spec: { holderIdentity: 'a', leaseDurationSeconds: 10 } }),
  inGroup('discovery', 'EndpointSlice', { addressType: 'IPv4', endpoints: [], ports: [{ name: 'a', port: 80 }] }),
  inGroup('flowcontrol.apiserver', 'FlowSchema', {
    spec: { priorityLevelConfiguration: { name: 'none' }, matchingPrecedence: 9000 },
  }),
  inGroup('flowcontrol.apiserver', 'PriorityLevelConfiguration', {
    spec: { type: 'Limited', limited: { nominalConcurrencyShares: 1, limitResponse: { type: 'Reject' } } },
  }),
  inGroup('networking', 'Ingress', {
    spec: { ingressClassName: 'a', defaultBackend: { service: { name: 'a', port: { number: 80 } } } },
  }),
  inGroup('networking', 'IngressClass', {
    spec: { controller: 'example.com/a', parameters: { kind: 'ConfigMap', name: 'a' } },
  }),
  inGroup('networking', 'NetworkPolicy', { spec: { podSelector: selector, ingress: [{ ports: [{ port: 80 }] }] } }),
  inGroup('node', 'RuntimeClass', {
    handler: 'a',
    overhead: { podFixed: { cpu: 1 } },
    scheduling: { nodeSelector: labels },
  }),
  of(`${RBAC}/v1`, 'ClusterRole', { rules }),
  of(`${RBAC}/v1`, 'ClusterRoleBinding', bound),
  of(`${RBAC}/v1`, 'Role', { rules }),
  of(`${RBAC}/v1`, 'RoleBinding', bound),
  inGroup('resource', 'DeviceClass', { spec: { selectors: devices } }),
  inGroup('resource', 'ResourceClaimTemplate', {
    spec: { spec: { devices: { requests: [{ name: 'a', exactly: { deviceClassName: 'a', count: 1 } }] } } },
  }),
  inGroup('scheduling', 'PriorityClass', { value: 1, description: 'a' }),
  inGroup('storage', 'CSIDriver', {
    spec: {
      attachRequired: true,
      podInfoOnMount: true,
      storageCapacity: true,
      requiresRepublish: true,
      seLinuxMount: true,
      fsGroupPolicy: 'File',
      tokenRequests: [{ audience: 'a' }],
    },
  }),
  inGroup('storage', 'StorageClass', { provisioner: 'a', allowVolumeExpansion: true, mountOptions: ['a'] }),
  inGroup('storage', 'VolumeAttributesClass', { driverName: 'a', parameters: { a: 'a' } }),
  inGroup('apiextensions', 'CustomResourceDefinition', {
    spec: {
      scope: 'Namespaced',
      names: { kind: 'Sample', plural: 'samples', singular: 'sample', listKind: 'Samples', shortNames: ['smp'] },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
    },
  }),
];

/** By paths with dots. `undefined` removes a field. */
export type Edits = Record<string, any>;

export const edited = (object: any, edits: Edits): any =>
  Object.entries(edits).reduce((rest, [path, value]) => withValue(rest, path.split('.'), value), object);

export function sample(kind: string, name: string, edits: Edits = {}): any {
  const group = `${name}.example.com`;
  const naming = {
    CustomResourceDefinition: { 'metadata.name': `samples.${group}`, 'spec.group': group },
    APIService: { 'metadata.name': `v1.${group}`, 'spec.group': group },
  }[kind] ?? { 'metadata.name': name };
  return edited(
    SAMPLES.find((one) => one.kind === kind),
    { ...naming, ...edits },
  );
}
