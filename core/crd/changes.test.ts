import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { hasShared, SHARED } from '../../test/support/shared.ts';
import { compareCrds } from './changes.ts';
import { parseYaml } from '../yaml/yaml.ts';

const object = (properties, rest = {}) => ({ type: 'object', properties, ...rest });
const text = (rest = {}) => ({ type: 'string', ...rest });
const integer = (rest = {}) => ({ type: 'integer', ...rest });
const list = (items, rest = {}) => ({ type: 'array', items, ...rest });
const map = (values) => ({ type: 'object', additionalProperties: values });
const KEEP = { 'x-kubernetes-preserve-unknown-fields': true };
const rules = (...all) => ({ 'x-kubernetes-validations': all.map((rule) => ({ rule })) });

const version = (name, spec, rest = {}) => ({
  name,
  served: true,
  storage: true,
  schema: { openAPIV3Schema: object({ spec }) },
  ...rest,
});
const crd = (versions, rest = {}) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.com' },
  spec: { scope: 'Namespaced', names: { kind: 'Widget' }, versions, ...rest },
});
const summary = (before, after) => compareCrds(before, after).map((b) => `${b.severity} ${b.change} ${b.path}`.trim());
const ofSpec = (before, after) => summary(crd([version('v1', before)]), crd([version('v1', after)]));

describe('a change to a field', () => {
  test.each([
    [object({ a: object({ b: text(), c: text() }) }), object({}), 'data-loss field-removed spec.a'],
    [list(object({ a: text() })), list(object({})), 'data-loss field-removed spec[].a'],
    [map(text()), map(integer()), 'data-loss type-changed spec.*'],
    [object({ constructor: text() }), object({}), 'data-loss field-removed spec.constructor'],
    [object({}, KEEP), object({ a: text() }), 'data-loss unknown-fields-changed spec'],
    [map(text()), object({ a: text() }), 'data-loss unknown-fields-changed spec'],
    [object({}, KEEP), object({ a: text() }, KEEP), 'data-loss type-changed spec.a'],
    [object({}, KEEP), object({ a: object({}, KEEP) }, KEEP), 'breaking type-changed spec.a'],
    [object({}, KEEP), object({ a: KEEP }, KEEP), 'breaking nullable-changed spec.a'],
    [list(object({}), KEEP), list(object({})), 'data-loss unknown-fields-changed spec[]'],
    [list(list(object({})), KEEP), list(list(object({}))), 'data-loss unknown-fields-changed spec[][]'],
    [object({}, KEEP), map(true), 'data-loss unknown-fields-changed spec.*'],
    [object({ a: object({ b: text() }) }), map(true), 'data-loss field-removed spec.a.b'],
    [object({ 'a.b': text() }), object({}), 'data-loss field-removed spec.a\\.b'],
    [object({ a: text({ default: 'x' }) }), object({}, KEEP), 'behaviour default-changed spec.a'],
    [
      object({}, { maxProperties: 1 }),
      object({ a: text({ default: 'x' }) }, { maxProperties: 1 }),
      'breaking default-changed spec.a',
    ],
    [
      text({ format: 'byte', ...rules('size(self) < 4') }),
      text(rules('size(self) < 4')),
      'breaking format-changed spec',
    ],
    [text(rules("self != 'a b'")), text(rules("self != 'a  b'")), 'breaking rule-added spec'],
    [integer(), integer({ multipleOf: 0.5 }), 'breaking bound-tightened spec'],
    [integer({ minimum: 1.5 }), integer({ minimum: 1.25, exclusiveMinimum: true }), 'breaking bound-tightened spec'],
    [{ type: 'number' }, integer(), 'breaking type-changed spec'],
    [object({}), object({ a: text() }, { required: ['a'] }), 'breaking required-added spec.a'],
    [integer({ maximum: 5 }), integer({ maximum: 5, exclusiveMaximum: true }), 'breaking bound-tightened spec'],
    [integer(), integer({ minimum: 0 }), 'breaking bound-tightened spec'],
    [integer({ multipleOf: 2 }), integer({ multipleOf: 4 }), 'breaking bound-tightened spec'],
    [integer({ format: 'int64' }), integer({ format: 'int32' }), 'breaking format-changed spec'],
    [list(text()), list(text(), { 'x-kubernetes-list-type': 'set' }), 'breaking list-type-changed spec'],
    [list(text(), { 'x-kubernetes-list-type': 'set' }), list(text()), 'behaviour list-type-changed spec'],
    [object({}), object({}, { 'x-kubernetes-map-type': 'atomic' }), 'behaviour map-type-changed spec'],
    [text(rules('a')), text(rules('a', 'self == oldSelf')), 'breaking rule-added spec'],
    [object({}), object({}, { oneOf: [{ required: ['a'] }] }), 'breaking rule-added spec'],
    [integer({ default: 0 }), integer(), 'behaviour default-changed spec'],
  ])('%j to %j is %s', (before, after, expected) => {
    expect(ofSpec(before, after)).toEqual([expected]);
  });

  test.each([
    ['a new description', text({ description: 'a' }), text({ description: 'b' })],
    ['a loosened bound', integer({ minimum: 2, maximum: 5 }), integer({ minimum: 1 })],
    ['a bound that always held', text(), text({ minLength: 0 })],
    ['a wider type', integer(), { 'x-kubernetes-int-or-string': true, anyOf: [integer(), text()] }],
    ['a wider format', integer({ format: 'int32' }), integer({ format: 'int64' })],
    [
      'a new optional object with required members',
      object({}),
      object({ a: object({ b: text() }, { required: ['b'] }) }),
    ],
    ['a new required field with a default', object({}), object({ a: text({ default: 'x' }) }, { required: ['a'] })],
    ['a field that is still kept as unknown', object({ a: text({ maxLength: 1 }) }), object({}, KEEP)],
    ['a field that its list still keeps', list(object({ a: text() })), list(object({}), KEEP)],
    ['fields that become a map', object({ a: text() }), map(text())],
    ['a list type that is only spelled out', list(text()), list(text(), { 'x-kubernetes-list-type': 'atomic' })],
    ['a rewrapped or removed rule', text(rules('a &&\n b', 'c')), text(rules('a && b'))],
  ])('%s harms nobody', (_name, before, after) => {
    expect(ofSpec(before, after)).toEqual([]);
  });
});

