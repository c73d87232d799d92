/**
 * The types of Kubernetes that bring a default or a map type into a CRD that embeds them. A schema does not name its Go
 * type, so one is known by its shape: it has the fields that mark the type, and none that the type lacks.
 */
import data from '../generated/kube-schemas.json' with { type: 'json' };
import { at, equal, type Json, type JsonObject } from '../json/json.ts';
import { text } from '../json/view.ts';
import type { Structural } from './structural.ts';

type KubeType = {
  /** Fields that every release of the type has had, and that a look-alike would hardly have together. */
  readonly marks: readonly string[];
  readonly defaults?: JsonObject;
  /** It is atomic, or has been in some release of Kubernetes or controller-gen. */
  readonly isAtomic?: boolean;
  /** Its fields that are maps, and atomic. */
  readonly atomicMaps?: readonly string[];
};

const atomic = (...marks: string[]): KubeType => ({ marks, isAtomic: true });
const defaulted = (defaults: JsonObject, ...marks: string[]): KubeType => ({ marks, defaults });
/** LocalObjectReference, and the types that inline it and so take on its markers. */
const named = (...marks: string[]): KubeType => ({ marks: ['name', ...marks], defaults: { name: '' }, isAtomic: true });

const TCP = { protocol: 'TCP' };
const ISCSI = defaulted({ iscsiInterface: 'default' }, 'iqn', 'lun', 'targetPortal');
const RBD = defaulted({ keyring: '/etc/ceph/keyring', pool: 'rbd', user: 'admin' }, 'image', 'monitors');
const SCALE_IO = defaulted({ fsType: 'xfs', storageMode: 'ThinProvisioned' }, 'gateway', 'secretRef', 'system');
const AZURE_DISK = { cachingMode: 'ReadWrite', fsType: 'ext4', kind: 'Shared', readOnly: false };

