import { expect, it } from 'vitest';
import { ANYTHING, listedField, structureView, unlistedOf, versionsOf } from './schema.ts';

const text = { type: 'string' };
const holder = { openAPIV3Schema: text };

it.each([
  [{ versions: [{ name: 'v1', served: true, schema: holder }] }, [['v1', true, false, text]]],
  [{ versions: [{ name: 'v1', storage: true }], validation: holder }, [['v1', false, true, text]]],
  [{ version: 'v1' }, [['v1', true, true, ANYTHING]]],
  [{}, []],
])('reads the versions of %j', (spec, expected) => {
  const versions = versionsOf({ spec } as any);
  expect(versions.map(({ name, served, storage, schema }) => [name, served, storage, schema])).toEqual(expected);
});

it.each([
  [{}, undefined],
  [{ additionalProperties: false }, undefined],
  [{ additionalProperties: true }, ANYTHING],
  [{ 'x-kubernetes-preserve-unknown-fields': true }, ANYTHING],
  [{ additionalProperties: text }, text],
])('in %j, unlisted fields have the schema %j', (schema, expected) => {
  expect(unlistedOf(structureView(schema))).toBe(expected);
});

it.each([
  ['name', text],
  ['constructor', undefined],
  ['__proto__', undefined],
])('gives the schema of the field %s without copying it', (name, expected) => {
  expect(listedField(structureView({ properties: { name: text } }), name)).toBe(expected);
});
