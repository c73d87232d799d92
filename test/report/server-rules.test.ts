import { expect, test } from 'vitest';
import { KUBE_TYPES } from '../../core/crd/kube-types.ts';
import { once } from '../../core/memoized.ts';
import { startCluster } from '../support/cluster.ts';
import { crd, object, reportOf, text } from '../support/report.ts';
import { SOAK_ONLY } from '../support/shared.ts';

const started = once(() => startCluster({ certManager: false }));

const list = (items, rest = {}) => ({ type: 'array', items, ...rest });
const KEYED = { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['id'] };
const KEEP = { 'x-kubernetes-preserve-unknown-fields': true };
const rule = (source) => ({ 'x-kubernetes-validations': [{ rule: source }] });
const pair = (rest?, a = text()) => object({ id: text(), a, b: text() }, { required: ['id'], ...rest });
const MERGE_PATCH = { 'content-type': 'application/merge-patch+json' };
const SHORT = text({ maxLength: 1 });
const ITEM = { id: '1', a: 'long' };
const EDITED = { ...ITEM, b: 'new' };

/**
 * The field `x` before and after, a stored value that the new schema refuses, an edit inside it, and whether the server
 * takes that edit. Any ratcheting lets a field beside `x` change.
 */
const CASES = [
  ['value', pair(), pair({}, SHORT), ITEM, EDITED, true],
  ['value', text(), text({ pattern: '^a' }), 'b', 'c', false],
  ['value', text(), text({ enum: ['a'] }), 'b', 'c', false],
  ['value', text(), text({ format: 'uuid' }), 'b', 'c', false],
  ['value', text(), text({ anyOf: [{ maxLength: 1 }, { minLength: 9 }] }), 'bb', 'cc', false],
  ['object', pair(), pair(rule('has(self.b) && self.b == "a"')), ITEM, EDITED, false],
  ['value', list(pair(), KEYED), list(pair({}, SHORT), KEYED), [ITEM], [EDITED, { id: '2' }], true],
  ['list', list(pair()), list(pair({}, SHORT)), [ITEM], [ITEM, { id: '2' }], false],
  ['object', pair(), pair({ required: ['id', 'b'] }), ITEM, { ...ITEM, a: 'other' }, false],
  ['nothing', list(text()), list(text(), { 'x-kubernetes-list-type': 'set' }), ['a', 'a'], ['a', 'a', 'b'], true],
  ['unratcheted', text(), text(rule('self != oldSelf')), 'a', 'b', true],
  [undefined, pair(KEEP), pair({ ...KEEP, required: ['id', 'b'] }), { ...ITEM, unknown: 1 }, EDITED, true],
].map(([ratcheting, was, now, stored, edit, takesEdit], i) => ({
  i,
  ratcheting,
  before: crd({ x: was, y: text() }, `case${i}s`),
  after: crd({ x: now, y: text(), z: text() }, `case${i}s`),
  stored,
  edit,
  takesEdit,
}));

test.each(CASES)('the report calls the ratcheting of case $i $ratcheting', ({ before, after, ratcheting }) => {
  expect(reportOf([before], [after]).breaks.map((one) => one.ratcheting)).toEqual([ratcheting]);
});

test.for(CASES)('the server ratchets case $i as $ratcheting', SOAK_ONLY, async (row) => {
  const { i, ratcheting, before, after, stored, edit, takesEdit } = row;
  const { apply, request } = await started();
  const path = `/apis/example.com/v1/namespaces/default/case${i}s`;
  const resource = { apiVersion: 'example.com/v1', kind: `Case${i}`, metadata: { name: 'a' }, spec: { x: stored } };
  const isTaken = async (spec) =>
    (await request('PATCH', `${path}/a?dryRun=All`, { spec }, MERGE_PATCH)).status === 200;
  await apply(before);
  await expect.poll(async () => (await request('POST', path, resource)).status).toBe(201);
  await apply(after);
  const probe = { ...resource, metadata: { name: 'b' }, spec: { z: 'new' } };
  await expect
    .poll(async () => (await request('POST', `${path}?dryRun=All&fieldValidation=Strict`, probe)).status)
    .toBe(201);

  expect(await isTaken({ y: 'new' })).toBe(ratcheting !== undefined && ratcheting !== 'unratcheted');
  expect(await isTaken({ x: edit })).toBe(takesEdit);
});

