import { expect, it } from 'vitest';
import { configMap } from '../../test/support/product.ts';
import { FOREIGN, live, managed, record, TERMINATING } from '../../test/support/snapshot.ts';
import { isExempt, ownerOf, uidToDelete } from './ownership.ts';

const map = configMap('a');
const tool = (name: string) => ({ is: 'another tool', name });
const US = { is: 'us' };

it.each([
  ['the recorded uid, without the label', { labels: {}, managedFields: [] }, record(map), US],
  ['a record and the label, after a restore', { uid: 'new', managedFields: [] }, record(map), US],
  ['the label and our fields, without a record', {}, undefined, US],
  ['the label alone', { managedFields: [managed('argocd-controller')] }, undefined, tool('argocd-controller')],
  ['another uid and no label', FOREIGN, record(map), tool('helm')],
  [
    "another Installation's label",
    { labels: { 'bindata.dev/installation': 'other' } },
    record(map),
    { is: 'another installation', name: 'other' },
  ],
  ["OLM's label", { labels: { 'olm.owner': 'a' } }, undefined, tool('OLM')],
  ["Helm's label", { labels: { 'app.kubernetes.io/managed-by': 'Helm' } }, undefined, tool('Helm')],
  [
    'only a writer of its status',
    { managedFields: [managed('a', [], { subresource: 'status' })] },
    undefined,
    tool('someone else'),
  ],
])('finds the owner of an object with %s', (_, metadata, recorded, owner) => {
  expect(ownerOf(live(map, metadata), recorded, 'model')).toEqual(owner);
});

it.each([
  ['the recorded object', live(map), 'uid-a', 'uid-a'],
  ['our object whose uid a crash left unrecorded', live(map), undefined, 'uid-a'],
  ["no one else's object in its place", live(map, FOREIGN), undefined, undefined],
  ['a restored object by its new uid', live(map, { managedFields: [] }), 'old', 'uid-a'],
  ['no object with another uid and no label', live(map, FOREIGN), 'old', undefined],
  ['no object that is going', live(map, TERMINATING), 'uid-a', undefined],
  ['no object that is gone', undefined, 'uid-a', undefined],
])('deletes %s', (_, object, uid, expected) => {
  expect(uidToDelete(object, record(map, { uid }), 'model')).toBe(expected);
});

it.each([
  ['true', true],
  ['false', false],
])('reads bindata.dev/unmanaged=%s', (value, expected) => {
  expect(isExempt(live(map, { annotations: { 'bindata.dev/unmanaged': value } }))).toBe(expected);
});

it.each([
  [['bindata-generated'], 'us'],
  [['bindata', 'bindata-generated'], 'us'],
  [['bindata-generated', 'helm'], 'another tool'],
  [['bindata'], 'another tool'],
])('a recorded Secret without our label, written by %j, belongs to %s', (managers, owner) => {
  const managedFields = managers.map((manager) => ({ manager, operation: 'Apply', fieldsV1: {} }));
  const ref = { apiVersion: 'v1', kind: 'Secret', name: 'login' };
  const secret = { ...ref, metadata: { name: ref.name, managedFields } };
  expect(ownerOf(secret, ref as any, 'shop').is).toBe(owner);
});
