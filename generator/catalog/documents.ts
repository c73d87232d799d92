import type { Json } from '../../core/json/json.ts';
import { InputError } from '../../core/problems.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { entryOf, type CatalogEntry } from './entries.ts';

/** Is given a text piece by piece, and tells the offsets in each piece at which a document ends. */
type Cutter = (piece: string) => number[];

function yamlCutter(): Cutter {
  let tail = '';
  return (piece) => {
    const [text, start] = [tail + piece, tail.length];
    tail = text.slice(-4);
    return [...text.matchAll(/\n---\s/g)].map((marker) => marker.index + marker[0].length - start);
  };
}

function jsonCutter(): Cutter {
  let [depth, isInString, escaped] = [0, false, -1];
  return (piece) => {
    const cuts: number[] = [];
    for (const { 0: sign, index } of piece.matchAll(/[{}"\\]/g)) {
      if (index === escaped) continue;
      if (sign === '\\') escaped = index + 1;
      else if (sign === '"') isInString = !isInString;
      else if (!isInString && (depth += sign === '{' ? 1 : -1) === 0) cuts.push(index + 1);
    }
    escaped -= piece.length;
    return cuts;
  };
}

async function* documentsIn(pieces: AsyncIterable<string>): AsyncIterable<string> {
  let cutter: Cutter | undefined;
  let pending = '';
  for await (const piece of pieces) {
    if (/\S/.test(piece)) cutter ??= /^\s*\{/.test(piece) ? jsonCutter() : yamlCutter();
    let start = 0;
    for (const cut of cutter?.(piece) ?? []) {
      yield pending + piece.slice(start, cut);
      [pending, start] = ['', cut];
    }
    pending += piece.slice(start);
  }
  yield pending;
}

/** JSON's own parser is many times faster. The other one says where a mistake is. */
function valuesIn(document: string, file: string): Json[] {
  try {
    return [JSON.parse(document) as Json];
  } catch {
    return parseYaml(document, file, () => {}).map(({ value }) => value);
  }
}

function entriesIn(document: string, file: string, linesAbove: number): CatalogEntry[] {
  try {
    // A part of a string keeps all of it in memory, and a clone does not.
    return structuredClone(valuesIn(document, file).flatMap((value) => entryOf(value) ?? []));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(error.problems.map((problem) => ({ ...problem, line: linesAbove + (problem.line ?? 1) })));
  }
}

/** Reads one file of a catalog, YAML or JSON objects in a row, and holds one document at a time. */
export async function readEntries(pieces: AsyncIterable<string>, file: string): Promise<CatalogEntry[]> {
  const entries: CatalogEntry[] = [];
  let linesAbove = 0;
  for await (const document of documentsIn(pieces)) {
    entries.push(...entriesIn(document, file, linesAbove));
    linesAbove += document.match(/\n/g)?.length ?? 0;
  }
  return entries;
}
