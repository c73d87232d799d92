/** The one table of what cannot be changed in place, as of Kubernetes 1.34. A built-in kind with no row has no such field. */
import { at, compareText, equal, withValue, type Json, type JsonObject } from '../json/json.ts';
import { fields, flag, mapping, mappings, number, text, texts } from '../json/view.ts';
import { comparable } from './defaults.ts';
import { sizeOf } from './claims.ts';
import * as kinds from './kinds.ts';
import type { Kind } from './kinds.ts';
import { isOurs, managedFieldsOf, manages } from './managed-fields.ts';
import { uidOf } from './metadata.ts';
import { annotationOf, type KubeObject } from './object.ts';
import { mapContainers, mapPodSpec, podSpecPath } from './pods.ts';
import { withoutStringData } from './secrets.ts';

type Condition = (before: KubeObject, after: KubeObject) => boolean;

/** A field that the API server refuses to change. */
export type ImmutableField = {
  readonly path: string;
  /** What the field is when a manifest leaves it out. */
  readonly byDefault?: Json;
  /** The cluster gives the field a value when a manifest leaves it out. */
  readonly isAssigned?: boolean;
  /** What is compared, where that is not simply the value at the path. */
  readonly valueIn?: (object: KubeObject, before: KubeObject) => Json | undefined;
  /** The `field` of the refusal's cause, where that is not the path. */
  readonly reportedAs?: string | RegExp;
  /** For a field that is immutable only in some objects, or in one direction. */
  readonly when?: Condition;
};

/** A change that the API server accepts and does not make, so that the object would differ from a new one. */
export type IgnoredChange = { readonly path: string; readonly when: Condition };

export type Table<Row> = readonly (readonly [readonly Kind[], readonly Row[]])[];

/** Whether a value came from a manifest of ours, and not from the server or from another writer. */
export function isStated(object: KubeObject, ...path: readonly string[]): boolean {
  if (uidOf(object) === undefined) return (at(object, ...path) ?? '') !== '';
  return managedFieldsOf(object).some((entry) => isOurs(entry) && manages(entry, ...path));
}

const field = (path: string, byDefault?: Json): ImmutableField => ({ path, byDefault });
const all = (shared: Omit<ImmutableField, 'path'>, ...members: ImmutableField[]): ImmutableField[] =>
  members.map((member) => ({ ...shared, ...member }));
const kind = (group: string, name: string): Kind => ({ apiVersion: `${group}.k8s.io/v1`, kind: name });
const without = <T extends JsonObject>(object: T, ...paths: string[]): T =>
  paths.reduce((rest, path) => withValue(rest, path.split('.'), undefined), object);
const specOf = (object: KubeObject): JsonObject => mapping(object['spec']) ?? {};

const view = fields({
  immutable: flag,
  spec: fields({
    activeDeadlineSeconds: number,
    clusterIP: text,
    clusterIPs: texts,
    completionMode: text,
    completions: number,
    externalTrafficPolicy: text,
    ipFamilies: texts,
    ipFamilyPolicy: text,
    parallelism: number,
    schedulingGates: mappings,
    scopes: texts,
    suspend: flag,
    tolerations: mappings,
    type: text,
  }),
  status: fields({ startTime: text }),
});

const ACCOUNT_FIELDS = ['serviceAccountName', 'serviceAccount'];

function accountOf(object: KubeObject): string | undefined {
  const name = ACCOUNT_FIELDS.map((key) => text(at(object, ...(podSpecPath(object) ?? []), key))).find(Boolean);
  return name === 'default' && object.kind === kinds.POD.kind ? undefined : name;
}

const withOneAccount = (object: KubeObject): KubeObject =>
  mapPodSpec(object, (pod) => ({ ...pod, serviceAccount: undefined, serviceAccountName: accountOf(object) }));

