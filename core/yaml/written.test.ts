import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringifyYaml } from './writer.ts';
import { readWritten } from './written.ts';
import { parseYaml } from './yaml.ts';

test('reads what a CRD holds', () => {
  const schema = {
    description: 'Two lines,\n\n  and an indented one.\n',
    enum: ['', 'yes', 'a: b', 'One\nmore', null, true, -1, 1.5, 2n ** 62n, {}, []],
    'x-kubernetes-validations': [{ message: 'No\nway', rule: 'self != "é"' }, { nested: { $ref: ['--flag'] } }],
  };
  expect(readWritten(stringifyYaml({ spec: { versions: [{ schema }] } }))).toEqual({
    spec: { versions: [{ schema }] },
  });
});

test.each([
  ['a duplicate key', 'a: 1\na: 2\n'],
  ['a key that is no text', 'on: 1\n'],
  ['text that goes on below', 'a: b\n  c: d\n'],
  ['a list where a mapping was', 'a:\n  b: 1\n- c\n'],
  ['a key without a value', 'a:\nb: 1\n'],
  ['a comment', 'a: b # c\n'],
  ['a second document', 'a: 1\n---\nb: 2\n'],
  ['a last line without its end', 'a: 1\nb: 2'],
])('leaves %s to the parser', (_name, text) => {
  expect(readWritten(text)).toBeUndefined();
});

const piece = fc.constantFrom(
  ...'a|b|a|n|1| | |  |\n|\n|\n  |- |-|:|: |#|"|\\|\\u|\t|\u0085|é|{}|...|~|&|*'.split('|'),
  '|',
);
const text = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(''));
const { mapping } = fc.letrec((tie) => ({
  mapping: fc.dictionary(fc.constantFrom('a', 'b', 'c.d/e'), tie('value'), { minKeys: 1, maxKeys: 3 }),
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(
      text,
      fc.integer(),
      fc.tuple(text, text).map((parts) => `a${parts.join('\n')}b`),
    ),
    tie('mapping'),
    fc.array(tie('value'), { maxLength: 2 }),
  ),
}));
const edits = fc.array(fc.tuple(fc.nat(), fc.nat(3), text), { maxLength: 2 });

test('whatever it reads, however the text was edited, the parser reads the same', () => {
  let read = 0;
  const property = fc.property(mapping, edits, (value: any, changes) => {
    let yaml = stringifyYaml(value);
    for (const [place, cut, added] of changes) {
      yaml = yaml.slice(0, place % yaml.length) + added + yaml.slice((place % yaml.length) + cut);
    }
    const found = readWritten(yaml);
    if (!found) return;
    read += 1;
    expect(parseYaml(yaml, 'a.yaml').map((document) => document.value)).toEqual([found]);
  });
  fc.assert(property, { seed: 1, numRuns: process.env.BINDATA_SOAK ? 200_000 : 3000 });
  expect(read).toBeGreaterThan(500);
});
