import { expect, it } from 'vitest';
import { isFrozen, objectsOf, type Hold } from './plan.ts';

const hold: Hold = { cause: 'asked', reason: 'Requested', message: '' };

it.each([
  [undefined, false],
  [hold, true],
  [{ ...hold, openStages: 0 }, false],
])('tells whether %j keeps an update from beginning', (given, expected) => {
  expect(isFrozen(given)).toBe(expected);
});

it('lists the foundation, then the stages, then what is leaving', () => {
  const objects: any = { leaving: ['d'], stages: [{ objects: ['b'] }, { objects: ['c'] }], foundation: ['a'] };
  expect(objectsOf(objects)).toEqual(['a', 'b', 'c', 'd']);
});