test('the server ratchets a write to the status subresource', SOAK_ONLY, async () => {
  const { apply, request } = await started();
  const definition = (status) => {
    const whole = crd({}, 'lamps');
    const [version] = whole.spec.versions;
    version.schema.openAPIV3Schema.properties.status = status;
    version.subresources = { status: {} };
    return whole;
  };
  const [before, after] = [definition(pair()), definition(pair({}, SHORT))];
  expect(reportOf([before], [after]).breaks).toMatchObject([{ statusOnly: true, ratcheting: 'value' }]);

  const path = '/apis/example.com/v1/namespaces/default/lamps';
  const write = async (status, query = '?dryRun=All') =>
    (await request('PATCH', `${path}/a/status${query}`, { status }, MERGE_PATCH)).status;
  await apply(before);
  const resource = { apiVersion: 'example.com/v1', kind: 'Lamp', metadata: { name: 'a' } };
  await expect.poll(async () => (await request('POST', path, resource)).status).toBe(201);
  expect(await write(ITEM, '')).toBe(200);
  await apply(after);
  await expect.poll(() => write({ a: 'longer' })).toBe(422);
  expect(await write(EDITED)).toBe(200);
});

test("the table of Kubernetes' types has the defaults and map types of the server's OpenAPI", SOAK_ONLY, async () => {
  const { kubectl } = await started();
  const read = async (path) => JSON.parse(await kubectl(['get', '--raw', path]));
  const schemas = new Map();
  for (const group of Object.keys((await read('/openapi/v3')).paths).filter((one) =>
    /^(api|apis\/[^/]+)\/v\d+$/.test(one),
  )) {
    for (const [name, schema] of Object.entries((await read(`/openapi/v3/${group}`)).components.schemas)) {
      schemas.set(name.split('.').slice(-3).join('.'), schema);
    }
  }
  const isAtomic = (schema) => schema['x-kubernetes-map-type'] === 'atomic';
  const ofServer = [...schemas].flatMap(([type, schema]) => [
    ...(isAtomic(schema) ? [`${type} atomic`] : []),
    ...Object.entries<any>(schema.properties ?? {}).flatMap(([field, member]) => {
      // OpenAPI also gives the zero value of every Go field that is never left out.
      const isMarked =
        (member.default && typeof member.default !== 'object') || KUBE_TYPES[type]?.defaults?.[field] !== undefined;
      return [isAtomic(member) && `${type}.${field} atomic`, isMarked && `${type}.${field}=${member.default}`].filter(
        Boolean,
      );
    }),
  ]);
  const ofTable = Object.entries(KUBE_TYPES).flatMap(([type, { isAtomic: atomic, atomicMaps = [], defaults = {} }]) => [
    ...(atomic ? [`${type} atomic`] : []),
    ...atomicMaps.map((field) => `${type}.${field} atomic`),
    ...Object.entries(defaults).map(
      ([field, value]) => `${type}.${field}=${JSON.stringify(value).replaceAll('"', '')}`,
    ),
  ]);
  const only = (some, others) => some.filter((one) => !others.includes(one) && !one.endsWith('=undefined')).toSorted();
  // A Pod's toleration has the same shape, and no default.
  expect(only(ofServer, ofTable)).toEqual(['resource.v1.DeviceToleration.operator=Equal']);
  // These come from controller-gen, or from an earlier release.
  expect(only(ofTable, ofServer)).toEqual([
    'core.v1.ConfigMapEnvSource atomic',
    'core.v1.ConfigMapProjection atomic',
    'core.v1.ConfigMapVolumeSource atomic',
    'core.v1.EndpointPort.protocol=TCP',
    'core.v1.SecretEnvSource atomic',
    'core.v1.SecretProjection atomic',
    'core.v1.TypedObjectReference atomic',
    'networking.v1.NetworkPolicyPort.protocol=TCP',
  ]);
});
