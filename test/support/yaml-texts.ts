import fc from 'fast-check';
import { stringify } from 'yaml';

const oneOf = (words: string) => fc.constantFrom(...words.split('¦'));

const indent = oneOf('¦ ¦  ¦  ¦  ¦   ¦    ¦    ¦\t¦  \t');
const head = oneOf(
  '¦¦¦a: ¦b: ¦c:¦d:¦"e": ¦\'f\' : ¦- ¦-¦- g: ¦- - ¦-   h:¦? ¦: ¦&k i: ¦<<: ¦*m : ¦!!str 1: ¦1e6: ¦0.10: ',
);
const word = oneOf(
  "x¦x¦y z¦1¦no¦'¦'¦\"¦\"¦''¦\\¦\\n¦\\u00e9¦\\x41¦\\ ¦\\'¦ ¦ ¦#¦ #¦:¦: ¦-¦\t¦{}¦[]¦[¦]¦{¦}¦,¦, ¦?¦\u00a0¦\u0085¦\u2028¦..." +
    '¦|¦|-¦|+¦|2¦>¦>-¦>+1¦&a ¦&m¦*a¦*m¦!!str ¦!!int ¦! ¦!x ¦%¦@¦~',
);
const line = fc.tuple(indent, head, fc.string({ unit: word, maxLength: 3 })).map((parts) => parts.join(''));
const opening = oneOf('¦¦¦ x¦ |¦ >¦ |+¦ >2-¦ &a¦\n- l: |-¦\n  l:¦\n  - x');
const enclosing = fc.constantFrom([' "', '"'], [" '", "'"], [' [', ']'], [' {', '}'], [' [{a: ', '}]']);
const lines = fc.array(line, { maxLength: 3 }).map((all) => all.map((one) => `\n${one}`).join(''));

const flowWord = oneOf('a¦b¦c d¦1¦"q"¦\'s\'¦, ¦, ¦,¦: ¦: ¦:¦? ¦\n¦\n ¦\n\t¦ ¦ #c\n¦#c\n¦[x]¦{k: v}¦-¦&a ¦*m¦!!str ');

const text = fc.string({ unit: oneOf('word¦a¦ ¦ ¦\n¦\n¦\t¦: ¦ #¦\'¦"¦\\¦é¦-¦1¦\u2028') });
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
  collectionStyle: fc.constantFrom('block', 'block', 'flow'),
  defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_SINGLE', 'QUOTE_DOUBLE', 'BLOCK_LITERAL', 'BLOCK_FOLDED'),
});
const FIXED_STYLE = { minContentWidth: 0, doubleQuotedMinMultiLineLength: 5, defaultKeyType: 'PLAIN' } as const;
const written = fc
  .tuple(value, style)
  .map(([one, options]) => `\n${stringify(one, { ...options, ...FIXED_STYLE })}`.replaceAll('\n', '\n  '));

const withSlip = fc
  .tuple(written, fc.nat(), fc.nat(2), fc.oneof(word, oneOf('¦\n')))
  .map(([whole, seed, cut, added]) => {
    const at = seed % whole.length;
    return whole.slice(0, at) + added + whole.slice(at + cut);
  });

/** What may follow the colon of a key in the first column: YAML as libraries write it, and as people mistype it. */
export const yamlAfterKey = fc.oneof(
  fc.tuple(opening, lines).map((parts) => parts.join('')),
  fc.tuple(enclosing, lines).map(([[open, close], inner]) => open + inner + close),
  fc
    .tuple(enclosing, fc.string({ unit: flowWord, maxLength: 7 }))
    .map(([[open, close], inner]) => open + inner + close),
  written,
  withSlip,
);