export const KUBE_TYPES: Readonly<Record<string, KubeType>> = {
  'admissionregistration.v1.MatchResources': atomic('excludeResourceRules', 'resourceRules'),
  'admissionregistration.v1.NamedRuleWithOperations': atomic('apiGroups', 'operations', 'resourceNames'),
  'admissionregistration.v1.ParamKind': atomic('apiVersion', 'kind'),
  'admissionregistration.v1.ParamRef': atomic('parameterNotFoundAction'),
  'admissionregistration.v1.Variable': atomic('expression', 'name'),
  'autoscaling.v1.CrossVersionObjectReference': atomic('apiVersion', 'kind', 'name'),
  'core.v1.AzureDiskVolumeSource': defaulted(AZURE_DISK, 'diskName', 'diskURI'),
  'core.v1.ConfigMapEnvSource': named('optional'),
  'core.v1.ConfigMapKeySelector': named('key', 'optional'),
  'core.v1.ConfigMapProjection': named('items', 'optional'),
  'core.v1.ConfigMapVolumeSource': named('defaultMode', 'items', 'optional'),
  'core.v1.ContainerPort': defaulted(TCP, 'containerPort'),
  'core.v1.EndpointAddress': atomic('ip', 'targetRef'),
  'core.v1.EndpointPort': { ...atomic('appProtocol', 'name', 'port', 'protocol'), defaults: TCP },
  'core.v1.FileKeySelector': { ...atomic('key', 'path', 'volumeName'), defaults: { optional: false } },
  'core.v1.GRPCAction': defaulted({ service: '' }, 'port', 'service'),
  'core.v1.ISCSIPersistentVolumeSource': ISCSI,
  'core.v1.ISCSIVolumeSource': ISCSI,
  'core.v1.LocalObjectReference': named(),
  'core.v1.NodeSelector': atomic('nodeSelectorTerms'),
  'core.v1.NodeSelectorTerm': atomic('matchExpressions', 'matchFields'),
  'core.v1.ObjectFieldSelector': atomic('fieldPath'),
  'core.v1.ObjectReference': atomic('fieldPath', 'resourceVersion', 'uid'),
  'core.v1.PodSpec': { marks: ['containers', 'nodeSelector'], atomicMaps: ['nodeSelector'] },
  'core.v1.RBDPersistentVolumeSource': RBD,
  'core.v1.RBDVolumeSource': RBD,
  'core.v1.ReplicationControllerSpec': {
    ...defaulted({ minReadySeconds: 0, replicas: 1 }, 'minReadySeconds', 'replicas', 'selector', 'template'),
    atomicMaps: ['selector'],
  },
  'core.v1.ResourceFieldSelector': atomic('divisor', 'resource'),
  'core.v1.ScaleIOPersistentVolumeSource': SCALE_IO,
  'core.v1.ScaleIOVolumeSource': SCALE_IO,
  'core.v1.ScopeSelector': atomic('matchExpressions'),
  'core.v1.SecretEnvSource': named('optional'),
  'core.v1.SecretKeySelector': named('key', 'optional'),
  'core.v1.SecretProjection': named('items', 'optional'),
  'core.v1.SecretReference': atomic('name', 'namespace'),
  'core.v1.ServicePort': defaulted(TCP, 'nodePort', 'port', 'targetPort'),
  'core.v1.ServiceSpec': { marks: ['clusterIP', 'ports', 'selector'], atomicMaps: ['selector'] },
  'core.v1.TopologySelectorTerm': atomic('matchLabelExpressions'),
  'core.v1.TypedLocalObjectReference': atomic('apiGroup', 'kind', 'name'),
  // It took the place of the atomic TypedLocalObjectReference in a claim's dataSourceRef.
  'core.v1.TypedObjectReference': atomic('apiGroup', 'kind', 'name', 'namespace'),
  'discovery.v1.EndpointPort': atomic('appProtocol', 'name', 'port', 'protocol'),
  'meta.v1.LabelSelector': atomic('matchLabels'),
  'meta.v1.OwnerReference': atomic('blockOwnerDeletion', 'controller', 'uid'),
  // Some releases of controller-gen give every field of the type Protocol its default.
  'networking.v1.NetworkPolicyPort': defaulted(TCP, 'endPort', 'port', 'protocol'),
  'networking.v1.ServiceBackendPort': atomic('name', 'number'),
  'node.v1.Scheduling': { marks: ['nodeSelector', 'tolerations'], atomicMaps: ['nodeSelector'] },
  'rbac.v1.RoleRef': atomic('apiGroup', 'kind', 'name'),
  'rbac.v1.Subject': atomic('apiGroup', 'kind', 'name', 'namespace'),
};

/** An operator's own type may inline LocalObjectReference. Then only the description of `name` gives that away. */
const INLINED_NAME = /^Name of the referent\.[^]*(effectively required|TODO: Add other useful fields)/;

function typesOf({ listed, unlisted }: Structural): KubeType[] {
  if (unlisted) return [];
  const fits = ([name, { marks }]: [string, KubeType]): boolean =>
    marks.every((field) => listed.has(field)) && [...listed.keys()].every((field) => at(data.types, name, field));
  const whole = Object.entries(KUBE_TYPES).filter(fits);
  const inlinesName = INLINED_NAME.test(text(listed.get('name')?.keywords.json['description']) ?? '');
  return [...whole.map(([, type]) => type), ...(inlinesName ? [named()] : [])];
}

/** Whether `holder` is a type of Kubernetes, and gives its field this default. */
export const isKubeDefault = (holder: Structural, field: string, value: Json): boolean =>
  typesOf(holder).some(({ defaults }) => equal(at(defaults, field), value));

export const isKubeAtomic = (schema: Structural): boolean => typesOf(schema).some(({ isAtomic }) => isAtomic);

export const isKubeAtomicMap = (holder: Structural, field: string): boolean =>
  typesOf(holder).some(({ atomicMaps }) => atomicMaps?.includes(field));
