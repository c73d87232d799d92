import { expect, it } from 'vitest';
import { configMap, widget } from '../../test/support/product.ts';
import { live, managed, OURS } from '../../test/support/snapshot.ts';
import {
  foreignFields,
  isAutoscaled,
  managedFieldsHash,
  staleVersionsIn,
  withFieldsTaken,
  withVersionsReplaced,
  writtenAt,
} from './managed-fields.ts';

const [map, resource] = [configMap('a'), widget('x', 'a')];
const having = (...managedFields: object[]) => live(map, { managedFields });
const scaling = (manager: string) => managed(manager, ['spec.replicas'], { subresource: 'scale' });

it.each([
  ['kubectl-edit', map, true, true],
  ['kubectl-client-side-apply', resource, true, true],
  ['k9s', map, true, true],
  ['before-first-apply', map, true, true],
  ['kubectl-label', resource, false, false],
  ['helm', resource, false, true],
  ['unknown', map, false, true],
  ['unknown', resource, false, false],
  ['kube-controller-manager', map, false, false],
  ['cert-manager-cainjector', map, false, false],
])(
  'tells whether the fields of %s are drift, and whether an adoption takes them: %#',
  (manager, object, isDrift, isAdopted) => {
    const edited = live(object, { managedFields: [OURS, managed(manager)] });
    expect([false, true].map((isAdopting) => foreignFields(edited, isAdopting).length > 0)).toEqual([
      isDrift,
      isAdopted,
    ]);
  },
);

const RESTART = { 'f:kubectl.kubernetes.io/restartedAt': {} };

it.each([
  ['a restart', managed('kubectl-rollout', [], { fieldsV1: { 'f:annotations': { '.': {}, ...RESTART } } })],
  ['a finalizer', managed('kubectl-patch', ['metadata.finalizers'])],
  ['a CA', managed('kubectl-patch', ['spec.caBundle'])],
  ['a status', managed('kubectl-edit', ['a'], { subresource: 'status' })],
  ["an autoscaler's replicas", scaling('kube-controller-manager')],
])('leaves %s', (_, entry) => {
  expect(foreignFields(having(OURS, entry), false)).toEqual([]);
});

it.each([
  [scaling('kube-controller-manager'), true, 0],
  [scaling('kubectl'), false, 1],
  [managed('an-operator', ['spec.replicas']), false, 0],
])('tells an autoscaler from others that set the replicas: %#', (entry, expected, foreign) => {
  expect([isAutoscaled(having(entry)), foreignFields(having(entry), false).length]).toEqual([expected, foreign]);
});

const ours = (...paths: string[]) => managed('bindata', paths, { operation: 'Apply' });

it.each([
  [
    'into our entry',
    [OURS, managed('kubectl-edit'), managed('other')],
    [ours('data.ours', 'data.extra'), managed('other')],
  ],
  ['into a new entry', [managed('kubectl-edit')], [ours('data.extra')]],
  [
    'but for what is spared',
    [OURS, managed('kubectl-edit', ['data.extra', 'metadata.finalizers'])],
    [ours('data.ours', 'data.extra'), managed('kubectl-edit', ['metadata.finalizers'])],
  ],
  [
    'without losing a map that is ours',
    [ours('data'), managed('kubectl-edit')],
    [{ ...OURS, fieldsV1: { 'f:data': { '.': {}, 'f:extra': {} } } }],
  ],
])('takes foreign fields %s', (_, before, after) => {
  expect(withFieldsTaken(having(...before), false)).toEqual(after);
});

it.each([
  ['another manager', [managed('other'), OURS], true],
  ['our write of the status', [{ ...ours('status'), subresource: 'status' }, OURS], true],
  ['the loss of a field', [ours()], false],
  ['the loss of our entry', [], false],
])('tells whether the hash stays after %s', (_, entries, stays) => {
  expect(managedFieldsHash(having(...entries)) === managedFieldsHash(having(OURS))).toBe(stays);
});

it('knows when we last wrote', () => {
  const theirs = managed('other', [], { time: '1970-01-01T00:00:09Z' });
  expect(writtenAt(having(theirs, { ...OURS, time: '1970-01-01T00:00:01Z' }))).toBe(1000);
  expect(writtenAt(having(theirs))).toBeNaN();
});

it('moves the entries of dropped versions to the version that was read', () => {
  const at = (...versions: string[]) =>
    versions.map((version, n) => managed(`m${n}`, ['spec'], { apiVersion: `x.example.com/${version}` }));
  const object = live(resource, { managedFields: at('old', 'v2', 'old') });
  const stale = staleVersionsIn(object, (apiVersion) => !apiVersion.endsWith('old'));
  expect(stale).toEqual(['x.example.com/old']);
  expect(withVersionsReplaced(object, stale)).toEqual(at('v1', 'v2', 'v1'));
});

it('leaves kept values to their writers under names that are no drift, and gives up its own claim to them', () => {
  const entries = [
    OURS,
    managed('adopted-from-kubectl-edit', ['data.a']),
    managed('kubectl-edit', ['data.b', 'metadata.labels.b']),
  ];
  expect(withFieldsTaken(having(...entries), false, ['b', 'ours'])).toEqual([
    { ...OURS, fieldsV1: { 'f:data': {}, 'f:metadata': { 'f:labels': { 'f:b': {} } } } },
    managed('adopted-from-kubectl-edit', ['data.a', 'data.b']),
  ]);
});
