import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { canonicalJson, parseJson, stringifyJson } from '../../core/json/json.ts';
import { stringifyYaml } from '../../core/yaml/writer.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { run, scratch } from '../support/cli.ts';

const SEEDS = Array.from({ length: process.env.BINDATA_SOAK ? 30 : 1 }, (_, i) => i + 1);

/** Pieces of whatever some YAML reader takes for a number, date, boolean or syntax. */
const pieces = (text) => fc.string({ unit: fc.constantFrom(...text.split('|')), minLength: 1, maxLength: 4 });
const SCALAR_PIECES =
  '0|1|7|9|_|.|-|+|e|E|x|0x|0o|0b|f|:|30|y|n|No|on|OFF|true|null|~|=|Ki|m|2001-12-14|T21:59:43Z|9223372036854775807';
const text = fc.oneof(
  pieces(SCALAR_PIECES),
  pieces('a|b c| |\n|\n|\t|\r|#|: |- |"|\'|\\|---|...|{{|$(|&|*|!|%|<<|>|é|\u0085|\u2028'),
  fc.string({ unit: 'binary' }),
);
const number = fc.oneof(
  fc.integer(),
  fc.double({ min: -1e15, max: 1e15, noNaN: true }).map((value) => value + 0),
  fc.bigInt(2n ** 53n, 2n ** 63n - 1n).chain((value) => fc.constantFrom(value, -value)),
);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    text,
    text,
    number,
    fc.constantFrom(null, true, false),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.dictionary(text, tie('value'), { maxKeys: 4 }),
  ),
}));

/** kustomize mangles these on its own way through JSON, however a file writes them: some controls, and the key `<<`. */
const LOST_IN_KUSTOMIZE = /\\u(007f|00[89].|fff[ef])|"<<":/;

const holding = (values) => ({ apiVersion: 'example.com/v1', kind: 'Thing', metadata: { name: 'thing' }, values });

/** What kubectl takes the file to say. It needs no cluster for this. */
async function readByKubectl(input) {
  const { stdout, stderr } = await run('kubectl', ['label', '--local', '--output=json', '--filename=-', 'read=yes'], {
    input,
  });
  expect(stderr).toBe('');
  return (parseJson(stdout) as any).values;
}

const each = (values) => values.map(canonicalJson);

describe.each(SEEDS)('with seed %i', (seed) => {
  const values = fc.sample(value, { seed, numRuns: 2000 });

  it('kubectl reads our YAML as the values that we wrote', async () => {
    expect(each(await readByKubectl(stringifyYaml(holding(values))))).toEqual(each(values));
  });

  it('kubectl reads our JSON as the values that we wrote, also as YAML, as the API server does', async () => {
    const json = stringifyJson(holding(values));
    expect(each(await readByKubectl(json))).toEqual(each(values));
    expect(each(await readByKubectl(`# YAML\n${json}`))).toEqual(each(values));
  });

  it('our YAML means the same after kustomize', async () => {
    const carried = values.filter((one) => !LOST_IN_KUSTOMIZE.test(stringifyJson(one)));
    const folder = scratch({
      'kustomization.yaml': 'resources: [thing.yaml]\n',
      'thing.yaml': stringifyYaml(holding(carried)),
    });
    const { stdout, stderr } = await run('kustomize', ['build', folder]);
    expect(stderr).toBe('');
    expect(each(await readByKubectl(stdout))).toEqual(each(carried));
  });

  it('we read unquoted scalars as kubectl does', async () => {
    const words = fc
      .sample(pieces(SCALAR_PIECES), { seed, numRuns: 5000 })
      .filter((word) => word !== '-' && !word.endsWith(':'));
    const input = `apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: thing}\nvalues:\n${words.map((word) => `- ${word}\n`).join('')}`;
    // Past 64 signed bits kubectl goes on with a float, where we keep the digits.
    const labelled = (read) =>
      read.map(
        (one, i) => `${words[i]} is ${typeof one === 'bigint' && one >= 2n ** 63n ? Number(one) : canonicalJson(one)}`,
      );
    expect(labelled((parseYaml(input, 'in.yaml')[0].value as any).values)).toEqual(
      labelled(await readByKubectl(input)),
    );
  });
});
