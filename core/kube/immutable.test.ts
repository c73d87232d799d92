/** test/engine/immutable-fields.test.ts holds the table itself against the API server. */
import { expect, it } from 'vitest';
import { edited, sample, type Edits } from '../../test/support/built-in-kinds.ts';
import { managed } from '../../test/support/snapshot.ts';
import { areImmutable, changedImmutableFields, refusedImmutableFields } from './immutable.ts';

const liveWith = (kind: string, edits: Edits, manager: string) =>
  edited(sample(kind, 'a', edits), {
    'metadata.uid': 'u',
    'metadata.managedFields': [managed(manager, Object.keys(edits), { operation: 'Apply' })],
  });

it.each([
  ['Service', 'spec.ipFamilyPolicy', 'RequireDualStack'],
  ['PersistentVolumeClaim', 'spec.volumeName', 'bound'],
  ['Job', 'spec.selector', { matchLabels: { a: 'a' } }],
])('a %s that drops %s changes only if the value was ours', (kind, path, value) => {
  const changedFor = (manager: string) =>
    changedImmutableFields(liveWith(kind, { [path]: value }, manager), sample(kind, 'a'));
  expect([changedFor('bindata'), changedFor('kube-controller-manager')]).toEqual([[path], []]);
});

it.each<[string, Edits, string[], string[], boolean]>([
  ['StatefulSet', { 'spec.serviceName': 'b' }, ['spec'], ['spec.serviceName'], true],
  ['StatefulSet', {}, ['spec'], ['spec'], true],
  ['Deployment', { 'spec.selector': {} }, ['spec.selector', 'spec.selector'], ['spec.selector'], false],
  ['Deployment', { 'spec.selector': {} }, ['spec.selector', 'spec.replicas'], ['spec.selector'], false],
  ['Deployment', {}, ['spec.template.spec.containers[0].volumeMounts[0].name'], [], false],
  ['Deployment', { 'spec.selector': {} }, [], [], false],
  ['Secret', { data: {} }, ['data'], [], false],
])('reads the refusal of a %s with %j for %j', (kind, edits, causes, fields, isAll) => {
  const [before, after] = [sample(kind, 'a'), sample(kind, 'a', edits)];
  expect([refusedImmutableFields(before, after, causes), areImmutable(before, after, causes)]).toEqual([fields, isAll]);
});
