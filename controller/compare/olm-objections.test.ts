import { expect, it } from 'vitest';
import { csv, dbPayload, stateOf, subscription, WIDGETS } from '../../test/support/olm-state.ts';
import { differencesFromOlm, objectionsToMigrate } from './olm-objections.ts';

const other = (crds: object, metadata = {}) =>
  csv({ install: {}, customresourcedefinitions: crds }, { name: 'other.v1', ...metadata });
const required = { required: [{ name: WIDGETS }] };
const properties = JSON.stringify({ properties: [{ type: 'olm.package.required', value: { packageName: 'db' } }] });
const managed = (metadata: object) => ({ subscriptions: [subscription(metadata)] });

it.each<[string, object, string?]>([
  ['nothing', managed({})],
  ['an older installed version', { csvs: [csv({ version: '1.0.0-rc.1' })] }],
  ['a newer one', { csvs: [csv({ version: '1.10.0' })] }, 'OlderVersion'],
  ['another namespace', { csvs: [csv({}, { namespace: 'far' })] }, 'OtherNamespace'],
  ['a shared CRD', { csvs: [other({ owned: [{ name: WIDGETS }, { name: 'its.own.io' }] })] }, 'SharedWithOlm'],
  ['a required CRD', { csvs: [csv(), other(required)] }, 'RequiredByOlm'],
  ['the same in another namespace', { csvs: [csv(), other(required, { namespace: 'far' })] }],
  [
    'a required package',
    { csvs: [csv(), other({}, { annotations: { 'operatorframework.io/properties': properties } })] },
    'RequiredByOlm',
  ],
  ["Argo CD's annotation", managed({ annotations: { 'argocd.argoproj.io/tracking-id': 'a' } }), 'SubscriptionManaged'],
  ["Argo CD's fields", managed({ managedFields: [{ manager: 'argocd-controller' }] }), 'SubscriptionManaged'],
  ['Flux', managed({ labels: { 'kustomize.toolkit.fluxcd.io/name': 'a' } }), 'SubscriptionManaged'],
  ['an owner', managed({ ownerReferences: [{ kind: 'Hub', name: 'a' }] }), 'SubscriptionManaged'],
])('with %s, gives the objection that fits', (_what, state, reason) => {
  expect(objectionsToMigrate(stateOf(state), dbPayload()).map((block) => block.reason)).toEqual(reason ? [reason] : []);
});

it('objects to a disabled operator', () => {
  const blocks = objectionsToMigrate(stateOf(), dbPayload(), { operators: { db: { enabled: false } } });
  expect(blocks).toMatchObject([{ reason: 'OperatorDisabled' }]);
});

it.each<[object, string?]>([
  [{}],
  [{ csvs: [csv({ version: '0.9.0' })] }, 'also updates it to 1.0.0'],
  [{ csvs: [csv({ webhookdefinitions: [{}] })] }, 'authDelegation'],
  [{ csvs: [csv({}, { finalizers: [] })] }, 'lacks the finalizer'],
  [{ subscriptions: [subscription({}, { config: { env: [] } })] }, 'sets env for db'],
])('tells what will differ, case %#', (state, words) => {
  const messages = differencesFromOlm(stateOf(state), dbPayload()).map(({ message }) => message);
  expect(messages.map((message) => message.includes(words ?? ''))).toEqual(words ? [true] : []);
});
