import { expect, it } from 'vitest';
import { configMap, deployment, widgetCrd } from '../../test/support/product.ts';
import { live, release, snapshot, type Given } from '../../test/support/snapshot.ts';
import { departingOperators } from './departing.ts';

const [crd, db] = [widgetCrd('x'), deployment('db')];
const api = (...objects: object[]) => ({ api: { stage: 'core', objects } });
const installed = release('1', [crd, db]);
const shared = release(
  '1',
  { db: { stage: 'data', objects: [crd] }, ...api(configMap('a')) },
  { [crd.metadata.name]: { sharedWith: ['api'] } },
);
const CRDS = [crd.metadata.name];

it.each<[string, Given, object]>([
  ['none that stays', { payload: release('2', []) }, {}],
  ['one that is dropped', { payload: release('2', api()) }, { db: CRDS }],
  ['one that is disabled', { spec: { operators: { db: { enabled: false } } } }, { db: CRDS }],
  ['one without the CRD that another takes on', { payload: release('2', api(crd)) }, { db: [] }],
  ['none that is only renamed', { payload: release('2', api(crd, db)) }, {}],
  ['none that is gone', { payload: release('2', api()), gone: ['db'] }, {}],
  [
    'none that is kept',
    { payload: release('2', api()), live: [live(db, { annotations: { 'helm.sh/resource-policy': 'keep' } })] },
    {},
  ],
  ['one with a CRD that it shared', { installed: shared, payload: release('2', {}) }, { api: CRDS }],
])('finds %s', (_, given, expected) => {
  const seen = snapshot({ installed, ...given });
  const found = [...departingOperators(seen, seen.bundledPayload)].map(([name, { crds }]) => [name, crds]);
  expect(Object.fromEntries(found)).toEqual(expected);
});
