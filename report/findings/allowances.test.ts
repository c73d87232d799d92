import { expect, test } from 'vitest';
import { idOf, parseAllowance } from './allowances.ts';

const found = { change: 'field-removed', crd: 'widgets.example.com', version: 'v1', path: 'spec.ports[].name' };

test.each([
  ['field-removed:widgets.example.com/v1/spec.ports[].name', true],
  ['widgets.example.com', true],
  ['widgets.example.com/v1/spec.ports', true],
  ['*.example.com/*/spec.*.name', true],
  ['field-removed:*', true],
  ['type-changed:widgets.example.com', false],
  ['widgets.example', false],
  ['widgets.example.com/v1beta1', false],
  ['widgets.example.com/v1/spec.port', false],
  ['widgets.example.com/v1/spec.ports[].name.first', false],
])('%s accepts it: %s', (entry, accepts) => {
  expect(parseAllowance(entry).accepts(found)).toBe(accepts);
});

test.each([
  found,
  { ...found, path: 'spec.labels.*.a/b:c (d)' },
  { ...found, change: 'version-removed', path: '' },
  { change: 'crd-removed', crd: 'widgets.example.com', path: '' },
])('the id of %j accepts it', (one) => {
  expect(parseAllowance(idOf(one)).accepts(one)).toBe(true);
});

test('a mistyped entry is refused with the way out', () => {
  expect(() => parseAllowance('field-remved:a.b', 'bindata.yaml')).toThrow(/^bindata.yaml: .*\n.*"field-removed"\?/);
  expect(() => parseAllowance('widgets.example.com spec.size')).toThrow('Write [change:]crd[/version[/path]]');
});
