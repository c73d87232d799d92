import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { afterEach, expect, test, vi } from 'vitest';
import { basic, contextWith, failureOf, serve } from '../test/support/sources.ts';
import { nextPageOf, send } from './http.ts';
import { retryAfterMs } from './retry.ts';

afterEach(() => void vi.useRealTimers());

test.each([
  [undefined, undefined],
  ['soon', undefined],
  ['7', 7000],
  ['3600', 30_000],
  ['Thu, 01 Jan 1970 00:00:05 GMT', 5000],
])('Retry-After %s asks for %s ms', (header, pause) => expect(retryAfterMs(header, 0)).toBe(pause));

// It comes first, because undici keeps the timer that its first request made.
test('gives up on a server or a proxy that stays silent', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
  const server = await serve(() => vi.advanceTimersByTime(32_000));
  expect((await failureOf(send({ url: new URL(server.url) }, contextWith()))).message).toContain('no answer for 30 s');
  expect(server.requests).toHaveLength(4);

  server.server.on('connect', () => vi.advanceTimersByTime(32_000));
  vi.stubEnv('HTTP_PROXY', server.url);
  const tunnelled = send({ url: new URL('http://files.test'), attempts: 1 }, contextWith());
  await expect(tunnelled).rejects.toThrow('files.test: no answer for 30 s');
});

test('a redirect to another origin gets no credentials, headers or body', async () => {
  const other = await serve((request, response) => {
    void text(request).then((body) => response.end(`${request.method} "${body}"`));
  });
  const first = await serve((_request, response) => response.writeHead(307, { location: other.url }).end());
  const secrets = { authorization: 'Bearer secret', headers: { 'x-key': 'secret' }, body: 'secret' };
  const { body } = await send({ url: new URL(first.url), method: 'POST', ...secrets }, contextWith());
  expect(body.toString()).toBe('GET ""');
  expect(first.requests[0].headers).toMatchObject({ authorization: 'Bearer secret', 'x-key': 'secret' });
  expect(JSON.stringify(other.requests[0].headers)).not.toContain('secret');
});

test('requests of one run share a connection, and a header that comes twice is read whole', async () => {
  const link = ['</1>; rel="prev"', '</3>; rel="next"'];
  const server = await serve((_request, response) => response.writeHead(200, { link }).end());
  const [request, context] = [{ url: new URL(server.url) }, contextWith()];
  for (let page = 0; page < 6; page += 1) expect(nextPageOf(await send(request, context))).toBe('/3');
  expect(new Set(server.requests.map(({ socket }) => socket)).size).toBeLessThanOrEqual(2);
});

test('a proxy gets its own login, and its outage is retried but its refusal is not', async () => {
  const target = await serve((_request, response) => response.end('content'));
  const proxy = await serve(() => {});
  const [statuses, logins] = [[503, 200, 407], []];
  proxy.server.on('connect', (request, client) => {
    const status = statuses.shift();
    logins.push(request.headers['proxy-authorization']);
    client.on('error', () => {}).write(`HTTP/1.1 ${status} Status\r\n\r\n`);
    if (status === 200) client.pipe(connect(target.port, '127.0.0.1').on('error', () => {})).pipe(client);
  });
  vi.stubEnv('HTTP_PROXY', `http://to%40ken@${proxy.host}`);
  const request = { url: new URL('http://files.test/a') };

  expect((await send(request, contextWith())).body.toString()).toBe('content');
  expect(target.requests[0].headers).not.toHaveProperty('proxy-authorization');
  await expect(send(request, contextWith())).rejects.toThrow('407');
  expect(logins).toEqual(Array(3).fill(basic('to@ken', '')));
});
