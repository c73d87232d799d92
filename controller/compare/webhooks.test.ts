import { expect, it } from 'vitest';
import { webhooks, widgetCrd } from '../../test/support/product.ts';
import { bare, live, managed, observed, release, sourceIn } from '../../test/support/snapshot.ts';
import { callerHealth, conversionHealth, conversionNotice } from './webhooks.ts';

const service = { namespace: 'ns', name: 'hook' };
const injected = { annotations: { 'cert-manager.io/inject-ca-from': 'ns/a' } };
const serving = (conditions: object, name = 'hook') => [
  live(bare('v1', 'Service', 'hook')),
  live(bare('discovery.k8s.io/v1', 'EndpointSlice', 'a', { endpoints: [{ conditions }] }), {
    labels: { 'kubernetes.io/service-name': name },
  }),
];

it.each([
  ['a ready endpoint', { service }, {}, serving({ ready: true }), 'ready'],
  ['an endpoint of unknown readiness', { service }, {}, serving({}), 'ready'],
  ['an unready endpoint', { service }, {}, serving({ ready: false }), 'waiting'],
  ["only another Service's endpoint", { service }, {}, serving({ ready: true }, 'other'), 'waiting'],
  ['a Service outside the payload', { service }, {}, [], 'ready'],
  ['a URL', { url: 'https://127.0.0.1:1/' }, {}, [], 'ready'],
  ['a CA yet to be injected', { service }, injected, serving({}), 'waiting'],
  ['an injected CA', { service, caBundle: 'Y2E=' }, injected, serving({}), 'ready'],
])('judges an admission webhook with %s', (_, clientConfig, metadata, objects, state) => {
  expect(
    callerHealth(live({ ...webhooks('a'), webhooks: [{ clientConfig }] }, metadata), sourceIn(release('1', [])), {
      cluster: observed(objects),
      now: 0,
    }).state,
  ).toBe(state);
});

const crd = widgetCrd('x', {}, ['v1'], { conversion: { strategy: 'Webhook', webhook: { clientConfig: { service } } } });
const having = (field: string) =>
  live(crd, { ...injected, managedFields: [managed('a', [`spec.conversion.webhook.clientConfig.${field}`])] });

it.each([
  ['its CA and an endpoint', crd, 'caBundle', true, 'ready'],
  ['no CA', crd, 'service', true, 'waiting'],
  ['no endpoint', crd, 'caBundle', false, 'waiting'],
  ['no conversion in the payload', widgetCrd('x'), 'service', false, 'ready'],
])('judges a CRD with %s', (_, wanted, field, ready, state) => {
  expect(
    conversionHealth(having(field), sourceIn(release('1', [wanted])), { cluster: observed(serving({ ready })), now: 0 })
      .state,
  ).toBe(state);
});

it.each([
  ['service', 'ConversionUnavailable'],
  ['url', undefined],
])('for a kept CRD that converts through a %s, gives the notice %s', (field, reason) => {
  expect(conversionNotice(having(field))?.reason).toBe(reason);
});