/** The server keeps the name in two fields, and fills in the one that is dropped from the other. */
const dropsAccount: Condition = (before, after) =>
  accountOf(before) !== undefined &&
  accountOf(after) === undefined &&
  ACCOUNT_FIELDS.some((key) => isStated(before, ...(podSpecPath(before) ?? []), key));

function podSpec(pod: KubeObject): Json {
  const rest = without(specOf(withOneAccount(pod)), 'activeDeadlineSeconds', 'schedulingGates', 'tolerations');
  const spec = mapping(comparable({ ...rest, enableServiceLinks: rest['enableServiceLinks'] ?? true }, 'spec')) ?? {};
  return mapContainers(spec, (container) => without(container, 'image'));
}

function lacksSome(items: readonly JsonObject[], others: readonly JsonObject[]): boolean {
  const keyOf = (item: JsonObject): Json | undefined => comparable(without(item, 'tolerationSeconds'), '');
  return items.some((item) => !others.some((other) => equal(keyOf(item), keyOf(other))));
}

const deadlineOf = (pod: KubeObject): number => view(pod).spec.activeDeadlineSeconds ?? Infinity;

const POD: readonly ImmutableField[] = [
  { path: 'spec', valueIn: podSpec, reportedAs: /^spec(\.containers|\.initContainers)?$/ },
  { path: 'spec.activeDeadlineSeconds', when: (before, after) => deadlineOf(after) > deadlineOf(before) },
  {
    path: 'spec.tolerations',
    when: (before, after) => lacksSome(view(before).spec.tolerations, view(after).spec.tolerations),
  },
  {
    path: 'spec.schedulingGates',
    reportedAs: /^spec\.schedulingGates\b/,
    when: (before, after) => lacksSome(view(after).spec.schedulingGates, view(before).spec.schedulingGates),
  },
];

const SCHEDULING = ['nodeSelector', 'affinity', 'tolerations', 'schedulingGates'].map((key) => `spec.${key}`);

/** Where a Job's Pods go may change until it first starts. */
function jobTemplate(job: KubeObject, before: KubeObject): Json {
  const template = mapping(specOf(withOneAccount(job))['template']) ?? {};
  const isWaiting = view(before).spec.suspend === true && view(before).status.startTime === undefined;
  return isWaiting ? without(template, ...SCHEDULING, 'metadata.labels', 'metadata.annotations') : template;
}

function completionsOf(job: KubeObject): number | undefined {
  const { completions, parallelism } = view(job).spec;
  return completions ?? (parallelism === undefined ? 1 : undefined);
}

/** An indexed Job may scale, and a number that the server filled in stays when its cause goes. */
const fixesCompletions: Condition = (before, after) => {
  const { completionMode, completions, parallelism = 1 } = view(after).spec;
  if (completions !== undefined) return completionMode !== 'Indexed' || completions !== parallelism;
  return completionsOf(before) === undefined || isStated(before, 'spec', 'completions');
};

const JOB: readonly ImmutableField[] = [
  field('spec.selector'),
  { path: 'spec.template', valueIn: jobTemplate },
  field('spec.completionMode', 'NonIndexed'),
  { path: 'spec.completions', valueIn: completionsOf, when: fixesCompletions },
  field('spec.podFailurePolicy'),
  field('spec.backoffLimitPerIndex'),
  field('spec.successPolicy'),
  field('spec.managedBy'),
];

const isHeadless = (service: KubeObject): boolean => view(service).spec.clusterIP === 'None';
const haveAddresses: Condition = (...both) => both.every((it) => view(it).spec.type !== 'ExternalName');
const areBalanced: Condition = (...both) => both.every((it) => view(it).spec.type === 'LoadBalancer');

function defaultFamilyPolicy(service: KubeObject): string {
  const selects = Object.keys(mapping(specOf(service)['selector']) ?? {}).length > 0;
  return isHeadless(service) && !selects ? 'RequireDualStack' : 'SingleStack';
}

