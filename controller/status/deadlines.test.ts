import { expect, it } from 'vitest';
import { queued, waiting } from '../model/health.ts';
import { HOLD } from '../model/plan.ts';
import { withDeadlines } from './deadlines.ts';

const planOf = (health: object): any => ({
  hold: { cause: 'passing' },
  foundation: [],
  stages: [{ objects: [{ identity: 'a', ref: { name: 'a' }, health }] }],
  leaving: [],
});

it.each([
  [waiting('no Pod'), 'a', 'refused', { state: 'stalled', message: 'a ProgressDeadlineExceeded - no Pod (refused)' }],
  [waiting('no Pod'), 'a', undefined, { state: 'stalled', message: 'a ProgressDeadlineExceeded - no Pod' }],
  [waiting('no Pod'), 'b', undefined, { state: 'waiting' }],
  [queued('later'), 'a', undefined, { state: 'queued' }],
])('shows %j when %s is overdue with the warning %s', (health, identity, warning, expected) => {
  expect(withDeadlines(planOf(health), new Map([[identity, warning]])).stages[0]?.objects[0]?.health).toMatchObject(
    expected,
  );
});

it('makes a fault of a hold that was to pass', () => {
  expect(withDeadlines(planOf(queued('later')), new Map([[HOLD, undefined]])).hold?.cause).toBe('fault');
});
