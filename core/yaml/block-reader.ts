import type { Json, JsonObject } from '../json/json.ts';
import { readPlainScalar } from './scalars.ts';

const MAX_DEPTH = 100;
const END = -1;

// oxlint-disable-next-line no-control-regex
const ODD_CHARACTER = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff]/;
const KEY = /(?:([\w$/.][\w$/.-]{0,255})|"([\w$/.: -]{0,255})"):(?: +|$)/y;
const PLAIN_START = /^(?:[^-?:,[\]{}#&*!|>'"%@`]|-[^ ])/;
const ENDS_PLAIN = /: |:$| #|\t/;
const ONLY_COMMENT = /^(?: +(?:#.*)?)?$/;
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', r: '\r', '"': '"', '\\': '\\', ' ': ' ' };

const UNSURE = new Error('not the simple block style');

export type BlockDocument = { readonly value: Json; readonly line: number };

/**
 * Reads the block style that programs write, and so nearly every CRD, several times faster than a full parser.
 * It reports no errors: for anything else, valid or not, it returns undefined, and the full parser decides.
 */
export function readBlockYaml(text: string): BlockDocument[] | undefined {
  if (!text.endsWith('\n') || ODD_CHARACTER.test(text)) return undefined;
  try {
    return new BlockReader(text).documents();
  } catch (error) {
    if (error === UNSURE) return undefined;
    throw error;
  }
}

function skipSpaces(line: string, from = 0): number {
  let column = from;
  while (column < line.length && line.charCodeAt(column) === 0x20) column += 1;
  return column;
}

/** `trimEnd` would also take the Unicode spaces, which are content. */
function trimSpaces(text: string): string {
  let end = text.length;
  while (end > 0 && text.charCodeAt(end - 1) === 0x20) end -= 1;
  return text.slice(0, end);
}

const isDashAt = (line: string, column: number): boolean => line[column] === '-' && (line[column + 1] ?? ' ') === ' ';

function keyAt(line: string, column: number): RegExpExecArray | null {
  KEY.lastIndex = column;
  return KEY.exec(line);
}

/** One line break becomes a space, and each further one stays. */
function fold(space: string): string {
  const breaks = space.split('\n').length - 1;
  return breaks === 0 ? space : '\n'.repeat(breaks - 1) || ' ';
}

function unescape(token: string): string {
  if (!token.startsWith('\\')) return fold(token);
  if (token[1] === 'u' && token.length === 6) return String.fromCharCode(parseInt(token.slice(2), 16));
  const character = /^\\\n *$/.test(token) ? '' : ESCAPES[token.slice(1)];
  if (character === undefined) throw UNSURE;
  return character;
}

function closingQuote(text: string, quote: string): number {
  for (let at = 0; at < text.length; at += 1) {
    if (quote === '"' ? text[at] === '\\' : text.startsWith("''", at)) at += 1;
    else if (text[at] === quote) return at;
  }
  return END;
}

class BlockReader {
  readonly #lines: string[];
  #row = 0;

  constructor(text: string) {
    this.#lines = text.split('\n');
  }

  documents(): BlockDocument[] {
    const documents: BlockDocument[] = [];
    for (; this.#row < this.#lines.length; this.#row += 1) {
      if (this.#nextIndent() !== END) documents.push({ line: this.#row + 1, value: this.#mapping(0, 0) });
    }
    return documents;
  }

  get #line(): string {
    return this.#lines[this.#row] ?? '';
  }

  /** Moves to the next line with content, and gives its indent, or END where the document ends. */
  #nextIndent(): number {
    for (; this.#row < this.#lines.length; this.#row += 1) {
      const line = this.#line;
      const indent = skipSpaces(line);
      if (indent < line.length && line[indent] !== '#') return line === '---' ? END : indent;
    }
    return END;
  }

  #collection(indent: number, depth: number): Json {
    if (depth > MAX_DEPTH) throw UNSURE;
    return isDashAt(this.#line, indent) ? this.#sequence(indent, depth) : this.#mapping(indent, depth);
  }

  /** The first key may follow a dash, so only the later ones are checked for their indent. */
  #mapping(indent: number, depth: number): JsonObject {
    const object: JsonObject = {};
    for (let next = indent; next >= indent; next = this.#nextIndent()) {
      const match = next === indent ? keyAt(this.#line, indent) : null;
      if (!match) throw UNSURE;
      const key = match[2] ?? readPlainScalar(match[1] ?? '');
      if (typeof key !== 'string' || key === '__proto__' || Object.hasOwn(object, key)) throw UNSURE;
      object[key] = this.#value(indent + match[0].length, indent, depth, true);
    }
    return object;
  }

  #sequence(indent: number, depth: number): Json[] {
    const items: Json[] = [];
    do {
      const line = this.#line;
      const column = skipSpaces(line, indent + 1);
      const isCollection = isDashAt(line, column) || keyAt(line, column) !== null;
      items.push(isCollection ? this.#collection(column, depth + 1) : this.#value(column, indent, depth, false));
    } while (this.#nextIndent() === indent && isDashAt(this.#line, indent));
    return items;
  }

  /** What follows a key or a dash that stands at `parent`. */
  #value(column: number, parent: number, depth: number, followsKey: boolean): Json {
    const text = this.#line.slice(column);
    this.#row += 1;
    if (text === '' || text.startsWith('#')) return this.#nested(parent, depth, followsKey);
    if (text === '{}' || text === '[]') return text === '{}' ? {} : [];
    if (text === '|' || text === '|-') return this.#literal(parent) + (text === '|' ? '\n' : '');
    return text[0] === '"' || text[0] === "'" ? this.#quoted(text, parent) : this.#plain(text, parent);
  }

  /** A value that starts on a later line. A list under a key need not be indented. */
  #nested(parent: number, depth: number, followsKey: boolean): Json {
    const indent = this.#nextIndent();
    const isNested = indent > parent || (followsKey && indent === parent && isDashAt(this.#line, indent));
    return isNested ? this.#collection(indent, depth + 1) : null;
  }

  #plain(line: string, parent: number): Json {
    const comment = line.indexOf(' #');
    const first = trimSpaces(comment === -1 ? line : line.slice(0, comment));
    if (!PLAIN_START.test(first) || ENDS_PLAIN.test(first)) throw UNSURE;
    const value = readPlainScalar(comment === -1 ? this.#continued(first, parent) : first);
    if (typeof value === 'number' && !Number.isFinite(value)) throw UNSURE;
    return value;
  }

  /** A plain scalar with the lines that continue it, folded. */
  #continued(first: string, parent: number): string {
    let text = first;
    for (let breaks = 0; this.#row < this.#lines.length; this.#row += 1) {
      const line = this.#line;
      const indent = skipSpaces(line);
      if (indent === line.length) {
        breaks += 1;
        continue;
      }
      if (indent <= parent || line[indent] === '#') break;
      const more = trimSpaces(line.slice(indent));
      if (ENDS_PLAIN.test(more)) throw UNSURE;
      text += ('\n'.repeat(breaks) || ' ') + more;
      breaks = 0;
    }
    return text;
  }

  #quoted(first: string, parent: number): string {
    const quote = first.charAt(0);
    let [body, last] = ['', first.slice(1)];
    let end = closingQuote(last, quote);
    for (; end === END; end = closingQuote(last, quote)) {
      body += `${last}\n`;
      last = this.#line;
      const indent = skipSpaces(last);
      if (this.#row >= this.#lines.length || (indent <= parent && indent < last.length)) throw UNSURE;
      this.#row += 1;
    }
    body += last.slice(0, end);
    if (body.includes('\t') || !ONLY_COMMENT.test(last.slice(end + 1))) throw UNSURE;
    if (quote === '"') return body.replace(/\\\n[ \n]*|\\u[\da-fA-F]{4}|\\.|[ \n]+/g, unescape);
    return (body.includes('\n') ? body.replace(/[ \n]+/g, fold) : body).replaceAll("''", "'");
  }

  #literal(parent: number): string {
    const indent = skipSpaces(this.#line);
    if (indent <= parent || indent === this.#line.length) throw UNSURE;
    const lines: string[] = [];
    for (; this.#row < this.#lines.length; this.#row += 1) {
      const line = this.#line;
      const own = skipSpaces(line);
      if (own < indent && own < line.length) break;
      lines.push(line.slice(indent));
    }
    while (lines.at(-1) === '') lines.pop();
    // Parsers differ on whether a last line of blanks is content.
    if (/^[ \t]*$/.test(lines.at(-1) ?? '')) throw UNSURE;
    return lines.join('\n');
  }
}
