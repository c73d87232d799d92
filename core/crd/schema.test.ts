import { expect, it } from 'vitest';
import { versionsOf } from './schema.ts';

const text = { type: 'string' };
const holder = { openAPIV3Schema: text };

it.each([
  [{ versions: [{ name: 'v1', served: true, schema: holder }] }, [['v1', true, false, text]]],
  [{ versions: [{ name: 'v1', storage: true }], validation: holder }, [['v1', false, true, text]]],
  [{ version: 'v1' }, [['v1', true, true, { 'x-kubernetes-preserve-unknown-fields': true }]]],
  [{}, []],
])('reads the versions of %j', (spec, expected) => {
  const versions = versionsOf({ spec } as any);
  expect(versions.map(({ name, served, storage, schema }) => [name, served, storage, schema])).toEqual(expected);
});

it.each([
  ['v1', undefined, true],
  ['v1', true, false],
  ['v1beta1', undefined, false],
  ['v1beta1', false, true],
])('a CRD of %s with preserveUnknownFields %s prunes: %s', (api, preserveUnknownFields, prunes) => {
  const crd = { apiVersion: `apiextensions.k8s.io/${api}`, spec: { version: 'v1', preserveUnknownFields } };
  expect(versionsOf(crd as any)[0].prunes).toBe(prunes);
});
