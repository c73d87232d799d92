import { expect, it } from 'vitest';
import { clipped, draft, isTrue, toConditions } from './conditions.ts';

const before = toConditions([draft('Ready', true, 'Ready', 'before')], undefined, 1, 0);

it.each([
  [true, 'True', '1970-01-01T00:00:00Z'],
  [false, 'False', '1970-01-01T00:01:01Z'],
  [undefined, 'Unknown', '1970-01-01T00:01:01Z'],
])('moves lastTransitionTime only with the status: %s', (holds, status, lastTransitionTime) => {
  const conditions = toConditions([draft('Ready', holds, 'Other', 'after')], before, 2, 61_500);
  expect(conditions).toEqual([
    { type: 'Ready', status, reason: 'Other', message: 'after', observedGeneration: 2, lastTransitionTime },
  ]);
  expect(isTrue(conditions, 'Ready')).toBe(holds === true);
});

it.each(['a', '€', '😀'])('clips a message of %s to what the server takes, between characters', (character) => {
  const [{ message }] = toConditions([draft('Ready', true, 'Ready', `a${character.repeat(40_000)}`)], [], 1, 0) as [
    any,
  ];
  expect(Buffer.byteLength(message)).toBeLessThanOrEqual(32_768);
  expect(message.endsWith(`${character}…`)).toBe(true);
  expect(clipped(character)).toBe(character);
});
