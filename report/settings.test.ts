import { expect, test } from 'vitest';
import { settingsOf } from './settings.ts';

test.each([
  [{}, [307_200, 409_600, 768_000]],
  [{ yellow: 1000, orange: '1.5k', red: '1Mi' }, [1000, 1500, 1_048_576]],
  [{ red: '100Ki' }, [102_400, 102_400, 102_400]],
  [{ yellow: '500k' }, [500_000, 500_000, 768_000]],
])('the sizes %j give %j', (sizes, expected) => {
  expect(Object.values(settingsOf({ sizes }).levels)).toEqual(expected);
});

test.each([
  [{ red: '1MB' }, '"1MB" is not a size for the red level'],
  [{ yellow: '0' }, '"0" is not a size'],
  [{ yellow: '2Mi', red: '1Mi' }, 'the yellow level starts above a later one'],
])('the sizes %j are refused', (sizes, message) => {
  expect(() => settingsOf({ sizes })).toThrow(message);
});

test('flags win over the config, and add to what it allows', () => {
  const config = { sizes: { yellow: 10, red: 30 }, failAt: 'yellow', allow: ['a.b'] };
  expect(settingsOf(config, { sizes: { red: 40 }, failAt: 'never', allow: ['c.d'] })).toMatchObject({
    levels: { yellow: 10, red: 40 },
    failAt: 'never',
    allow: [{ text: 'a.b' }, { text: 'c.d' }],
  });
});
