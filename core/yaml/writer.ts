import { isObject, stringifyJson, type Json, type JsonObject } from '../json/json.ts';
import { readPlainScalar } from './scalars.ts';

const LEADING_KEYS = ['apiVersion', 'kind', 'metadata'];
/** YAML readers give up on a key that stands more than 1,024 characters before its colon. */
const MAX_SIMPLE_KEY = 256;

const SAFE_START = /^(?:[A-Za-z_/$(^]|--?[A-Za-z]|\d+(?:[KMGTPE]i|[kMGTmsh])$)/;
const BREAKS_PLAIN = /[^\x20-\x7e]|: | #|[ :]$/;
const BREAKS_BLOCK = /[^\n\t\x20-\x7e\u00a1-\u2027\u202a-\ud7ff]|^\s|[ \t]$|\n\n$/;

/**
 * Block-style YAML that kubectl, kustomize and `parseYaml` all read back as `value`. Keys are sorted and lines never
 * folded, so diffs stay small. Payload hashes depend on these bytes, which is why no library decides them.
 */
export function stringifyYaml(value: Json): string {
  if (!isCollection(value)) return `${inline(value, '')}\n`;
  return Array.isArray(value) ? sequence(value, '', '') : mapping(value, '', '', LEADING_KEYS);
}

function isCollection(value: Json): value is Json[] | JsonObject {
  return Array.isArray(value) ? value.length > 0 : isObject(value) && Object.values(value).some((v) => v !== undefined);
}

/** Sorted by code unit, which is the same on every machine. */
function keysOf(object: JsonObject, leading?: readonly string[]): string[] {
  const keys = Object.keys(object).toSorted();
  return leading ? [...new Set([...leading.filter((key) => keys.includes(key)), ...keys])] : keys;
}

/** `first` replaces the indent on the first line, which is how a collection starts right after a dash. */
function mapping(object: JsonObject, first: string, indent: string, leading?: readonly string[]): string {
  const inner = `${indent}  `;
  let text = '';
  for (const key of keysOf(object, leading)) {
    const value = object[key];
    if (value === undefined) continue;
    const name = singleLine(key);
    text += `${text === '' ? first : indent}${name.length > MAX_SIMPLE_KEY ? `? ${name}\n${indent}` : name}:`;
    if (!isCollection(value)) text += ` ${inline(value, indent)}\n`;
    else text += `\n${Array.isArray(value) ? sequence(value, indent, indent) : mapping(value, inner, inner)}`;
  }
  return text;
}

function sequence(items: readonly Json[], first: string, indent: string): string {
  const inner = `${indent}  `;
  const lines = items.map((item, index) => {
    const dash = `${index === 0 ? first : indent}- `;
    if (!isCollection(item)) return `${dash}${inline(item, indent)}\n`;
    return Array.isArray(item) ? sequence(item, dash, inner) : mapping(item, dash, inner);
  });
  return lines.join('');
}

function inline(value: Json, indent: string): string {
  if (typeof value !== 'string') return stringifyJson(value);
  if (!value.includes('\n') || BREAKS_BLOCK.test(value)) return singleLine(value);
  const body = value.replace(/\n$/, '');
  return `${body === value ? '|-' : '|'}\n${body.replace(/^(?=.)/gm, `${indent}  `)}`;
}

function singleLine(text: string): string {
  const isPlain = SAFE_START.test(text) && !BREAKS_PLAIN.test(text) && readPlainScalar(text) === text;
  return isPlain ? text : stringifyJson(text);
}
