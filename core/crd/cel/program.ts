/**
 * Turns a rule's syntax tree into a function. The library that parses it can also evaluate it, but its equality,
 * patterns, strings and times are JavaScript's, and cannot be replaced.
 */
import type { ASTNode } from '@marcbachmann/cel-js';
import { groupBy } from '../../lists.ts';
import { LISTS } from './lists.ts';
import { macroNamed, settle, truth, type Body, type Macro } from './macros.ts';
import { NAMED_FORMATS } from './named-formats.ts';
import { NETWORK } from './network.ts';
import { dispatch } from './overloads.ts';
import { QUANTITIES } from './quantities.ts';
import { STANDARD } from './standard.ts';
import { STRINGS } from './strings.ts';
import { TIMES } from './times.ts';
import { bytes, fail, giveUp, is, list, mapOf, mismatch, optional, uint, type Value } from './values.ts';
import { VERSIONS } from './versions.ts';

/** `spend` is told what each step roughly costs by the server's measure. */
export type Context = { readonly variables: Map<string, Value | undefined>; readonly spend: (cost: number) => void };
export type Program = (context: Context) => Value;

type Node<Operator> = Extract<ASTNode, { op: Operator }>;

const FUNCTIONS = groupBy(
  [STANDARD, TIMES, STRINGS, LISTS, NETWORK, QUANTITIES, VERSIONS, NAMED_FORMATS].flat(),
  ({ name }) => name,
);

const TYPE_NAMES = new Map([
  ...['null_type', 'bool', 'int', 'uint', 'double', 'string', 'bytes', 'list', 'map', 'type'].map(
    (name) => [name, name] as const,
  ),
  ['google.protobuf.Duration', 'duration'],
  ['google.protobuf.Timestamp', 'timestamp'],
]);

/** `a.b.c` if the node is just that. */
function dottedName(node: ASTNode): string | undefined {
  if (node.op === 'id') return node.args;
  const parent = node.op === '.' ? dottedName(node.args[0]) : undefined;
  return node.op === '.' && parent !== undefined ? `${parent}.${node.args[1]}` : undefined;
}

function literal({ args: value, input, start, end }: Node<'value'>): Value {
  if (typeof value !== 'object' || value === null) return value;
  if (!(value instanceof Uint8Array)) return uint(value.value);
  // The parser keeps one byte of a character that has more.
  return /[\u0080-\uffff]/.test(input.slice(start, end)) ? giveUp('it has wide bytes') : bytes(Buffer.from(value));
}

function variable(name: string): Program {
  const type = TYPE_NAMES.get(name);
  return ({ variables, spend }) => {
    spend(1);
    const value = variables.get(name);
    if (value !== undefined) return value;
    return type ? { type: 'type', name: type } : giveUp(`bindata does not know ${name}`);
  };
}

function member(target: Value, key: Value): Value | undefined {
  if (is('map', target)) return target.find(key);
  if (!is('list', target)) return mismatch('a member', [target]);
  return target.items[Number(is('uint', key) ? key.value : is('int', key) ? key : mismatch('an index', [key]))];
}

/** Once a step is optional, so are the steps after it. */
function select(target: Program, key: Program, isOptional: boolean): Program {
  return (context) => {
    const from = target(context);
    context.spend(1);
    if (is('optional', from)) return optional(from.value === undefined ? undefined : member(from.value, key(context)));
    const found = member(from, key(context));
    if (isOptional) return optional(found);
    return found === undefined ? fail() : found;
  };
}

function presence(node: ASTNode | undefined): Program {
  if (node?.op !== '.') return giveUp('bindata does not know such a use of has');
  const found = select(compile(node.args[0]), () => node.args[1], true);
  return (context) => dispatch('has', FUNCTIONS.get('hasValue') ?? [], [found(context)]);
}

function sizeOf(value: Value): number {
  if (typeof value === 'string') return value.length / 10;
  return is('list', value) ? value.items.length : 0;
}

function costOf(name: string, values: readonly Value[]): number {
  const [first = 0, second = 0] = name === 'size' ? [] : values.map(sizeOf);
  if (name === 'matches' || name.startsWith('find')) return (1 + first) * (1 + 2.5 * second);
  if (name === '==' || name === '!=') return 1 + Math.min(first, second);
  return 1 + (name.startsWith('sets.') ? first * second : first + second);
}

