import { entriesOf, isObject, type Json, type JsonObject } from '../json/json.ts';
import type { Anchors, Spellings } from './anchors.ts';
import { refuseDepth, refuseKeys, YamlError } from './errors.ts';
import { readKey, readPlainScalar, readTaggedScalar } from './scalars.ts';
import { END, IN_FLOW, type Scanner } from './scanner.ts';

/** For each list and mapping, the offsets at which it and its entries start. */
export type Offsets = Map<Json, { readonly own: number; readonly entries: Map<string, number> }>;

export type ParserContext = {
  readonly anchors: Anchors;
  /** Takes what kubectl passes over in silence, though it is most likely a mistake. */
  readonly onDoubt: (doubt: YamlError) => void;
  /** Only messages need these, so they are recorded only if someone asks. */
  readonly offsets?: Offsets;
  readonly spellings?: Spellings;
};

/** What may start on the line of the indicator before a value, and what may stand at that indicator's own indent. */
type Slot = { readonly takesBlockOnLine: boolean; readonly takesUnindentedList: boolean };

const AFTER_DASH: Slot = { takesBlockOnLine: true, takesUnindentedList: false };
const AFTER_KEY: Slot = { takesBlockOnLine: false, takesUnindentedList: true };
const AFTER_EXPLICIT_KEY: Slot = { takesBlockOnLine: true, takesUnindentedList: true };

const MERGE = Symbol('<<');
type Key = string | typeof MERGE;

function setKey(object: JsonObject, key: string, value: Json): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/**
 * Turns tokens into values, by the grammar of libyaml, from which kubectl's parser descends. In every method, `parent`
 * is the indent of the enclosing block, and `tag` is empty for a node that has only an anchor.
 */
export class Parser {
  readonly #scanner: Scanner;
  readonly #context: ParserContext;
  /** The keys that came from a merge, which a later key may replace without being a duplicate. */
  readonly #merged = new Map<JsonObject, Set<string>>();
  /** How the last scalar was written, if that decided its type. */
  #spelling: string | undefined;

  constructor(scanner: Scanner, context: ParserContext) {
    this.#scanner = scanner;
    this.#context = context;
  }

  root(): Json {
    const { at } = this.#scanner;
    return this.#storable(this.#blockNode(END, 0, AFTER_DASH), at);
  }

  #blockNode(parent: number, depth: number, slot: Slot, tag?: string): Json {
    const scanner = this.#scanner;
    refuseDepth(depth, scanner.at);
    if (scanner.startsLine && !this.#isInside(parent, slot)) return this.#scalar('', true, tag);
    if (scanner.startsLine || (slot.takesBlockOnLine && tag === undefined)) {
      if (scanner.isAtIndicator('-')) return this.#blockList(depth);
      if (scanner.isAtKey()) return this.#blockMapping(depth);
    }
    if (!this.#isAtProperty()) return this.#content(parent, depth, tag);
    return this.#withProperty(tag, (own) => this.#blockNode(parent, depth + Number(tag !== undefined), slot, own));
  }

  #isInside(parent: number, slot: Slot): boolean {
    const { indent, character } = this.#scanner;
    if (indent !== parent) return indent > parent;
    return character === '|' || character === '>' || (slot.takesUnindentedList && this.#scanner.isAtIndicator('-'));
  }

  /** A key, or anything inside brackets. */
  #inlineNode(parent: number, depth: number, tag?: string): Json {
    refuseDepth(depth, this.#scanner.at);
    if (!this.#isAtProperty()) return this.#content(parent, depth, tag);
    return this.#withProperty(tag, (own) => this.#inlineNode(parent, depth + Number(tag !== undefined), own));
  }

  #isAtProperty(): boolean {
    const { character } = this.#scanner;
    return character === '&' || character === '!';
  }

  #withProperty(tag: string | undefined, read: (tag: string) => Json): Json {
    if (this.#scanner.character === '!') return read(this.#scanner.tag());
    return this.#context.anchors.define(this.#scanner.name(), () => read(tag ?? ''));
  }

  #content(parent: number, depth: number, tag: string | undefined): Json {
    const scanner = this.#scanner;
    const { at, character } = scanner;
    const isValueIndicator = parent === IN_FLOW && tag !== undefined && character === ':';
    if (scanner.isAtPlain() && !isValueIndicator) return this.#scalar(scanner.plain(parent), true, tag);
    if (character === '"' || character === "'") return this.#scalar(scanner.quoted(), false, tag);
    if (parent !== IN_FLOW && /[|>]/.test(character)) return this.#scalar(scanner.blockScalar(parent), false, tag);
    return this.#nonScalar(depth, tag, at);
  }

