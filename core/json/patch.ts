import { at, entriesOf, equal, isObject, stringifyJson, type Json, type JsonObject } from './json.ts';
import { suggest } from '../problems.ts';
import { anything, fields, text, withDefault } from './view.ts';

const OPERATIONS = ['add', 'remove', 'replace', 'move', 'copy', 'test'];

const operationView = fields({ op: withDefault(text, ''), path: text, from: text, value: anything });

/** A patch that does not fit its target. */
export class PatchError extends Error {
  readonly remedy: string;

  constructor(message: string, remedy: string) {
    super(message);
    this.remedy = remedy;
  }
}

/** RFC 7386: mappings merge, `null` removes a key, and anything else replaces what was there. */
export function mergePatch(target: Json | undefined, patch: Json): Json {
  if (!isObject(patch)) return patch;
  const merged = new Map(entriesOf(isObject(target) ? target : {}));
  for (const [key, value] of entriesOf(patch)) {
    if (value === null) merged.delete(key);
    else merged.set(key, mergePatch(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}

/** RFC 6902, without changing `target`. */
export function jsonPatch(target: Json, operations: readonly Json[]): Json {
  return operations.reduce(applyOperation, target);
}

function applyOperation(target: Json, operation: Json): Json {
  const { op, value, ...pointers } = operationView(operation);
  if (!OPERATIONS.includes(op)) throw new PatchError(`"${op}" is not an op of JSON patch`, suggest(op, OPERATIONS));
  const path = tokensOf(pointers.path, 'path');
  if (op === 'remove') return edit(target, path, 'remove', null);
  if (op === 'move' || op === 'copy') {
    const from = tokensOf(pointers.from, 'from');
    return edit(op === 'move' ? edit(target, from, 'remove', null) : target, path, 'add', from.reduce(childOf, target));
  }
  if (value === undefined) throw new PatchError(`"${op}" lacks a value`, 'Add "value".');
  if (op !== 'test') return edit(target, path, op === 'add' ? 'add' : 'replace', value);
  const found = path.reduce(childOf, target);
  if (equal(found, value)) return target;
  const message = `/${path.join('/')} is ${stringifyJson(found)}, not ${stringifyJson(value)}`;
  throw new PatchError(message, 'The source has changed; bring the patch up to date.');
}

function tokensOf(pointer: string | undefined, key: string): string[] {
  if (!pointer?.startsWith('/'))
    throw new PatchError(`"${key}" must start with a slash`, 'Write it as /spec/replicas.');
  const tokens = pointer.slice(1).split('/');
  return tokens.map((token) => token.replaceAll('~1', '/').replaceAll('~0', '~'));
}

function indexIn(list: readonly Json[], token: string, last: number): number {
  const index = token === '-' ? list.length : /^(0|[1-9]\d*)$/.test(token) ? Number(token) : Infinity;
  if (index <= last) return index;
  throw new PatchError(`a list of ${list.length} has no item "${token}"`, 'Count from 0, or append with "add" at "-".');
}

function childOf(parent: Json, token: string): Json {
  const child = at(parent, Array.isArray(parent) ? indexIn(parent, token, parent.length - 1) : token);
  if (child !== undefined) return child;
  const keys = isObject(parent) ? entriesOf(parent).map(([key]) => key) : [];
  const hint = keys.length > 0 ? ` ${suggest(token, keys)}` : '';
  throw new PatchError(`there is no "${token}" on the path`, `Add it first, or correct the path.${hint}`);
}

function edit(
  parent: Json,
  [token = '', ...rest]: readonly string[],
  op: 'add' | 'replace' | 'remove',
  value: Json,
): Json {
  const isLast = rest.length === 0;
  const inserts = isLast && op === 'add';
  const old = inserts ? null : childOf(parent, token);
  const replacement = isLast ? (op === 'remove' ? [] : [value]) : [edit(old, rest, op, value)];
  if (Array.isArray(parent))
    return parent.toSpliced(indexIn(parent, token, parent.length), inserts ? 0 : 1, ...replacement);
  if (!isObject(parent)) throw new PatchError(`the parent of "${token}" is not a mapping`, 'Correct the path.');
  const others = entriesOf(parent).filter(([key]) => key !== token);
  return Object.fromEntries([...others, ...replacement.map((item) => [token, item])]) as JsonObject;
}
