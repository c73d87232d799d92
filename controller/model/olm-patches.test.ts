import { expect, it } from 'vitest';
import { csv, object, OWNED } from '../../test/support/olm-state.ts';
import { TERMINATING } from '../../test/support/snapshot.ts';
import { conversionCrdsOf, detaching, holding, releasing } from './olm-patches.ts';

const conversion = { type: 'ConversionWebhook', deploymentName: 'db', conversionCRDs: ['a'] };
const admission = { type: 'MutatingAdmissionWebhook', deploymentName: 'db', containerPort: 443 };
const placeholder = {
  type: 'ValidatingAdmissionWebhook',
  deploymentName: 'db',
  generateName: 'unused-0.migrate.bindata.dev',
};

it.each([
  ['on its port', [admission], []],
  ['on another port', [{ ...admission, containerPort: 8443 }], [placeholder]],
  ['in another Deployment', [{ ...admission, deploymentName: 'web' }], [placeholder]],
  ['nowhere', [], [placeholder]],
])('takes out a conversion that has another webhook %s', (_where, others, added) => {
  const patch: any = holding(csv({ webhookdefinitions: [conversion, ...others] }));
  expect(patch.spec.webhookdefinitions).toEqual([...others, ...added]);
  expect(conversionCrdsOf(patch)).toEqual([]);
});

it('adds no finalizer to what is being deleted, and removes none of a third party', () => {
  expect(holding(csv({}, { ...TERMINATING, finalizers: ['a'] }))).toEqual({ metadata: { finalizers: ['a'] } });
  const held = csv({}, { finalizers: ['bindata.dev/migrating', 'orphan', 'operators.coreos.com/csv-cleanup'] });
  expect(releasing(held)).toEqual({ metadata: { finalizers: ['orphan'] } });
});

it('leaves an object its other owners', () => {
  const ownerReferences = [...OWNED.ownerReferences, { kind: 'Widget' }];
  const patch: any = detaching(object('v1', 'Secret', 'a', { ownerReferences }), 'model', 'db');
  expect(patch.metadata.ownerReferences).toEqual([{ kind: 'Widget' }]);
});
