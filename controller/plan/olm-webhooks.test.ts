import { expect, it } from 'vitest';
import { dbPayload, MARKED, object } from '../../test/support/olm-state.ts';
import { webhooks } from '../../test/support/product.ts';
import { live } from '../../test/support/snapshot.ts';
import { planWebhook, successorsOf } from './olm-webhooks.ts';

const calling = (ca?: string) => ({
  ...webhooks('hook'),
  webhooks: [{ clientConfig: { service: {}, caBundle: ca && btoa(ca) } }],
});
const old = (ca = 'OLD') => ({ object: live(calling(ca), MARKED), operator: dbPayload().index.operators[0]! });
const secret = (...keys: string[]) =>
  object('v1', 'Secret', 'a', {}, { data: Object.fromEntries(keys.map((key) => [key, btoa(`<${key}>`)])) });

it.each<[string, any, any, object[], string?]>([
  ["OLM's Secret", undefined, secret('tls.crt', 'olmCAKey'), []],
  ['no Secret', undefined, undefined, []],
  ['a new Secret', undefined, secret('tls.crt', 'ca.crt'), [{ action: 'trust', certificates: '<ca.crt><tls.crt>' }]],
  ['one that it trusts', undefined, secret('tls.crt'), [], 'OLD <tls.crt>'],
  ['a successor without a CA', live(calling()), undefined, []],
  ['a successor with one', live(calling('NEW')), undefined, [{ action: 'delete' }]],
])('given %s, plans what fits', (_what, replacement, found, steps, ca) => {
  expect(planWebhook(old(ca), { replacements: [replacement], secrets: [found] })).toMatchObject(steps);
});

it("is replaced by the payload's configuration, or else ends with the operator's Pods", () => {
  expect(successorsOf(old(), dbPayload([webhooks('ours', 'a')])).replacements).toMatchObject([{ name: 'ours' }]);
  expect(successorsOf(old(), dbPayload()).replacements).toMatchObject([{ kind: 'Deployment' }]);
});
