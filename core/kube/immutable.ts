import { at, equal, type Json } from '../json/json.ts';
import { fields, flag, text } from '../json/view.ts';
import { unique } from '../lists.ts';
import * as kinds from './kinds.ts';
import type { Kind } from './kinds.ts';
import { isKind, type KubeObject } from './object.ts';

/** A field that the API server refuses to change. */
type ImmutableField = {
  readonly path: string;
  /** What the field is when a manifest leaves it out. */
  readonly byDefault?: Json;
  /** The field that the server's refusal names, where that is not the path. */
  readonly reportedAs?: string;
  /** For a field that is immutable only in some objects. */
  readonly when?: (before: KubeObject, after: KubeObject) => boolean;
};

const field = (path: string, byDefault?: Json): ImmutableField => ({ path, byDefault });
const all = (shared: Omit<ImmutableField, 'path'>, ...members: ImmutableField[]): ImmutableField[] =>
  members.map((member) => ({ ...member, ...shared }));
const kind = (group: string, name: string): Kind => ({ apiVersion: `${group}.k8s.io/v1`, kind: name });

const view = fields({ immutable: flag, spec: fields({ clusterIP: text, type: text }) });
const isMarkedImmutable = (before: KubeObject): boolean => view(before).immutable === true;
/** A Service keeps the address that it was given when the manifest names none. */
const choosesAddress = (before: KubeObject, after: KubeObject): boolean =>
  Boolean(view(after).spec.clusterIP) || view(before).spec.clusterIP === 'None';
const staysLoadBalancer = (...both: KubeObject[]): boolean => both.every((it) => view(it).spec.type === 'LoadBalancer');

const IMMUTABLE: readonly (readonly [readonly Kind[], readonly ImmutableField[]])[] = [
  [[kinds.DEPLOYMENT, kinds.DAEMON_SET, kinds.REPLICA_SET], [field('spec.selector')]],
  [
    [kinds.STATEFUL_SET],
    all(
      { reportedAs: 'spec' },
      field('spec.selector'),
      field('spec.serviceName', ''),
      field('spec.podManagementPolicy', 'OrderedReady'),
      field('spec.volumeClaimTemplates', []),
      field('spec.revisionHistoryLimit', 10),
    ),
  ],
  [
    [kinds.JOB],
    [
      field('spec.selector'),
      field('spec.template'),
      field('spec.completionMode', 'NonIndexed'),
      field('spec.completions', 1),
      field('spec.podFailurePolicy'),
      field('spec.backoffLimitPerIndex'),
      field('spec.successPolicy'),
      field('spec.managedBy'),
    ],
  ],
  [kinds.BINDINGS, all({ reportedAs: 'roleRef' }, field('roleRef.kind'), field('roleRef.name'))],
  [[kinds.SECRET], [field('type', 'Opaque')]],
  [
    [kinds.SECRET, kinds.CONFIG_MAP],
    all(
      { when: isMarkedImmutable },
      field('immutable', false),
      field('data', {}),
      { ...field('stringData', {}), reportedAs: 'data' },
      field('binaryData', {}),
    ),
  ],
  [
    [kinds.SERVICE],
    [
      { ...field('spec.clusterIP', ''), reportedAs: 'spec.clusterIPs[0]', when: choosesAddress },
      ...all({ when: staysLoadBalancer }, field('spec.loadBalancerClass'), field('spec.healthCheckNodePort')),
    ],
  ],
  [
    [kinds.VOLUME_CLAIM],
    all(
      { reportedAs: 'spec' },
      field('spec.accessModes'),
      field('spec.storageClassName'),
      field('spec.volumeMode', 'Filesystem'),
      field('spec.selector'),
    ),
  ],
  [[kinds.CRD], [field('spec.scope', 'Namespaced'), field('spec.names.kind')]],
  [[{ apiVersion: 'v1', kind: 'ResourceQuota' }], [field('spec.scopes', [])]],
  [[kinds.ENDPOINT_SLICE], [field('addressType')]],
  [[kind('networking', 'IngressClass')], [field('spec.controller')]],
  [[kind('node', 'RuntimeClass')], [field('handler')]],
  [[kind('scheduling', 'PriorityClass')], [field('value', 0), field('preemptionPolicy', 'PreemptLowerPriority')]],
  [
    [kind('storage', 'StorageClass')],
    [
      field('provisioner'),
      field('parameters', {}),
      field('reclaimPolicy', 'Delete'),
      field('volumeBindingMode', 'Immediate'),
    ],
  ],
  [
    [kind('storage', 'CSIDriver')],
    [
      { ...field('spec.attachRequired', true), reportedAs: 'spec.attachedRequired' },
      field('spec.volumeLifecycleModes', ['Persistent']),
    ],
  ],
];

const immutableFieldsOf = (of: Kind): ImmutableField[] =>
  IMMUTABLE.flatMap(([members, listed]) => (isKind(of, ...members) ? listed : []));

export const hasImmutableFields = (of: Kind): boolean => immutableFieldsOf(of).length > 0;

/**
 * The paths of the immutable fields in which two versions of an object differ. A live object also differs from its
 * manifest in what the server has filled in, so there only a dry run can tell for sure.
 */
export function changedImmutableFields(before: KubeObject, after: KubeObject): string[] {
  const valueIn = (object: KubeObject, { path, byDefault }: ImmutableField): Json | undefined =>
    at(object, ...path.split('.')) ?? byDefault;
  return immutableFieldsOf(after)
    .filter((one) => (one.when?.(before, after) ?? true) && !equal(valueIn(before, one), valueIn(after, one)))
    .map(({ path }) => path);
}

/**
 * Whether the server has refused a write for immutable fields alone, given the field of each of its causes. A field
 * that is named twice is also invalid, so that the object would be deleted and its successor refused.
 */
export function areImmutable(of: Kind, refused: readonly string[]): boolean {
  const known = immutableFieldsOf(of).map(({ path, reportedAs }) => reportedAs ?? path);
  return refused.length > 0 && unique(refused).length === refused.length && refused.every((one) => known.includes(one));
}
