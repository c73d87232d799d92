import { expect, it } from 'vitest';
import { queued, READY, stalled, waiting, worstOf } from './health.ts';

it.each([
  [[], READY],
  [[READY, queued('a')], queued('a')],
  [[queued('a'), waiting('b'), waiting('c')], waiting('b')],
  [[waiting('a'), stalled('B', 'b'), READY], stalled('B', 'b')],
])('finds the worst of %j', (healths, worst) => {
  expect(worstOf(healths)).toEqual(worst);
});
