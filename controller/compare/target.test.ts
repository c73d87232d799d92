import { expect, it } from 'vitest';
import { installation, inventory, release, revision, snapshot, type Given } from '../../test/support/snapshot.ts';
import { obstacleIn, knownVersions, offeredPayload, payloadToBegin, wantedDigest } from './target.ts';

const [v1, v2] = [release('1', []), release('2', [])];
const revisions = [
  revision('1'),
  revision('1', 1, { digest: 'reused' }),
  revision('2', 2),
  revision('0', 3, { complete: false }),
];

it.each([
  [undefined, 'digest-1', v2.index.digest],
  ['2', 'digest-1', v2.index.digest],
  ['2', 'digest-2', 'digest-2'],
  ['1', 'digest-1', 'digest-1'],
  ['1', 'digest-2', 'reused'],
  ['0', 'digest-1', undefined],
  ['3', 'digest-1', undefined],
])('finds the payload for targetVersion %s while it runs %s', (targetVersion, target, expected) => {
  expect(wantedDigest(installation({ spec: { targetVersion } }), inventory({ revisions, target }), v2)).toBe(expected);
});

it('knows each complete revision and the bundled version once', () => {
  expect(knownVersions(inventory({ revisions }), release('3', []))).toEqual(['1', '2', '3']);
});

it.each<[Given, string, string, RegExp]>([
  [{ installation: { status: { namespace: 'old' } } }, 'fault', 'NamespaceChanged', /uninstall first/],
  [{ spec: { payloadDigest: 'abc' } }, 'passing', 'WaitingForController', /with payload abc/],
  [{ spec: { targetVersion: '9' }, wanted: undefined }, 'fault', 'UnknownVersion', /Known versions: 1, 2/],
  [{ spec: { targetVersion: '1' }, wanted: undefined }, 'fault', 'UnknownVersion', /missing or damaged/],
  [{ installation: { updateTargetStage: 'tyop' } }, 'fault', 'InvalidAnnotation', /Use one of: data, core, edge/],
  [{ installation: { deploymentStage: 'all' } }, 'fault', 'InvalidAnnotation', /only value is "infrastructure-only"/],
])('does not begin with %j', (given, cause, reason, message) => {
  const seen = snapshot({ installed: v1, payload: v2, ...given });
  expect(obstacleIn(seen)).toEqual({ cause, reason, message: expect.stringMatching(message) });
  expect(payloadToBegin(seen)).toBeUndefined();
});

it.each<[string, Given, string | undefined]>([
  ['a new version', { installed: v1, payload: v2, spec: { payloadDigest: v2.index.digest } }, '2'],
  ['a version that has begun', { installed: v1, inventory: { settled: false } }, undefined],
  ['a finished install with a wrong gate', { installed: v1, installation: { updateTargetStage: 'tyop' } }, undefined],
])('sees no obstacle to %s', (_, given, toBegin) => {
  expect(obstacleIn(snapshot(given))).toBeUndefined();
  expect(payloadToBegin(snapshot(given))?.index.version).toBe(toBegin);
});

it('offers the available payload only once the pinned one runs', () => {
  const offered = (wanted: typeof v1) =>
    offeredPayload(snapshot({ installed: v1, payload: v2, wanted, spec: { targetVersion: wanted.index.version } }));
  expect([offered(v1), offered(release('0', []))]).toEqual([v2, undefined]);
});
