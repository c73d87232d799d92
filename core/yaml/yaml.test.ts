import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { canonicalJson, parseJson, stringifyJson } from '../json/json.ts';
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

  const bomb = Array.from({ length: 12 }, (_, i) => `a${i + 1}: &a${i + 1} [${`*a${i},`.repeat(9)}]`).join('\n');
  it.each([
    ['a: 1\nb: 2\na: 3', /in.yaml:3: duplicate key "a"/],
    ['on: 1\nyes: 2', /in.yaml:2: duplicate key "true"/],
    ['a:\n\tb: 1', /in.yaml:2: .*\n {2}Indent with spaces/],
    ['```yaml\na: 1\n```', /Markdown fence/],
    ['a:\u00a01\nb: 2', /no-break spaces/],
    ['// note\n{"a": 1}', /Remove the \/\/ comments/],
    ['a: *nope', /in.yaml:1: the alias \*nope has no anchor/],
    ['a: .inf', /not a number that Kubernetes can store/],
    ['a: {{ .Values.a }}', /Template syntax/],
    ['a: &a [*a]', /nested more than 200/],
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
