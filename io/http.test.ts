import { afterEach, expect, test, vi } from 'vitest';
import { contextWith, failureOf, serve } from '../test/support/sources.ts';
import { pauseBefore, send } from './http.ts';

afterEach(() => void vi.useRealTimers());

test.each([
  [1, undefined, 250],
  [3, 'soon', 1000],
  [1, '7', 7000],
  [1, '3600', 30_000],
  [1, 'Thu, 01 Jan 1970 00:00:05 GMT', 5000],
])('after attempt %i with Retry-After %s, waits %i ms', (attempt, header, pause) => {
  expect(pauseBefore(attempt, header, 0)).toBe(pause);
});

test('gives up on a server that stays silent', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const server = await serve(() => vi.advanceTimersByTime(30_000));
  expect((await failureOf(send({ url: new URL(server.url) }, contextWith()))).message).toContain('no answer for 30 s');
  expect(server.requests).toHaveLength(4);
});
