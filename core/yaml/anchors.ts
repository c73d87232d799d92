import { entriesOf, isObject, type Json } from '../json/json.ts';
import { MAX_ALIAS_EXPANSION, MAX_ALIAS_TEXT, refuseDepth, YamlError } from './errors.ts';

/** For each mapping, how its unquoted scalars are written. */
export type Spellings = Map<Json, Map<string, string | undefined>>;

/** The anchors of one file, and how much their aliases have added to it. */
export class Anchors {
  readonly #named = new Map<string, { value?: Json }>();
  #values = 0;
  #characters = 0;
  readonly #spellings: Spellings | undefined;

  constructor(spellings?: Spellings) {
    this.#spellings = spellings;
  }

  /** The name is taken where the anchor stands, so an anchor of the same name inside its value outlasts it. */
  define(name: string, read: () => Json): Json {
    const anchor: { value?: Json } = {};
    this.#named.set(name, anchor);
    anchor.value = read();
    return anchor.value;
  }

  expand(name: string, depth: number, offset: number): Json {
    const anchor = this.#named.get(name);
    if (!anchor)
      throw new YamlError(offset, `the alias *${name} has no anchor`, 'Define it above, or quote the value.');
    if (anchor.value !== undefined) return this.#copy(anchor.value, depth, offset);
    throw new YamlError(offset, `the alias *${name} stands inside its own anchor`, 'Write the value out.');
  }

  #copy(value: Json, depth: number, offset: number): Json {
    refuseDepth(depth, offset);
    this.#count(typeof value === 'string' ? value : '', offset);
    if (Array.isArray(value)) return value.map((item) => this.#copy(item, depth + 1, offset));
    if (!isObject(value)) return value;
    for (const key of Object.keys(value)) this.#count(key, offset);
    const copy = Object.fromEntries(entriesOf(value).map(([key, item]) => [key, this.#copy(item, depth + 1, offset)]));
    this.#spellings?.set(copy, new Map(this.#spellings.get(value)));
    return copy;
  }

  #count(text: string, offset: number): void {
    this.#values += 1;
    this.#characters += text.length;
    if (this.#values <= MAX_ALIAS_EXPANSION && this.#characters <= MAX_ALIAS_TEXT) return;
    const message = `aliases expand to more than ${MAX_ALIAS_EXPANSION} values or ${MAX_ALIAS_TEXT} characters`;
    throw new YamlError(offset, message, 'Write the values out, or nest fewer aliases.');
  }
}