/** A Service keeps the addresses and ports that it was given when the manifest names none. */
const SERVICE: readonly ImmutableField[] = [
  {
    path: 'spec.clusterIP',
    isAssigned: true,
    reportedAs: 'spec.clusterIPs[0]',
    when: (before, after) => haveAddresses(before, after) && Boolean(view(after).spec.clusterIP),
  },
  {
    path: 'spec.clusterIPs[1]',
    valueIn: (service) => view(service).spec.clusterIPs[1],
    when: (...both) => both.every((it) => view(it).spec.clusterIPs.length > 1),
  },
  {
    path: 'spec.ipFamilies[0]',
    byDefault: 'IPv4',
    isAssigned: true,
    valueIn: (service) => view(service).spec.ipFamilies[0],
    reportedAs: /^spec\.(ipFamilies|clusterIPs)\[0\]$/,
    when: (before, after) =>
      haveAddresses(before, after) && !isHeadless(after) && view(after).spec.ipFamilies.length > 0,
  },
  { path: 'spec.loadBalancerClass', when: areBalanced },
  {
    path: 'spec.healthCheckNodePort',
    isAssigned: true,
    when: (before, after) =>
      areBalanced(before, after) &&
      Boolean(specOf(after)['healthCheckNodePort']) &&
      view(before).spec.externalTrafficPolicy === 'Local',
  },
];

const CLASS_ANNOTATION = 'volume.beta.kubernetes.io/storage-class';
const dataSourceOf = (claim: KubeObject): Json | undefined =>
  specOf(claim)['dataSourceRef'] ?? specOf(claim)['dataSource'];
const dropsAttributesClass: ImmutableField = {
  path: 'spec.volumeAttributesClassName',
  when: (_before, after) => !specOf(after)['volumeAttributesClassName'],
};

const CLAIM: readonly ImmutableField[] = [
  ...all(
    { reportedAs: 'spec' },
    field('spec.accessModes'),
    field('spec.volumeMode', 'Filesystem'),
    field('spec.selector'),
    field('spec.resources.limits'),
    { path: 'spec.storageClassName', isAssigned: true },
    { path: 'spec.volumeName', isAssigned: true },
    { path: 'spec.dataSource', valueIn: dataSourceOf, when: (_before, after) => dataSourceOf(after) !== undefined },
  ),
  {
    path: 'spec.resources.requests.storage',
    reportedAs: /^spec(\.resources\.requests\.storage)?$/,
    when: (before, after) => sizeOf(after) < sizeOf(before),
  },
  { path: `metadata.annotations.${CLASS_ANNOTATION}`, valueIn: (claim) => annotationOf(claim, CLASS_ANNOTATION) },
];

/** A volume's source is whichever field of its spec is none of these. The Secret for expansion may be added later. */
const NOT_THE_SOURCE = [
  'accessModes',
  'capacity',
  'claimRef',
  'csi.controllerExpandSecretRef',
  'mountOptions',
  'nodeAffinity',
  'persistentVolumeReclaimPolicy',
  'storageClassName',
  'volumeAttributesClassName',
  'volumeMode',
];

const VOLUME: readonly ImmutableField[] = [
  { path: 'spec.persistentvolumesource', valueIn: (volume) => without(specOf(volume), ...NOT_THE_SOURCE) },
  { ...field('spec.volumeMode', 'Filesystem'), reportedAs: 'volumeMode' },
  { path: 'spec.nodeAffinity', reportedAs: 'nodeAffinity', when: (before) => Boolean(specOf(before)['nodeAffinity']) },
  dropsAttributesClass,
];

const isMarkedImmutable: Condition = (before) => view(before).immutable === true;

