import { edited, sample, type Edits } from './built-in-kinds.ts';

/** A change to a sample, and the field that keeps it from being made in place, if one does. */
export type Change = { kind: string; field: string | undefined; before: any; after: any };

/** The edits of `after` come on top of those of `before`. */
type Row = [kinds: string, field: string | undefined, before: Edits, after: Edits];

const IN_PLACE = undefined;
const container = { name: 'a', image: 'registry.example.com/a:1', args: ['a'] };
const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
const node = (name: string) => ({
  required: { nodeSelectorTerms: [{ matchExpressions: [{ key: 'node', operator: 'In', values: [name] }] }] },
});
const source = (name: string) => ({ kind: 'PersistentVolumeClaim', name });
const indexed = { 'spec.completionMode': 'Indexed', 'spec.completions': 1 };
const balanced = { 'spec.type': 'LoadBalancer', 'spec.externalTrafficPolicy': 'Local' };
const frozen = { immutable: true };
const tolerating = (...keys: string[]) => keys.map((key) => ({ key, operator: 'Exists' }));

const terse = {
  'spec.template.spec.serviceAccount': 'default',
  'spec.template.spec.volumes': [{ name: 'a', secret: { secretName: 'a', optional: true } }],
  'spec.template.spec.containers': [
    {
      ...container,
      ports: [{ containerPort: 80 }],
      resources: { limits: { cpu: 0.5, memory: '1Gi' } },
      env: [{ name: 'A', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }],
      livenessProbe: { httpGet: { port: 80 } },
    },
  ],
};
const spelledOut = {
  'spec.completionMode': 'NonIndexed',
  'spec.completions': 1,
  'spec.template.metadata': { annotations: {} },
  'spec.template.spec': {
    restartPolicy: 'Never',
    dnsPolicy: 'ClusterFirst',
    schedulerName: 'default-scheduler',
    securityContext: {},
    serviceAccountName: 'default',
    terminationGracePeriodSeconds: 30,
    hostNetwork: false,
    tolerations: [],
    volumes: [{ name: 'a', secret: { secretName: 'a', optional: true, defaultMode: 420 } }],
    containers: [
      {
        ...container,
        imagePullPolicy: 'IfNotPresent',
        terminationMessagePath: '/dev/termination-log',
        terminationMessagePolicy: 'File',
        ports: [{ containerPort: 80, protocol: 'TCP' }],
        resources: { limits: { cpu: '500m', memory: '1024Mi' }, requests: {} },
        env: [{ name: 'A', valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.name' } } }],
        livenessProbe: {
          httpGet: { port: 80, path: '/', scheme: 'HTTP' },
          timeoutSeconds: 1,
          periodSeconds: 10,
          successThreshold: 1,
          failureThreshold: 3,
        },
      },
    ],
  },
};

const WORKLOADS: Row[] = [
  ['Deployment DaemonSet ReplicaSet StatefulSet', 'spec.selector', {}, { 'spec.selector.matchLabels.tier': 'b' }],
  ['Deployment StatefulSet', IN_PLACE, {}, { 'spec.selector.matchExpressions': [], 'spec.revisionHistoryLimit': 5 }],
  ['StatefulSet', 'spec.serviceName', {}, { 'spec.serviceName': undefined }],
  ['StatefulSet', 'spec.podManagementPolicy', {}, { 'spec.podManagementPolicy': 'Parallel' }],
  [
    'StatefulSet',
    'spec.podManagementPolicy',
    { 'spec.podManagementPolicy': 'Parallel' },
    { 'spec.podManagementPolicy': undefined },
  ],
  ['StatefulSet', IN_PLACE, {}, { 'spec.podManagementPolicy': 'OrderedReady' }],
  [
    'StatefulSet',
    'spec.volumeClaimTemplates',
    {},
    { 'spec.volumeClaimTemplates': [{ metadata: { name: 'a' }, spec: claim }] },
  ],
  [
    'StatefulSet',
    'spec.serviceName',
    { 'spec.volumeClaimTemplates': [{ metadata: { name: 'a' }, spec: claim }] },
    { 'spec.serviceName': 'b' },
  ],
  [
    'StatefulSet',
    IN_PLACE,
    { 'spec.volumeClaimTemplates': [{ metadata: { name: 'a' }, spec: claim }] },
    {
      'spec.volumeClaimTemplates': [
        {
          apiVersion: 'v1',
          kind: 'PersistentVolumeClaim',
          metadata: { name: 'a' },
          spec: { ...claim, volumeMode: 'Filesystem' },
        },
      ],
    },
  ],
  ['Job', 'spec.template', {}, { 'spec.template.spec.containers': [{ ...container, args: ['b'] }] }],
  ['Job', 'spec.template', {}, { 'spec.template.spec.automountServiceAccountToken': false }],
  [
    'Job',
    'spec.template',
    { 'spec.template.spec.serviceAccountName': 'other' },
    { 'spec.template.spec.serviceAccountName': undefined },
  ],
  ['Job', IN_PLACE, terse, spelledOut],
  [
    'Job',
    IN_PLACE,
    { 'spec.suspend': true },
    { 'spec.suspend': false, 'spec.template.spec.tolerations': tolerating('a') },
  ],
  [
    'Job',
    'spec.selector',
    {
      'spec.manualSelector': true,
      'spec.selector.matchLabels': { job: 'a' },
      'spec.template.metadata.labels': { job: 'a', b: 'b' },
    },
    { 'spec.selector.matchLabels.b': 'b' },
  ],
  ['Job', 'spec.completionMode', { 'spec.completions': 1 }, indexed],
  ['Job', 'spec.completions', {}, { 'spec.completions': 2 }],
  ['Job', 'spec.completions', { 'spec.parallelism': 1 }, { 'spec.parallelism': undefined }],
  ['Job', IN_PLACE, {}, { 'spec.parallelism': 2 }],
  ['Job', IN_PLACE, indexed, { 'spec.completions': 2, 'spec.parallelism': 2 }],
  [
    'Job',
    'spec.podFailurePolicy',
    {},
    {
      'spec.podFailurePolicy.rules': [
        { action: 'Ignore', onPodConditions: [{ type: 'DisruptionTarget', status: 'True' }] },
      ],
    },
  ],
  ['Job', 'spec.backoffLimitPerIndex', indexed, { 'spec.backoffLimitPerIndex': 0 }],
  ['Job', 'spec.successPolicy', indexed, { 'spec.successPolicy.rules': [{ succeededCount: 1 }] }],
  ['Job', 'spec.managedBy', {}, { 'spec.managedBy': 'kubernetes.io/job-controller' }],
  ['Pod', 'spec', {}, { 'spec.containers': [{ ...container, args: ['b'] }] }],
  ['Pod', 'spec', {}, { 'spec.containers': [container, { ...container, name: 'b' }] }],
  ['Pod', 'spec', { 'spec.serviceAccountName': 'other' }, { 'spec.serviceAccountName': undefined }],
  ['Pod', 'spec.tolerations', { 'spec.tolerations': tolerating('a') }, { 'spec.tolerations': tolerating('b') }],
  ['Pod', 'spec.activeDeadlineSeconds', { 'spec.activeDeadlineSeconds': 3600 }, { 'spec.activeDeadlineSeconds': 7200 }],
  ['Pod', 'spec.schedulingGates', {}, { 'spec.schedulingGates': [{ name: 'a' }] }],
  [
    'Pod',
    IN_PLACE,
    {},
    {
      'spec.containers': [{ ...container, image: 'registry.example.com/a:2' }],
      'spec.tolerations': tolerating('a'),
      'spec.activeDeadlineSeconds': 3600,
      'spec.serviceAccountName': 'default',
      'spec.enableServiceLinks': true,
    },
  ],
];

/** The server allocates these low addresses and ports last. */
function services(lot: number): Row[] {
  const [v4, v6, port] = [
    (n: number) => `127.77.0.${lot * 20 + n}`,
    (n: number) => `2001:db8::${lot}${n}`,
    30_000 + lot * 10,
  ];
  const dual = { 'spec.ipFamilyPolicy': 'RequireDualStack' };
  const headless = { 'spec.clusterIP': 'None' };
  const rows: [string | undefined, Edits, Edits][] = [
    ['spec.clusterIP', headless, { 'spec.clusterIP': undefined }],
    ['spec.clusterIP', headless, { 'spec.clusterIP': '', 'spec.type': 'NodePort' }],
    ['spec.clusterIP', {}, headless],
    ['spec.clusterIP', { 'spec.clusterIP': v4(1) }, { 'spec.clusterIP': v4(2) }],
    [IN_PLACE, { 'spec.clusterIP': v4(3) }, { 'spec.clusterIP': undefined }],
    [
      IN_PLACE,
      headless,
      { 'spec.clusterIP': undefined, 'spec.type': 'ExternalName', 'spec.externalName': 'a.example.com' },
    ],
    [
      IN_PLACE,
      { 'spec.type': 'ExternalName', 'spec.externalName': 'a.example.com' },
      { ...headless, 'spec.type': undefined, 'spec.externalName': undefined },
    ],
    [IN_PLACE, {}, { ...balanced, 'spec.loadBalancerClass': 'a', 'spec.ipFamilies': ['IPv4'] }],
    [IN_PLACE, balanced, { 'spec.sessionAffinity': 'ClientIP' }],
    [
      'spec.clusterIPs[1]',
      { ...dual, 'spec.clusterIP': v4(4), 'spec.clusterIPs': [v4(4), v6(1)] },
      { 'spec.clusterIPs': [v4(4), v6(2)] },
    ],
    ['spec.ipFamilies[0]', {}, { 'spec.ipFamilies': ['IPv6'] }],
    ['spec.ipFamilyPolicy', dual, { 'spec.ipFamilyPolicy': undefined }],
    [IN_PLACE, {}, dual],
    [IN_PLACE, { 'spec.ipFamilyPolicy': 'SingleStack' }, { 'spec.ipFamilyPolicy': undefined }],
    [IN_PLACE, { ...headless, 'spec.selector': undefined }, { 'spec.selector': { app: 'none' } }],
    [
      'spec.loadBalancerClass',
      { ...balanced, 'spec.ports': [{ port: 80, nodePort: port }], 'spec.healthCheckNodePort': port + 1 },
      { 'spec.loadBalancerClass': 'a' },
    ],
    [
      'spec.healthCheckNodePort',
      { ...balanced, 'spec.healthCheckNodePort': port + 2 },
      { 'spec.healthCheckNodePort': port + 3 },
    ],
    [IN_PLACE, { ...balanced, 'spec.healthCheckNodePort': port + 4 }, { 'spec.healthCheckNodePort': undefined }],
  ];
  return rows.map((row) => ['Service', ...row]);
}

const CLASS_ANNOTATION = 'volume.beta.kubernetes.io/storage-class';
const set = (kinds: string, field: string, value: unknown, before: Edits = {}): Row => [
  kinds,
  field,
  before,
  { [field]: value },
];

const STORAGE: Row[] = [
  set('PersistentVolumeClaim', 'spec.accessModes', ['ReadWriteMany']),
  set('PersistentVolumeClaim', 'spec.volumeMode', 'Block'),
  set('PersistentVolumeClaim', 'spec.selector', { matchLabels: { a: 'a' } }),
  set('PersistentVolumeClaim', 'spec.resources.limits', { storage: '9Gi' }),
  set('PersistentVolumeClaim', 'spec.storageClassName', ''),
  set('PersistentVolumeClaim', 'spec.volumeName', 'none-b', { 'spec.volumeName': 'none-a' }),
  set('PersistentVolumeClaim', 'spec.dataSource', source('b'), { 'spec.dataSource': source('a') }),
  set('PersistentVolumeClaim', 'spec.resources.requests.storage', '1Gi'),
  [
    'PersistentVolumeClaim',
    `metadata.annotations.${CLASS_ANNOTATION}`,
    {},
    { 'metadata.annotations': { [CLASS_ANNOTATION]: 'none' } },
  ],
  [
    'PersistentVolumeClaim',
    IN_PLACE,
    {},
    { 'spec.resources.requests.storage': '2048Mi', 'spec.volumeMode': 'Filesystem' },
  ],
  ['PersistentVolume', 'spec.persistentvolumesource', {}, { 'spec.csi.volumeHandle': 'b' }],
  set('PersistentVolume', 'spec.volumeMode', 'Block'),
  set('PersistentVolume', 'spec.nodeAffinity', node('b'), { 'spec.nodeAffinity': node('a') }),
  set('PersistentVolume', 'spec.volumeAttributesClassName', undefined, { 'spec.volumeAttributesClassName': 'a' }),
  ['PersistentVolume', IN_PLACE, {}, { 'spec.nodeAffinity': node('a'), 'spec.capacity.storage': '2Gi' }],
  set('StorageClass', 'provisioner', 'b'),
  set('StorageClass VolumeAttributesClass', 'parameters', { b: 'b' }),
  set('StorageClass', 'reclaimPolicy', 'Retain'),
  set('StorageClass', 'volumeBindingMode', 'WaitForFirstConsumer'),
  ['StorageClass', IN_PLACE, {}, { reclaimPolicy: 'Delete', volumeBindingMode: 'Immediate' }],
  set('VolumeAttributesClass', 'driverName', 'b'),
  set('CSIDriver', 'spec.attachRequired', false),
  set('CSIDriver', 'spec.volumeLifecycleModes', ['Ephemeral']),
];

const OTHERS: Row[] = [
  set('RoleBinding ClusterRoleBinding', 'roleRef.name', 'other'),
  set('RoleBinding', 'roleRef.kind', 'Role'),
  set('Secret', 'type', 'example.com/a'),
  set('Secret', 'type', 'example.com/a', { 'metadata.labels': { 'bindata.dev/keep-until-synced': 'other' } }),
  set('Secret ConfigMap', 'immutable', undefined, frozen),
  set('Secret ConfigMap', 'data', { a: 'Yg==' }, frozen),
  set('ConfigMap', 'data', { a: 'b' }, { ...frozen, 'metadata.annotations': { 'helm.sh/resource-policy': 'keep' } }),
  set('ConfigMap', 'binaryData', undefined, frozen),
  ['Secret', IN_PLACE, frozen, { data: undefined, stringData: { a: 'a' }, type: 'Opaque' }],
  ['Secret ConfigMap', IN_PLACE, {}, { ...frozen, data: { a: 'Yg==' } }],
  set('CustomResourceDefinition', 'spec.scope', 'Cluster'),
  set('CustomResourceDefinition', 'spec.names.kind', 'Other'),
  set('ResourceQuota', 'spec.scopes', ['NotBestEffort']),
  ['ResourceQuota', IN_PLACE, {}, { 'spec.scopes': ['NotBestEffort', 'Terminating'] }],
  set('EndpointSlice', 'addressType', 'IPv6'),
  set('IngressClass', 'spec.controller', 'example.com/b'),
  set('RuntimeClass', 'handler', 'b'),
  ['ResourceClaimTemplate', 'spec', {}, { 'spec.metadata.labels': { a: 'a' } }],
  set('PriorityClass', 'value', 2),
  set('PriorityClass', 'preemptionPolicy', 'Never'),
];

/** Each lot has names, addresses and ports of its own, so that two can be in one cluster. Its Pods need the account `other`. */
export function changes(lot: number): Change[] {
  return [...WORKLOADS, ...services(lot), ...STORAGE, ...OTHERS].flatMap(([kinds, field, before, after], place) =>
    kinds.split(' ').map((kind) => {
      const name = `${kind.toLowerCase()}-${lot}-${place}`;
      // Workloads with the same selector would compete for Pods.
      const own = /Set$|^Deployment$/.test(kind)
        ? { 'spec.selector.matchLabels.app': name, 'spec.template.metadata.labels.app': name }
        : {};
      const first = { ...own, ...before };
      return { kind, field, before: sample(kind, name, first), after: edited(sample(kind, name, first), after) };
    }),
  );
}
