import { expect, it } from 'vitest';
import { binding, configMap, deployment, secret, webhooks, widget, widgetCrd } from '../../test/support/product.ts';
import {
  actions,
  bare,
  findingsOn,
  live,
  managed,
  OURS,
  release,
  snapshot,
  sourceIn,
  stepOn,
  writeOf,
  type Given,
} from '../../test/support/snapshot.ts';
import type { Write } from '../model/change.ts';
import { NO_FINDINGS, type WriteFindings } from '../model/findings.ts';
import { refusalOf, stepsFor } from './object-steps.ts';

function stepsOn(object: object, rest: Partial<Write> = {}, found: WriteFindings = {}, given: Given = {}) {
  const source = sourceIn(release('2', [object]));
  return stepsFor(writeOf(source, { live: live(object), ...rest }), snapshot(given), findingsOn(source, found));
}

const [map, crd, namespace] = [configMap('a'), widgetCrd('x'), bare('v1', 'Namespace', 'ns')];
const editedBy = (object: object, ...managers: string[]) =>
  live(object, { managedFields: [OURS, ...managers.map((each) => managed(each))] });
const UPDATE = { action: 'update' };

it.each<[string, object, Partial<Write>, object[]]>([
  ['a new object', map, { action: 'create', live: undefined }, [{ action: 'create' }]],
  ['an object that nobody has touched', map, {}, [UPDATE]],
  [
    'fields added by hand',
    map,
    { action: 'repair', live: editedBy(map, 'kubectl-edit', 'an-operator') },
    [{ action: 'takeFields', managers: ['kubectl-edit'], dropsOwners: false }, { action: 'repair' }],
  ],
  ['fields added to a Namespace', namespace, { live: editedBy(namespace, 'kubectl-edit') }, [UPDATE]],
  [
    'an adoption',
    map,
    { action: 'adopt', live: editedBy(map, 'helm') },
    [{ action: 'takeFields', managers: ['helm'], dropsOwners: true }, { action: 'adopt' }],
  ],
  [
    'an adoption with no fields to take',
    map,
    { action: 'adopt' },
    [{ action: 'takeFields', managers: [], dropsOwners: true }, { action: 'adopt' }],
  ],
  [
    'a change to the Recreate strategy',
    deployment('a', { spec: { strategy: { type: 'Recreate' } } }),
    { live: live(deployment('a', { spec: { strategy: { rollingUpdate: { maxSurge: '25%' } } } })) },
    [{ action: 'takeFields', managers: [], resets: [['f:spec', 'f:strategy', 'f:rollingUpdate']] }, UPDATE],
  ],
  [
    'a dropped webhook',
    webhooks('a', 'kept'),
    { live: live(webhooks('a', 'kept', 'dropped')) },
    [{ action: 'removeFields', paths: ['webhooks[1]'] }, { action: 'takeFields' }, UPDATE],
  ],
])('has the steps for %s, none of which checks again', (_, object, write, expected) => {
  const steps = stepsOn(object, write);
  expect(steps).toMatchObject(expected);
  expect(steps.filter((step) => 'recheck' in step)).toEqual([]);
});

it('prunes in one step', () => {
  expect(actions(stepsFor(stepOn(map, 'prune').change, snapshot(), NO_FINDINGS))).toEqual(['prune a']);
});

it.each([
  ['a custom resource', widget('x', 'a'), [{ action: 'rewriteManagedFields', droppedVersions: ['v1beta1'] }, UPDATE]],
  ['a built-in kind', map, [UPDATE]],
])('has the steps for %s whose managedFields name a version that is not served', (_, object, expected) => {
  const managedFields = [{ ...OURS, apiVersion: 'x.example.com/v1beta1' }];
  const cluster = { serves: ({ apiVersion }: any) => !apiVersion.endsWith('beta1') };
  expect(stepsOn(object, { live: live(object, { managedFields }) }, {}, { cluster })).toMatchObject(expected);
});

const resources = { apiVersion: 'x.example.com/v2', kind: 'Widget', count: 3 };
const migration = { from: ['v1'], to: 'v2', resources };
const dropsV1 = { droppedVersions: ['v1'] };

// A star marks a step that checks the stored resources again.
it.each<[string, object, string, string[]]>([
  ['only its schema changes', {}, 'update*'],
  ['an unused version is dropped', dropsV1, 'update*'],
  ['a stored version is dropped', { ...dropsV1, migration }, 'migrateStorage* takeFields update*'],
  ['a version in managedFields is dropped', { ...dropsV1, staleResources: resources }, 'rewriteManagedFields update*'],
  [
    'a migration also sees to managedFields',
    { ...dropsV1, migration, staleResources: resources },
    'migrateStorage* takeFields update*',
  ],
  ['its conversion is dropped', { dropsConversion: true }, 'removeConversion* takeFields update*'],
  [
    'a migration still needs the conversion',
    { ...dropsV1, migration, dropsConversion: true },
    'migrateStorage* removeConversion* takeFields update*',
  ],
])('has the steps for a CRD when %s', (_, given, expected) => {
  const found = { droppedVersions: [], dropsConversion: false, ...given };
  const steps: any[] = stepsOn(crd, {}, { crd: found });
  expect(steps.map(({ action, recheck }) => `${action}${recheck ? '*' : ''}`).join(' ')).toBe(expected);
  expect(steps.at(-1).recheck).toEqual({ allowsDataLoss: false, droppedVersions: found.droppedVersions });
});

it.each([
  [{ migration }, { action: 'migrateStorage', from: ['v1'], to: 'v2', resources }],
  [{ staleResources: resources }, { action: 'rewriteManagedFields', droppedVersions: ['v1'], resources }],
])('says which resources it rewrites: %#', (found, expected) => {
  expect(stepsOn(crd, {}, { crd: { ...dropsV1, dropsConversion: false, ...found } })[0]).toMatchObject(expected);
});

it.each([
  ['widgets.x.example.com', true],
  ['widgets.y.example.com', false],
])('with allowDataLoss for %s, lets the data of widgets.x.example.com go: %s', (name, allowsDataLoss) => {
  expect(stepsOn(crd, {}, {}, { spec: { allowDataLoss: [name] } })).toMatchObject([{ recheck: { allowsDataLoss } }]);
});

const immutableFields = ['spec.selector'];

it.each([deployment('a'), binding('a', 'b'), bare('apps/v1', 'StatefulSet', 'a')])(
  'recreates a $kind by its uid to change an immutable field',
  (object) => {
    const why = 'it has changed, and spec.selector cannot be changed in place';
    expect(stepsOn(object, { live: editedBy(object, 'kubectl-edit') }, { immutableFields })).toMatchObject([
      { action: 'recreate', uid: 'uid-a', immutableFields, why },
    ]);
  },
);

it.each([
  crd,
  widget('x', 'a'),
  secret('a', 'b'),
  bare('v1', 'PersistentVolumeClaim', 'a'),
  bare('apps/v1', 'StatefulSet', 'a', { spec: { volumeClaimTemplates: [{}] } }),
])('refuses to recreate a $kind that holds data', (object) => {
  const source = sourceIn(release('2', [object]));
  const write = writeOf(source, { live: live(object) });
  expect(stepsOn(object, {}, { immutableFields })).toEqual([]);
  expect(refusalOf(write, findingsOn(source, { immutableFields }), snapshot())).toEqual({
    state: 'stalled',
    reason: 'ImmutableField',
    message: expect.stringMatching(/spec.selector cannot change.*Move the data and delete it, or undo/),
  });
  expect(refusalOf(write, NO_FINDINGS, snapshot())).toBeUndefined();
});
