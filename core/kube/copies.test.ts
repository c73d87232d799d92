import { expect, it } from 'vitest';
import { bare, live, managed, OURS } from '../../test/support/snapshot.ts';
import { claimedFields, isFreshCopy, withCopiesClaimed } from './copies.ts';
import { describeField, leavesOf } from './field-sets.ts';
import { managedFieldsOf } from './managed-fields.ts';

const LABEL = 'bindata.dev/installation';
function copyOf(paths: string[], rest = {}) {
  const entry = managed('restore-tool', paths, rest);
  return { ...entry, fieldsV1: { ...entry.fieldsV1, 'f:metadata': { 'f:labels': { [`f:${LABEL}`]: {} } } } };
}
const pathsIn = (set: any) =>
  leavesOf(set)
    .map(describeField)
    .filter((path) => !path.includes(LABEL));

function claimed(kind: [string, string], stated: object, found: any, claim = {}) {
  const paths = Object.entries(found).flatMap(([top, fields]: any) =>
    Object.keys(fields).map((key) => `${top}.${key}`),
  );
  const object = live(bare(...kind, 'a', found), { managedFields: [copyOf(paths)] });
  const manifests = [live(bare(...kind, 'a', stated))];
  return claimedFields(object, { manifests, ...claim }).flatMap(({ fields }) => pathsIn(fields));
}

const all = { takesRest: true };
it.each<[string, [string, string], object, object, object, string[]]>([
  ['a repair', ['apps/v1', 'Deployment'], { spec: { a: 1 } }, { spec: { a: 2, b: 1 } }, {}, ['spec.a']],
  ['an update', ['apps/v1', 'Deployment'], {}, { spec: { b: 1, replicas: 3 } }, all, ['spec.b']],
  [
    'an autoscaler',
    ['apps/v1', 'Deployment'],
    { spec: { replicas: 1 } },
    { spec: { replicas: 3 } },
    { isAutoscaled: true },
    [],
  ],
  [
    'addresses',
    ['v1', 'Service'],
    {},
    { spec: { clusterIP: 'a', loadBalancerClass: 'a', type: 'a' } },
    all,
    ['spec.type'],
  ],
  ['a bound claim', ['v1', 'PersistentVolumeClaim'], {}, { spec: { volumeName: 'a' } }, all, []],
  ['values', ['v1', 'ConfigMap'], { data: { a: '1', b: '1' } }, { data: { a: '1', b: '2', c: '1' } }, all, ['data.a']],
  [
    'a custom resource',
    ['x.example.com/v1', 'Widget'],
    { spec: { a: 1, list: [1] } },
    { spec: { a: 1, b: 1, list: [1, 2] } },
    all,
    ['spec.a'],
  ],
])('claims of a copy, for %s', (_, kind, stated, found, claim, expected) => {
  expect(claimed(kind, stated, found, claim)).toEqual(expected);
});

it.each([
  ['a copy', [copyOf([])], true],
  ['a copy that was applied', [copyOf([], { operation: 'Apply' })], true],
  ['one that we have written since', [OURS, copyOf([])], false],
  ["someone else's object", [managed('helm')], false],
])('tells %s', (_, managedFields, expected) => {
  expect(isFreshCopy(live(bare('v1', 'ConfigMap', 'a'), { managedFields }))).toBe(expected);
});

it('leaves the rest under a name of its own, and the replicas with an autoscaler', () => {
  const manifest = bare('apps/v1', 'Deployment', 'a', { spec: { a: 1 } });
  const object = live(manifest, { managedFields: [copyOf(['spec.a', 'spec.b', 'spec.replicas'])] });
  const entries = managedFieldsOf(withCopiesClaimed(object, { manifests: [live(manifest)], isAutoscaled: true }));
  expect(entries.map(({ manager, subresource, fieldsV1 }) => [manager, subresource, pathsIn(fieldsV1)])).toEqual([
    ['bindata', undefined, ['spec.a']],
    ['bindata-restored', undefined, ['spec.b', 'spec.replicas']],
    ['bindata-restored', 'scale', ['spec.replicas']],
  ]);
});
