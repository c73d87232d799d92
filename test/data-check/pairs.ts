/** Draws pairs of structural schemas, and values for them. Only the API server says which of either are valid. */
import { createHash } from 'node:crypto';
import { FORMATS, PATTERNS } from './samples.ts';

export class Dice {
  readonly #seed: string;
  #throws = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  below(end: number): number {
    return (
      createHash('sha256')
        .update(`${this.#seed} ${this.#throws++}`)
        .digest()
        .readUInt32BE() % end
    );
  }

  chance(percent: number): boolean {
    return this.below(100) < percent;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }

  some<T>(least: number, most: number, draw: () => T): T[] {
    return Array.from({ length: least + this.below(most - least + 1) }, draw);
  }
}

const PRESERVE = 'x-kubernetes-preserve-unknown-fields';
const EMBEDDED = 'x-kubernetes-embedded-resource';
const INT_OR_STRING = 'x-kubernetes-int-or-string';
const LIST_TYPE = 'x-kubernetes-list-type';
const MAP_KEYS = 'x-kubernetes-list-map-keys';
const MAP_TYPE = 'x-kubernetes-map-type';
const RULES = 'x-kubernetes-validations';
export const EXTENSIONS = [PRESERVE, EMBEDDED, INT_OR_STRING, LIST_TYPE, MAP_KEYS, MAP_TYPE, RULES];

/** The message of a rule with `optionalOldSelf`. What it asks of new resources does not bear on stored ones. */
export const ALSO_ON_CREATION = 'also on creation';

const IN_RULES = { a: 'a', b: 'b', name: 'name', 'a.b': 'a__dot__b', 'x-y': 'x__dash__y', namespace: '__namespace__' };
const NAMES = [...Object.keys(IN_RULES), 'a', 'b', 'constructor', 'kind', 'metadata', '*'];
const TEXTS = [
  '',
  'a',
  'abc',
  'ABC',
  'é😀',
  'a,b',
  '12',
  '10.1.2.3',
  '10.0.0.0/8',
  '1h',
  '2Gi',
  '1.2.3',
  'https://a.test',
  'YWJj',
];
const NUMBERS = [0, 1, 2, 3, 6, -1, 2 ** 31, 2n ** 60n];
const FRACTIONS = [0.5, 1.5, 2.5, -0.25];
const METADATA = [
  { name: 'a' },
  { name: 'a', labels: { app: 'b' }, annotations: { 'a.test/B': 'c d' }, finalizers: ['a.test/b'] },
  { name: 'a', extra: 1, creationTimestamp: null },
  { name: 5, labels: { a: 1 }, creationTimestamp: 'soon' },
  { ownerReferences: [{ apiVersion: 'v1', kind: 'Pod', name: 'a', uid: 'b', extra: true }] },
  { ownerReferences: [{ name: 'a' }] },
  { labels: { 'a b': 'c' } },
  { name: 'a/b' },
  { namespace: 'A' },
];

function anything(dice: Dice, depth = 2): any {
  const roll = dice.below(depth > 0 ? 8 : 4);
  if (roll < 4) return dice.pick([null, true, 'a', 'abc', 1, 2, 1.5]);
  if (roll < 5) return dice.some(0, 2, () => anything(dice, depth - 1));
  return Object.fromEntries(dice.some(0, 2, () => [dice.pick(NAMES), anything(dice, depth - 1)]));
}

/** A default has no unknown fields. Any other value has some, for the server to keep or prune. */
export function valueFor(dice: Dice, schema: any, isDefault = false): any {
  if (!isDefault && dice.chance(schema.nullable ? 35 : 2)) return null;
  if (schema.enum) return dice.pick(schema.enum);
  if (schema[INT_OR_STRING]) return dice.pick(dice.pick<any[]>([TEXTS, NUMBERS]));
  if (schema.type === 'string') return dice.pick(FORMATS[schema.format]?.slice(0, 5) ?? TEXTS);
  if (schema.type === 'integer') return dice.pick(NUMBERS);
  if (schema.type === 'number') return dice.pick([...NUMBERS, ...FRACTIONS, ...FRACTIONS]);
  if (schema.type === 'boolean') return dice.chance(50);
  if (schema.type === 'array')
    return dice.some(dice.chance(85) ? 1 : 0, 3, () => valueFor(dice, schema.items, isDefault));
  if (!schema.type && dice.chance(60)) return anything(dice);
  return objectFor(dice, schema, isDefault);
}

