import { expect, it } from 'vitest';
import { Structural } from '../structural.ts';
import { rulesOf } from './rules.ts';

const text = (more = {}) => ({ type: 'string', ...more });
const properties = {
  'tls.key': text(),
  namespace: text(),
  absent: text(),
  empty: text({ nullable: true }),
  ratio: { type: 'number' },
  port: { 'x-kubernetes-int-or-string': true },
  since: text({ format: 'date-time' }),
  wait: text({ format: 'duration' }),
  secret: text({ format: 'byte' }),
  set: { type: 'array', items: text(), 'x-kubernetes-list-type': 'set' },
  many: { type: 'array', items: { type: 'integer' } },
};
const self = {
  'tls.key': 'é😀',
  namespace: 'a',
  empty: null,
  ratio: 3,
  port: 'http',
  since: '2024-02-29T23:00:00-02:00',
  wait: '2 days',
  secret: 'YWJj',
  set: ['a', 'b'],
  many: Array.from({ length: 1000 }, (_item, i) => i),
};

function outcomeOf(rule: string) {
  const [{ holds }] = rulesOf(new Structural({ type: 'object', properties, 'x-kubernetes-validations': [{ rule }] }));
  return holds(self, self);
}

it.each([
  'size(self.tls__dot__key) == 2',
  'self.__namespace__ == self.namespace',
  '!has(self.empty) && !self.?absent.hasValue()',
  'self.ratio / 2.0 == 1.5',
  "self.port == 80 || self.port == 'http'",
  'self.port > 0 || type(self.port) == string',
  'self.since.getMonth() == 2',
  "self.wait == duration('48h')",
  "self.secret == b'abc'",
  "self.set == ['b', 'a'] && size(self.set + ['a']) == 2",
  "'Abc'.matches('(?i)^a\\\\pL+$') && 'a1b22'.findAll('[0-9]+') == ['1', '22']",
  'self.many.isSorted() && self.many.sum() == 499500 && sets.contains(self.many, [1])',
  'self.many.all(i, n, i == n)',
  "url('https://[::1]:80/a b').getEscapedPath() == '/a%20b'",
  "quantity('1Gi').isGreaterThan(quantity('1G'))",
  "cidr('10.0.0.0/8').containsIP('10.1.2.3') && !isIP('010.1.2.3')",
  "semver('v1.10', true).isGreaterThan(semver('1.9.0'))",
  "format.dns1123Label().validate('a') == optional.none()",
  'self.isNovel() || true',
  'self == oldSelf // unchanged',
])('%s holds', (rule) => {
  expect(outcomeOf(rule)).toBe(true);
});

it.each([
  "self.absent == ''",
  'self.port > 0',
  '9223372036854775807 + 1 > 0',
  "['b', 'a'] == self.set",
  "quantity('much').isInteger()",
  'self.isNovel() && false',
])('%s fails', (rule) => {
  expect(outcomeOf(rule)).toBe(false);
});

it.each([
  ['self.isNovel() || false', 'bindata does not know the function isNovel'],
  ["self.isNovel() || self.absent == ''", 'bindata does not know the function isNovel'],
  ['size([?self.?absent]) == 0', 'bindata cannot read its syntax'],
  ["self.since.getHours('Asia/Tokyo') > 0", "it needs the server's table of time zones"],
  ['self.many.all(a, self.many.exists_one(b, a == b)) || true', 'it may cost more than the server allows'],
])('%s is undecided', (rule, reason) => {
  expect(outcomeOf(rule)).toEqual({ reason });
});
