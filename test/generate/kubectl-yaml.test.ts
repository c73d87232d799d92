import fc from 'fast-check';
import { expect, it } from 'vitest';
import { canonicalJson, parseJson } from '../../core/json/json.ts';
import { parseDocuments } from '../../io/documents.ts';
import { run, scratch } from '../support/cli.ts';
import { yamlAfterKey } from '../support/yaml-texts.ts';

const SEEDS = Array.from({ length: process.env.BINDATA_SOAK ? 20 : 1 }, (_, i) => i + 1);

const yamlHead = (name) => `apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: ${name}}\n`;
const jsonHead = (name) => `"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {"name": "${name}"}`;

/** The objects without their metadata, by the number that their name starts with. */
function byFile(objects) {
  const files = new Map<number, string[]>();
  for (const { metadata, ...rest } of objects) {
    const number = parseInt(metadata.name.slice(1));
    files.set(number, [...(files.get(number) ?? []), canonicalJson(rest)]);
  }
  return files;
}

function readByUs(text) {
  try {
    const documents = parseDocuments({ file: 'in.yaml', bytes: Buffer.from(text) }, () => {});
    return [...byFile(documents.map(({ value }) => value)).values()].flat();
  } catch (error) {
    return error.message;
  }
}

/** One run of kubectl reads a folder, and goes on after a file that it refuses. Gives how many it read. */
async function expectAsKubectl(texts: string[]) {
  const folder = scratch(Object.fromEntries(texts.map((text, i) => [`${i}.yaml`, text])));
  const { stdout } = await run('kubectl', ['label', '--local', '--output=json', '--filename', folder, 'read=yes']);
  const read = byFile(parseJson(`[${stdout.replace(/^\}\n\{$/gm, '},{')}]`));
  const differences = [...read]
    .map(([i, kubectl]) => ({ text: texts[i], kubectl, ours: readByUs(texts[i]) }))
    .filter(({ kubectl, ours }) => String(kubectl) !== String(ours));
  expect(differences.slice(0, 8)).toEqual([]);
  return read.size;
}

it.each(SEEDS)('reads whatever kubectl reads, with the same values, for seed %i', async (seed) => {
  const texts = fc
    .sample(yamlAfterKey, { seed, numRuns: 4000 })
    .map((rest, i) => `${yamlHead(`n${i}`)}base: &m {p: 1}\nvalue:${rest}${i % 4 === 0 ? '' : '\nlast: 1\n'}`);
  expect(await expectAsKubectl(texts)).toBeGreaterThan(1500);
});

it('cuts a file into objects where kubectl does', async () => {
  const object = (name) => `{${jsonHead(name)}}`;
  const files = [
    ...['', ' ', '\n', '\r\n\t', '\n---\n', '\n--- # next\n'].map(
      (gap) => (n) => [object(n), object(`${n}b`)].join(gap),
    ),
    (n) => `\n\t ${object(n)}${object(`${n}b`)} ${object(`${n}c`)}`,
    (n) => `${object(n)}\n---\n${yamlHead(`${n}b`)}`,
    (n) => `${object(n)}\n${yamlHead(`${n}b`)}`,
    (n) =>
      `{${jsonHead(n)}, "a": "}\\n{", "b"\n:\n\t1.0e2, "c": "\\/\\ud83d\\ude00 \\ud83d \u2028 \u0085\u007f", "a": 2}`,
    (n) => `{${jsonHead(n)}, "${'k'.repeat(2000)}": 1, "<<": {"a": -0.5}}`,
    (n) => `${yamlHead(n)}---#comment\n${yamlHead(`${n}b`)}---\t\n---\n`,
    (n) => `${yamlHead(n)}a: |+\n  text\n\n---\n${yamlHead(`${n}b`)}a: |\n  no last newline`,
    (n) => `${yamlHead(n)}...\n# the end\n`,
    (n) => `${yamlHead(n)}...\nnot: [YAML\n`,
    (n) => `${yamlHead(n)}... no: object\n`,
    (n) => `${yamlHead(n).replace(/^(?=.)/gm, '  ')}ignored: [\n`,
    (n) => `${yamlHead(n)}a: {1.0: a, 1e6: b, 0.1234567891: c, 1e-5: d, .inf: e, 0x10: f, 1_000_000: g, on: h}\n`,
  ];
  expect(await expectAsKubectl(files.map((file, i) => file(`n${i}`)))).toBe(files.length);
});