function objectFor(dice: Dice, schema: any, isDefault: boolean): any {
  const values = schema.additionalProperties;
  const unlisted = dice.some(0, isDefault && !values ? 0 : 2, () => [
    dice.pick(NAMES),
    typeof values === 'object' ? valueFor(dice, values, isDefault) : anything(dice),
  ]);
  const looksLikeResource = schema[EMBEDDED] || (!isDefault && typeof values !== 'object' && dice.chance(30));
  const metadata = dice.pick(schema[EMBEDDED] ? METADATA.slice(0, 3) : METADATA);
  const listed = Object.entries(schema.properties ?? {})
    .filter(([name]) => schema.required?.includes(name) || dice.chance(75))
    .map(([name, field]) => [name, valueFor(dice, field, isDefault)]);
  return {
    ...Object.fromEntries(unlisted.filter(([name]) => !Object.hasOwn(schema.properties ?? {}, name))),
    ...(looksLikeResource && { apiVersion: 'v1', kind: 'Pod', metadata }),
    ...Object.fromEntries(listed),
  };
}

function shape(dice: Dice, depth: number): any {
  const below = () => shape(dice, depth - 1 - dice.below(2));
  const object = () => ({
    type: 'object',
    properties: Object.fromEntries(dice.some(1, 3, () => [dice.pick(NAMES), below()])),
  });
  const open = () => (dice.chance(30) ? { [PRESERVE]: true } : {});
  const leaves = [
    () => ({ type: 'string', maxLength: 64 }),
    () => ({ type: 'string', maxLength: 64 }),
    () => ({ type: 'string' }),
    () => ({ type: 'integer' }),
    () => ({ type: 'number' }),
    () => ({ type: 'boolean' }),
    () => ({ [INT_OR_STRING]: true }),
    () => ({ [PRESERVE]: true }),
  ];
  const branches = [
    () => ({ ...object(), ...open() }),
    () => ({ ...object(), ...open() }),
    () => ({ type: 'object', ...open() }),
    () => ({ type: 'object', maxProperties: 4, additionalProperties: below() }),
    () => ({ type: 'array', maxItems: 4, items: below(), ...open() }),
    () => ({ type: 'array', maxItems: 4, items: object(), ...open() }),
    () => ({ type: 'array', maxItems: 4, items: { type: 'array', maxItems: 4, items: object() }, ...open() }),
  ];
  return dice.pick<() => any>(depth > 0 ? branches : leaves)();
}

function nodesIn(schema: any): any[] {
  const members = [...Object.values(schema.properties ?? {}), schema.items, schema.additionalProperties];
  return [schema, ...members.filter((member) => typeof member === 'object').flatMap(nodesIn)];
}

export function withoutDefaults(schema: any): any {
  const copy = structuredClone(schema);
  for (const node of nodesIn(copy)) delete node.default;
  return copy;
}

/** Conditions on the value `x`. */
function conditions(dice: Dice, schema: any, x: string): string[] {
  if (schema[INT_OR_STRING]) return [`type(${x}) == int`, `${x} != 1`, `${x} < 3`];
  const typed = {
    duration: [`${x} > duration('1s')`],
    date: [`${x}.getMonth() == 1`],
    'date-time': [`${x} > timestamp('2024-06-01T00:00:00Z')`],
    byte: [`size(${x}) < 2`],
  };
  const item = () => dice.pick(conditions(dice, schema.items, 'item'));
  const entry = () => dice.pick(conditions(dice, schema.additionalProperties, `${x}[key]`));
  const byType = {
    string: () =>
      typed[schema.format] ?? [
        `size(${x}) <= 2`,
        `${x} != 'a  b'`,
        `${x}.lowerAscii() == ${x}`,
        `${x}.matches('^[[:alpha:]]*$')`,
        `!isIP(${x})`,
        `!isCIDR(${x}) || cidr(${x}).prefixLength() > 8`,
        `!isURL(${x})`,
        `!isSemver(${x})`,
        `quantity(${x}).isLessThan(quantity('1Gi'))`,
        `!format.dns1123Label().validate(${x}).hasValue()`,
      ],
    integer: () => [`${x} > 0`, `${x} % 2 == 0`, `${x} * 16 != 5`, `6 / ${x} > 1`],
    number: () => [`${x} < 2`, `${x} / 2.0 != 0.5`],
    boolean: () => [x],
    array: () => [
      `size(${x}) < 3`,
      `${x}.all(item, ${item()})`,
      `${x}.exists(item, ${item()})`,
      `${x}[0] == ${x}[size(${x}) - 1]`,
    ],
    object: () => [
      ...(typeof schema.additionalProperties === 'object' ? [`!('a.b' in ${x})`, `${x}.all(key, ${entry()})`] : []),
      ...(schema[EMBEDDED] ? [`${x}.kind == 'Pod' && ${x}.metadata.name == 'a'`] : []),
      ...Object.entries<any>(schema.properties ?? {}).flatMap(([name, field]) => {
        if (!Object.hasOwn(IN_RULES, name) || !(field.type || field[INT_OR_STRING])) return [];
        const [path, holds] = [`${x}.${IN_RULES[name]}`, (at) => dice.pick(conditions(dice, field, at))];
        return [`has(${path})`, `!has(${path})`, holds(path), `!has(${path}) || (${holds(path)})`];
      }),
      `${x} == ${x}`,
    ],
  };
  return byType[schema.type]?.() ?? ['true'];
}

