import { at, equal, type Json } from '../../core/json/json.ts';
import * as kinds from '../../core/kube/kinds.ts';
import { describeRef, isKind, type KubeObject } from '../../core/kube/object.ts';
import type { ObjectFinding } from '../../core/generated/report.ts';
import { changedPairs, type Comparison } from './comparison.ts';

/** Fields that the API server refuses to change, each with the value that it has when it is left out. */
type Fixed = Readonly<Record<string, Json | undefined>>;

const FIXED_FIELDS: readonly (readonly [readonly kinds.Kind[], Fixed])[] = [
  [[...kinds.WORKLOADS, kinds.REPLICA_SET], { 'spec.selector': undefined }],
  [
    [kinds.STATEFUL_SET],
    { 'spec.serviceName': '', 'spec.podManagementPolicy': 'OrderedReady', 'spec.volumeClaimTemplates': [] },
  ],
  [[kinds.JOB], { 'spec.selector': undefined, 'spec.template': undefined, 'spec.completionMode': 'NonIndexed' }],
  [kinds.BINDINGS, { 'roleRef.kind': undefined, 'roleRef.name': undefined }],
  [[kinds.SECRET], { type: 'Opaque' }],
  [
    [kinds.VOLUME_CLAIM],
    { 'spec.accessModes': undefined, 'spec.storageClassName': undefined, 'spec.volumeMode': 'Filesystem' },
  ],
  [[kinds.CRD], { 'spec.scope': 'Namespaced', 'spec.names.kind': undefined }],
  [
    [{ apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass' }],
    { value: 0, preemptionPolicy: 'PreemptLowerPriority' },
  ],
  [
    [{ apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass' }],
    { provisioner: undefined, parameters: {}, reclaimPolicy: 'Delete', volumeBindingMode: 'Immediate' },
  ],
];

function fixedFieldsOf(before: KubeObject, after: KubeObject): [string, Json | undefined][] {
  const isFrozen = isKind(before, kinds.SECRET, kinds.CONFIG_MAP) && before['immutable'] === true;
  // A Service keeps the address that it was given when the manifest names none.
  const setsAddress = isKind(after, kinds.SERVICE) && Boolean(at(after, 'spec', 'clusterIP'));
  const wasHeadless = isKind(before, kinds.SERVICE) && at(before, 'spec', 'clusterIP') === 'None';
  const all: Fixed[] = [
    ...FIXED_FIELDS.filter(([members]) => isKind(after, ...members)).map(([, fields]) => fields),
    isFrozen ? { immutable: false, data: {}, stringData: {}, binaryData: {} } : {},
    setsAddress || wasHeadless ? { 'spec.clusterIP': '' } : {},
  ];
  return all.flatMap((fields) => Object.entries(fields));
}

export function recreatedIn(comparison: Comparison): ObjectFinding[] {
  return changedPairs(comparison).flatMap((pair) => {
    const [before, after] = [pair.before.object(), pair.after.object()];
    const changed = fixedFieldsOf(before, after)
      .filter(([path, absent]) => {
        const keys = path.split('.');
        return !equal(at(before, ...keys) ?? absent, at(after, ...keys) ?? absent);
      })
      .map(([path]) => path);
    if (changed.length === 0) return [];
    return [{ object: describeRef(pair.after), reason: `${changed.join(', ')} cannot be changed in place.` }];
  });
}
