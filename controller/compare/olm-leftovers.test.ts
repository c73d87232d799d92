import { expect, it } from 'vitest';
import { dbPayload, LABELLED, MARKED, object, OWNED, RBAC, stateOf } from '../../test/support/olm-state.ts';
import { deployment, readsSecret } from '../../test/support/product.ts';
import { managed } from '../../test/support/snapshot.ts';
import { madeByOlm, reasonsToStay } from './olm-leftovers.ts';

const ACCOUNT = { kind: 'ServiceAccount', namespace: 'ns', name: 'default' };
const bound = (metadata: object, subject: object = ACCOUNT, name = 'binding') =>
  object(RBAC, 'ClusterRoleBinding', name, metadata, {
    roleRef: { kind: 'ClusterRole', name: 'role' },
    subjects: [subject],
  });

it.each([
  ['an owner', object('v1', 'Secret', 'a', OWNED), 1],
  ['labels', object(RBAC, 'ClusterRole', 'a', LABELLED), 1],
  ['our mark', object(RBAC, 'ClusterRole', 'a', MARKED), 1],
  [
    "a copy's labels",
    object(RBAC, 'Role', 'a', { labels: { ...LABELLED.labels, 'olm.owner.namespace': 'far', 'olm.copiedFrom': 'ns' } }),
    1,
  ],
  ["a delegation's name", bound({}, ACCOUNT, 'db-service-system:auth-delegator'), 1],
  [
    "that name for another namespace's account",
    bound({}, { ...ACCOUNT, namespace: 'far' }, 'db-service-system:auth-delegator'),
    0,
  ],
  [
    "a namesake's labels",
    object(RBAC, 'ClusterRole', 'a', { labels: { ...LABELLED.labels, 'olm.owner.namespace': 'far' } }),
    0,
  ],
  ['a namesake as owner', object('v1', 'Secret', 'a', { ...OWNED, namespace: 'far' }), 0],
])('counts an object with %s', (_what, found, count) => {
  expect(madeByOlm(stateOf({ objects: [found] }), dbPayload())).toHaveLength(count);
});

const viewing = (name: string, verbs: string[], metadata = {}) =>
  object(
    RBAC,
    'ClusterRole',
    name,
    { ...metadata, labels: { ...(metadata as any).labels, view: 'true' } },
    {
      rules: [{ apiGroups: ['a'], resources: ['b'], verbs }],
    },
  );
const role = viewing('role', ['get', 'list'], MARKED);
const view = object(
  RBAC,
  'ClusterRole',
  'view',
  {},
  { aggregationRule: { clusterRoleSelectors: [{ matchLabels: { view: 'true' } }] } },
);
const valued = (name: string) =>
  object('v1', 'Secret', name, { ...MARKED, namespace: 'ns', managedFields: [managed('olm')] });

it.each<[string, any[], object[], string[]]>([
  ["the operator's own role", [role, bound(MARKED)], [], []],
  ['a role that a user has bound', [role, bound({})], [], ['role']],
  ['a binding for a group', [role, bound(MARKED, { kind: 'Group', name: 'ops' })], [], ['binding', 'role']],
  ['an aggregated role', [role, view], [], ['role']],
  ['one that the payload replaces in part', [role, view], [viewing('ours', ['get'])], ['role']],
  ['one that the payload replaces', [role, view], [viewing('ours', ['*'])], []],
  ['Secrets', [valued('password'), valued('db-service-cert')], [], ['password']],
  [
    'a certificate in use',
    [valued('db-service-cert')],
    [deployment('b', readsSecret('db-service-cert'))],
    ['db-service-cert'],
  ],
])('of %s, keeps what is needed', (_what, objects, shipped, kept) => {
  const payload = dbPayload(shipped);
  const reasons = reasonsToStay(madeByOlm(stateOf({ objects }), payload), objects, payload);
  expect([...reasons.keys()].map((identity) => identity.replace(/.*\//, ''))).toEqual(kept);
});
