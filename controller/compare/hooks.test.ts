import { expect, it } from 'vitest';
import { configMap, deployment, widgetCrd } from '../../test/support/product.ts';
import { planning, release, sourceIn, type Planned } from '../../test/support/snapshot.ts';
import { contentOf, type Write } from '../model/change.ts';
import { compareObject } from './object.ts';

const hook = (object: any, events: string) => ({
  ...object,
  metadata: { ...object.metadata, annotations: { 'helm.sh/hook': events, other: 'stays' } },
});

function compared(given: Planned) {
  const { target, baseline } = planning(given);
  return compareObject(sourceIn(target), baseline);
}

it.each([hook(configMap('a'), 'pre-install'), hook(deployment('a'), 'post-upgrade'), hook(widgetCrd('a'), 'test')])(
  'writes a $kind without its hook annotations',
  (object) => {
    const { desired } = compared({ payload: release('1', [object]) }).change as Write;
    expect(contentOf(desired).metadata['annotations']).toEqual({ other: 'stays' });
  },
);

const [first, second] = ['1', '2'].map((tag) => release(tag, [hook(deployment('a', { tag }), 'pre-delete')]));

it.each<[string, Planned, string | undefined]>([
  ['creates', { payload: second }, undefined],
  ['updates', { installed: first, payload: second }, second!.index.digest],
  ['repairs', { installed: second, gone: ['a'] }, second!.index.digest],
])('never %s a delete hook, and keeps the record by which it is pruned', (_verb, given, revision) => {
  const { change, health, notice, record } = compared(given);
  expect([change, health.state, notice?.reason, record?.revision]).toEqual([
    undefined,
    'ready',
    'HookLeftOut',
    revision,
  ]);
});
