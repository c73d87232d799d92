import { describe, expect, it } from 'vitest';
import { identityOf, refOf } from '../../core/kube/object.ts';
import { objectsUsedBy, USED_OBJECTS } from '../../core/kube/usage.ts';
import { deployment, readsSecret, webhooks } from '../../test/support/product.ts';
import {
  bare,
  EXEMPT,
  HOME,
  inventory,
  live,
  managed,
  OURS,
  record,
  TERMINATING,
} from '../../test/support/snapshot.ts';
import { fatesOf, leftoverFates, type Fate } from './fates.ts';

const MARKED = { annotations: { 'helm.sh/resource-policy': 'keep' } };
const OWNED = { ownerReferences: [{ kind: 'Installation', name: HOME.name }] };
const [login, api] = [bare('v1', 'Secret', 'login'), deployment('api', readsSecret('login'))];
const nightly = bare('batch/v1', 'CronJob', 'nightly', { spec: { jobTemplate: api.spec } });
const issuer = bare('cert-manager.io/v1', 'Issuer', 'ca');

const podOf = (kind: string, name: string) => ({
  ...live(bare('v1', 'Pod', 'p'), {
    labels: { 'pod-template-hash': '1' },
    ownerReferences: [{ apiVersion: kind === 'Job' ? 'batch/v1' : 'apps/v1', kind, name }],
  }),
  [USED_OBJECTS]: objectsUsedBy(live(api)),
});

function listed(objects: any[], pods: any[] = [], records = objects.map((each) => record(each))): Fate[] {
  const found = new Map(objects.map((object) => [identityOf(refOf(object)), object]));
  const rest = { revisions: new Map(), unreadable: new Map(), finalized: [], retainedRoles: [] };
  return fatesOf(records, { home: HOME, inventory: inventory(), live: found, pods, ...rest }, {});
}

const labelled = (objects: any[], pods: any[] = []): Fate[] =>
  leftoverFates({ objects, pods, unreadable: new Map(), finalized: [] });

describe.each([
  ['an inventory lists', listed],
  ['is found by its label', labelled],
])('of what %s', (_, fates) => {
  it.each<[string, any[], any[], string | undefined]>([
    ['a plain Secret', [live(login)], [], undefined],
    ['a claim', [live(bare('v1', 'PersistentVolumeClaim', 'a'))], [], 'it holds data'],
    ['a marked one', [live(login, MARKED)], [], 'it is marked helm.sh/resource-policy: keep'],
    ['an exempt one', [live(login, EXEMPT)], [], 'it is annotated bindata.dev/unmanaged'],
    ['an exempt webhook', [live(webhooks('a'), { ...EXEMPT, ...OWNED })], [], undefined],
    [
      'one with foreign values',
      [live(login, { managedFields: [OURS, managed('operator')] })],
      [],
      'it holds values that bindata did not write (extra)',
    ],
    ["one that another's Pod uses", [live(login), live(api)], [podOf('ReplicaSet', 'db-1')], 'Pod ns/p uses it'],
    ['one that a going Pod uses', [live(login), live(api)], [podOf('ReplicaSet', 'api-1')], undefined],
    ["one that a CronJob's Pod uses", [live(login), live(nightly)], [podOf('Job', 'nightly-29000000')], undefined],
    ['one whose user is terminating', [live(login), live(api, TERMINATING)], [podOf('ReplicaSet', 'api-1')], undefined],
    ['one that a kept workload without Pods uses', [live(login), live(api, MARKED)], [], 'Deployment ns/api uses it'],
  ])('%s', (_case, objects, pods, because) => {
    expect(fates(objects, pods)[0]).toEqual({ object: objects[0], because });
  });
});

it('keeps nothing for the Pods of a workload that an earlier try has deleted', () => {
  const fates = listed([live(login)], [podOf('ReplicaSet', 'api-1')], [record(login), record(api)]);
  expect(fates.map(({ because }) => because)).toEqual([undefined]);
});

it("deletes an Issuer only if a record says that it is an operator's own", () => {
  expect(listed([live(issuer)])[0]).toMatchObject({ because: undefined });
  expect(listed([live(issuer)], [], [record(issuer, { phase: 'resources' })])[0]?.because).toContain('"resources"');
  expect(labelled([live(issuer)])[0]?.because).toContain('no record');
});
