import { at, isObject, type Json, type Path } from '../json/json.ts';
import { InputError, type Problem } from '../problems.ts';
import { Anchors, type Spellings } from './anchors.ts';
import { MAX_ITEMS, YamlError } from './errors.ts';
import { Parser, type Offsets, type ParserContext } from './parser.ts';
import { END, Scanner } from './scanner.ts';

export type YamlDocument = {
  readonly value: Json;
  readonly line: number;
  /** The line of the value at `path`, or of its nearest ancestor that exists. */
  readonly lineOf: (path: Path) => number;
  /** How a number or boolean in a mapping is written, such as 0022 or 1.10. */
  readonly spellingOf: (path: Path) => string | undefined;
};

/** `offset` counts from `base`, where the document's part of the file begins. */
type Root = { readonly value: Json; readonly base: number; readonly offset: number };
type Fault = { readonly error: YamlError; readonly base: number };
type Reading = { readonly roots: Root[]; readonly errors: Fault[]; readonly doubts: Fault[] };

/** A file that is all duplicates would otherwise give a million messages. */
const MOST_FAULTS = 100;
const SEPARATOR = /(?:^|\n)---(?=[ \t\n#])/g;
const UNICODE_BREAKS = /[\u0085\u2028\u2029]/g;

const LIKELY_CAUSES: readonly (readonly [RegExp, string])[] = [
  [/^<{7} /m, 'Resolve the merge conflict in this file.'],
  [/^```/m, 'Remove the Markdown fence (```) around the text.'],
  [/(^ *|:)\u00a0/m, 'Replace the no-break spaces (U+00A0) with ordinary ones.'],
  [/^ *\/\/ /m, 'Remove the // comments, or start them with #.'],
  [/^ *\{\{/m, 'Template syntax such as {{ }} must be rendered first.'],
  [/^ *\t/m, 'Indent with spaces.'],
];

/**
 * Reads YAML or JSON as kubectl does. Empty documents are left out. Throws an InputError with every problem.
 * kubectl passes over a duplicate key, and over text after a document's end. Those go to `warn`, or else are errors.
 */
export function parseYaml(content: string, file: string, warn?: (problem: Problem) => void): YamlDocument[] {
  refuseTooManyItems(content, file);
  const text = withPlainLines(content);
  const lineAt = lineCounter(text);
  const { roots, errors, doubts } = read(text);
  const problemOf = ({ error: { offset, message, remedy }, base }: Fault): Problem => ({
    file,
    line: lineAt(base + offset),
    message,
    remedy: remedy ?? likelyRemedy(text),
  });
  const refused = warn ? errors : [...doubts, ...errors];
  if (refused.length > 0) throw new InputError(refused.map(problemOf));
  for (const doubt of doubts) warn?.(problemOf(doubt));

  const offsets: Offsets = new Map();
  const spellings: Spellings = new Map();
  let located: Root[] | undefined;
  const locatedRoot = (index: number): Json | undefined =>
    (located ??= read(text, { offsets, spellings }).roots)[index]?.value;
  return roots.map(({ value, base, offset }, index) => ({
    value,
    line: lineAt(base + offset),
    lineOf: (path) => lineAt(base + (offsetOf(locatedRoot(index), path, offsets) ?? offset)),
    spellingOf: (path) => spellings.get(at(locatedRoot(index), ...path.slice(0, -1)) ?? null)?.get(String(path.at(-1))),
  }));
}

function withPlainLines(content: string): string {
  const text = content.includes('\r') ? content.replace(/\r\n?/g, '\n') : content;
  const start = text.startsWith('\ufeff') ? 1 : 0;
  return text.endsWith('\n') ? text.slice(start) : `${text.slice(start)}\n`;
}

/** kubectl cuts a file at `---` before it parses anything, so a fault in one document leaves the others readable. */
function read(text: string, records: Pick<ParserContext, 'offsets' | 'spellings'> = {}): Reading {
  const reading: Reading = { roots: [], errors: [], doubts: [] };
  const anchors = new Anchors(records.spellings);
  let base = 0;
  for (const separator of [...text.matchAll(SEPARATOR), undefined]) {
    const next = separator ? separator.index + separator[0].length : text.length + 3;
    readPart(text.slice(base, next - 3), base, reading, { anchors, ...records });
    if (reading.errors.length >= MOST_FAULTS) break;
    base = next;
  }
  return reading;
}

/** To kubectl, three Unicode characters are line breaks too, except in JSON. Where that fails, they are text. */
function scannersFor(part: string): Scanner[] {
  const literal = new Scanner(part, part);
  if (part.search(UNICODE_BREAKS) < 0 || /^\s*\{\s*"/.test(part)) return [literal];
  return [new Scanner(part.replace(UNICODE_BREAKS, '\n'), part.replaceAll('\u0085', '\n')), literal];
}

function readPart(part: string, base: number, reading: Reading, context: Omit<ParserContext, 'onDoubt'>): void {
  let failure: YamlError | undefined;
  for (const scanner of scannersFor(part)) {
    const doubts: Fault[] = [];
    const onDoubt = (error: YamlError): void => {
      if (reading.doubts.length + doubts.length < MOST_FAULTS) doubts.push({ error, base });
    };
    try {
      for (const root of rootsIn(scanner, { ...context, onDoubt })) reading.roots.push({ ...root, base });
      reading.doubts.push(...doubts);
      return;
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      failure ??= error;
    }
  }
  if (failure) reading.errors.push({ error: failure, base });
}

/** There is more than one where JSON objects stand in a row, as jq prints them, and after a `...`. */
function rootsIn(scanner: Scanner, context: ParserContext): Omit<Root, 'base'>[] {
  const parser = new Parser(scanner, context);
  const roots: Omit<Root, 'base'>[] = [];
  while (scanner.findDocument()) {
    const { at: offset, character, hasPassedEndMarker } = scanner;
    const value = hasPassedEndMarker ? objectAfterEnd(parser) : parser.root();
    if (value !== undefined) {
      if (value !== null) roots.push({ value, offset });
      if (scanner.indent === END || (character === '{' && isObject(value))) continue;
      if (!isObject(value)) throw scanner.unexpected('the end of the document');
    }
    context.onDoubt(ignoredFrom(value === undefined ? offset : scanner.at));
    break;
  }
  return roots;
}

/** kubectl reads nothing after a `...`, so nothing there is an error. An object is too much to lose, though. */
function objectAfterEnd(parser: Parser): Json | undefined {
  try {
    const value = parser.root();
    return at(value, 'kind') === undefined ? undefined : value;
  } catch (error) {
    if (error instanceof YamlError) return undefined;
    throw error;
  }
}

function ignoredFrom(offset: number): YamlError {
  const remedy = 'kubectl ignores it too. Indent it like the first line, or put "---" above it.';
  return new YamlError(offset, 'the rest of this document is ignored', remedy);
}

function refuseTooManyItems(text: string, file: string): void {
  if (text.length <= MAX_ITEMS) return;
  const separator = /[\n,[{]|- /g;
  let count = 0;
  while (count <= MAX_ITEMS && separator.test(text)) count += 1;
  if (count <= MAX_ITEMS) return;
  throw new InputError({ file, message: `more than ${MAX_ITEMS} lines and list items`, remedy: 'Split the file.' });
}

function likelyRemedy(text: string): string {
  const [, remedy] = LIKELY_CAUSES.find(([sign]) => sign.test(text)) ?? [];
  return remedy ?? 'Check the indentation, quotes and brackets at or just above this line.';
}

/** Counts on from the last offset that was asked for, since most come in order. */
function lineCounter(text: string): (offset: number) => number {
  let [line, start, end] = [1, 0, text.indexOf('\n')];
  return (offset) => {
    for (; offset > end && end < text.length - 1; line += 1) [start, end] = [end + 1, text.indexOf('\n', end + 1)];
    for (; offset < start; line -= 1) [start, end] = [start < 2 ? 0 : text.lastIndexOf('\n', start - 2) + 1, start - 1];
    return line;
  };
}

function offsetOf(value: Json | undefined, [key, ...rest]: Path, offsets: Offsets): number | undefined {
  const known = offsets.get(value ?? null);
  if (!known || key === undefined) return undefined;
  const child = at(value, Array.isArray(value) ? Number(key) : String(key));
  return offsetOf(child, rest, offsets) ?? known.entries.get(String(key)) ?? known.own;
}
