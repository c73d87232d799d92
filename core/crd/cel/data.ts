/** A resource as a rule sees it, which its schema decides. Fields are converted when the rule reads them. */
import { at, canonicalJson, entriesOf, equal, isObject, type Json, type JsonObject } from '../../json/json.ts';
import { mapping } from '../../json/view.ts';
import { isInt64 } from '../go/text.ts';
import { parseDate, parseSpelledDuration, parseTime, type Time } from '../go/time.ts';
import { Structural } from '../structural.ts';
import { bothEqual, bytes, duration, fail, giveUp, type List, type Mapping, type Value } from './values.ts';

const ESCAPES = new Map([
  ['dot', '.'],
  ['dash', '-'],
  ['slash', '/'],
  ['underscores', '__'],
]);
const RESERVED =
  /^(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;

/** `tls__dot__key` is the field `tls.key`, and `__namespace__` the field `namespace`. */
function unescapedName(name: string): string | undefined {
  if (!name.includes('__')) return name;
  const word = /^__([^_]+)__$/.exec(name)?.[1] ?? '';
  if (RESERVED.test(word)) return word;
  const pieces = name.split(/__([^_]+)__/).map((piece, i) => (i % 2 ? ESCAPES.get(piece) : piece));
  return pieces.includes(undefined) ? undefined : pieces.join('');
}

const TEXT = { type: 'string' };
const RESOURCE = new Structural({
  properties: {
    apiVersion: TEXT,
    kind: TEXT,
    metadata: { type: 'object', properties: { name: TEXT, generateName: TEXT } },
  },
});

/** Unless its schema spells these out, a rule sees no more than them of a resource's own fields. */
function isSpelledOut({ listed }: Structural): boolean {
  const metadata = listed.get('metadata')?.listed;
  const fields = [listed.get('apiVersion'), listed.get('kind'), metadata?.get('name'), metadata?.get('generateName')];
  return fields.every((field) => field?.type === 'string');
}

const hasProperties = (schema: Structural): boolean => schema.isResource || schema.listed.size > 0;

function visibleField(schema: Structural, name: string): Structural | undefined {
  if (schema.isImplicit(name) && !isSpelledOut(schema)) return RESOURCE.listed.get(name);
  if (hasProperties(schema)) return schema.listed.get(name);
  return mapping(schema.structure.additionalProperties) && schema.unlisted;
}

class Fields implements Mapping {
  readonly type = 'map';
  readonly json: JsonObject;
  readonly #schema: Structural;
  readonly #read = new Map<string, Value | undefined>();

  constructor(json: JsonObject, schema: Structural) {
    this.json = json;
    this.#schema = schema;
  }

  size(): number {
    return Object.keys(this.json).length;
  }

  keys(): Value[] {
    if (hasProperties(this.#schema) || !this.#schema.unlisted?.isDescribed) giveUp('it loops over an object');
    return Object.keys(this.json);
  }

  find(key: Value): Value | undefined {
    if (typeof key !== 'string') return fail();
    if (!this.#read.has(key)) this.#read.set(key, this.#convert(key));
    return this.#read.get(key);
  }

  equals(other: Mapping): boolean {
    return entriesOf(this.json).every(([name, value]) => {
      const schema = visibleField(this.#schema, name);
      if (!(other instanceof Fields)) return bothEqual(this.find(name), other.find(name));
      const theirs = at(other.json, name);
      if (!schema) return theirs === undefined || equal(value, theirs);
      if (schema.type === 'any') return equal(value, theirs);
      return theirs !== undefined && bothEqual(celValue(value, schema), other.member(name, theirs));
    });
  }

  member(name: string, value: Json): Value | undefined {
    const schema = visibleField(this.#schema, name);
    return schema && celValue(value, schema);
  }

  #convert(key: string): Value | undefined {
    const isObjectType = hasProperties(this.#schema);
    const name = isObjectType ? unescapedName(key) : key;
    const value = name === undefined ? undefined : at(this.json, name);
    // A null field counts as absent, but a null entry of a map does not.
    if (name === undefined || value === undefined || (value === null && isObjectType)) return undefined;
    return this.member(name, value);
  }
}

const PLAIN_NAME = /^(?!.*__)[A-Za-z_]\w*$/;
const CONVERTED_FORMATS = new Set(['byte', 'date', 'date-time', 'duration']);

/** The server looks items up by their Go values, which works for only some of the types that it allows. */
function keyFunction({ keywords, items }: Structural): List['keyOf'] {
  const [type, keys] = [keywords['x-kubernetes-list-type'], keywords['x-kubernetes-list-map-keys']];
  const unsure = (): never => giveUp(`it compares or joins a ${type} list with such items`);
  if (type === 'set') {
    return (item) => (typeof item === 'object' || typeof item === 'number' ? unsure() : canonicalJson(item));
  }
  if (type !== 'map') return undefined;
  if (items.keywords.nullable || keys.some((key) => !PLAIN_NAME.test(key) || RESERVED.test(key))) return unsure;
  return (item) => (item instanceof Fields ? canonicalJson(keys.map((key) => at(item.json, key) ?? null)) : unsure());
}

const timestamp = (time: Time | undefined): Value => (time ? { type: 'timestamp', ...time } : fail());

function fromString(text: string, format: string | undefined): Value {
  if (!CONVERTED_FORMATS.has(format ?? '')) return text;
  if (format === 'duration') return duration(parseSpelledDuration(text) ?? fail());
  if (format === 'date') return timestamp(parseDate(text));
  if (format === 'date-time') return timestamp(parseTime(text) ?? parseTime(`${text}Z`));
  // The format takes the standard alphabet of base64, but rules decode with the one for URLs.
  return /[+/]/.test(text) ? fail() : bytes(Buffer.from(text, 'base64'));
}

function fromNumber(value: number | bigint, type: string): Value {
  if (type === 'number') return Number(value);
  const isInt = (type === 'integer' || type === 'int-or-string') && Number.isInteger(Number(value));
  return isInt && isInt64(BigInt(value)) ? BigInt(value) : fail();
}

function fromScalar(value: string | number | bigint | boolean, { type, keywords }: Structural): Value {
  if (typeof value === 'boolean') return type === 'boolean' ? value : fail();
  if (typeof value !== 'string') return fromNumber(value, type);
  if (type === 'int-or-string') return value;
  return type === 'string' ? fromString(value, keywords.format) : fail();
}

export function celValue(value: Json, schema: Structural): Value {
  if (value === null) return schema.keywords.nullable === true ? null : fail();
  if (schema.type === 'any') return { type: 'unknown' };
  if (isObject(value)) return schema.type === 'object' ? new Fields(value, schema) : fail();
  if (!Array.isArray(value)) return fromScalar(value, schema);
  return schema.type === 'array' ? lazyList(value, schema) : fail();
}

/** An item that cannot be converted fails only the rules that read the items. */
function lazyList(value: readonly Json[], schema: Structural): List {
  let items: Value[] | undefined;
  return {
    type: 'list',
    keyOf: keyFunction(schema),
    get items() {
      return (items ??= value.map((item) => celValue(item, schema.items)));
    },
  };
}