describe('an embedded resource', () => {
  const EMBEDDED = { 'x-kubernetes-embedded-resource': true };

  test('that becomes a plain object loses what was implied', () => {
    expect(ofSpec(object({ a: text() }, EMBEDDED), object({ a: text(), kind: text() }))).toEqual([
      'data-loss field-removed spec.apiVersion',
      'data-loss field-removed spec.metadata',
    ]);
  });

  test('that was a plain object needs a kind, and loses what is not ObjectMeta', () => {
    const fields = { metadata: object({ name: text(), owner: text() }) };
    expect(ofSpec(object(fields), object(fields, EMBEDDED))).toEqual([
      'breaking required-added spec',
      'data-loss field-removed spec.metadata.owner',
    ]);
  });
});

describe('a CRD from the v1beta1 era', () => {
  const spec = object({ a: object({ b: text() }) });
  const legacy = (schema) => crd([version('v1', schema)], { preserveUnknownFields: true });

  test('loses unknown fields once it prunes, which is one break', () => {
    expect(summary(legacy(spec), crd([version('v1', spec)]))).toEqual(['data-loss unknown-fields-changed']);
  });

  test('loses nothing while it does not prune, or if its schema preserves everything', () => {
    expect(summary(legacy(spec), legacy(object({})))).toEqual([]);
    const open = version('v1', spec, { schema: { openAPIV3Schema: object({}, KEEP) } });
    expect(summary(legacy(spec), crd([open]))).toEqual([]);
  });
});

