import { expect, it } from 'vitest';
import {
  configMap,
  deployment,
  readsSecret,
  role,
  secret,
  webhooks,
  widget,
  widgetCrd,
} from '../../test/support/product.ts';
import { bare, live, observed, release, ROLLING, snapshot, sourceIn, type Given } from '../../test/support/snapshot.ts';
import { establishment, isMetadataEnough, readinessOf } from './readiness.ts';

const is = (type: string, status = 'True', rest = {}) => ({ type, status, message: 'because', ...rest });
const [job, certificate, resource] = [
  bare('batch/v1', 'Job', 'a'),
  bare('cert-manager.io/v1', 'Certificate', 'a'),
  widget('x', 'a'),
];
const apiService = bare('apiregistration.k8s.io/v1', 'APIService', 'a');

function healthOf(object: object, status: object, others: object[] = [], given: Given = {}) {
  const entry = object === resource ? { phase: 'resources' as const } : {};
  return readinessOf(
    live(object, {}, status),
    sourceIn(release('1', [object, ...others], { a: entry })),
    snapshot(given),
  );
}

it.each<[string, object, object[], string]>([
  ['a ConfigMap', configMap('a'), [], 'ready'],
  ['a running Job', job, [], 'waiting'],
  ['a complete Job', job, [is('Complete')], 'ready'],
  ['a failed Job', job, [is('Failed')], 'stalled'],
  ['an issued Certificate', certificate, [is('Ready')], 'ready'],
  ['a new Certificate', certificate, [], 'waiting'],
  [
    'a Certificate that was ready before its change',
    certificate,
    [is('Ready', 'True', { observedGeneration: 0 })],
    'waiting',
  ],
  ['an available APIService', apiService, [is('Available')], 'ready'],
  ['an unavailable APIService', apiService, [is('Available', 'False')], 'waiting'],
  ['a ready resource', resource, [is('Ready')], 'ready'],
  ['an unavailable resource', resource, [is('Available', 'False')], 'waiting'],
  ['a resource that is available but not ready', resource, [is('Available'), is('Ready', 'False')], 'waiting'],
  ['a reconciling resource', resource, [is('Ready'), is('Reconciling')], 'waiting'],
  ['a stalled resource', resource, [is('Ready'), is('Stalled')], 'stalled'],
  ["an operator's own custom object", widget('x', 'a'), [is('Ready', 'False')], 'ready'],
])('judges %s', (_, object, conditions, state) => {
  expect(healthOf(object, { conditions }).state).toBe(state);
});

const withConditions = JSON.parse(
  JSON.stringify(widgetCrd('x', { conditions: { type: 'array' } })).replace(
    '"properties":{"spec"',
    '"properties":{"status"',
  ),
);

it.each([
  ['no status, whose CRD has no conditions', {}, widgetCrd('x'), 'ready'],
  ['no status, whose CRD has conditions', {}, withConditions, 'waiting'],
  ['only conditions of its own', { conditions: [is('Synced')] }, withConditions, 'ready'],
  ['an old status', { observedGeneration: 0, conditions: [is('Ready')] }, withConditions, 'waiting'],
])('judges a resource with %s', (_, status, crd, state) => {
  expect(healthOf(resource, status, [crd]).state).toBe(state);
});

it.each([
  [[], true],
  [[live(secret('login', 'a'))], false],
])('blames a Secret for a slow rollout only if it is missing: %#', (secrets, isBlamed) => {
  const { message } = healthOf(deployment('a', readsSecret('login')), ROLLING, [], { live: secrets }) as any;
  expect(message.includes('Secret ns/login does not exist')).toBe(isBlamed);
});

it.each([
  [undefined, 'ready'],
  [[], 'waiting'],
  [[is('Established')], 'ready'],
  [[is('NamesAccepted', 'False')], 'stalled'],
])('judges a CRD that is served, or else has the conditions %j', (conditions, state) => {
  const unserved = () => conditions && live(widgetCrd('x'), {}, { conditions });
  expect(establishment('widgets.x.example.com', observed([], { unserved })).state).toBe(state);
});

it('reads only the metadata of kinds whose content does not bear on readiness', () => {
  const objects = [
    widgetCrd('x'),
    configMap('a'),
    role('a'),
    deployment('a'),
    job,
    secret('a', 'b'),
    webhooks('a'),
    resource,
  ];
  expect(objects.filter(isMetadataEnough).map(({ kind }) => kind)).toEqual([
    'CustomResourceDefinition',
    'ConfigMap',
    'Role',
  ]);
});
