import { expect, it } from 'vitest';
import { identityOf, refOf } from '../../core/kube/object.ts';
import { configMap, deployment, role, secret, webhooks, widget, widgetCrd } from '../../test/support/product.ts';
import {
  actions,
  bare,
  EXEMPT,
  HOME,
  installation,
  inventory,
  live,
  record,
  release,
  revision,
  TERMINATING,
} from '../../test/support/snapshot.ts';
import type { Remains } from '../model/remains.ts';
import { planHandOver, planLeftovers, planOrphaning, planRemoval, planSuspension } from './uninstall.ts';

const payload = release('1', []);
const [map, login] = [configMap('a'), refOf(live(secret('login', 'a')))];

function removal(
  records: ReturnType<typeof record>[],
  objects: ReturnType<typeof live>[],
  rest: Partial<Remains> = {},
  goingKinds: any[] = [],
) {
  const stored = inventory({
    target: 'digest',
    objects: records,
    revisions: [revision('1', 0, { parts: 2 }), revision('2', 3)],
  });
  const found = new Map(objects.map((object) => [identityOf(refOf(object)), object]));
  return planRemoval(
    {
      home: HOME,
      inventory: stored,
      revisions: new Map([['digest', payload]]),
      pods: [],
      live: found,
      unreadable: new Map(),
      finalized: [],
      retainedRoles: [],
      ...rest,
    },
    goingKinds,
  );
}

it('removes finalizers, then webhooks, then the rest in the reverse order of the install', () => {
  const objects = [role('reader'), deployment('db'), webhooks('hooks'), deployment('web')];
  const records = objects.map((each) => record(each, { stage: each.metadata.name === 'web' ? 'edge' : 'data' }));
  const steps = removal(
    records,
    objects.map((each) => live(each)),
    { finalized: [login] },
  ).objects;
  expect(actions(steps)).toEqual(['removeFinalizer login', 'delete hooks', 'delete web', 'delete db', 'delete reader']);
  expect(steps[1]).toMatchObject({ uid: 'uid-hooks' });
});

it.each<[string, any, object, object]>([
  ['a CRD', widgetCrd('x'), {}, {}],
  ['a Namespace', bare('v1', 'Namespace', 'ns'), {}, {}],
  ['a volume claim', bare('v1', 'PersistentVolumeClaim', 'a'), {}, {}],
  ['a custom resource', widget('x', 'a'), { phase: 'resources' }, {}],
  ['an exempt object', map, {}, EXEMPT],
  ['an object with another uid and no label', map, {}, { uid: 'other', labels: {} }],
  ['an object that is already going', map, {}, TERMINATING],
])('leaves %s', (_, object, recorded, metadata) => {
  expect(removal([record(object, recorded)], [live(object, metadata)])).toMatchObject({ objects: [], refusals: [] });
});

it('deletes an object in the version that is served now', () => {
  const monitor = (version: string) => bare(`monitoring.coreos.com/${version}`, 'ServiceMonitor', 'a');
  expect(removal([record(monitor('v1'))], [live(monitor('v2'))]).objects).toMatchObject([
    { ref: { apiVersion: 'monitoring.coreos.com/v2' } },
  ]);
});

it('refuses for what it cannot read, unless that would stay anyway', () => {
  const records = [record(map), record(widgetCrd('x')), record(widget('x', 'a'))];
  const unreadable = new Map(records.map((each) => [identityOf(each), 'forbidden']));
  const planned = removal(records, [live(map)], { unreadable });
  expect(planned).toMatchObject({ objects: [], refusals: ['cannot delete ConfigMap ns/a: forbidden'] });
  expect([...planned.notices.keys()]).toEqual(['Widget.x.example.com/ns/a']);
});

const resource = widget('x', 'a');

it.each([
  ['is there', [live(resource)], [], ['kubectl delete widget.x.example.com a --namespace ns']],
  ['is gone', [], [], []],
  ['goes with its CRD', [live(resource)], [resource], []],
])('has a notice for a custom resource only if it stays, and this one %s', (_, objects, goingKinds, commands) => {
  const { notices } = removal([record(resource)], objects, {}, goingKinds);
  expect([...notices.values()].map(({ message }) => message.replace(/.*run: /, ''))).toEqual(commands);
});

it('saves a marked webhook configuration from the garbage collector', () => {
  const metadata = { annotations: { 'helm.sh/resource-policy': 'keep' }, ownerReferences: [{ kind: 'Installation' }] };
  const { disownings, objects } = removal([record(webhooks('hooks'))], [live(webhooks('hooks'), metadata)]);
  expect(actions([...disownings, ...objects])).toEqual(['removeOwner hooks']);
});

it('drops every part of every revision, then the roles, and the inventory last', () => {
  expect(actions(removal([], [], { retainedRoles: [refOf(live(role('retained')))] }).records)).toEqual([
    'dropRevision model-bindata-revision-0-0',
    'dropRevision model-bindata-revision-0-1',
    'dropRevision model-bindata-revision-3-0',
    'revoke retained',
    'dropInventory model-bindata-inventory',
  ]);
});

it.each([
  [false, [{ action: 'patchInstallation', body: { spec: { suspend: true } } }]],
  [true, []],
])('suspends an Installation whose spec.suspend is %s at most once', (suspend, expected) => {
  expect(planSuspension(installation({ spec: { suspend } }))).toMatchObject(expected);
});

const crds = [live(widgetCrd('x'), { uid: 'uid-crd' })];
const [CRD, OWN] = [
  { action: 'deleteCrd', uid: 'uid-crd' },
  { action: 'deleteInstallation', uid: 'uid-model' },
];

it.each([
  ['the CRDs while the operators still run', installation(), crds, [CRD, OWN]],
  ['only the Installation unless CRDs are given', installation(), [], [OWN]],
  ['the CRDs when the Installation is gone already', undefined, crds, [CRD]],
])('deletes %s', (_, existing, given, expected) => {
  expect(planHandOver(existing, given, false)).toMatchObject(expected);
});

it('lifts the protection of the Installation only once the CRDs are gone', () => {
  expect(actions(planHandOver(installation(), [...crds, live(widgetCrd('going'), TERMINATING)], true))).toEqual([
    'allowDeletion widgets.x.example.com',
    'deleteCrd widgets.x.example.com',
    'deleteCrd widgets.going.example.com',
    'allowDeletion model',
    'deleteInstallation model',
  ]);
});

it.each([
  ['all that is not going yet', [], ['removeFinalizer login', 'delete hooks', 'delete a']],
  ['nothing twice', removal([record(map)], [live(map)], { finalized: [login] }).objects, ['delete hooks']],
])('removes of what has the label %s', (_, planned, expected) => {
  const objects = [live(map), live(configMap('going'), TERMINATING), live(webhooks('hooks'))];
  const leftovers = { finalized: [login], objects, pods: [], unreadable: new Map() };
  expect(actions(planLeftovers(leftovers, 'model', planned).objects)).toEqual(expected);
});

it('leaves the operators, and keeps their records, when the Installation went with its CRD', () => {
  const objects = [record(deployment('db'))];
  expect(planOrphaning(HOME, inventory({ objects, guarded: ['ns/login'] }), [login])).toMatchObject([
    { action: 'removeFinalizer', ref: login, installation: 'model' },
    { action: 'saveInventory', inventory: { orphaned: true, guarded: [], objects } },
  ]);
});
