import { expect, test } from 'vitest';
import { httpProxy } from '../test/support/proxies.ts';
import { serve } from '../test/support/sources.ts';
import { Route } from './route.ts';

test('only a proxy that Go would not have used is passed by when it fails', async () => {
  const target = await serve(() => {});
  const [working, refusing] = [await httpProxy(target.port), await httpProxy(target.port, { refusesTunnels: 403 })];
  async function portReached(proxy: string, isOptional: boolean) {
    const settings = { timeoutMs: 60_000, proxyTls: () => ({}) };
    const route = new Route(
      new URL(`https://${target.host}`),
      { url: new URL(proxy), setting: 'ALL_PROXY', isOptional },
      settings,
    );
    const answer = await route.send(
      async (way) => ({ statusCode: 200, socket: await way.open() }),
      () => {},
    );
    const { remotePort } = answer.socket;
    answer.socket.destroy();
    return remotePort;
  }
  expect(await portReached(working.url, true)).toBe(working.port);
  expect(await portReached(refusing.url, true)).toBe(target.port);
  await expect(portReached(refusing.url, false)).rejects.toThrow('answered 403');
});
