import { expect, it } from 'vitest';
import { interimVersions, restoredVersions, unconvertedVersions } from './interim.ts';

const PRESERVE = { 'x-kubernetes-preserve-unknown-fields': true };
const TEXT = { type: 'string' };
const object = (properties: object, rest = {}) => ({ type: 'object', properties, ...rest });
const array = (items: object, rest = {}) => ({ type: 'array', items, ...rest });
const map = (additionalProperties: object) => ({ type: 'object', additionalProperties });

const version = (name: string, spec: object, storage = true) => ({
  name,
  served: true,
  storage,
  schema: { openAPIV3Schema: object({ spec }) },
});
const crd = (versions: object[], spec = {}): any => ({ spec: { versions, ...spec } });

it.each([
  ['a field more', object({ a: TEXT }), object({ a: TEXT, b: TEXT }), object({ a: TEXT, b: TEXT })],
  ['a field less', object({ a: TEXT, b: TEXT }), object({ a: TEXT }), object({ a: TEXT }, PRESERVE)],
  ['a field less in items', array(object({ a: TEXT })), array(object({})), array(object({}, PRESERVE))],
  ['a field less in the values of a map', map(object({ a: TEXT })), map(object({})), map(object({}, PRESERVE))],
  ['fields for a map', map(TEXT), object({ a: TEXT }), object({ a: TEXT }, PRESERVE)],
  ['a map for fields', object({ x: object({ a: TEXT }) }), map(object({})), map(object({}, PRESERVE))],
  ['a list that stops preserving', array(object({}), PRESERVE), array(object({})), array(object({}, PRESERVE))],
  [
    'a schema for what had none',
    object({}, PRESERVE),
    object({ a: object({ b: TEXT }) }),
    object({ a: object({ b: TEXT }, PRESERVE) }, PRESERVE),
  ],
])('stores in a version that prunes nothing of the old one, given %s', (_, before, after, interim) => {
  expect(interimVersions(crd([version('v1', before)]), crd([version('v2', after)]))).toEqual([
    version('v1', before, false),
    version('v2', interim),
  ]);
});

it('leaves the fields of other versions to a conversion webhook', () => {
  const live = crd([version('v1', object({ old: TEXT })), version('v2', object({ a: TEXT }), false)], {
    conversion: { strategy: 'Webhook' },
  });
  expect(interimVersions(live, crd([version('v2', object({ a: TEXT }))]))[1]).toEqual(
    version('v2', object({ a: TEXT })),
  );
});

it.each([
  ['v2', [false, true]],
  ['v3', [true, true]],
])('without a webhook, serves only %s of the next CRD if it has that', (name, served) => {
  const live = crd([version('v1', TEXT, false), version('v2', TEXT)]);
  expect(unconvertedVersions(live, crd([version(name, TEXT)])).map((one) => one['served'])).toEqual(served);
});

it('restores the old versions, and keeps one that was added', () => {
  const [old, added] = [version('v1', object({ a: TEXT })), version('v2', object({}))];
  expect(restoredVersions(crd([old]), crd([version('v1', object({}), false), added]))).toEqual([
    old,
    { ...added, storage: false },
  ]);
});

it("leaves out the new version's descriptions, so that it fits beside the old ones", () => {
  const described = object({ a: { ...TEXT, description: 'long' } });
  const versions = interimVersions(crd([version('v1', described)]), crd([version('v2', described)]));
  expect(versions).toEqual([version('v1', described, false), version('v2', object({ a: TEXT }))]);
});
