import { expect, it } from 'vitest';
import { holdsIgnored, withIgnoredHandedOver, withoutIgnored, withoutOwnersOf } from './ignored-fields.ts';

const A = 'k:{"name":"a"}';
const item = { name: 'a', args: ['x'], limits: { cpu: 1 } };
const wanted: any = { metadata: { name: 'n', labels: { 'a.b/c': '1' } }, items: [item] };
const fieldsV1 = { 'f:items': { [A]: { '.': {}, 'f:name': {}, 'f:args': {} } } };
const ours = { manager: 'bindata', operation: 'Apply', fieldsV1 };
const live: any = { metadata: { name: 'n', managedFields: [ours] } };

it.each([
  ['items[a].args', true, { items: [{ ...item, args: undefined }] }],
  ['items[*].args[x]', true, { items: [{ ...item, args: undefined }] }],
  ['items[a].limits.cpu', false, { items: [{ ...item, limits: {} }] }],
  ['items[a]', true, { items: [] }],
  ['items[b].args', false, {}],
  ['metadata.labels["a.b/c"]', false, { metadata: { name: 'n', labels: {} } }],
])('leaves %s out of an apply', (path, isHeld, changes) => {
  expect(withoutIgnored(wanted, live, [path])).toEqual({ ...wanted, ...changes });
  expect(holdsIgnored(live, [path])).toBe(isHeld);
});

it('sets an ignored field of an item that is new', () => {
  const added = { ...item, name: 'b' };
  const sent = withoutIgnored({ ...wanted, items: [item, added] }, live, ['items[*].args']);
  expect(sent['items']).toEqual([{ ...item, args: undefined }, added]);
});

it('hands a field over, which leaves our entry as it was compared before', () => {
  const [kept, handed] = withIgnoredHandedOver(live, ['items[a].args']);
  expect([kept]).toEqual(withoutOwnersOf(live, ['items[a].args']).metadata['managedFields']);
  expect(handed).toEqual({
    manager: 'bindata-ignored',
    operation: 'Update',
    fieldsV1: { 'f:items': { [A]: { 'f:args': {} } } },
  });
});
