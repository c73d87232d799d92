import { expect, test } from 'vitest';
import { proxyVariablesFor } from './git-network.ts';
import { proxyFor } from './proxy.ts';

test.each([
  ['https://registry.test', 'http://127.0.0.1:3128/'],
  ['https://127.example.test', 'http://127.0.0.1:3128/'],
  ['http://registry.test', undefined],
  ['https://api.inside.test:6443', undefined],
  ['https://spaced.test', undefined],
  ['https://localhost', undefined],
  ['https://127.1.2.3', undefined],
  ['https://[::1]:5000', undefined],
])('%s goes through %s', (url, proxy) => {
  const env = { HTTPS_PROXY: '127.0.0.1:3128', no_proxy: '.inside.test spaced.test' };
  expect(proxyFor(new URL(url), env)?.url.href).toBe(proxy);
});

test.each([
  [{ https_proxy: 'a', ALL_PROXY: 'b', npm_config_https_proxy: 'c' }, ['https_proxy', undefined]],
  [{ HTTPS_PROXY: '', ALL_PROXY: 'b' }, ['ALL_PROXY', true]],
  [{ npm_config_proxy: 'b' }, ['npm_config_proxy', true]],
  [{ ALL_PROXY: 'socks4://b' }, [undefined, undefined]],
])('of %j, the proxy is that of %j', (env, expected) => {
  const proxy = proxyFor(new URL('https://registry.test'), env);
  expect([proxy?.setting, proxy?.isOptional]).toEqual(expected);
});

test.each(['socks4://me:sesame@127.0.0.1', 'http://me:sesame@', 'me:sesame@a:port'])('%s is refused', (HTTPS_PROXY) => {
  const refusal = /^HTTPS_PROXY is not an HTTP, HTTPS or SOCKS5 URL\n.*Set HTTPS_PROXY(?!.*sesame)/;
  expect(() => proxyFor(new URL('https://registry.test'), { HTTPS_PROXY })).toThrow(refusal);
});

test.each([
  [{ HTTP_PROXY: 'me:p%40ss@proxy.test' }, { http_proxy: 'http://me:p%40ss@proxy.test:80' }],
  [{ http_proxy: 'socks5://proxy.test' }, { http_proxy: 'socks5h://proxy.test:1080' }],
  [{ HTTP_PROXY: 'proxy.test', NO_PROXY: '*.test' }, { no_proxy: 'git.test,*.test' }],
  [{ ALL_PROXY: 'proxy.test' }, {}],
  [{ http_proxy: 'socks4://proxy.test' }, {}],
])('git is told of %j as %j', (env, told) => expect(proxyVariablesFor(new URL('http://git.test'), env)).toEqual(told));
