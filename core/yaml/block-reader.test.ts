import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { hasShared, SHARED } from '../../test/support/shared.ts';
import { stringifyJson } from '../json/json.ts';
import { readBlockYaml } from './block-reader.ts';
import { parseAnyYaml } from './yaml.ts';

const RUNS = process.env.BINDATA_SOAK ? 100_000 : 3000;

/** Whether the block reader took the text on. If it did, it must agree with the full parser. */
function agrees(text) {
  const quick = readBlockYaml(text);
  if (!quick) return false;
  const full = parseAnyYaml(text, 'in.yaml').map(({ value, line }) => ({ line, value }));
  expect(stringifyJson(quick), text.slice(0, 500)).toBe(stringifyJson(full));
  return true;
}

function shareTaken(texts) {
  let taken = 0;
  fc.assert(
    fc.property(texts, (text) => void (taken += Number(agrees(text)))),
    { seed: 1, numRuns: RUNS },
  );
  return taken / RUNS;
}

describe('the block reader', () => {
  it('reads each style of scalar', () => {
    const text = `---\na: one\n  two\nb: 'it''s\n\n  so'\nc: "x\\\n  \\ y\\n"\nd: |\n  p\n\n   q\ne:\n- - 1\n- f: {}\n  g:\n`;
    expect(readBlockYaml(text)).toEqual([
      { line: 2, value: { a: 'one two', b: "it's\nso", c: 'x y\n', d: 'p\n\n q\n', e: [[1], { f: {}, g: null }] } },
    ]);
  });

  it.each([
    'a: 1\na: 2\n',
    'a: &x 1\n',
    'a: b: c\n',
    'a:\n  b: 1\n c: 2\n',
    'a:\n\tb: 1\n',
    'a: "open\n',
    '__proto__: 1\n',
  ])('leaves %j to the full parser', (text) => {
    expect(readBlockYaml(text)).toBeUndefined();
  });

  it('agrees with the full parser on lines put together at random', () => {
    const indent = fc.constantFrom('', '', '', ' ', '  ', '  ', '  ', '    ');
    const head = fc.constantFrom('', '', '', 'a: ', 'b: ', 'c:', 'd:', '"e": ', '- ', '-', '- f: ', '- - ', '-   g:');
    const word = fc.constantFrom(
      ...`x|x|y z|1|no|'|'|"|"|''|\\|\\n|\\u00e9| | |#| #|:|-|\t|{}|[]|\u00a0|---|...|?|*`.split('|'),
      '|',
      '|-',
    );
    const line = fc.tuple(indent, head, fc.string({ unit: word, maxLength: 2 })).map((parts) => parts.join(''));
    const start = fc.constantFrom('k:', 'k: x', 'k: |', 'k: "x', "k: 'x", 'k:\n- l: |-');
    const texts = fc.tuple(start, fc.array(line, { maxLength: 4 })).map((lines) => `${lines.flat().join('\n')}\n`);
    expect(shareTaken(texts)).toBeGreaterThan(0.05);
  });

  it('agrees with the full parser on what a library writes, folded at any width', () => {
    const text = fc.string({
      unit: fc.constantFrom('word', 'a', ' ', ' ', '\n', ': ', ' #', "'", '"', '\\', 'é', '-'),
    });
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        text,
        fc.array(tie('value'), { maxLength: 3 }),
        fc.record({ a: tie('value'), b: text }),
      ),
    }));
    const style = fc.record({
      lineWidth: fc.integer({ min: 5, max: 30 }),
      indentSeq: fc.boolean(),
      defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_SINGLE', 'QUOTE_DOUBLE', 'BLOCK_LITERAL'),
    });
    const fixed = { minContentWidth: 0, doubleQuotedMinMultiLineLength: 5, defaultKeyType: 'PLAIN' };
    const texts = fc.tuple(value, style).map(([key, options]) => stringify({ key }, { ...options, ...fixed }));
    expect(shareTaken(texts)).toBeGreaterThan(0.3);
  });

  it.skipIf(!hasShared)('agrees with the full parser on real manifests, and takes nearly all of them', () => {
    const folders = ['openstack/new', ...(process.env.BINDATA_SOAK ? ['olm', 'plain', 'kustomize'] : [])];
    const files = folders.flatMap((folder) =>
      readdirSync(join(SHARED, 'corpus', folder), { recursive: true }).map((file) =>
        join(SHARED, 'corpus', folder, file),
      ),
    );
    const taken = files.filter((file) => file.endsWith('.yaml')).map((file) => agrees(readFileSync(file, 'utf8')));
    expect(taken.filter(Boolean).length / taken.length).toBeGreaterThan(0.9);
  });
});
