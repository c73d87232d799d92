import { expect, it } from 'vitest';
import { deployment } from '../../../test/support/product.ts';
import { bare, installation, inventory, live, observed, record } from '../../../test/support/snapshot.ts';
import { unaccountedPods } from './unaccounted.ts';

it.each([
  ['of a pruned workload with an old value', [{ kind: 'ReplicaSet', name: 'api-1' }], 'old', 1],
  ['of a pruned workload with the current value', [{ kind: 'ReplicaSet', name: 'api-1' }], 'new', 0],
  ['that has lost its owner', [], 'old', 1],
  ["of another Installation's StatefulSet", [{ kind: 'StatefulSet', name: 'theirs' }], 'old', 0],
])('counts the doubts about a Pod %s', (_, ownerReferences, hash, expected) => {
  const annotations = { 'bindata.dev/secret-hashes': `login=${hash}` };
  const snapshot: any = {
    cluster: observed([live(bare('v1', 'Pod', 'pod'), { ownerReferences, annotations })]),
    installation: installation(),
    inventory: inventory({ objects: [record(deployment('api'))] }),
    revisions: new Map(),
    trackedSecrets: [],
  };
  expect(unaccountedPods(snapshot, [], { 'ns/login': 'new' })).toHaveLength(expected);
});
