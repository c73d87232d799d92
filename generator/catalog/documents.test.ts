import fc from 'fast-check';
import { expect, it } from 'vitest';
import { stringifyYaml } from '../../core/yaml/writer.ts';
import { readEntries } from './documents.ts';

async function* inPieces(text: string, size: number) {
  for (let start = 0; start < text.length; start += size) yield text.slice(start, start + size);
}

const awkward = fc.string({ unit: fc.constantFrom('{', '}', '"', '\\', '\n', '---', ' ', 'a'), maxLength: 8 });
const forms = [
  (all: any[]) => all.map((one) => JSON.stringify(one)).join(''),
  (all: any[]) => `\n${all.map((one) => JSON.stringify(one, undefined, 4)).join('\n')}\n`,
  (all: any[]) => all.map((one) => `---\n${stringifyYaml(one)}`).join(''),
  (all: any[]) => all.map((one) => stringifyYaml(one).replaceAll('\n', '\r\n')).join('--- # next\r\n'),
];

it('reads the same entries wherever the stream is cut', async () => {
  const property = fc.asyncProperty(
    fc.array(awkward, { minLength: 1, maxLength: 4 }),
    fc.constantFrom(...forms),
    fc.integer({ min: 1, max: 40 }),
    async (names, form, size) => {
      const text = form(names.flatMap((name) => [{ schema: 'olm.package', name }, { schema: 'other' }]));
      expect((await readEntries(inPieces(text, size), 'a')).map((entry) => entry.package)).toEqual(names);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

it('gives the line in the file of a broken document', async () => {
  await expect(readEntries(inPieces('a: 1\n---\nb: 1\n---\nc: d: e\n', 3), 'a.yaml')).rejects.toThrow(/^a.yaml:5: /);
});
