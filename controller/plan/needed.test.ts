import { expect, it } from 'vitest';
import { deployment, readsSecret, secret } from '../../test/support/product.ts';
import {
  actions,
  bare,
  EXEMPT,
  failing,
  live,
  planning,
  release,
  ROLLING,
  sourceIn,
  type Planned,
} from '../../test/support/snapshot.ts';
import { planObjects } from './objects.ts';

const [login, old, api] = [
  { ...secret('login', 'a'), data: undefined },
  deployment('old', readsSecret('login')),
  deployment('api'),
];
const installed = release('1', {
  db: { stage: 'data', objects: [login, old] },
  api: { stage: 'core', objects: [api] },
});
const podOf = (name: string) =>
  live(bare('v1', 'Pod', 'a', { spec: old.spec.template.spec }), {
    labels: { 'pod-template-hash': '1' },
    ownerReferences: [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: `${name}-1` }],
  });
const BOTH = ['prune old', 'prune login'];

it.each<[string, Planned, string[]]>([
  ['goes with the Pods of a pruned workload', { live: [podOf('old')] }, BOTH],
  ["stays for another's Pod", { live: [podOf('other')] }, ['prune old']],
  ['goes once a workload has rolled out', { live: [podOf('api')] }, BOTH],
  ['stays for the old Pods of a rollout', { live: [podOf('api'), live(api, {}, ROLLING)] }, ['prune old']],
  ['stays for the Pods of an exempt workload', { live: [podOf('api'), live(api, EXEMPT)] }, ['prune old']],
  [
    'stays for a workload that cannot be pruned',
    { retries: failing(sourceIn(installed, 'old'), { hash: 'prune' }) },
    [],
  ],
  ['stays while Pods cannot be listed', { cluster: { unlistable: () => 'forbidden' } }, ['prune old']],
])("a disabled operator's Secret %s", (_, given, expected) => {
  const input = planning({ installed, spec: { operators: { db: { enabled: false } } }, ...given });
  expect(actions(planObjects(undefined, input).changes)).toEqual(expected);
});