/** The server fills in the mode and count of each request. */
function deviceRequests(claim: Json | undefined): Json {
  const filled = (request: JsonObject): JsonObject =>
    request['allocationMode'] === 'All'
      ? request
      : { ...request, allocationMode: 'ExactCount', count: request['count'] ?? 1 };
  const requests = mappings(at(claim, 'spec', 'devices', 'requests')).map((request) => ({
    ...request,
    exactly: mapping(request['exactly']) && filled(mapping(request['exactly']) ?? {}),
    firstAvailable: mappings(request['firstAvailable']).map(filled),
  }));
  return withValue(mapping(claim) ?? {}, ['spec', 'devices', 'requests'], requests);
}

export const IMMUTABLE_FIELDS: Table<ImmutableField> = [
  [[kinds.DEPLOYMENT, kinds.DAEMON_SET, kinds.REPLICA_SET], [field('spec.selector')]],
  [
    [kinds.STATEFUL_SET],
    all(
      { reportedAs: 'spec' },
      field('spec.selector'),
      field('spec.serviceName'),
      field('spec.podManagementPolicy', 'OrderedReady'),
      field('spec.volumeClaimTemplates'),
    ),
  ],
  [[kinds.JOB], JOB],
  [[kinds.POD], POD],
  [[kinds.SERVICE], SERVICE],
  [[kinds.VOLUME_CLAIM], CLAIM],
  [[kinds.VOLUME], VOLUME],
  [kinds.BINDINGS, all({ reportedAs: 'roleRef' }, field('roleRef.kind'), field('roleRef.name'))],
  [
    [kinds.SECRET],
    [
      field('type', 'Opaque'),
      { ...field('immutable', false), when: isMarkedImmutable },
      { path: 'data', valueIn: (secret) => withoutStringData(secret)['data'], when: isMarkedImmutable },
    ],
  ],
  [[kinds.CONFIG_MAP], all({ when: isMarkedImmutable }, field('immutable', false), field('data'), field('binaryData'))],
  [[kinds.CRD], [field('spec.scope', 'Namespaced'), field('spec.names.kind')]],
  [
    [{ apiVersion: 'v1', kind: 'ResourceQuota' }],
    [{ path: 'spec.scopes', valueIn: (quota) => view(quota).spec.scopes.toSorted(compareText) }],
  ],
  [[kinds.ENDPOINT_SLICE], [field('addressType')]],
  [[kind('networking', 'IngressClass')], [field('spec.controller')]],
  [[kind('node', 'RuntimeClass')], [field('handler')]],
  [[kind('resource', 'ResourceClaimTemplate')], [{ path: 'spec', valueIn: (it) => deviceRequests(it['spec']) }]],
  [[kinds.PRIORITY_CLASS], [field('value', 0), field('preemptionPolicy', 'PreemptLowerPriority')]],
  [
    [kinds.STORAGE_CLASS],
    [
      field('provisioner'),
      field('parameters'),
      field('reclaimPolicy', 'Delete'),
      field('volumeBindingMode', 'Immediate'),
    ],
  ],
  [[kind('storage', 'VolumeAttributesClass')], [field('driverName'), field('parameters')]],
  [
    [kind('storage', 'CSIDriver')],
    [
      { ...field('spec.attachRequired', true), reportedAs: 'spec.attachedRequired' },
      field('spec.volumeLifecycleModes', ['Persistent']),
    ],
  ],
];

export const IGNORED_CHANGES: Table<IgnoredChange> = [
  [[kinds.JOB], [{ path: 'spec.template', when: dropsAccount }]],
  [[kinds.POD], [{ path: 'spec', when: dropsAccount }]],
  [
    [kinds.SERVICE],
    [
      {
        path: 'spec.clusterIP',
        when: (before, after) => haveAddresses(before, after) && isHeadless(before) && !view(after).spec.clusterIP,
      },
      {
        path: 'spec.ipFamilyPolicy',
        when: (before, after) =>
          haveAddresses(before, after) &&
          isStated(before, 'spec', 'ipFamilyPolicy') &&
          !view(after).spec.ipFamilyPolicy &&
          view(before).spec.ipFamilyPolicy !== defaultFamilyPolicy(after),
      },
    ],
  ],
];