describe('a change to the versions', () => {
  const full = object({ a: text(), b: text() });
  const slim = object({ a: text() });
  const notStored = { storage: false };
  const webhook = { conversion: { strategy: 'Webhook' } };

  test('removing a version loses data only if it was the storage version', () => {
    const both = crd([version('v1', full, notStored), version('v2', full)]);
    expect(summary(both, crd([version('v2', full)]))).toEqual(['breaking version-removed']);
    expect(summary(both, crd([version('v1', full)]))).toEqual(['data-loss version-removed']);
  });

  test('a version that was already retired can go', () => {
    const retired = crd([version('v1', full, { served: false, storage: false }), version('v2', full)]);
    expect(summary(retired, crd([version('v2', full)]))).toEqual([]);
  });

  test('resources that are still stored in a retired version are read through its schema', () => {
    const retired = (spec) => crd([version('v1', spec, { served: false, storage: false }), version('v2', full)]);
    const stored = { ...retired(full), status: { storedVersions: ['v1', 'v2'] } };
    expect(summary(retired(full), retired(slim))).toEqual([]);
    expect(summary(stored, retired(slim))).toEqual(['data-loss field-removed spec.b']);
  });

  test('a difference between versions that the base already had is no break', () => {
    const both = crd([version('v1', full, notStored), version('v2', slim)]);
    expect(summary(both, structuredClone(both))).toEqual([]);
  });

  test('storing in a version that lacks a field loses it, unless a webhook converts', () => {
    const versions = [version('v1', full, notStored), version('v2', slim)];
    expect(summary(crd([version('v1', full)]), crd(versions))).toEqual(['data-loss field-removed spec.b']);
    expect(summary(crd([version('v1', full)]), crd(versions, webhook))).toEqual([]);
    expect(summary(crd(versions, webhook), crd(versions))).toEqual(['data-loss field-removed spec.b']);
    expect(summary(crd(versions, webhook), crd(versions.slice(1)))).toEqual(['breaking version-removed']);
  });

  test('a removed subresource or a new kind is a break', () => {
    const before = crd([version('v1', full, { subresources: { status: {} } })]);
    expect(summary(before, crd([version('v1', full)], { names: { kind: 'Gadget' } }))).toEqual([
      'data-loss kind-changed',
      'breaking subresource-removed',
    ]);
  });
});

describe.skipIf(!hasShared)("crdify's pairs", () => {
  const folder = `${SHARED}/corpus/crd-changes`;
  const fourBounds = ['config', 'containerPorts', 'name', 'size'].map(
    (name) => `breaking bound-tightened spec.${name}`,
  );
  const verdicts = {
    defaultvaluechanged: ['behaviour default-changed spec.mode'],
    defaultvaluenetnew: ['behaviour default-changed spec.mode'],
    defaultvalueremoved: ['behaviour default-changed spec.mode'],
    descriptionchanged: [],
    enumnetnew: ['breaking enum-narrowed spec.mode'],
    enumvalueadded: [],
    enumvalueremoved: ['breaking enum-narrowed spec.mode'],
    existingfieldremoved: ['data-loss field-removed spec.mode'],
    maxnetnew: fourBounds,
    maxvaluedecreased: fourBounds,
    minnetnew: fourBounds,
    minvalueincreased: fourBounds,
    multipleincompatible: [
      'behaviour required-added spec.mode',
      'breaking bound-tightened spec.size',
      'data-loss scope-changed',
    ],
    nullableadded: ['behaviour nullable-changed spec.code'],
    nullableremoved: ['breaking nullable-changed spec.code'],
    patternadded: ['breaking pattern-changed spec.code'],
    patternchanged: ['breaking pattern-changed spec.code'],
    patternremoved: [],
    requiredfieldadded: ['behaviour required-added spec.mode'],
    scopechanged: ['data-loss scope-changed'],
    typechanged: ['data-loss type-changed spec.containerPort'],
    validchanges: [],
  };
  const differsOnPurpose = {
    descriptionchanged: 'The API server never reads a description.',
    enumvalueadded: 'Every value that was accepted still is.',
    patternremoved: 'Every value that matched is still accepted.',
  };

  test('all have a verdict', () => {
    expect(readdirSync(folder).toSorted()).toEqual(Object.keys(verdicts));
  });

  test.each(Object.entries(verdicts))('%s', (name, expected) => {
    const read = (file) => parseYaml(readFileSync(`${folder}/${name}/${file}`, 'utf8'), file)[0].value;
    expect(summary(read('a.yaml'), read('b.yaml')).toSorted()).toEqual(expected);
    const crdifyObjects = Object.keys(read('expected.json')).length > 0;
    expect(crdifyObjects !== expected.length > 0, differsOnPurpose[name]).toBe(name in differsOnPurpose);
  });
});
