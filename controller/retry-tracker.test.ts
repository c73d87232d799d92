import { expect, it } from 'vitest';
import { identityOf } from '../core/kube/object.ts';
import { configMap } from '../test/support/product.ts';
import { stepOn } from '../test/support/snapshot.ts';
import type { Result } from './model/step.ts';
import { RetryTracker } from './retry-tracker.ts';

const step = stepOn(configMap('a'));
const restoring = stepOn(configMap('a'), 'repair', { action: 'repair', live: undefined });
const identity = identityOf(step.ref);
const failure = { reason: 'ApplyFailed', message: 'refused', isPermanent: true };

function tracked(results: readonly Result[], gapMs = 0) {
  const tracker = new RetryTracker();
  results.forEach((result, n) => tracker.note(result, n * gapMs));
  return tracker;
}

const times = (count: number, result: Result) => Array.from({ length: count }, () => result);

it.each<[string, Result[], number, string | undefined]>([
  ['a failed write', [{ step, failure }], 0, 'ApplyFailed'],
  ['a failed preparation', [{ step: { ...step, action: 'takeFields' }, failure }], 0, 'ApplyFailed'],
  [
    'a failed grant',
    [{ step: { action: 'grant', ref: step.ref, role: { hash: 'a' } } as any, failure }],
    0,
    'ApplyFailed',
  ],
  ['a write that succeeds in the end', [{ step, failure }, { step }], 0, undefined],
  [
    'a failure that only a preparation follows',
    [{ step, failure }, { step: { ...step, action: 'takeFields' } }],
    0,
    'ApplyFailed',
  ],
  ['ten writes in quick succession', times(10, { step }), 100, undefined],
  ['eleven writes in quick succession', times(11, { step }), 100, 'Contested'],
  ['many writes far apart', times(20, { step }), 2000, undefined],
  ['eleven deletions some seconds apart', times(11, { step: restoring }), 5000, 'Contested'],
  ['many deletions a minute apart', times(20, { step: restoring }), 60_000, undefined],
])('tells whether to put off the next write after %s', (_, results, gapMs, reason) => {
  expect(tracked(results, gapMs).current.get(identity)?.reason).toBe(reason);
});

it.each([
  [1, false, 100, 200],
  [1, true, 500, 1000],
  [3, true, 2000, 4000],
  [20, false, 15_000, 30_000],
])('after %i failures (permanent: %s), waits from %i to %i ms', (count, isPermanent, least, most) => {
  const tracker = tracked(times(count, { step, failure: { ...failure, isPermanent } }));
  expect(tracker.nextRetry(0)).toBeGreaterThanOrEqual(least);
  expect(tracker.nextRetry(0)).toBeLessThanOrEqual(most);
  expect(tracker.nextRetry(most)).toBe(Infinity);
});

it.each([
  ['has come right', {}, 60_000, false],
  ['has only just come right', {}, 1000, true],
  ['still fails', { hasFailed: true }, 60_000, true],
  ['is to be written', { change: step.change }, 60_000, true],
  ['has a notice', { notice: {} }, 60_000, true],
])('tells whether to remember an object that %s', (_, status, now, isRemembered) => {
  const tracker = tracked([{ step, failure }]);
  tracker.forgetHealed([{ identity, ...status } as any], now);
  expect(tracker.current.has(identity)).toBe(isRemembered);
});

it('starts afresh once it is cleared', () => {
  const tracker = tracked(times(20, { step, failure }));
  tracker.clear();
  expect(tracker.nextRetry(0)).toBe(Infinity);
  tracker.note({ step, failure }, 0);
  expect(tracker.nextRetry(0)).toBeLessThanOrEqual(1000);
});
