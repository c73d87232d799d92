import { expect, it } from 'vitest';
import { stringifyYaml } from '../yaml/writer.ts';
import { conversionOf } from './facts.ts';

const conversion = { strategy: 'Webhook', webhook: { clientConfig: { service: { name: 'hook' } } } };
const versions = [{ schema: { openAPIV3Schema: { properties: { conversion } } } }];
const crd = (spec: object): string =>
  stringifyYaml({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'a.b' },
    spec: { ...spec },
  });

it.each([
  ['a webhook', crd({ conversion, group: 'b', versions }), conversion],
  ['a webhook and another indentation', crd({ conversion, group: 'b' }).replace(/^ +/gm, '$&$&'), conversion],
  ['a webhook and no group after it', crd({ conversion }), conversion],
  ['no webhook', crd({ conversion: { strategy: 'None' }, group: 'b', versions }), undefined],
  ['only a field of that name in its schema', crd({ group: 'b', versions }), undefined],
  ['no sign of a webhook, which is not even parsed', '{ not YAML', undefined],
])('finds the conversion of a CRD with %s', (_case, text, expected) => {
  const payload: any = { files: new Map([['crd.yaml', Buffer.from(text)]]) };
  expect(conversionOf({ file: 'crd.yaml' } as any, payload)).toEqual(expected);
});
