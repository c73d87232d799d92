import { expect, it } from 'vitest';
import { READY, untimed, waiting } from './model/health.ts';
import { WaitTracker } from './wait-tracker.ts';

const planOf = (health: object, kind = 'Widget'): any => ({
  target: { index: { digest: 'a' } },
  foundation: [],
  stages: [{ objects: [{ identity: 'a', ref: { apiVersion: 'apps/v1', kind, name: 'a' }, health }] }],
  leaving: [],
});

it.each([
  ['no progress', 'Widget', ['a', 'a', 'a'].map(waiting), true],
  ['a new message', 'Widget', ['a', 'b', 'b'].map(waiting), false],
  ['messages that take turns', 'Widget', ['a', 'b', 'a', 'b'].map(waiting), true],
  ['a time in its message', 'Widget', ['at 1', 'at 2', 'at 3'].map(waiting), true],
  ['more replicas', 'StatefulSet', ['1/9', '2/9', '3/9'].map(waiting), false],
  ['a pause in the wait', 'Widget', [waiting('a'), READY, waiting('a')], false],
  ['a deadline of its own', 'Widget', ['a', 'a', 'a'].map(untimed), false],
])('tells whether a wait is overdue after %s', (_, kind, healths, isOverdue) => {
  const tracker = new WaitTracker(2);
  const overdue = healths.map((health, now) => tracker.note(planOf(health, kind), now)).at(-1);
  expect(overdue).toEqual(isOverdue ? ['a'] : []);
});

it('knows the next deadline', () => {
  const tracker = new WaitTracker(10);
  tracker.note(planOf(waiting('no Pod')), 5);
  expect([tracker.nextDeadline(5), tracker.nextDeadline(15)]).toEqual([15, Infinity]);
});
