import { expect, it } from 'vitest';
import { converts, kindIn, splitCrdName } from './definition.ts';

it.each([
  [{ strategy: 'Webhook' }, true],
  [{ strategy: 'None' }, false],
  [undefined, false],
])('tells whether the conversion %j calls a webhook', (conversion, expected) => {
  expect(converts({ spec: { conversion } })).toBe(expected);
});

it('gives the kind in a version', () => {
  expect(kindIn({ spec: { group: 'example.com', names: { kind: 'Widget' } } }, 'v2')).toEqual({
    apiVersion: 'example.com/v2',
    kind: 'Widget',
  });
});

it.each([
  ['widgets.example.com', 'widgets', 'example.com'],
  ['policies.a.b.example.com', 'policies', 'a.b.example.com'],
])('splits the name %s', (name, plural, group) => {
  expect(splitCrdName(name)).toEqual({ plural, group });
});
