import { isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments } from 'yaml';
import type { Alias, Node, Scalar as ScalarNode, YAMLError, YAMLMap } from 'yaml';
import { entriesOf, isObject, type Json, type JsonObject, type Path } from '../json/json.ts';
import { InputError, type Problem } from '../problems.ts';
import { readBlockYaml } from './block-reader.ts';
import { readPlainScalar } from './scalars.ts';

export const MAX_NESTING = 200;
/** The full parser takes about a kilobyte of memory for each. */
export const MAX_ITEMS = 1_000_000;
export const MAX_ALIAS_EXPANSION = 200_000;
export const MAX_ALIAS_TEXT = 64 * 1024 * 1024;

export type YamlDocument = {
  readonly value: Json;
  readonly line: number;
  /** The line of the value at `path`, or of its nearest ancestor that exists. */
  readonly lineOf: (path: Path) => number;
};

const TOO_DEEP = { message: `nested more than ${MAX_NESTING} levels deep`, remedy: 'Flatten the document.' };

const LIKELY_CAUSES: readonly (readonly [RegExp, string])[] = [
  [/^<{7} /m, 'Resolve the merge conflict in this file.'],
  [/^```/m, 'Remove the Markdown fence (```) around the text.'],
  [/(^ *|:)\u00a0/m, 'Replace the no-break spaces (U+00A0) with ordinary ones.'],
  [/^ *\/\/ /m, 'Remove the // comments, or start them with #.'],
  [/^ *\{\{/m, 'Template syntax such as {{ }} must be rendered first.'],
];

/** Reads YAML or JSON as kubectl does. Empty documents are left out. Throws an InputError with every problem. */
export function parseYaml(text: string, file: string): YamlDocument[] {
  refuseTooManyItems(text, file);
  let full: YamlDocument[] | undefined;
  const parsed = (): YamlDocument[] => (full ??= parseAnyYaml(text, file));
  // Lines within a document are wanted only for messages, so the full parser runs only if someone asks for one.
  const quick = readBlockYaml(text)?.map(({ value, line }, index) => ({
    value,
    line,
    lineOf: (path: Path) => parsed()[index]?.lineOf(path) ?? line,
  }));
  return quick ?? parsed();
}

/** `parseYaml` without its shortcut for block style. */
export function parseAnyYaml(text: string, file: string): YamlDocument[] {
  // The library would build the whole tree before it noticed.
  if (/[[{]{1000}/.test(text)) throw new InputError({ file, ...TOO_DEEP });
  const lines = new LineCounter();
  const lineAt = (offset = 0): number => lines.linePos(offset).line;
  const options = { schema: 'failsafe', uniqueKeys: false, prettyErrors: false, resolveKnownTags: false };
  const problems: Problem[] = [];
  const documents: YamlDocument[] = [];
  const reader = new NodeReader((node, problem) => ({ file, line: lineAt(node.range?.[0]), ...problem }), problems);

  for (const { contents, errors } of withinStack(file, () =>
    parseAllDocuments(text, { ...options, lineCounter: lines }),
  )) {
    // Later errors in a document are mostly echoes of the first.
    const [error] = errors;
    if (error) problems.push({ file, line: lineAt(error.pos[0]), ...explain(error, text) });
    const value = error ? null : reader.read(contents, 0);
    const lineOf = (path: Path): number => lineAt(offsetOf(contents, path));
    if (value !== null) documents.push({ value, line: lineOf([]), lineOf });
  }
  if (problems.length > 0) throw new InputError(problems);
  return documents;
}

function refuseTooManyItems(text: string, file: string): void {
  if (text.length <= MAX_ITEMS) return;
  const separator = /[\n,[{]|- /g;
  let count = 0;
  while (count <= MAX_ITEMS && separator.test(text)) count += 1;
  if (count <= MAX_ITEMS) return;
  throw new InputError({ file, message: `more than ${MAX_ITEMS} lines and list items`, remedy: 'Split the file.' });
}

function withinStack<T>(file: string, parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    throw error instanceof RangeError ? new InputError({ file, ...TOO_DEEP }) : error;
  }
}

function explain(error: YAMLError, text: string): Problem {
  if (error.code === 'RESOURCE_EXHAUSTION') return TOO_DEEP;
  const message = `not valid YAML: ${error.message}`;
  if (error.code === 'TAB_AS_INDENT') return { message, remedy: 'Indent with spaces.' };
  const [, remedy = 'Check the indentation, quotes and brackets at or just above this line.'] =
    LIKELY_CAUSES.find(([sign]) => sign.test(text)) ?? [];
  return { message, remedy };
}

function offsetOf(node: unknown, [key, ...rest]: Path): number | undefined {
  const own = isNode(node) ? node.range?.[0] : undefined;
  if (key === undefined) return own;
  if (isSeq(node)) return offsetOf(node.items[Number(key)], rest) ?? own;
  if (!isMap(node)) return own;
  const pair = node.items.find((item) => isScalar(item.key) && item.key.value === String(key));
  return offsetOf(rest.length === 0 ? pair?.key : pair?.value, rest) ?? own;
}

const isMergeKey = (key: Json, node: Node): boolean => key === '<<' && isScalar(node) && node.type === 'PLAIN';

function setKey(object: JsonObject, key: string, value: Json): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** Turns syntax nodes into values. The library only parses; types, merges and limits are decided here. */
class NodeReader {
  readonly #anchors = new Map<string, Node>();
  readonly #targets = new Map<Alias, Node | undefined>();
  readonly #place: (node: Node, problem: Problem) => Problem;
  readonly #problems: Problem[];
  #alias: Alias | undefined;
  #expandedNodes = 0;
  #expandedText = 0;

  constructor(place: (node: Node, problem: Problem) => Problem, problems: Problem[]) {
    this.#place = place;
    this.#problems = problems;
  }

  read(node: unknown, depth: number): Json {
    if (!isNode(node)) return null;
    if (depth > MAX_NESTING) throw new InputError(this.#place(node, TOO_DEEP));
    if (this.#alias) this.#countExpansion(this.#alias, node);
    if (isAlias(node)) return this.#expand(node, depth);
    if (node.anchor !== undefined && !this.#alias) this.#anchors.set(node.anchor, node);
    if (isScalar(node)) return this.#scalar(node);
    if (isMap(node)) return this.#map(node, depth);
    return node.items.map((item) => this.read(item, depth + 1));
  }

  #report(node: Node, message: string, remedy: string): null {
    if (!this.#alias) this.#problems.push(this.#place(node, { message, remedy }));
    return null;
  }

  #countExpansion(alias: Alias, node: Node): void {
    this.#expandedNodes += 1;
    this.#expandedText += isScalar(node) ? String(node.value).length : 0;
    if (this.#expandedNodes <= MAX_ALIAS_EXPANSION && this.#expandedText <= MAX_ALIAS_TEXT) return;
    const message = `aliases expand to more than ${MAX_ALIAS_EXPANSION} values or ${MAX_ALIAS_TEXT} characters`;
    throw new InputError(this.#place(alias, { message, remedy: 'Write the values out, or nest fewer aliases.' }));
  }

  #expand(alias: Alias, depth: number): Json {
    // An anchor's name can be reused, so an alias keeps the meaning it had where it stands.
    if (!this.#targets.has(alias)) this.#targets.set(alias, this.#anchors.get(alias.source));
    const target = this.#targets.get(alias);
    if (!target) {
      return this.#report(alias, `the alias *${alias.source} has no anchor`, 'Define it above, or quote the value.');
    }
    const outer = this.#alias;
    this.#alias ??= alias;
    const value = this.read(target, depth);
    this.#alias = outer;
    return value;
  }

  #scalar(node: ScalarNode): Json {
    const text = String(node.value);
    const tag = node.tag?.replace('tag:yaml.org,2002:', '');
    if (tag === 'binary') return Buffer.from(text, 'base64').toString();
    if (tag === undefined ? node.type !== 'PLAIN' : !['int', 'float', 'bool', 'null'].includes(tag)) return text;
    const value = readPlainScalar(text);
    if (typeof value !== 'number' || Number.isFinite(value)) return value;
    return this.#report(node, `${text} is not a number that Kubernetes can store`, 'Quote it if it is meant as text.');
  }

  #map(node: YAMLMap, depth: number): JsonObject {
    const object: JsonObject = {};
    let merged: Set<string> | undefined;
    for (const pair of node.items) {
      const keyNode = isNode(pair.key) ? pair.key : node;
      const key = this.read(pair.key, depth + 1);
      const value = this.read(pair.value, depth + 1);
      if (isMergeKey(key, keyNode)) {
        merged ??= new Set();
        // As in kubectl, a merge overwrites the keys above it, and the first of several mappings wins.
        for (const [name, item] of this.#mergedEntries(keyNode, value)) {
          if (!Object.hasOwn(object, name)) merged.add(name);
          setKey(object, name, item);
        }
      } else if (typeof key === 'object') {
        this.#report(keyNode, 'a key must be text', 'Quote it. Template syntax such as {{ }} must be rendered first.');
      } else if (Object.hasOwn(object, String(key)) && !merged?.delete(String(key))) {
        this.#report(keyNode, `duplicate key "${key}"`, 'Keep one of them, or put "---" between two objects.');
      } else {
        setKey(object, String(key), value);
      }
    }
    return object;
  }

  #mergedEntries(node: Node, value: Json): [string, Json][] {
    const sources = Array.isArray(value) ? value : [value];
    if (sources.every(isObject)) return sources.toReversed().flatMap(entriesOf);
    this.#report(node, '"<<" merges a mapping or a list of mappings', 'Point it at one, or quote the key.');
    return [];
  }
}
