import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { yamlAfterKey } from '../../test/support/yaml-texts.ts';
import { canonicalJson, parseJson, stringifyJson } from '../json/json.ts';
import { InputError } from '../problems.ts';
import { decodeText } from './text.ts';
import { stringifyYaml } from './writer.ts';
import { parseYaml } from './yaml.ts';

const values = (text) => parseYaml(text, 'in.yaml').map((document) => document.value);
const scalars = (file) => readFileSync(new URL(`../../test/cases/scalars/${file}`, import.meta.url), 'utf8');

describe('reading YAML', () => {
  it('gives what kubectl gives for the values that libraries disagree on', () => {
    expect(canonicalJson(values(scalars('input.yaml'))[0])).toBe(canonicalJson(parseJson(scalars('expected.json'))));
  });

  it('skips empty documents and knows the line of each value', () => {
    const documents = parseYaml('---\n# nothing\n---\na:\n  b:\n  - 1\n  - c: 2\n...\n---\n', 'in.yaml');
    expect(documents.map(({ line, lineOf }) => [line, lineOf(['a', 'b', 1, 'c']), lineOf(['a', 'x'])])).toEqual([
      [4, 7, 5],
    ]);
  });

  it('lets an alias keep its meaning when the anchor name is reused', () => {
    expect(values('a: &x 1\nb: &l [*x]\nc: &x 2\nd: *l')).toEqual([{ a: 1, b: [1], c: 2, d: [1] }]);
  });

  it.each([
    ['args: ["a",\n"b"\n]# comment', { args: ['a', 'b'] }],
    ['a:\n  b: {\n\tc: 1,\nd: 2\n}', { a: { b: { c: 1, d: 2 } } }],
    ["a:\n  b: 'one\n  two\nthree'", { a: { b: 'one two three' } }],
    ['__proto__: {a: 1}', JSON.parse('{"__proto__": {"a": 1}}')],
  ])('reads %j', (text, value) => {
    expect(values(text)).toEqual([value]);
  });

  it.each([
    ['a: {url: https://example.com/?a=b, host: ::1}', { a: { url: 'https://example.com/?a=b', host: '::1' } }],
    ['%YAML 1.2\n--- {a: "\\/"}', { a: '/' }],
    ['a:\n\t\n-\tb\n\t# comment', { a: ['b'] }],
    ['a: &x.y b\u2028c\nd: *x.y', { a: 'b\u2028c', d: 'b\u2028c' }],
  ])('also reads %j, which is YAML 1.2 that kubectl refuses', (text, value) => {
    expect(values(text)).toEqual([value]);
  });

  it('takes the last of duplicate keys where it may warn', () => {
    const warnings = [];
    const [{ value }] = parseYaml('a: {b: 1}\nc: 2\na: {d: 3}\n', 'in.yaml', (warning) => warnings.push(warning));
    expect([value, warnings]).toMatchObject([{ a: { d: 3 }, c: 2 }, [{ line: 3, message: 'duplicate key "a"' }]]);
  });

  it('reports a fault in each document', () => {
    expect(() => values('a: "open\n---\nb: 1\n---\nc: [\n')).toThrow(
      /in.yaml:1: .*closing "[^]*in.yaml:5: .*closing "]"/,
    );
  });

  it('gives values that can be written back, or an error with a line, for any text', () => {
    const texts = fc.tuple(fc.constantFrom('k:', '-', '', '---', '{"a":'), yamlAfterKey, yamlAfterKey);
    const readsOrRefuses = (parts) => {
      try {
        const read = values(parts.join(''));
        expect(values(read.map(stringifyYaml).join('---\n')).map(canonicalJson)).toEqual(read.map(canonicalJson));
      } catch (error) {
        if (!(error instanceof InputError && error.problems[0].line > 0)) throw error;
      }
    };
    fc.assert(fc.property(texts, readsOrRefuses), { seed: 1, numRuns: process.env.BINDATA_SOAK ? 50_000 : 1500 });
  });

  const bomb = Array.from({ length: 12 }, (_, i) => `a${i + 1}: &a${i + 1} [${`*a${i},`.repeat(9)}]`).join('\n');
  it.each([
    ['a: 1\nb: 2\na: 3', /in.yaml:3: duplicate key "a"/],
    ['on: 1\nyes: 2', /in.yaml:2: duplicate key "true"/],
    ['a:\n\tb: 1', /in.yaml:2: .*\n {2}Indent with spaces/],
    ['```yaml\na: 1\n```', /Markdown fence/],
    ['a:\u00a01\nb: 2', /no-break spaces/],
    ['// note\n{"a": 1}', /Remove the \/\/ comments/],
    ['a: *nope', /in.yaml:1: the alias \*nope has no anchor/],
    ['{"a": {}}}', /expected a value, not "}"/],
    ['  a: 1\nb: 2', /in.yaml:2: the rest of this document is ignored/],
    [`a: ${'x'.repeat(9 * 2 ** 20)}`, /a value of more than/],
    ['a: 1\n'.repeat(200_001), /in.yaml:200001: a mapping of more than/],
    ['a: .inf', /not a number that Kubernetes can store/],
    ['a: {{ .Values.a }}', /Template syntax/],
    ['a: &a [*a]', /inside its own anchor/],
    [`a: ${'['.repeat(20_000)}${']'.repeat(20_000)}`, /nested more than 200/],
    [`a0: &a0 x\n${bomb}`, /aliases expand to more than/],
  ])('refuses bad input %#', (text, message) => {
    expect(() => values(text)).toThrow(message);
  });
});

describe('round trips', () => {
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.string({ unit: fc.constantFrom(...'ay01 \n\t:#-._e'.split('')) }),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { depthSize: 'small' },
      text,
      fc.constantFrom(null, true, 1.5, 1e-9, 2n ** 63n - 1n),
      fc.integer(),
      fc.array(tie('value')),
      fc.dictionary(text, tie('value')),
    ),
  }));

  it('keeps every value through YAML and through JSON', () => {
    fc.assert(
      fc.property(value, (original) => {
        expect(canonicalJson(values(stringifyYaml({ original }))[0])).toBe(canonicalJson({ original }));
        expect(canonicalJson(parseJson(stringifyJson(original)))).toBe(canonicalJson(original));
      }),
      { seed: 1, numRuns: 2000 },
    );
  });
});

describe('decoding text', () => {
  it.each([
    Buffer.from('\ufeffé: 1\r\n'),
    Buffer.from('\ufeffé: 1\r\n', 'utf16le'),
    Buffer.from('\ufeffé: 1\r', 'utf16le').swap16(),
  ])('reads encoding %#', (bytes) => {
    expect(decodeText(bytes, 'in.yaml')).toBe('é: 1\n');
  });

  it('names the line of a byte that is not UTF-8', () => {
    expect(() => decodeText(Buffer.from('a: 1\nb: é\n', 'latin1'), 'in.yaml')).toThrow(/in.yaml:2: .*UTF-8/);
  });
});
