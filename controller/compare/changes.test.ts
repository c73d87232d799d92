import { expect, it } from 'vitest';
import { deployment, role, threeStages, widgetCrd } from '../../test/support/product.ts';
import {
  actions,
  bare,
  FOREIGN,
  live,
  managed,
  OURS,
  release,
  snapshot,
  sourceIn,
  type Given,
} from '../../test/support/snapshot.ts';
import { compareKept, comparePayload, isWanted, writesIn } from './changes.ts';

const disabled = { spec: { operators: { db: { enabled: false } } } };

it.each<[string, object, object, Given, boolean]>([
  ["a disabled operator's workload", deployment('a'), {}, disabled, false],
  ['what a disabled operator shares with another', role('a'), { sharedWith: ['api'] }, disabled, true],
  ['preinstalled RBAC, for apply', role('a'), { preinstalled: true }, {}, true],
  ['preinstalled RBAC, for a controller', role('a'), { preinstalled: true }, { writesPreinstalled: false }, false],
])('tells whether it wants %s', (_, object, entry, given, expected) => {
  expect(isWanted(sourceIn(release('1', [object], { a: entry })), snapshot(given))).toBe(expected);
});

const crd = widgetCrd('x');
const reader = {
  ...role('reader'),
  rules: [{ apiGroups: ['x.example.com'], resources: ['widgets'], verbs: ['watch'] }],
};
const applied = managed('helm', ['spec.versions'], { operation: 'Apply' });

it.each<[string, object[], object[], boolean]>([
  ['is absent', [], [], false],
  ['is absent, and another operator watches its kind', [reader], [], true],
  ['is ours', [], [live(crd)], true],
  [
    'is ours, with an injected CA',
    [],
    [live(crd, { managedFields: [OURS, managed('injector', ['spec.conversion'])] })],
    true,
  ],
  ['the site has installed again', [reader], [live(crd, { managedFields: [OURS, applied] })], false],
  ["is the site's", [reader], [live(crd, FOREIGN)], false],
])("tells whether it wants a disabled operator's CRD that %s", (_, others, objects: any, expected) => {
  const payload = release('1', { db: { stage: 'data', objects: [crd] }, api: { stage: 'data', objects: others } });
  expect(isWanted(sourceIn(payload, crd.metadata.name), snapshot({ ...disabled, live: objects }))).toBe(expected);
});

it.each([
  [{}, true],
  [disabled, false],
])('with %j, tells whether it makes a Namespace that only one operator uses', (given, expected) => {
  const entries = { own: { operator: undefined }, a: { namespace: 'own' } };
  const payload = release('1', [bare('v1', 'Namespace', 'own'), deployment('a')], entries);
  expect(isWanted(sourceIn(payload, 'own'), snapshot(given))).toBe(expected);
});

const [installed, payload] = [release('1', threeStages('1')), release('2', threeStages('2'))];

it('compares every enabled operator, whatever the gates say', () => {
  const seen = snapshot({ installed, payload, ...disabled, installation: { updateTargetStage: 'data' } });
  expect(actions(writesIn(comparePayload(payload, seen)))).toEqual(['update api', 'update web']);
});

it.each([
  ['the revision that they are kept at', payload, {}, ['repair web']],
  ['nothing if that is the one that moves', installed, {}, []],
  ['nothing once they are released', payload, { released: true }, []],
])('compares kept objects with %s', (_, moving, web, expected) => {
  const seen = snapshot({ installed, payload, gone: ['web'], records: { web } });
  expect(actions(writesIn(compareKept(seen, moving)))).toEqual(expected);
});
