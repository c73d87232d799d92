import { expect, it } from 'vitest';
import { deployment, role, threeStages, widgetCrd } from '../../test/support/product.ts';
import { actions, bare, release, snapshot, sourceIn, type Given } from '../../test/support/snapshot.ts';
import { compareKept, comparePayload, isWanted, writesIn } from './changes.ts';

const disabled = { spec: { operators: { db: { enabled: false } } } };

it.each<[string, object, object, Given, boolean]>([
  ["a disabled operator's workload", deployment('a'), {}, disabled, false],
  ["a disabled operator's CRD", widgetCrd('x'), {}, disabled, true],
  ["a disabled operator's Namespace", bare('v1', 'Namespace', 'a'), {}, disabled, true],
  ['what a disabled operator shares with another', role('a'), { sharedWith: ['api'] }, disabled, true],
  ['preinstalled RBAC, for apply', role('a'), { preinstalled: true }, {}, true],
  ['preinstalled RBAC, for a controller', role('a'), { preinstalled: true }, { writesPreinstalled: false }, false],
])('tells whether it wants %s', (_, object, entry, given, expected) => {
  expect(isWanted(sourceIn(release('1', [object], { a: entry })).entry, snapshot(given))).toBe(expected);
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
