import { beforeAll, describe, expect, it } from 'vitest';
import { describeRef, refOf } from '../../core/kube/object.ts';
import { edited, sample, type Edits } from '../support/built-in-kinds.ts';
import { bindata, PROGRAM, start } from '../support/cli.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { startFaultProxy } from '../support/fault-proxy.ts';
import { changes } from '../support/immutable-changes.ts';
import { deployment, payloadOf, widget, widgetCrd } from '../support/product.ts';
import { sampled, SOAK_ONLY } from '../support/shared.ts';
import { siteOf } from '../support/site.ts';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ certManager: false, dualStack: true });
});

const release = (name: string, version: string, objects: object[], config?: object) =>
  payloadOf(name, version, { all: { objects } }, config);

/** By `Kind name`. */
async function uidsOf(namespace: string, objects: any[]): Promise<Record<string, string>> {
  const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects });
  const found = JSON.parse(await cluster.kubectl(['get', '-n', namespace, '-f', '-', '-o', 'json'], list));
  return Object.fromEntries((found.items ?? [found]).map((one: any) => [nameOf(one), one.metadata.uid]));
}

const nameOf = (object: any) => describeRef({ ...refOf(object), namespace: undefined });
const withoutNamespace = (object: string) => object.replace(/ .*\//, ' ');
const replaced = (before: Record<string, string>, after: Record<string, string>) =>
  new Set(Object.keys(before).filter((name) => before[name] !== after[name]));

async function announced(base: string, head: string): Promise<{ object: string; stalls?: boolean }[]> {
  const { stdout } = await bindata(['report', head, '--base', base, '--format', 'json']);
  return JSON.parse(stdout).recreated.map((found: any) => ({ ...found, object: withoutNamespace(found.object) }));
}

describe('the report and the engine', () => {
  // A CRD's change is blocked before the update begins, and a suspended Job never finishes.
  const all = changes(2).filter(({ kind, before }) => kind !== 'CustomResourceDefinition' && !before.spec?.suspend);
  const isKept = ({ kind, before, field }: (typeof all)[number]) =>
    field !== undefined &&
    field !== 'spec.resources.requests.storage' &&
    (kind.startsWith('PersistentVolume') ||
      /volumeClaimTemplates|resource-policy|keep-until/.test(JSON.stringify(before)));

  it(
    "agree on what is recreated, under the controller's account, and nothing is recreated twice",
    SOAK_ONLY,
    async () => {
      const site = siteOf(cluster, 'agreed');
      const chosen = all.filter((change) => !isKept(change));
      const unchanged = [sample('ServiceAccount', 'other'), sample('StorageClass', 'bare', { parameters: {} })];
      const highest = sample('PriorityClass', 'by-default', { globalDefault: true, value: 0 });
      const before = [...unchanged, highest, ...chosen.map((change) => change.before)];
      const after = [...unchanged, edited(highest, { value: -1 }), ...chosen.map((change) => change.after)];
      const touched = after.map((object) => edited(object, { 'metadata.labels.touched': 'yes' }));
      const [first, second, third] = [
        await release('agreed', '1', before),
        await release('agreed', '2', after),
        await release('agreed', '3', touched),
      ];
      // A claim keeps its larger size.
      const recreated = chosen.filter(({ field, kind }) => field && kind !== 'PersistentVolumeClaim');
      const expected = new Set([highest, ...recreated.map((one) => one.after)].map(nameOf));
      const findings = await announced(first, second);
      expect(new Set(findings.filter(({ stalls }) => !stalls).map(({ object }) => object))).toEqual(expected);
      expect([findings.length, await announced(second, third)]).toEqual([expected.size, []]);

      await site.apply(first);
      const original = await uidsOf('agreed', before);
      const planned = JSON.parse((await site.run('plan', '--payload', second, '--format', 'json')).stdout).changes;
      expect(planned.filter(({ warning }: any) => warning)).toEqual([]);
      const recreations = planned.filter(({ action }: any) => action === 'recreate');
      expect(new Set(recreations.map(({ kind, name }: any) => `${kind} ${name}`))).toEqual(expected);

      await site.deploy(second);
      await site.untilReady('2');
      const updated = await uidsOf('agreed', after);
      expect(replaced(original, updated)).toEqual(expected);
      await site.deploy(third);
      await site.untilReady('3');
      expect(await uidsOf('agreed', after)).toEqual(updated);
    },
  );

  it('agree on what stalls the update', async () => {
    const site = siteOf(cluster, 'stalled');
    const [before, after] = [all.filter(isKept).map((one) => one.before), all.filter(isKept).map((one) => one.after)];
    const [first, second] = [await release('stalled', '1', before), await release('stalled', '2', after)];
    const expected = new Set(after.map(nameOf));
    const findings = await announced(first, second);
    expect(new Set(findings.filter(({ stalls }) => stalls).map(({ object }) => object))).toEqual(expected);

    await site.apply(first);
    const original = await uidsOf('stalled', before);
    const planned = JSON.parse((await site.run('plan', '--payload', second, '--format', 'json')).stdout).changes;
    const stalling = planned.filter(({ warning = '' }) => /would stall.* is not recreated/.test(warning));
    expect(new Set(stalling.map(({ kind, name }: any) => `${kind} ${name}`))).toEqual(expected);
    expect((await site.run('apply', '--payload', second)).code).toBe(1);
    expect(await site.condition('Stalled')).toMatchObject({ reason: 'ImmutableField' });
    expect(await uidsOf('stalled', before)).toEqual(original);
  });
});

const selector = { matchLabels: { app: 'web', release: 'stable' } };
const moved = (more = {}) => deployment('web', { tag: '2', spec: { selector }, ...more });
const service = (name: string, edits: Edits) => sample('Service', name, edits);
const mounts = { container: { volumeMounts: [{ name: 'immutable-config', mountPath: '/etc/web' }] } };

/** Its refusal is a 403 with the words of RBAC and of a quota. */
function policy(namespace: string) {
  const common = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: namespace } };
  const rule = { apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['services'] };
  const message = 'cannot create resource: exceeded quota';
  const validations = [{ expression: `request.namespace != '${namespace}'`, message, reason: 'Forbidden' }];
  return [
    {
      ...common,
      kind: 'ValidatingAdmissionPolicy',
      spec: { matchConstraints: { resourceRules: [rule] }, validations },
    },
    {
      ...common,
      kind: 'ValidatingAdmissionPolicyBinding',
      spec: { policyName: namespace, validationActions: ['Deny'] },
    },
  ];
}

