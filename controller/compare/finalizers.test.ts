import { expect, it } from 'vitest';
import { configMap, deployment, secret } from '../../test/support/product.ts';
import { bare, inventory, live, record, snapshot, TERMINATING, type Given } from '../../test/support/snapshot.ts';
import { finalizerNeeds, workloadsBeside } from './finalizers.ts';

const finalizers = ['bindata.dev/keep-until-synced'];
const labelled = (metadata = {}) => ({
  labelledSecrets: { found: [live(secret('login', 'a'), metadata)], unlistable: [] },
});
const recorded = { inventory: { guarded: ['ns/login'] } };

it.each<[string, Given, string[]]>([
  ['has just got the label', labelled(), ['staying', 'lacking']],
  ['has the finalizer', { ...labelled({ finalizers }), ...recorded }, ['staying']],
  ['is deleted with the finalizer', labelled({ finalizers, ...TERMINATING }), ['staying', 'deleted']],
  ['is deleted without it, and can get none', labelled(TERMINATING), ['staying']],
  ['has lost the label', recorded, ['unlabelled']],
  ['cannot be listed', { ...recorded, labelledSecrets: { found: [], unlistable: ['ns'] } }, ['staying']],
  [
    'goes with its namespace',
    { ...labelled({ finalizers }), ...recorded, live: [live(bare('v1', 'Namespace', 'ns'), TERMINATING)] },
    ['unlabelled'],
  ],
])('sorts a Secret that %s', (_, given, expected) => {
  expect(Object.entries(finalizerNeeds(snapshot(given))).flatMap(([need, refs]) => refs.map(() => need))).toEqual(
    expected,
  );
});

it("finds the workloads in a Secret's namespace", () => {
  const objects = [
    record(deployment('near')),
    record(deployment('far'), { namespace: 'other' }),
    record(configMap('a')),
  ];
  expect(workloadsBeside(record(secret('login', 'a')), inventory({ objects }))).toMatchObject([{ name: 'near' }]);
});