function ruleFor(dice: Dice, schema: any): any {
  const on = (x: string) => dice.pick(conditions(dice, schema, x));
  if (dice.chance(75)) return { rule: on('self') };
  const optional = (rule: string) => ({ rule, optionalOldSelf: true, message: ALSO_ON_CREATION });
  return dice.pick([
    { rule: 'self == oldSelf' },
    { rule: 'self != oldSelf' },
    { rule: `self == oldSelf && (${on('oldSelf')})` },
    optional(`oldSelf.hasValue() || (${on('self')})`),
    optional(`!oldSelf.hasValue() || (${on('oldSelf.value()')})`),
  ]);
}

/** Keywords that limit a value of this type, as they may also stand in a combinator. */
function limit(dice: Dice, schema: any): any {
  const size = (of: string) => ({ [dice.pick(['min', 'max']) + of]: 1 + dice.below(3) });
  const bound = () => {
    const end = dice.pick(['Minimum', 'Maximum']);
    return { [end.toLowerCase()]: dice.pick([0, 1, 2, 1.5, 1.25, 6]), [`exclusive${end}`]: dice.chance(40) };
  };
  const [name, field] = dice.pick(Object.entries(schema.properties ?? { a: undefined })) ?? ['a'];
  const texts = [
    () => size('Length'),
    () => ({ pattern: dice.pick(PATTERNS) }),
    () => ({ format: dice.pick(Object.keys(FORMATS)) }),
  ];
  const numbers = [bound, bound, () => ({ multipleOf: dice.pick([0.5, 1, 2, 2.5, 3]) }), () => ({ format: 'int32' })];
  const byType = {
    string: [...texts, () => ({ format: dice.pick(['byte', 'duration', 'date-time', 'ipv4', 'cidr', 'uri']) })],
    integer: numbers,
    number: numbers,
    boolean: [],
    array: [() => size('Items'), () => ({ items: undefined })],
    object: [() => size('Properties'), () => ({ required: [name] })],
  };
  const listed = () => ({
    enum: dice.some(2, 6, () => valueFor(dice, schema, true)).filter((value) => value !== null),
  });
  const inner = field ? [() => ({ allOf: [{ properties: { [name]: limit(dice, field) } }] })] : [];
  const drawn = dice.pick<() => any>([...(byType[schema.type] ?? [...texts, ...numbers]), ...inner, listed])();
  return 'items' in drawn ? { allOf: [{ items: limit(dice, schema.items) }] } : drawn;
}

function toggle(schema: any, keyword: string, value: any = true): void {
  if (keyword in schema) delete schema[keyword];
  else schema[keyword] = value;
}

function becomeKeyed(dice: Dice, list: any): void {
  const { items } = list;
  const keys = [...new Set(dice.some(1, 2, () => dice.pick(['name', 'a', 'a.b'])))];
  for (const key of keys) {
    if (!['string', 'integer', 'boolean'].includes(items.properties[key]?.type))
      items.properties[key] = { type: 'integer' };
  }
  items.required = [...new Set([...(items.required ?? []), ...keys])];
  Object.assign(list, { [LIST_TYPE]: 'map', [MAP_KEYS]: keys });
}

function becomeSet(list: any): void {
  delete list[MAP_KEYS];
  list[LIST_TYPE] = 'set';
  if (list.items.type === 'object') list.items[MAP_TYPE] = 'atomic';
}

