import { describe, expect, it } from 'vitest';
import { dataChecksOf } from './data-check.ts';

const text = { type: 'string' };
const integer = { type: 'integer' };
const KEEP = { 'x-kubernetes-preserve-unknown-fields': true };
const object = (properties: object, more = {}) => ({ type: 'object', properties, ...more });
const list = (items: object, more = {}) => ({ type: 'array', items, ...more });
const rule = (expression: string, more = {}) => ({ 'x-kubernetes-validations': [{ rule: expression, ...more }] });
const range = object({ min: integer, max: integer });

const version = (name: string, spec: object, more = {}) => ({
  name,
  served: true,
  storage: true,
  schema: { openAPIV3Schema: object({ spec }) },
  ...more,
});
const crd = (versions: object[], more = {}): any => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  spec: { group: 'example.com', names: { kind: 'Widget' }, versions, ...more },
});

function inspected(live: any, next: any, spec: any): string[] {
  return dataChecksOf(live, next).flatMap(({ kind, inspect }) => {
    const found = inspect({ ...kind!, metadata: { name: 'a' }, spec });
    return Object.entries(found).flatMap(([sort, sentences]) => sentences.map((sentence) => `${sort}: ${sentence}`));
  });
}

it.each<[string, any, any, any, string[]]>([
  ['an unused field goes', { a: 'x' }, object({ a: text, b: text }), object({ a: text }), []],
  [
    'a field in a list goes',
    [{ a: 'x' }, { a: 'y' }],
    list(object({ a: text })),
    list(object({})),
    ['losses: spec[].a would be dropped'],
  ],
  [
    'a list stops preserving',
    [{ 'a.b': 1 }],
    list(object({}), KEEP),
    list(object({})),
    ['losses: spec[].a\\.b would be dropped'],
  ],
  [
    'a null is no longer kept',
    { a: null },
    object({}, KEEP),
    object({ a: text }, KEEP),
    ['losses: spec.a would be dropped'],
  ],
  ['the type changes', 'x', text, integer, ['refusals: spec would be refused: it must be integer']],
  ['an enum keeps the value', 'x', text, { ...text, enum: ['x'] }, []],
  [
    'a bound becomes exclusive',
    5,
    integer,
    { ...integer, maximum: 5, exclusiveMaximum: true },
    ['refusals: spec would be refused: it must be < 5'],
  ],
  ['the value was too long already', 'xxx', { ...text, maxLength: 2 }, { ...text, maxLength: 1 }, []],
  [
    'a value that was too long also fails a new pattern',
    'xxx',
    { ...text, maxLength: 2 },
    { ...text, maxLength: 2, pattern: '^[[:digit:]]' },
    ['refusals: spec would be refused: it must match pattern "^[[:digit:]]"'],
  ],
  [
    'a field becomes required',
    {},
    object({ a: text }),
    object({ a: text }, { required: ['a'] }),
    ['refusals: spec.a would be required'],
  ],
  [
    'a required field has a default',
    {},
    object({ a: text }),
    object({ a: { ...text, default: 'x' } }, { required: ['a'] }),
    [],
  ],
  [
    'a list becomes a set',
    ['x', 'x'],
    list(text),
    list(text, { 'x-kubernetes-list-type': 'set' }),
    ['refusals: spec would be refused: it must have no duplicates'],
  ],
  [
    'a new default fails an old rule',
    { min: 2 },
    { ...range, ...rule('!has(self.max) || self.min <= self.max') },
    object({ min: integer, max: { ...integer, default: 1 } }, rule('!has(self.max) || self.min <= self.max')),
    ['refusals: spec would fail the rule !has(self.max) || self.min <= self.max'],
  ],
  [
    'a new rule reads a field that is absent',
    {},
    range,
    { ...range, ...rule('self.min > 0') },
    ['refusals: spec would fail the rule self.min > 0'],
  ],
  ['a field becomes immutable', 'x', text, { ...text, ...rule('self == oldSelf') }, []],
  [
    'a field must change at every write',
    1,
    integer,
    { ...integer, ...rule('self > oldSelf') },
    ['refusals: spec would fail the rule self > oldSelf'],
  ],
  [
    'a rule spares what exists',
    'x',
    text,
    { ...text, ...rule("oldSelf.hasValue() || self == 'y'", { optionalOldSelf: true }) },
    [],
  ],
  [
    'a rule and a pattern cannot be decided, and a bound can',
    'xx',
    text,
    { ...text, maxLength: 1, pattern: '(?=x)', ...rule('self.isNovel()') },
    [
      'refusals: spec would be refused: it must have at most 1 characters',
      'undecided: spec may be refused: it must match pattern "(?=x)"',
      'undecided: spec may fail the rule self.isNovel(), as bindata does not know the function isNovel',
    ],
  ],
  [
    'a rule that cannot be decided stays',
    'x',
    { ...text, ...rule('self.isNovel()') },
    { ...text, maxLength: 1, ...rule('self.isNovel()') },
    [],
  ],
  [
    'a default changes',
    { a: 1, b: 3 },
    object({ a: { ...integer, default: 1 }, b: { ...integer, default: 1 } }),
    object({ a: { ...integer, default: 2 }, b: { ...integer, default: 2 } }),
    ['undecided: spec.a holds a default that changes, and changes with it if it was never stored'],
  ],
])('when %s', (_case, value, before, after, expected) => {
  expect(inspected(crd([version('v1', before)]), crd([version('v1', after)]), value)).toEqual(expected);
});

describe('among versions', () => {
  const [full, slim] = [object({ a: text, b: text }), object({ a: text })];
  const value = { a: 'x', b: 'y' };
  const DROPPED = ['losses: spec.b would be dropped'];

  it('a CRD from the v1beta1 era starts to prune', () => {
    const versions = [version('v1', slim)];
    expect(inspected(crd(versions, { preserveUnknownFields: true }), crd(versions), value)).toEqual(DROPPED);
  });

  it('a resource has to fit a new storage version, unless a webhook converts it', () => {
    const [live, versions] = [crd([version('v1', full)]), [version('v2', slim)]];
    expect(inspected(live, crd(versions), value)).toEqual(DROPPED);
    expect(inspected(live, crd(versions, { conversion: { strategy: 'Webhook' } }), value)).toEqual([]);
  });

  it('a webhook that ends has converted the version that goes with it, but not one that stays', () => {
    const stored = version('v2', slim);
    const versions = [version('v1', full, { storage: false }), stored];
    const live = crd(versions, { conversion: { strategy: 'Webhook' } });
    expect([inspected(live, crd([stored]), value), inspected(live, crd(versions), value)]).toEqual([[], DROPPED]);
  });

  it('a version that was only served can go, whatever it did not show', () => {
    const stored = version('v2', { ...full, required: ['b'] });
    expect(dataChecksOf(crd([version('v1', slim, { storage: false }), stored]), crd([stored]))).toEqual([]);
  });

  it('a field that no served version shows may not go unseen', () => {
    const hidden = (spec) => crd([version('v1', spec, { served: false }), version('v2', slim, { storage: false })]);
    expect(inspected(hidden(full), hidden(slim), {})).toEqual([
      'losses: spec.b cannot be read while v1 is not served, and may be dropped',
    ]);
    expect(inspected(hidden(full), hidden(object({ b: text })), {})).toEqual([]);
  });
});
