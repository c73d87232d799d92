import { expect, it } from 'vitest';
import { schemaViolations } from './violations.ts';

const text = { type: 'string' };
const object = (properties: object, more = {}) => ({ type: 'object', properties, ...more });
const list = (items: object, more = {}) => ({ type: 'array', items, ...more });
const rule = (expression: string) => ({ 'x-kubernetes-validations': [{ rule: expression }] });
const range = object({ min: { type: 'integer' }, max: { type: 'integer' } });

it.each<[string, any, any, any, string[]]>([
  ['an unused field goes', { a: 'x' }, object({ a: text, b: text }), object({ a: text }), []],
  ['a field in a list goes', [{ a: 'x' }], list(object({ a: text })), list(object({})), ['spec[].a would be dropped']],
  [
    'unknown fields are no longer kept',
    { a: 1 },
    { 'x-kubernetes-preserve-unknown-fields': true },
    object({}),
    ['spec.a would be dropped'],
  ],
  ['a field becomes a map value', { a: 'x' }, object({ a: text }), object({}, { additionalProperties: text }), []],
  ['the type changes', 'x', text, { type: 'integer' }, ['spec would be refused: it must be integer']],
  ['the type widens', 'x', text, { 'x-kubernetes-int-or-string': true }, []],
  ['an enum keeps the value', 'x', text, { ...text, enum: ['x'] }, []],
  [
    'an enum loses the value',
    'x',
    text,
    { ...text, enum: ['y'] },
    ['spec would be refused: it must be equal to one of the allowed values'],
  ],
  [
    'a bound becomes exclusive',
    5,
    { type: 'integer' },
    { type: 'integer', maximum: 5, exclusiveMaximum: true },
    ['spec would be refused: it must be < 5'],
  ],
  ['a 64-bit value meets a bound', 2n ** 60n, { type: 'integer' }, { type: 'integer', minimum: 0 }, []],
  ['the value was invalid already', 'xxx', { ...text, maxLength: 2 }, { ...text, maxLength: 1 }, []],
  [
    'a field becomes required',
    {},
    object({ a: text }),
    object({ a: text }, { required: ['a'] }),
    ['spec.a would be required'],
  ],
  ['a required field has a default', {}, object({}), object({ a: { ...text, default: 'x' } }, { required: ['a'] }), []],
  [
    'a list becomes a set',
    ['x', 'x'],
    list(text),
    list(text, { 'x-kubernetes-list-type': 'set' }),
    ['spec would be refused: it has duplicates'],
  ],
  ['a new rule holds', { min: 1, max: 2 }, range, { ...range, ...rule('self.min + 1 <= self.max') }, []],
  [
    'a new rule fails',
    { min: 2, max: 2 },
    range,
    { ...range, ...rule('self.min + 1 <= self.max') },
    ['spec would fail the rule self.min + 1 <= self.max'],
  ],
  ['a new rule is about changes', 'x', text, { ...text, ...rule('self != oldSelf') }, []],
])('when %s', (_case, value, before, after, expected) => {
  const found = schemaViolations(
    { metadata: { name: 'a' }, spec: value },
    object({ spec: before }),
    object({ spec: after }),
  );
  expect(found.map(({ path, fate }) => `${path} ${fate}`)).toEqual(expected);
});

it.each([
  ['(?i)^abc$', 'aBC', 'abd'],
  ['^\\pL+$', 'Größe', 'pL1'],
  ['^[[:alpha:]]+$', 'word', 'a]'],
  ['^\\Qa.b\\E\\z', 'a.b', 'axb'],
  ['^.$', '😀', 'ab'],
  ['b+', 'abba', 'aa'],
])('reads the pattern %s as Go does', (pattern, accepted, refused) => {
  const found = (value: string) => schemaViolations(value, text, { ...text, pattern }, 'spec');
  expect(found(accepted)).toEqual([]);
  expect(found(refused)).toEqual([{ path: 'spec', fate: `would be refused: it must match pattern "${pattern}"` }]);

  const expression = `self.matches(${JSON.stringify(pattern)})`;
  const broken = (value: string) => schemaViolations(value, text, { ...text, ...rule(expression) }, 'spec');
  expect([broken(accepted), broken(refused)]).toEqual([
    [],
    [{ path: 'spec', fate: `would fail the rule ${expression}` }],
  ]);
});

it('holds no pattern against a resource that Go cannot compile', () => {
  expect(schemaViolations('a', text, { ...text, pattern: '(?=b)' }, 'spec')).toEqual([]);
});
