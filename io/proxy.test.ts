import { expect, test, vi } from 'vitest';
import '../test/support/sources.ts';
import { proxyFor } from './proxy.ts';

test.each([
  ['https://registry.test', 'http://127.0.0.1:3128/'],
  ['https://127.example.test', 'http://127.0.0.1:3128/'],
  ['http://registry.test', undefined],
  ['https://api.inside.test:6443', undefined],
  ['https://localhost', undefined],
  ['https://127.1.2.3', undefined],
  ['https://[::1]:5000', undefined],
])('%s goes through %s', (url, proxy) => {
  vi.stubEnv('HTTPS_PROXY', 'http://127.0.0.1:3128').stubEnv('NO_PROXY', '.inside.test');
  expect(proxyFor(new URL(url))?.href).toBe(proxy);
});

test('refuses a proxy that does not speak HTTP', () => {
  vi.stubEnv('HTTPS_PROXY', 'socks5://127.0.0.1:1080');
  expect(() => proxyFor(new URL('https://registry.test'))).toThrow(/not an HTTP or HTTPS URL\n.*Set HTTPS_PROXY/);
});
