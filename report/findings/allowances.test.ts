import { expect, test } from 'vitest';
import { crd, object, reportOf, text } from '../../test/support/report.ts';
import { renderMarkdown } from '../formats/markdown.ts';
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

const accepted = (fields, entry) =>
  reportOf([crd(fields)], [crd({})], { allow: [`widgets.example.com/v1/${entry}`] })
    .breaks.filter(({ allowed }) => allowed)
    .map(({ path }) => path);
const [SIBLINGS, NESTED] = [{ tls: text() }, { tls: object({ key: text() }) }].map((rest) => ({
  ...rest,
  'tls.key': text(),
}));

test.each([
  ['spec.tls', SIBLINGS, ['spec.tls']],
  ['spec.tls', { 'tls.key': text() }, []],
  ['spec.tls\\.key', SIBLINGS, ['spec.tls\\.key']],
  ['spec.tls\\.key', NESTED, ['spec.tls\\.key']],
  ['spec.tls.key', SIBLINGS, ['spec.tls\\.key']],
  ['spec.tls.key', NESTED, []],
  ['spec.tls.*', SIBLINGS, ['spec.tls\\.key']],
  ['spec.tls.*', NESTED, []],
  ['spec.*', SIBLINGS, ['spec.tls', 'spec.tls\\.key']],
  ['spec.a.b.c', { 'a.b.c': text(), a: object({ 'b.c': text() }) }, []],
  ['spec.a', { 'a[]': text() }, []],
  ['spec.a[]', { 'a[]': text() }, ['spec.a\\[\\]']],
  ['spec.\\*', { '*': text(), a: text() }, ['spec.\\*']],
  ['spec.a\\b', { 'a\\b': text() }, ['spec.a\\\\b']],
  ['spec.a\\\\b', { 'a\\b': text() }, ['spec.a\\\\b']],
])('when the fields go, %s among %j accepts %j', (entry, fields, paths) => {
  expect(accepted(fields, entry)).toEqual(paths);
});

test('a table shows a name with a dot whole, and the entry that accepts it', () => {
  const page = renderMarkdown(reportOf([crd({ 'tls.key': text() })], [crd({})]));
  expect(page).toContain('| `tls.key` | `widgets.example.com/v1/spec` |');
  expect(page).toContain('as in `field-removed:widgets.example.com/v1/spec.tls\\.key`');
});
