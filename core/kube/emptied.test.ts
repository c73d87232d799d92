import { expect, it } from 'vitest';
import { bare, live, managed } from '../../test/support/snapshot.ts';
import { keepingEmptyStructures } from './emptied.ts';

const pod = (spec: object): any => bare('v1', 'Pod', 'a', { spec });

it.each<[string, string, object, string[], object]>([
  ['a structure that is emptied', 'securityContext', {}, [], { a: null }],
  ['one that keeps a field', 'securityContext', { b: 1 }, [], { b: 1 }],
  ['one whose field is also set by another', 'securityContext', {}, ['other'], {}],
  ['a map', 'nodeSelector', {}, [], {}],
])('sends for %s', (_, field, wanted, others, expected) => {
  const paths = [`spec.${field}.a`];
  const managedFields = [
    managed('bindata', paths, { operation: 'Apply' }),
    ...others.map((name) => managed(name, paths)),
  ];
  const before = live(pod({ [field]: { a: 1 } }), { managedFields });
  expect(keepingEmptyStructures(pod({ [field]: wanted }), before)).toEqual(pod({ [field]: expected }));
});
