import { expect, it } from 'vitest';
import { deployment } from '../../../test/support/product.ts';
import { consumer, installation, record, rollout } from '../../../test/support/snapshot.ts';
import { syncOf, unknownSync } from './sync.ts';

const [OLD, NEW] = [{ 'ns/login': 'old' }, { 'ns/login': 'new' }];
const UNREADY = { rollout: { state: 'waiting' } };

it.each([
  ['all have finished', OLD, {}, NEW, NEW, true, /Every workload runs/],
  ['one has the old value', OLD, { stamp: OLD }, NEW, OLD, false, /ns\/login has not reached Deployment ns\/api$/],
  ['one has an old Pod', OLD, { hasOldPods: true }, NEW, OLD, false, /has not reached Deployment ns\/api$/],
  ['one is still rolling out', OLD, UNREADY, NEW, OLD, false, /has not reached/],
  ['one is down after it had finished', NEW, UNREADY, NEW, NEW, true, /Every workload runs/],
  ['the Secret is missing', OLD, {}, {}, OLD, false, /does not exist/],
  ['a Secret is no longer used', { ...NEW, 'ns/unused': 'a' }, {}, NEW, NEW, true, /Every workload runs/],
  [
    'a Pod is left that read a Secret',
    NEW,
    { secrets: [], hasOldPods: true },
    NEW,
    NEW,
    false,
    /earlier Secrets still run in Deployment ns\/api/,
  ],
])('in Automatic mode, when %s', (_, secretHashes, api, current, hashes, isInSync, message) => {
  const consumers = [consumer('db'), consumer('api', api)];
  expect(syncOf(installation({ status: { secretHashes } }), consumers, current, undefined)).toEqual({
    hashes,
    isInSync,
    message: expect.stringMatching(message),
  });
});

const UNUSED = { 'ns/unused': 'a' };

it.each([
  ['no Rollout', OLD, undefined, OLD, false],
  ['no Rollout and no entry yet', {}, undefined, NEW, true],
  ['a Rollout with no scope', { ...OLD, ...UNUSED }, {}, NEW, true],
  ['a Rollout of all its operators', { ...OLD, ...UNUSED }, { operators: ['db', 'api'] }, { ...NEW, ...UNUSED }, false],
  ['a Rollout of some of its operators', OLD, { operators: ['db'] }, OLD, false],
  ['a Rollout with a limit', OLD, { limit: 'app' }, OLD, false],
])('in Manual mode, records what is proved by %s', (_, secretHashes, scope, hashes, isInSync) => {
  const manual = installation({ spec: { secretRollout: 'Manual' }, status: { secretHashes } });
  const finished: any = scope && { rollout: rollout('a', scope), hashes: NEW };
  expect(syncOf(manual, [consumer('db'), consumer('api')], NEW, finished)).toEqual({
    hashes,
    isInSync,
    message: expect.any(String),
  });
});

it('concludes nothing while a workload cannot be read', () => {
  expect(unknownSync(installation({ status: { secretHashes: OLD } }), [record(deployment('db'))])).toEqual({
    hashes: OLD,
    isInSync: false,
    message: 'Cannot read Deployment ns/db or its Pods',
  });
});
