/**
 * Reads back what `stringifyYaml` wrote, a line at a time. That layout needs no tokens, so a command that starts cold
 * reads a large CRD in less than half the time that `parseYaml` takes.
 */
import type { Json, JsonObject } from '../json/json.ts';
import { MAX_KEYS, MAX_NESTING, MAX_SCALAR_LENGTH } from './errors.ts';
import { readPlainScalar } from './scalars.ts';

/** The indent, a dash, a key and the value. */
const LINE = /( *)(- )?(?:([A-Za-z$][\w./-]{0,255}):(?: |(?=\n)))?(.*)\n/y;
const PLAIN_START = /^(?:[\w/$(^]|-[\w-])/;
const BREAKS_PLAIN = /: | #|[ :]$|\t/;
const OTHER_BREAKS = ['\r', '\u0085', '\u2028', '\u2029'];

/** JSON reads the escape of half a surrogate pair otherwise than kubectl. */
function quoted(text: string): Json | undefined {
  try {
    return /\\ud/i.test(text) ? undefined : (JSON.parse(text) as string);
  } catch {
    return undefined;
  }
}

function inline(text: string): Json | undefined {
  if (PLAIN_START.test(text)) return BREAKS_PLAIN.test(text) ? undefined : readPlainScalar(text);
  if (text === '{}') return {};
  if (text === '[]') return [];
  return text.startsWith('"') ? quoted(text) : undefined;
}

const blockEnds = new Map<number, RegExp>();

/** Each method that gives false or undefined has met something that the writer does not write, or only rarely. */
class LineReader {
  readonly root: JsonObject = {};
  readonly #text: string;
  #at = 0;
  /** The open collections by level: a mapping's is its column, and a list's is one more than that of its dashes. */
  readonly #open: (JsonObject | Json[] | undefined)[] = [this.root];
  #deepest = 0;
  /** The key of the line above, if its value is the collection that starts on this one. */
  #waiting: string | undefined;

  constructor(text: string) {
    this.#text = text;
  }

  readAll(): boolean {
    for (let lines = 0; this.#at < this.#text.length; lines += 1) {
      LINE.lastIndex = this.#at;
      const line = LINE.exec(this.#text);
      this.#at = LINE.lastIndex;
      if (!line || lines === MAX_KEYS || !this.#read(line)) return false;
    }
    return this.#at > 0 && this.#waiting === undefined;
  }

  #read(line: RegExpExecArray): boolean {
    const [indent, isItem] = [(line[1] as string).length, line[2] !== undefined];
    const collection = indent % 2 === 0 && this.#enter(indent + Number(isItem));
    if (!collection) return false;
    const [key, rest] = [line[3], line[4] as string];
    if (!Array.isArray(collection)) return key !== undefined && this.#set(collection, key, rest);
    if (key !== undefined) {
      const item = {};
      collection.push(item);
      this.#open[(this.#deepest += 1)] = item;
      return this.#set(item, key, rest);
    }
    const value = this.#scalar(rest, indent);
    return value !== undefined && collection.push(value) > 0;
  }

  #enter(level: number): JsonObject | Json[] | undefined {
    const [key, above] = [this.#waiting, this.#deepest];
    this.#deepest = level;
    if (key === undefined) return level > above ? undefined : this.#open[level];
    if (level <= above || level > above + 2 || level > MAX_NESTING - 2) return undefined;
    this.#waiting = this.#open[above + 1] = undefined;
    return ((this.#open[above] as JsonObject)[key] = this.#open[level] = level === above + 1 ? [] : {});
  }

  #set(object: JsonObject, key: string, rest: string): boolean {
    if (Object.hasOwn(object, key) || readPlainScalar(key) !== key) return false;
    if (rest !== '') return (object[key] = this.#scalar(rest, this.#deepest)) !== undefined;
    this.#waiting = key;
    return true;
  }

  #scalar(rest: string, parent: number): Json | undefined {
    if (rest !== '|' && rest !== '|-') return inline(rest);
    const margin = `\n${' '.repeat(parent + 2)}`;
    const end = blockEnds.get(parent) ?? new RegExp(`\n(?!\n|${margin.slice(1)})`, 'g');
    blockEnds.set(parent, end);
    const start = (end.lastIndex = this.#at - 1);
    if (!end.test(this.#text) || !this.#text.startsWith(margin, start)) return undefined;
    this.#at = end.lastIndex;
    const body = this.#text.slice(start + margin.length, this.#at - 1).replaceAll(margin, '\n');
    if (body === '' || body !== body.trim()) return undefined;
    return rest === '|' ? `${body}\n` : body;
  }
}

/** The mapping that `parseYaml` would give, or undefined if the text needs that to read it. */
export function readWritten(text: string): JsonObject | undefined {
  if (text.length > MAX_SCALAR_LENGTH || OTHER_BREAKS.some((character) => text.includes(character))) return undefined;
  const reader = new LineReader(text);
  return reader.readAll() ? reader.root : undefined;
}