const quota = (namespace: string) => [
  edited(sample('ResourceQuota', 'full'), {
    'metadata.namespace': namespace,
    spec: { hard: { services: 1 } },
  }),
];

async function refuseServices(namespace: string, obstacle: any[]) {
  await cluster.apply(obstacle);
  const probe = ['create', 'service', 'clusterip', 'probe', '--tcp=80', '--dry-run=server', '--namespace', namespace];
  await expect.poll(() => cluster.kubectl(probe).catch(String)).toContain('exceeded quota');
}

describe('an object stays', () => {
  it.each<{ name: string; before?: any; after?: any; obstacle?: (namespace: string) => any[]; says: string }>(
    sampled(2, [
      { name: 'worded', before: deployment('web'), after: deployment('web', mounts), says: 'volumeMounts' },
      { name: 'invalid', before: deployment('web'), after: moved(mounts), says: 'volumeMounts' },
      { name: 'forbidden', obstacle: policy, says: 'cannot create resource' },
      { name: 'counted', obstacle: quota, says: 'kubectl delete service web --namespace counted' },
      { name: 'misspelt', after: service('web', { 'spec.sessionAffinity': 'Nome' }), says: 'sessionAffinity' },
      {
        name: 'occupied',
        after: service('web', { 'spec.clusterIP': '127.77.0.1' }),
        says: 'the address 127.77.0.1 belongs to default/kubernetes',
      },
      {
        name: 'outside',
        after: service('web', { 'spec.clusterIP': '127.78.0.1' }),
        says: '127.78.0.1',
      },
    ]),
  )('whose successor is refused ($name), for an administrator and for the controller', async (given) => {
    const {
      name,
      before = service('web', { 'spec.clusterIP': 'None' }),
      after = service('web', {}),
      obstacle,
      says,
    } = given;
    const site = siteOf(cluster, name);
    await site.apply(await release(name, '1', [before]));
    if (obstacle) await refuseServices(name, obstacle(name));
    const [original, next] = [await uidsOf(name, [before]), await release(name, '2', [after])];
    const applied = await site.run('apply', '--payload', next);
    expect([applied.code, applied.stderr]).toEqual([1, expect.stringContaining(says)]);

    // A new generation tells the controller's status from the one that apply has left.
    await site.set({ adopt: true });
    await site.deploy(next);
    await site.until('Stalled', { status: 'True', message: expect.stringContaining(says) });
    expect(await uidsOf(name, [before])).toEqual(original);
  });

  it("while the controller may not try its successor, or something has the dry run's name", SOAK_ONLY, async () => {
    const site = siteOf(cluster, 'untried');
    const config = { controller: { image: 'registry.example.com/init', rbac: 'preinstalled' } };
    await site.apply(await release('untried', '1', [deployment('web')], config));
    const next = await release('untried', '2', [moved()], config);
    await site.install(next);
    const { rules } = await site.get('roles', 'untried-bindata');
    const fewer = JSON.parse(JSON.stringify(rules).replaceAll('bindata-dry-run', 'another-name'));
    await cluster.patch(site.path('roles', 'untried-bindata'), { rules: fewer });
    await site.startController(next);
    await site.until('Stalled', { reason: 'Forbidden', message: expect.stringContaining('is left as it is') });

    await cluster.apply(
      edited(moved(), { metadata: { name: 'bindata-dry-run', namespace: 'untried' }, 'spec.replicas': 0 }),
    );
    await cluster.patch(site.path('roles', 'untried-bindata'), { rules });
    await site.until('Stalled', { message: expect.stringContaining('is in the way of a dry run') });
    expect(await site.tags('web')).toEqual(['1']);
    await site.kubectl('delete', 'deployment', 'bindata-dry-run');
    await site.untilReady('2');
  });
});