function replace(schema: any, other: any): void {
  for (const keyword of Object.keys(schema)) delete schema[keyword];
  Object.assign(schema, other);
}

type Edit = [applies: (node: any) => unknown, edit: (node: any, dice: Dice) => unknown];

const always = () => true;
const isObject = (node) => node.type === 'object';
const isList = (node) => node.type === 'array';
const hasFields = (node) => Object.keys(node.properties ?? {}).length > 0;
const OPTIONAL = ['default', 'nullable', 'enum', 'format', 'required', 'maxLength', 'anyOf', 'oneOf', RULES];

const EDITS: Edit[] = [
  [always, (node, dice) => replace(node, shape(dice, dice.below(2)))],
  [always, (node) => toggle(node, 'nullable')],
  [always, (node, dice) => (node.default = valueFor(dice, node, true) ?? 1)],
  [always, (node, dice) => (node.default = valueFor(dice, node, true) ?? 1)],
  [always, (node, dice) => Object.assign(node, limit(dice, node))],
  [always, (node, dice) => Object.assign(node, limit(dice, node))],
  [always, (node, dice) => (node[dice.pick(['allOf', 'anyOf', 'oneOf'])] = dice.some(1, 2, () => limit(dice, node)))],
  [always, (node, dice) => (node.not = limit(dice, node))],
  [(node) => node.type || node[INT_OR_STRING], (node, dice) => (node[RULES] ??= []).push(ruleFor(dice, node))],
  [(node) => isObject(node) || isList(node), (node, dice) => (node[RULES] ??= []).push(ruleFor(dice, node))],
  [
    (node) => 'default' in node,
    (node, dice) => (dice.chance(50) ? delete node.default : (node.default = valueFor(dice, node, true) ?? 1)),
  ],
  [
    (node) => OPTIONAL.some((keyword) => keyword in node),
    (node, dice) => delete node[dice.pick(OPTIONAL.filter((keyword) => keyword in node))],
  ],
  [(node) => node.type === 'integer', (node) => (node.type = 'number')],
  [
    (node) => node.type === 'integer' || node.type === 'string',
    (node) =>
      Object.assign(node, { type: undefined, [INT_OR_STRING]: true, anyOf: [{ type: 'integer' }, { type: 'string' }] }),
  ],
  [isObject, (node) => toggle(node, PRESERVE)],
  [isList, (node) => toggle(node, PRESERVE)],
  [isObject, (node) => Object.assign(node, { type: undefined, [PRESERVE]: true })],
  [isObject, (node) => toggle(node, MAP_TYPE, 'atomic')],
  [(node) => isObject(node) && !node.additionalProperties, (node) => toggle(node, EMBEDDED)],
  [(node) => isObject(node) && node[PRESERVE], (node) => toggle(node, EMBEDDED)],
  [isObject, (node, dice) => toggle(node, 'additionalProperties', hasFields(node) || dice.chance(70))],
  [hasFields, (node) => replace(node, { type: 'object', additionalProperties: Object.values(node.properties)[0] })],
  [hasFields, (node, dice) => delete node.properties[dice.pick(Object.keys(node.properties))]],
  [hasFields, (node, dice) => (node.required = [dice.pick(Object.keys(node.properties))])],
  [(node) => node.properties, (node, dice) => (node.properties[dice.pick(NAMES)] = shape(dice, dice.below(2)))],
  [(node) => node.properties, (node, dice) => (node.properties[dice.pick(NAMES)] = { type: 'integer', default: 1 })],
  [isList, becomeSet],
  [(node) => node.items?.properties, (node, dice) => becomeKeyed(dice, node)],
];

function edited(dice: Dice, original: any, count: number): any {
  const schema = structuredClone(original);
  for (let done = 0; done < count;) {
    const [applies, edit] = dice.pick(EDITS);
    const nodes = nodesIn(schema).filter(applies);
    if (nodes.length === 0) continue;
    edit(dice.pick(nodes), dice);
    done++;
  }
  // At the top, a default would also be filled into the resources of the other pairs in the CRD.
  delete schema.default;
  return schema;
}

/** Either may be the edited one, so that each edit is also undone. */
export function drawPair(dice: Dice): [before: any, after: any] {
  const one = edited(dice, shape(dice, dice.below(4)), dice.below(3));
  const other = edited(dice, one, 1 + dice.below(2));
  return dice.chance(65) ? [one, other] : [other, one];
}
