import { MAX_SCALAR_LENGTH, YamlError } from './errors.ts';
import { foldBreaks, unescape } from './scalars.ts';

/** The indent at the end of a document, which closes every block. */
export const END = -1;
/** Stands for the enclosing block's indent inside brackets, where indentation means nothing. */
export const IN_FLOW = -2;

const [TAB, NEWLINE, SPACE, HASH, BACKSLASH] = [0x09, 0x0a, 0x20, 0x23, 0x5c];

const PLAIN_START = /[^-?:,[\]{}#&*!|>'"%@`]|[-?:][^ \t\n]/y;
const BLOCK_PLAIN_END = /:(?=[ \t\n])|[ \t](?=#)|\n/g;
const FLOW_PLAIN_END = /:(?=[ \t\n])|[ \t](?=#)|[\n,[\]{}]/g;
const BLOCK_HEADER = /[|>](?:[-+][1-9]?|[1-9][-+]?)?(?=[ \t]*[#\n])/y;
const DOUBLE_QUOTED_PART = /\\(?:\n[ \t\n]*|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[^])|[ \t\n]{2,}|\n/g;
const SINGLE_QUOTED_PART = /''|[ \t\n]{2,}|\n/g;

const NAME_CHARACTER = String.raw`[^ \t\n,[\]{}?:%@\x60]`;
const NAME = new RegExp(`[&*]${NAME_CHARACTER}+`, 'y');
const TAG = /![^ \t\n]*/y;

/** A key without `?` stands on one line and is short, so one look ahead tells it from a value. */
const KEY = new RegExp(
  String.raw`(?:&${NAME_CHARACTER}+(?!${NAME_CHARACTER})[ \t]*|![^ \t\n]*[ \t]+){0,2}` +
    String.raw`(?:"(?:[^"\\\n]|\\[^\n]){0,1024}"[ \t]*|'(?:[^'\n]|''){0,1024}'[ \t]*` +
    String.raw`|(?!["'[{|>&! \t])(?:[^\n:#]|:(?![ \t\n])|(?<![ \t])#){0,2048}):[ \t\n]`,
  'y',
);

const isBlank = (code: number): boolean => code === SPACE || code === TAB;

/** Reads the tokens of one document. Each method leaves it at the start of the next token. */
export class Scanner {
  /** Has a newline for every kind of line break, and ends in one. */
  readonly #text: string;
  /** The same with the breaks as they were written, since Unicode's line and paragraph separators stay in a value. */
  readonly #source: string;
  #lineStart = 0;
  #followsTab = false;
  #followsComment = false;
  at = 0;
  /** The token's column. A tab does not count as indentation, and neither does what follows it. */
  indent = 0;
  startsLine = true;
  hasPassedEndMarker = false;

  constructor(text: string, source: string) {
    this.#text = text;
    this.#source = source;
    this.advance(0);
  }

  /** Empty at the end of the document. */
  get character(): string {
    return this.indent === END ? '' : this.#text.charAt(this.at);
  }

  get lineStart(): number {
    return this.#lineStart;
  }

  get #isExhausted(): boolean {
    return this.at >= this.#text.length;
  }

  /** Passes over some characters, and then over blanks and comments. */
  advance(length: number): void {
    const text = this.#text;
    const from = this.at + length;
    let [at, tab] = [from, -1];
    this.#followsComment = false;
    for (; at < text.length; at += 1) {
      const code = text.charCodeAt(at);
      if (code === SPACE) continue;
      if (code === NEWLINE) {
        this.#lineStart = at + 1;
        tab = -1;
      } else if (code === HASH) {
        at = text.indexOf('\n', at) - 1;
        this.#followsComment = true;
      } else if (code !== TAB) break;
      else if (tab < 0) tab = at;
    }
    this.at = at;
    this.startsLine = this.#lineStart >= from;
    this.#followsTab = tab >= 0;
    this.indent = this.#isAtEnd() ? END : (tab < 0 ? at : tab) - this.#lineStart;
  }

  #isAtEnd(): boolean {
    if (this.#isExhausted) return true;
    return this.at === this.#lineStart && this.#text.startsWith('...', this.at) && this.#isSeparatorAt(this.at + 3);
  }

  #isSeparatorAt(at: number): boolean {
    const code = this.#text.charCodeAt(at);
    return isBlank(code) || code === NEWLINE;
  }

  /** Outside brackets, `-`, `?` and `:` are syntax only before a blank. */
  isAtIndicator(indicator: string): boolean {
    return this.character === indicator && this.#isSeparatorAt(this.at + 1);
  }

  isAtKey(): boolean {
    return this.isAtIndicator('?') || this.#matches(KEY);
  }

  isAtPlain(): boolean {
    return this.indent !== END && this.#matches(PLAIN_START);
  }

  #matches(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    return pattern.test(this.#text);
  }

  refuseTab(): void {
    if (this.#followsTab) throw new YamlError(this.at, 'not valid YAML: a tab as indentation', 'Indent with spaces.');
  }

  unexpected(wanted: string, at = this.at): YamlError {
    return new YamlError(Math.min(at, this.#text.length - 1), `not valid YAML: expected ${wanted}`);
  }

  #take(pattern: RegExp, wanted: string): string {
    if (!this.#matches(pattern)) throw this.unexpected(wanted);
    const token = this.#text.slice(this.at, pattern.lastIndex);
    this.advance(token.length);
    return token;
  }

  /** Of an anchor or alias. */
  name(): string {
    return this.#take(NAME, 'a name after "&" or "*"').slice(1);
  }

  tag(): string {
    return this.#take(TAG, 'a tag');
  }

  /** Passes over directives and `...`, and tells whether a document follows. */
  findDocument(): boolean {
    while (!this.#isExhausted && (this.indent === END || (this.indent === 0 && this.character === '%'))) {
      this.hasPassedEndMarker ||= this.indent === END;
      this.advance(this.indent === END ? '...'.length : this.#text.indexOf('\n', this.at) - this.at);
    }
    return !this.#isExhausted;
  }

  #refuseLong(start: number, end: number): void {
    if (end - start <= MAX_SCALAR_LENGTH) return;
    const message = `a value of more than ${MAX_SCALAR_LENGTH} characters`;
    throw new YamlError(start, message, 'Kubernetes cannot store it. Take it out of the file.');
  }

  /** Text without quotes. It goes on over the lines that are indented more than `parent`. */
  plain(parent: number): string {
    const [start, terminator] = [this.at, parent === IN_FLOW ? FLOW_PLAIN_END : BLOCK_PLAIN_END];
    let [value, previousEnd] = ['', start];
    do {
      terminator.lastIndex = this.at;
      terminator.test(this.#text);
      let end = terminator.lastIndex - 1;
      if (end === this.at) break;
      while (isBlank(this.#text.charCodeAt(end - 1))) end -= 1;
      this.#refuseLong(start, end);
      if (previousEnd < this.at) value += foldBreaks(this.#source.slice(previousEnd, this.at));
      value += this.#text.slice(this.at, end);
      previousEnd = end;
      this.advance(end - this.at);
    } while (this.startsLine && !this.#followsComment && this.indent > Math.max(parent, END));
    return value;
  }

  /** Its later lines may have any indent. */
  quoted(): string {
    const [quote, start] = [this.character, this.at + 1];
    const end = quote === '"' ? this.#closingDoubleQuote(start) : this.#closingSingleQuote(start);
    if (end < 0) throw this.unexpected(`a closing ${quote}`);
    this.#refuseLong(start, end);
    const body = this.#text.slice(start, end);
    const lastBreak = body.lastIndexOf('\n');
    if (lastBreak >= 0) this.#lineStart = start + lastBreak + 1;
    this.advance(end + 1 - this.at);
    if (lastBreak < 0 && !body.includes(quote === '"' ? '\\' : "'")) return body;
    const value = body.replace(quote === '"' ? DOUBLE_QUOTED_PART : SINGLE_QUOTED_PART, (part, offset: number) =>
      this.#meaningOf(part, start + offset),
    );
    // Go reads the escape of half a surrogate pair as the replacement character.
    return value.replace(/\p{Surrogate}/gu, '\ufffd');
  }

  #meaningOf(part: string, at: number): string {
    if (part === "''") return "'";
    const written = this.#source.slice(at, at + part.length);
    if (!part.startsWith('\\')) return foldBreaks(written);
    const meaning = part[1] === '\n' ? written.slice(2).replace(/[ \t]+/g, '') : unescape(part);
    if (meaning !== undefined) return meaning;
    throw new YamlError(at, `not valid YAML: unknown escape ${part}`, 'Double the backslash, or use single quotes.');
  }

  #closingSingleQuote(start: number): number {
    let end = this.#text.indexOf("'", start);
    while (end >= 0 && this.#text[end + 1] === "'") end = this.#text.indexOf("'", end + 2);
    return end;
  }

  #closingDoubleQuote(start: number): number {
    for (let end = this.#text.indexOf('"', start); end >= 0; end = this.#text.indexOf('"', end + 1)) {
      let backslashes = 0;
      while (this.#text.charCodeAt(end - 1 - backslashes) === BACKSLASH) backslashes += 1;
      if (backslashes % 2 === 0) return end;
    }
    return -1;
  }

  /** The lines under `|` or `>`. */
  blockScalar(parent: number): string {
    if (!this.#matches(BLOCK_HEADER)) throw this.unexpected(`the end of the line after "${this.character}"`);
    const header = this.#text.slice(this.at, BLOCK_HEADER.lastIndex);
    const start = this.#text.indexOf('\n', this.at) + 1;
    const step = Number(/\d/.exec(header)?.[0] ?? 0);
    const indent = step > 0 ? Math.max(parent, 0) + step : Math.max(this.#firstIndent(start), parent + 1, 1);
    const { body, lineBreak, blankLines } = this.#lines(start, indent, header.startsWith('>'));
    if (header.includes('-')) return body;
    return header.includes('+') ? body + lineBreak + blankLines : body + lineBreak;
  }

  /** The widest run of spaces up to the first line with content. */
  #firstIndent(start: number): number {
    let widest = 0;
    for (let line = start; ;) {
      const content = this.#afterSpaces(line, Infinity);
      widest = Math.max(widest, content - line);
      if (this.#text[content] !== '\n') return widest;
      line = content + 1;
    }
  }

  #afterSpaces(from: number, most: number): number {
    let at = from;
    while (at - from < most && at < this.#text.length && this.#text.charCodeAt(at) === SPACE) at += 1;
    return at;
  }

  #lines(start: number, indent: number, folds: boolean): { body: string; lineBreak: string; blankLines: string } {
    let [body, lineBreak, blankLines, wasProse] = ['', '', '', false];
    let line = start;
    while (line < this.#text.length) {
      const content = this.#afterSpaces(line, indent);
      const end = this.#text.indexOf('\n', content);
      if (end === content) blankLines += this.#source.charAt(end);
      else if (content - line < indent) break;
      else {
        const isProse = folds && !isBlank(this.#text.charCodeAt(content));
        body += isProse && wasProse && lineBreak === '\n' ? blankLines || ' ' : lineBreak + blankLines;
        body += this.#text.slice(content, end);
        lineBreak = this.#source.charAt(end);
        blankLines = '';
        wasProse = isProse;
      }
      line = end + 1;
    }
    this.#refuseLong(start, line);
    this.#lineStart = line;
    this.advance(line - this.at);
    return { body, lineBreak, blankLines };
  }
}