it('resumes after a crash between the delete and the create', SOAK_ONLY, async () => {
  const site = siteOf(cluster, 'crashed');
  await site.apply(await release('crashed', '1', [service('web', { 'spec.clusterIP': 'None' })]));
  const next = await release('crashed', '2', [service('web', {})]);
  const proxy = await startFaultProxy(cluster.kubeconfig);
  const flags = ['--payload', next, '--lease-duration', '2s'];
  const running = start(process.execPath, [PROGRAM, 'apply', ...flags], { env: { KUBECONFIG: proxy.kubeconfig } });
  proxy.afterWrite(1, () => (running.child.kill('SIGKILL'), running.done), {
    where: ({ method }) => method === 'DELETE',
  });
  await running.done;
  expect(await site.get('services', 'web')).toBeUndefined();
  await site.apply(next);
  expect((await site.get('services', 'web')).spec.clusterIP).toMatch(/^127\.77\./);
});

it('waits for a finalizer to let the old object go, and writes nothing to it', SOAK_ONLY, async () => {
  const site = siteOf(cluster, 'held');
  await site.apply(await release('held', '1', [service('web', { 'spec.clusterIP': 'None' })]));
  await cluster.patch(site.path('services', 'web'), { metadata: { finalizers: ['example.com/held'] } });
  const applying = site.apply(await release('held', '2', [service('web', { 'spec.ports': [{ port: 81 }] })]));
  await site.until('Ready', { message: expect.stringContaining('is being deleted') });
  expect((await site.get('services', 'web')).spec.ports).toMatchObject([{ port: 80 }]);
  await cluster.patch(site.path('services', 'web'), { metadata: { finalizers: null } });
  await applying;
  expect((await site.get('services', 'web')).spec).toMatchObject({
    clusterIP: expect.stringMatching(/^127/),
    ports: [{ port: 81 }],
  });
});

it('neither recreates nor prunes the owner of a resource whose operator stays', async () => {
  const site = siteOf(cluster, 'renamed');
  const version = (tag: string, workload: object) =>
    payloadOf('renamed', tag, { db: { objects: [widgetCrd('renamed'), workload] } });
  await site.apply(await version('1', deployment('db')));
  const { uid } = (await site.get('deployments', 'db')).metadata;
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'Deployment', name: 'db', uid }];
  await cluster.apply({ ...widget('renamed', 'a'), metadata: { name: 'a', namespace: 'renamed', ownerReferences } });

  const matchLabels = { app: 'db', release: 'stable' };
  const refused = await site.run(
    'apply',
    '--payload',
    await version('2', deployment('db', { spec: { selector: { matchLabels } } })),
  );
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('owns Widget renamed/a') });
  expect((await site.apply(await version('3', deployment('other')))).stderr).toContain('owns Widget renamed/a');
  expect((await site.get('deployments', 'db')).metadata.uid).toBe(uid);
});
