import { expect, it } from 'vitest';
import { isSelected, parseSelector } from './selectors.ts';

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
