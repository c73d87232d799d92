import { expect, it } from 'vitest';
import { csv, dbPayload, stateOf, subscription } from '../../test/support/olm-state.ts';
import { csvsOf, packageOf, subscriptionsOf } from './olm-operators.ts';

const EMPTY = { customresourcedefinitions: {}, install: {} };
const STRANGER = { customresourcedefinitions: {}, install: { spec: { deployments: [{ name: 'other' }] } } };

it.each([
  ['its Deployment', csv({ customresourcedefinitions: {} }, { name: 'any.v1' }), 'db'],
  ['its CRD', csv({ install: {} }, { name: 'any.v1' }), 'db'],
  ['its name, if it has nothing else', csv(EMPTY), 'db'],
  ['its name and Deployment in another namespace', csv({ customresourcedefinitions: {} }, { namespace: 'far' }), 'db'],
  ['not by its name alone', csv(STRANGER), undefined],
])('knows a ClusterServiceVersion by %s', (_how, found, operator) => {
  expect(csvsOf([found], dbPayload())[0]?.operator.name).toBe(operator);
});

it.each([
  ['has installed ours', subscription(), [csv()], 1],
  ['is about to', subscription({}, { name: 'db' }, {}), [], 1],
  ['is in another namespace', subscription({ namespace: 'far' }), [csv()], 0],
  ['has installed another', subscription({}, {}, { installedCSV: 'other.v1' }), [csv()], 0],
  ['has installed a namesake', subscription({}, { name: 'db' }), [csv(STRANGER)], 0],
])('counts a Subscription that %s', (_how, found, csvs, count) => {
  expect(subscriptionsOf(stateOf({ csvs, subscriptions: [found] }), dbPayload())).toHaveLength(count);
});

it.each([
  ['{"properties":[{"type":"olm.package","value":{"packageName":"base"}}]}', 'base'],
  ['{', 'db'],
])('reads the package from %s', (properties, name) => {
  expect(packageOf(csv({}, { annotations: { 'operatorframework.io/properties': properties } }))).toBe(name);
});