  #nonScalar(depth: number, tag: string | undefined, at: number): Json {
    const scanner = this.#scanner;
    this.#spelling = undefined;
    if (scanner.character === '[') return this.#flowList(depth);
    if (scanner.character === '{') return this.#flowMapping(depth);
    if (scanner.character === '*') return this.#context.anchors.expand(scanner.name(), depth, at);
    if (tag !== undefined) return this.#scalar('', true, tag);
    throw scanner.unexpected(scanner.character === '' ? 'a value' : `a value, not "${scanner.character}"`);
  }

  #scalar(text: string, isPlain: boolean, tag: string | undefined): Json {
    this.#spelling = (tag ? tag === '!!merge' || tag === '!' : isPlain) ? text : undefined;
    if (tag) return readTaggedScalar(text, tag);
    return isPlain ? readPlainScalar(text) : text;
  }

  /** Whether another entry of the block at `indent` follows. */
  #goesOn(indent: number): boolean {
    const scanner = this.#scanner;
    if (!scanner.startsLine) throw scanner.unexpected(`the end of the line, not "${scanner.character}"`);
    if (scanner.indent > indent) throw scanner.unexpected('the indent of an earlier line');
    return scanner.indent === indent;
  }

  #blockList(depth: number): Json[] {
    const scanner = this.#scanner;
    const { indent } = scanner;
    const items = this.#opened<Json[]>([]);
    do {
      scanner.refuseTab();
      const { at } = scanner;
      scanner.advance(1);
      this.#push(items, this.#blockNode(indent, depth + 1, AFTER_DASH), at);
    } while (this.#goesOn(indent) && scanner.isAtIndicator('-'));
    return items;
  }

  #blockMapping(depth: number): JsonObject {
    const scanner = this.#scanner;
    const { indent } = scanner;
    const object = this.#opened<JsonObject>({});
    let keys = 0;
    do {
      scanner.refuseTab();
      refuseKeys((keys += 1), scanner.at);
      if (scanner.isAtIndicator('?')) this.#explicitEntry(object, indent, depth + 1);
      else this.#implicitEntry(object, indent, depth + 1);
    } while (this.#goesOn(indent));
    return object;
  }

  #implicitEntry(object: JsonObject, indent: number, depth: number): void {
    const scanner = this.#scanner;
    const { at, lineStart } = scanner;
    const key = this.#key(this.#inlineNode(indent, depth), at);
    if (scanner.lineStart !== lineStart || !scanner.isAtIndicator(':')) throw scanner.unexpected('"key: value"', at);
    scanner.advance(1);
    this.#set(object, key, this.#blockNode(indent, depth, AFTER_KEY), at);
  }

  #explicitEntry(object: JsonObject, indent: number, depth: number): void {
    const scanner = this.#scanner;
    const { at } = scanner;
    scanner.advance(1);
    const key = this.#key(this.#blockNode(indent, depth, AFTER_EXPLICIT_KEY), at);
    const hasValue = this.#goesOn(indent) && scanner.isAtIndicator(':');
    if (hasValue) scanner.advance(1);
    this.#set(object, key, hasValue ? this.#blockNode(indent, depth, AFTER_EXPLICIT_KEY) : null, at);
  }

  #eachInBrackets(closing: string, readEntry: (at: number, isExplicitKey: boolean) => void): void {
    const scanner = this.#scanner;
    const opening = scanner.at;
    scanner.advance(1);
    while (scanner.character !== closing) {
      const { at, character } = scanner;
      if (character === '') throw scanner.unexpected(`a closing "${closing}"`, opening);
      if (character === '?') scanner.advance(1);
      readEntry(at, character === '?');
      if (scanner.character === ',') scanner.advance(1);
      else if (scanner.character !== closing && scanner.character !== '')
        throw scanner.unexpected(`"," or "${closing}"`);
    }
    scanner.advance(1);
  }

  #flowList(depth: number): Json[] {
    const items = this.#opened<Json[]>([]);
    this.#eachInBrackets(']', (at, isExplicitKey) => {
      const node = this.#inlineNode(IN_FLOW, depth + 1);
      const isPair = isExplicitKey || this.#scanner.character === ':';
      this.#push(items, isPair ? this.#flowEntry(this.#opened({}), node, depth + 2, at) : node, at);
    });
    return items;
  }

  #flowMapping(depth: number): JsonObject {
    const object = this.#opened<JsonObject>({});
    let keys = 0;
    this.#eachInBrackets('}', (at) => {
      refuseKeys((keys += 1), at);
      this.#flowEntry(object, this.#inlineNode(IN_FLOW, depth + 1), depth + 1, at);
    });
    return object;
  }

  #flowEntry(object: JsonObject, keyNode: Json, depth: number, at: number): JsonObject {
    const scanner = this.#scanner;
    const key = this.#key(keyNode, at);
    const hasColon = scanner.character === ':';
    if (hasColon) scanner.advance(1);
    const hasValue = hasColon && !',]}'.includes(scanner.character);
    this.#set(object, key, hasValue ? this.#inlineNode(IN_FLOW, depth) : null, at);
    return object;
  }

  #opened<T extends Json>(collection: T): T {
    this.#context.offsets?.set(collection, { own: this.#scanner.at, entries: new Map() });
    this.#context.spellings?.set(collection, new Map());
    return collection;
  }

  #key(node: Json, at: number): Key {
    if (typeof node === 'string') return this.#spelling === '<<' ? MERGE : node;
    if (typeof node !== 'object') return readKey(node, this.#spelling);
    throw new YamlError(at, 'a key must be text', 'Quote it. Template syntax such as {{ }} must be rendered first.');
  }

  #storable(value: Json, at: number): Json {
    if (typeof value !== 'number' || Number.isFinite(value)) return value;
    const message = `${this.#spelling ?? value} is not a number that Kubernetes can store`;
    throw new YamlError(at, message, 'Quote it if it is meant as text.');
  }

  #push(items: Json[], item: Json, at: number): void {
    this.#context.offsets?.get(items)?.entries.set(String(items.length), at);
    items.push(this.#storable(item, at));
  }

  #set(object: JsonObject, key: Key, value: Json, at: number): void {
    if (key === MERGE) return this.#merge(object, value, at);
    if (Object.hasOwn(object, key) && !this.#merged.get(object)?.delete(key)) {
      const remedy = 'Keep one of them, or put "---" between two objects.';
      this.#context.onDoubt(new YamlError(at, `duplicate key "${key}"`, remedy));
    }
    this.#context.offsets?.get(object)?.entries.set(key, at);
    this.#context.spellings?.get(object)?.set(key, this.#spelling);
    setKey(object, key, this.#storable(value, at));
  }

  /** As in kubectl, a merge overwrites the keys above it, and the first of several mappings wins. */
  #merge(object: JsonObject, value: Json, at: number): void {
    const sources = Array.isArray(value) ? value : [value];
    if (!sources.every(isObject)) {
      throw new YamlError(at, '"<<" merges a mapping or a list of mappings', 'Point it at one, or quote the key.');
    }
    const merged = this.#merged.get(object) ?? new Set();
    this.#merged.set(object, merged);
    const { spellings } = this.#context;
    for (const source of sources.toReversed()) {
      for (const [key, item] of entriesOf(source)) {
        if (!Object.hasOwn(object, key)) merged.add(key);
        spellings?.get(object)?.set(key, spellings.get(source)?.get(key));
        setKey(object, key, item);
      }
    }
  }
}
