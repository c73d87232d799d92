import { expect, it } from 'vitest';
import { hashOfEntry } from '../../core/kube/managed-fields.ts';
import { contestOver, keepingAdditions, needsContent } from './other-writers.ts';

const entry = (manager: string, ...names: string[]) => ({
  manager,
  operation: manager === 'bindata' ? 'Apply' : 'Update',
  fieldsV1: Object.fromEntries(names.map((name) => [`f:${name}`, {}])),
});
const role = (rest: object, ...managedFields: object[]): any => ({
  apiVersion: 'v1',
  kind: 'Role',
  metadata: { name: 'a', managedFields },
  ...rest,
});
const wanted = role({ rules: ['a'], size: 1 });
const recorded = hashOfEntry(entry('bindata', 'metadata', 'rules', 'size'));
const taken = [entry('bindata', 'metadata', 'size'), entry('enforcer', 'rules')];

it.each([
  ['an addition', role({ rules: ['a', 'x'] }, ...taken), undefined],
  ['a replacement', role({ rules: ['x'] }, ...taken), { manager: 'enforcer', fields: ['rules'] }],
  [
    'an addition beside a removal',
    role({ rules: ['a', 'x'] }, entry('bindata', 'metadata'), entry('enforcer', 'rules')),
    { manager: 'something else', fields: ['size'] },
  ],
])('finds what is contested after %s', (_, live, expected) => {
  expect(contestOver(live, wanted, recorded)).toEqual(expected);
});

it.each([
  ['enforcer', ['a', 'x'], ['b', 'x']],
  ['enforcer', ['x'], ['b']],
  ['kubectl-edit', ['a', 'x'], ['b']],
])('updates a field that %s has made %j', (manager, rules, expected) => {
  const live = role({ rules }, entry(manager, 'rules'));
  expect(keepingAdditions(role({ rules: ['b'] }), wanted, live)['rules']).toEqual(expected);
});

it.each([
  [role({}, entry('enforcer', 'rules')), true],
  [role({}, entry('enforcer', 'metadata')), false],
  [role({}, entry('bindata', 'rules')), false],
  [role({ kind: 'ConfigMap' }, entry('bindata', 'metadata'), entry('enforcer', 'data')), false],
  [role({ kind: 'ConfigMap' }, entry('restore-tool', 'data')), true],
])('reads an object whole only where a program may have added to it: %#', (live, expected) => {
  expect(needsContent(live)).toBe(expected);
});
