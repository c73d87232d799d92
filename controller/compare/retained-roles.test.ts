import { expect, it } from 'vitest';
import { pluralsIn } from '../../core/install/permissions.ts';
import { identityOf, refOf } from '../../core/kube/object.ts';
import { describePermission } from '../../core/kube/rbac.ts';
import { configMap, role } from '../../test/support/product.ts';
import { bare, HOME, live, release, snapshot, TERMINATING, type Given } from '../../test/support/snapshot.ts';
import { dueRoleDrift, retainedPermissions, retainedRoles } from './retained-roles.ts';

const permissionsFor = (given: Given) => retainedPermissions(snapshot(given), pluralsIn).map(describePermission);
const [v1, v2] = [release('1', [configMap('kept'), configMap('old')]), release('2', [configMap('kept')])];
const onOld = (...verbs: string[]) => verbs.map((verb) => `${verb} configmaps old in ns`);

it.each<[string, Given, string[]]>([
  ['nothing that install/ grants', { installed: v1 }, []],
  [
    'the repair and pruning of what has left the payload',
    { installed: v1, payload: v2 },
    onOld('get', 'create', 'patch', 'delete'),
  ],
  [
    'only its pruning once its revision is not in play',
    { installed: v1, payload: v2, revisions: new Map() },
    onOld('get', 'delete'),
  ],
  [
    'the removal of finalizers, which has to outlast install/',
    { installed: v1, inventory: { guarded: ['ns/login'] } },
    ['get secrets login in ns', 'patch secrets login in ns'],
  ],
])('retains %s', (_, given, expected) => {
  expect(permissionsFor(given)).toEqual(expected);
});

const [everywhere, inNamespace] = [undefined, 'ns'].map((namespace) => ({
  verb: 'get',
  group: '',
  resource: namespace ? 'secrets' : 'pods',
  namespace,
}));
const roles = retainedRoles([everywhere!, inNamespace!], HOME, live(role('owner', 'pods', 'ClusterRole')));

it.each([
  ['ClusterRole', everywhere, ['uid-owner']],
  ['ClusterRoleBinding', everywhere, ['uid-owner']],
  ['Role', inNamespace, undefined],
  ['RoleBinding', inNamespace, undefined],
])('gives the %s its permissions and owners', (kind, permission, owners) => {
  const { object, permissions }: any = roles.find((retained) => retained.object.kind === kind);
  expect(permissions).toEqual([permission]);
  expect(object.metadata.ownerReferences?.map(({ uid }: any) => uid)).toEqual(owners);
});

const outdated = roles.filter(({ object }) => object.kind === 'Role');
const namespace = bare('v1', 'Namespace', 'ns');
const payload = release('1', [namespace]);

it.each<[string, Given, object | undefined, boolean]>([
  ['its namespace is not in the payload', {}, undefined, true],
  ['its namespace exists', { installed: payload }, undefined, true],
  ['its namespace is yet to be created', { payload }, undefined, false],
  ['its namespace is going', { payload, live: [live(namespace, TERMINATING)] }, undefined, false],
  ['it has just failed', {}, {}, false],
  ['its retry is due', { now: 1000 }, {}, true],
  ['it failed with other permissions', {}, { hash: 'other' }, true],
])('tells whether to grant a Role when %s', (_, given, retry, isDue) => {
  const { object, hash } = outdated[0]!;
  const retries = new Map<string, any>(retry && [[identityOf(refOf(object)), { hash, retryAt: 1000, ...retry }]]);
  expect(dueRoleDrift(snapshot({ ...given, roleDrift: { outdated, unused: [] } }), retries).outdated).toEqual(
    isDue ? outdated : [],
  );
});
