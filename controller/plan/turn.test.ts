import { expect, it } from 'vitest';
import { identityOf, refOf } from '../../core/kube/object.ts';
import { hashOf } from '../model/step.ts';
import { secret, widgetCrd } from '../../test/support/product.ts';
import {
  bare,
  failing,
  findingsOn,
  live,
  planning,
  release,
  sourceIn,
  type Planned,
} from '../../test/support/snapshot.ts';
import { advance, defer } from './turn.ts';

const [v1, v2] = [release('1', [secret('a', '1')]), release('2', [secret('a', '2')])];
const [source, update] = [sourceIn(v2), { installed: v1, payload: v2 }];

it.each<[string, Planned, string, string | undefined]>([
  ['has not failed', {}, 'waiting', 'update'],
  ['was refused', { retries: failing(source) }, 'stalled', undefined],
  ['failed for a passing reason', { retries: failing(source, { isPermanent: false }) }, 'waiting', undefined],
  ['is due to be tried again', { retries: failing(source), now: 1000 }, 'stalled', 'update'],
  ['failed with other content', { retries: failing(sourceIn(v1)) }, 'waiting', 'update'],
  ['would delete data', { findings: findingsOn(source, { immutableFields: ['type'] }) }, 'stalled', 'update'],
])('advances an object whose write %s', (_, given, state, action) => {
  const { health, change } = advance(source.entry, planning({ ...update, ...given }));
  expect([health.state, change?.action]).toEqual([state, action]);
});

it.each<[string, Planned, string, string | undefined]>([
  ['is new', { payload: v2 }, 'queued', undefined],
  ['is at the old version', update, 'queued', undefined],
  ['was deleted', { ...update, gone: ['a'] }, 'queued', '1'],
  ['was listed but never written', { ...update, gone: ['a'], records: { a: { uid: undefined } } }, 'queued', undefined],
  ['has no stored copy to be repaired from', { ...update, gone: ['a'], revisions: new Map() }, 'queued', undefined],
  ['is at the target already', { installed: v2 }, 'ready', undefined],
])('before its turn, keeps an object that %s', (_, given, state, writtenFrom) => {
  const { health, change } = defer(source.entry, planning(given)) as any;
  expect([health.state, change?.desired.payload.index.version]).toEqual([state, writtenFrom]);
});

it('gives notice of a missing copy', () => {
  expect(defer(source.entry, planning({ ...update, revisions: new Map() })).notice?.reason).toBe('RevisionMissing');
});

it.each([
  [[], undefined, 'NewerSchemaKept'],
  [['widgets.x.example.com'], 'update', undefined],
])(
  'in a rollback with allowDataLoss %j, takes a kept CRD back only if that names it',
  (allowDataLoss, action, reason) => {
    const [installed, payload] = [release('2', [widgetCrd('x')]), release('1', [widgetCrd('x', {})])];
    const records = { 'widgets.x.example.com': { keptFor: payload.index.digest } };
    const { change, notice } = advance(
      sourceIn(payload).entry,
      planning({ installed, payload, records, spec: { allowDataLoss } }),
    );
    expect([change?.action, notice?.reason]).toEqual([action, reason]);
  },
);

it('deletes the Pod that holds up a StatefulSet, and says how to if that is refused', () => {
  const labels = { app: 'db' };
  const set = bare('apps/v1', 'StatefulSet', 'db', { spec: { selector: { matchLabels: labels }, template: {} } });
  const pod = live(bare('v1', 'Pod', 'db-0'), {
    labels: { ...labels, 'controller-revision-hash': 'abandoned' },
    ownerReferences: [{ kind: 'StatefulSet', name: 'db' }],
  });
  const installed = release('1', [set]);
  const status = { observedGeneration: 1, replicas: 1, currentRevision: 'old', updateRevision: 'old' };
  const given = { installed, live: [live(set, {}, status), pod] };
  const { change } = advance(sourceIn(installed).entry, planning(given));
  expect(change).toMatchObject({ action: 'prune', ref: { kind: 'Pod', name: 'db-0' } });

  const refusal = { reason: 'ApplyFailed', message: 'forbidden', isPermanent: true, retryAt: 1000 };
  const retries = new Map([[identityOf(refOf(pod)), { ...refusal, hash: hashOf(change!) }]]);
  expect(advance(sourceIn(installed).entry, planning({ ...given, retries }))).toMatchObject({
    change: undefined,
    health: { reason: 'InTheWay', message: expect.stringMatching(/kubectl.* delete .*db-0.*forbidden/) },
  });
});
