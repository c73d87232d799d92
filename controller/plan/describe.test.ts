import { expect, it } from 'vitest';
import { inventory, release } from '../../test/support/snapshot.ts';
import { describeStep } from './describe.ts';

const described = (step: object) => describeStep({ ...step } as any);
const widgets = (count?: number, kind = 'Widget') => ({ apiVersion: 'x.example.com/v2', kind, count });
const migration = (resources: object) => ({ from: ['v1alpha1', 'v1'], to: 'v2', resources });

it.each<[string, object, string]>([
  ['create', {}, 'creates it'],
  ['update', {}, 'updates it'],
  ['repair', {}, 'repairs it'],
  ['adopt', {}, 'adopts it'],
  ['prune', {}, 'deletes it'],
  ['recreate', { immutableFields: ['roleRef'] }, 'deletes it and creates it again'],
  ['migrateStorage', migration(widgets(1204)), 'rewrites 1,204 Widgets from v1alpha1, v1 to v2'],
  ['migrateStorage', migration(widgets(1)), 'rewrites 1 Widget from v1alpha1, v1 to v2'],
  ['migrateStorage', migration(widgets(0)), 'rewrites 0 Widgets from v1alpha1, v1 to v2'],
  ['migrateStorage', migration(widgets()), 'rewrites every Widget from v1alpha1, v1 to v2'],
  ['migrateStorage', migration(widgets(2, 'Policy')), 'rewrites 2 Policy resources from v1alpha1, v1 to v2'],
  ['migrateStorage', migration(widgets(2, 'Ingress')), 'rewrites 2 Ingress resources from v1alpha1, v1 to v2'],
  ['rewriteManagedFields', { droppedVersions: ['v1'] }, 'takes v1 out of its managedFields'],
  [
    'rewriteManagedFields',
    { droppedVersions: ['v1'], resources: widgets(2) },
    'takes v1 out of the managedFields of 2 Widgets',
  ],
  ['removeConversion', {}, 'switches its conversion webhook off'],
  ['removeFields', { paths: ['webhooks[0]', 'webhooks[2]'] }, 'removes webhooks[0], webhooks[2]'],
  ['takeFields', { managers: ['kubectl-edit', 'k9s'], keptKeys: [] }, 'takes over the fields set by kubectl-edit, k9s'],
  ['takeFields', { managers: [], keptKeys: [] }, 'takes over the fields set by other field managers'],
  [
    'takeFields',
    { managers: ['helm'], keptKeys: ['key'] },
    'takes over the fields set by helm except the values of key',
  ],
  [
    'takeFields',
    { managers: ['olm'], dropsOwners: true, keptKeys: [] },
    "takes over the fields set by olm, and removes its owners and OLM's labels",
  ],
])('says of the step %s on an object: %#', (action, rest, description) => {
  expect(described({ action, change: {}, ...rest }).description).toBe(description);
});

const payload = release('2.0.0', []);
const permission = { verb: 'delete', group: 'apps', resource: 'deployments', namespace: 'ns', name: 'db' };

it.each<[string, object, string, object?]>([
  ['delete', {}, 'deletes it'],
  ['deleteCrd', {}, 'deletes it, and every resource of its kind'],
  ['addFinalizer', {}, 'adds the finalizer bindata.dev/keep-until-synced'],
  ['removeFinalizer', {}, 'removes the finalizer bindata.dev/keep-until-synced'],
  [
    'grant',
    { role: { permissions: [permission] } },
    'grants the controller 1 permission',
    { permissions: ['delete deployments.apps db in ns'] },
  ],
  ['revoke', {}, 'takes permissions from the controller'],
  ['setUp', {}, 'sets it up'],
  ['createInstallation', {}, 'sets it up'],
  ['patchInstallation', { body: { spec: {} } }, 'changes its settings', { patch: { spec: {} } }],
  ['storeRevision', { payload, part: 0 }, 'stores part 1 of version 2.0.0', { digest: payload.index.digest }],
  ['recordProgress', { reachedStage: 'core' }, 'writes its status', { reachedStage: 'core' }],
  ['saveInventory', { inventory: inventory() }, 'saves the inventory'],
  ['dropRevision', {}, 'deletes the record'],
  ['dropInventory', {}, 'deletes the record'],
  ['deleteInstallation', {}, 'deletes the record'],
])('describes the step %s', (...[action, rest, description, details]) => {
  expect(described({ action, ...rest })).toEqual({ description, details });
});

it.each<[string, object]>([
  ['recreate', { immutableFields: ['roleRef'] }],
  ['migrateStorage', migration(widgets(3))],
  ['rewriteManagedFields', { droppedVersions: ['v1'], resources: widgets(3) }],
  ['removeFields', { paths: ['webhooks[0]'] }],
  ['takeFields', { managers: ['helm'], dropsOwners: true, keptKeys: ['key'] }],
])('gives the details of %s as data, and nothing of the object', (action, details) => {
  expect(described({ action, change: {}, patch: {}, ...details }).details).toEqual(details);
});
