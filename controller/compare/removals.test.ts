import { expect, it } from 'vitest';
import { deployment, webhooks } from '../../test/support/product.ts';
import { live, release, sourceIn, writeOf } from '../../test/support/snapshot.ts';
import { removalBefore, stillRefused } from './removals.ts';

const write = (before: object | undefined, after: object) =>
  writeOf(sourceIn(release('2', [after])), { live: before && live(before) });
const rolling = deployment('a', { spec: { strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: '25%' } } } });
const recreating = deployment('a', { spec: { strategy: { type: 'Recreate' } } });

it.each([
  [
    'a dropped webhook',
    webhooks('a', 'x', 'y'),
    webhooks('a', 'y', 'z'),
    { metadata: { resourceVersion: '7' }, webhooks: webhooks('a', 'y').webhooks },
  ],
  ['an added webhook', webhooks('a', 'x'), webhooks('a', 'x', 'y'), undefined],
])('has the patch for %s', (_, before, after, patch) => {
  expect(removalBefore(write(before, after))?.patch).toEqual(patch);
});

it.each([
  [rolling, recreating, ['spec.strategy.rollingUpdate', 'spec.selector'], ['spec.selector']],
  [
    webhooks('a', 'x', 'y'),
    webhooks('a', 'y'),
    ['webhooks[0].sideEffects', 'webhooks[1].rules'],
    ['webhooks[1].rules'],
  ],
  [rolling, rolling, ['spec.strategy.rollingUpdate'], ['spec.strategy.rollingUpdate']],
])('discounts a refusal only of what it removes first: %#', (before, after, refused, expected) => {
  expect(stillRefused(write(before, after), refused)).toEqual(expected);
});