function call(name: string, nodes: readonly ASTNode[]): Program {
  const [overloads, parts] = [FUNCTIONS.get(name), nodes.map(compile)];
  if (!overloads?.some(({ types }) => types.length === nodes.length)) {
    return () => giveUp(`bindata does not know the function ${name}`);
  }
  return (context) => {
    const values = parts.map((part) => part(context));
    context.spend(costOf(name, values));
    return dispatch(name, overloads, values);
  };
}

function bound(context: Context, names: readonly string[], program: Program): Body {
  const inner = { ...context, variables: new Map(context.variables) };
  return (...values) => {
    context.spend(3);
    names.forEach((name, i) => inner.variables.set(name, values[i]));
    return program(inner);
  };
}

function expanded({ variables, run }: Macro, receiver: ASTNode, nodes: readonly ASTNode[]): Program {
  const names = nodes.slice(0, variables).map((node) => dottedName(node) ?? '');
  const [target, first = fail, second] = [compile(receiver), ...nodes.slice(variables).map(compile)];
  return (context) => run(target(context), bound(context, names, first), second && bound(context, names, second));
}

function method({ args: [name, receiver, nodes] }: Node<'rcall'>): Program {
  const macro = macroNamed(name, nodes.length);
  if (macro) return expanded(macro, receiver, nodes);
  const qualified = `${dottedName(receiver)}.${name}`;
  return FUNCTIONS.has(qualified) ? call(qualified, nodes) : call(name, [receiver, ...nodes]);
}

function field(node: Node<'.' | '.?'>): Program {
  const [target, name] = node.args;
  const dotted = dottedName(node) ?? '';
  return TYPE_NAMES.has(dotted) ? variable(dotted) : select(compile(target), () => name, node.op === '.?');
}

function aggregate(node: Node<'list' | 'map'>): Program {
  if (node.op === 'list') {
    const items = node.args.map(compile);
    return (context) => list(items.map((item) => item(context)));
  }
  const entries = node.args.map(([key, value]) => [compile(key), compile(value)] as const);
  return (context) => mapOf(entries.map(([key, value]) => [key(context), value(context)]));
}

function logic(node: Node<'&&' | '||' | '?:'>): Program {
  const terms = node.args.map(compile);
  if (node.op !== '?:') return (context) => settle(terms, (term) => term(context), node.op === '||');
  const [condition = fail, then = fail, otherwise = fail] = terms;
  return (context) => (truth(condition(context)) ? then : otherwise)(context);
}

export function compile(node: ASTNode): Program {
  switch (node.op) {
    case 'value': {
      const value = literal(node);
      return () => value;
    }
    case 'id':
      return variable(node.args);
    case '.':
    case '.?':
      return field(node);
    case '[]':
    case '[?]':
      return select(compile(node.args[0]), compile(node.args[1]), node.op === '[?]');
    case 'call':
      return node.args[0] === 'has' ? presence(node.args[1][0]) : call(...node.args);
    case 'rcall':
      return method(node);
    case 'list':
    case 'map':
      return aggregate(node);
    case '&&':
    case '||':
    case '?:':
      return logic(node);
    default:
      return call(node.op, [node.args].flat());
  }
}

function isKnownCall(node: Node<'call' | 'rcall'>): boolean {
  const [name] = node.args;
  if (node.op === 'call') return name === 'has' || FUNCTIONS.has(name);
  const isMacro = macroNamed(name, node.args[2].length) !== undefined;
  return isMacro || FUNCTIONS.has(name) || FUNCTIONS.has(`${dottedName(node.args[1])}.${name}`);
}

/** A program gives up at such a call only when it gets there. */
export function unknownFunctions(node: ASTNode): string[] {
  if (node.op === 'value' || node.op === 'id') return [];
  const own = (node.op === 'call' || node.op === 'rcall') && !isKnownCall(node) ? [node.args[0]] : [];
  return [...own, ...[node.args].flat(2).flatMap((part) => (typeof part === 'string' ? [] : unknownFunctions(part)))];
}
