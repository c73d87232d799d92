import { expect, it } from 'vitest';
import { isSelected, isSelectedByService, parseSelector, requirementsOf } from './selectors.ts';

const object = {
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'a', labels: { tier: 'edge', 'example.com/zone': 'b' } },
};

it.each([
  ['tier=edge', true],
  ['tier == edge, example.com/zone in (a, b)', true],
  ['tier!=edge', false],
  ['other!=x', true],
  ['example.com/zone notin (a,b)', false],
  ['tier,!other', true],
  ['!tier', false],
])('%s selects: %s', (text, expected) => {
  expect(isSelected(object, parseSelector(text)!)).toBe(expected);
});

it.each(['', 'tier=edge,', 'tier in ()', 'a=b=c', 'tier in (a', '=x'])('refuses "%s"', (text) => {
  expect(parseSelector(text)).toBeUndefined();
});

const expression = (key: string, operator: string, ...values: string[]) => ({
  matchExpressions: [{ key, operator, values }],
});

it.each([
  [{}, true],
  [{ matchLabels: { tier: 'edge' } }, true],
  [{ matchLabels: { tier: 'core' } }, false],
  [{ matchLabels: { tier: 'edge' }, ...expression('other', 'Exists') }, false],
  [expression('tier', 'In', 'core', 'edge'), true],
  [expression('other', 'In', ''), false],
  [expression('tier', 'NotIn', 'edge'), false],
  [expression('tier', 'NotIn', 'core'), true],
  [expression('other', 'NotIn', 'edge'), true],
  [expression('constructor', 'DoesNotExist'), true],
  [expression('tier', 'DoesNotExist'), false],
  [expression('other', 'Unknown'), false],
])('the label selector %j selects: %s', (selector, expected) => {
  expect(isSelected(object, requirementsOf(selector))).toBe(expected);
});

it.each([
  [undefined, false],
  [{}, false],
  [{ app: 'a' }, true],
  [{ app: 'a', other: 'b' }, false],
  [{ blank: '' }, true],
  [{ version: 1 }, true],
  [{ version: 2 }, false],
])("a Service's selector %j selects: %s", (selector, expected) => {
  expect(isSelectedByService({ metadata: { labels: { app: 'a', blank: null, version: 1 } } }, selector)).toBe(expected);
});
