import { expect, it } from 'vitest';
import { configMap, deployment, readsSecret } from '../../../test/support/product.ts';
import { bare, consumer, live, release, snapshot, TERMINATING } from '../../../test/support/snapshot.ts';
import { consumersIn, hasFinishedWith, runsWith } from './consumers.ts';

it.each([
  ['has finished with it', {}, 'new', true, true],
  ['is not ready with it', { rollout: { state: 'waiting' } }, 'new', true, false],
  ['has an old Pod left', { hasOldPods: true }, 'new', false, false],
  ['has another hash', {}, 'newer', false, false],
  ['has no hash of a missing Secret', { stamp: {} }, undefined, false, false],
])('tells whether a Secret has reached a workload that %s', (_, rest, hash, runs, hasFinished) => {
  expect([runsWith, hasFinishedWith].map((test) => test(consumer('db', rest), 'ns/login', hash))).toEqual([
    runs,
    hasFinished,
  ]);
});

const api = deployment('api', readsSecret('login'));
const installed = release('1', { api: { stage: 'core', objects: [api, configMap('a')] } });
const stamped = (hash: string) => ({ annotations: { 'bindata.dev/secret-hashes': `login=${hash}` } });
const running = live({ ...api, spec: { ...api.spec, template: { ...api.spec.template, metadata: stamped('new') } } });
const pod = (metadata: object) =>
  live(bare('v1', 'Pod', 'api-1-a'), {
    labels: { app: 'api' },
    ownerReferences: [{ kind: 'ReplicaSet', name: 'api-1' }],
    ...metadata,
  });

it.each([
  ['a current Pod', stamped('new'), false],
  ['an old Pod', stamped('old'), true],
  ['an old Pod that is terminating', { ...stamped('old'), ...TERMINATING }, true],
])('reads a workload with %s', (_, metadata, hasOldPods) => {
  expect(consumersIn(snapshot({ installed, live: [running, pod(metadata)] }), installed)).toMatchObject([
    { turn: 1, secrets: ['ns/login'], stamp: { 'ns/login': 'new' }, hasOldPods },
  ]);
});

it('leaves out a workload that is gone', () => {
  expect(consumersIn(snapshot({ installed, gone: ['api'] }), installed)).toEqual([]);
});
