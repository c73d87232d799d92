import { expect, it } from 'vitest';
import { clientConfigView, webhooksOf } from './webhooks.ts';

it.each([
  [
    { service: { namespace: 'ns', name: 'a', port: 9443 }, caBundle: 'Y2E=' },
    { service: { namespace: 'ns', name: 'a', port: 9443 }, caBundle: 'Y2E=' },
  ],
  [{ url: 'https://127.0.0.1:1/' }, {}],
  [undefined, {}],
])('reads the client config %j', (config, expected) => {
  expect(clientConfigView(config)).toEqual(expected);
});

it.each<[any, object[]]>([
  [
    { webhooks: [{ name: 'a', rules: [{ apiGroups: [''] }] }, { name: 'b' }] },
    [
      { name: 'a', rules: [{ apiGroups: [''], resources: [] }] },
      { name: 'b', rules: [] },
    ],
  ],
  [{ webhooks: null }, []],
  [undefined, []],
])('reads the webhooks of %j', (configuration, expected) => {
  expect(webhooksOf(configuration)).toMatchObject(expected);
});
