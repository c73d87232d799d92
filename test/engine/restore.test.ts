import { beforeAll, describe, expect, it } from 'vitest';
import { connect } from '../../controller/kube/client.ts';
import { emptyInventory, InventoryStore } from '../../controller/state/inventory.ts';
import { ownCrds } from '../../core/install/crds.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { startFaultProxy } from '../support/fault-proxy.ts';
import {
  configMap,
  deployment,
  payloadOf,
  readsSecret,
  secret,
  webhooks,
  widget,
  widgetCrd,
} from '../support/product.ts';
import { backUp, itemAt, restore, type Habits, type Item } from '../support/restore-stand-in.ts';
import { SOAK_ONLY } from '../support/shared.ts';
import { conditionIn, CRDS, GATE, isPayloadWrite, ROLLOUTS, siteOf, WEBHOOKS, type Site } from '../support/site.ts';

const IS_SOAK = process.env['BINDATA_SOAK'] === '1';

let first: TestCluster;
let second: TestCluster;
beforeAll(async () => {
  [first, second] = [await startCluster({ certManager: false }), await startCluster({ certManager: false })];
  await second.apply(ownCrds());
});

const version = (name: string, tag: string) =>
  payloadOf(name, tag, {
    db: { stage: 'data', objects: [deployment('db', { tag, ...readsSecret('login') }), widgetCrd(name)] },
    api: { stage: 'core', objects: [deployment('api', { tag, ...readsSecret('login') }), secret('filled', '')] },
    web: {
      stage: 'edge',
      objects: [deployment(`web-${tag}`), configMap(`only-${tag}`, { tag }), webhooks(`${name}-hooks`, `v${tag}`)],
    },
  });

const setLogin = (cluster: TestCluster, namespace: string, value: string) =>
  cluster.apply([
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
    secret('login', value, { namespace }),
  ]);

const namesOf = async (site: Site, resource: string) =>
  (await site.get(resource)).items
    .map((item: any) => item.metadata.name)
    .filter((name: string) => !/bindata|kube-root/.test(name));

const templatesOf = (site: Site) =>
  Promise.all(['db', 'api'].map(async (name) => (await site.get('deployments', name)).spec.template));

/** All that a restore has to bring back. */
async function stateOf(cluster: TestCluster, name: string) {
  const site = siteOf(cluster, name);
  const { metadata, spec, status = {} } = await cluster.get(site.installationPath);
  const { deployedVersion, targetVersion, knownVersions, reachedStage, secretHashes, operators, notices } = status;
  const rollouts = (await cluster.get(ROLLOUTS)).items.filter((one: any) => one.spec.installation === name);
  return {
    asked: [metadata.annotations[GATE], spec],
    status: { deployedVersion, targetVersion, knownVersions, reachedStage, secretHashes, operators, notices },
    conditions: status.conditions?.map((one: any) => `${one.type} ${one.status} ${one.reason}`),
    rollouts: rollouts.map((one: any) => [
      one.metadata.name,
      conditionIn(one, 'Ready')?.reason,
      one.status?.secretHashes,
    ]),
    templates: await templatesOf(site),
    objects: [await namesOf(site, 'deployments'), await namesOf(site, 'configmaps')],
    filled: (await site.get('secrets', 'filled')).data,
    hooks: (await cluster.get(`${WEBHOOKS}/${name}-hooks`))?.webhooks.map((hook: any) => hook.name),
  };
}

const PARTS = ['controller', 'installation', 'inventory', 'revisions', 'objects', 'rollouts'] as const;
type Part = (typeof PARTS)[number];

/** The controller cannot start without `base`. */
function partOf({ object: { kind, metadata } }: Item): Part | 'base' {
  if (kind === 'Namespace' || /-bindata(-retained)?$/.test(metadata.name)) return 'base';
  if (kind === 'Installation' || kind === 'Rollout') return kind === 'Rollout' ? 'rollouts' : 'installation';
  if (metadata.name.endsWith('-bindata-inventory')) return 'inventory';
  return metadata.name.includes('-bindata-revision-') ? 'revisions' : 'objects';
}

async function backUpProduct(name: string): Promise<Item[]> {
  const login = await itemAt(first, siteOf(first, name).path('secrets', 'login'));
  return [...(await backUp(first, `bindata.dev/installation=${name}`)), login];
}

/** Lets the controller answer each part before the next one comes. Nothing that it writes may keep a record or value out. */
async function restoreInOrder(name: string, items: Item[], payload: string, order: readonly Part[], habits: Habits) {
  const site = siteOf(second, name);
  const skipped: string[] = [];
  let controller: Awaited<ReturnType<Site['startController']>> | undefined;
  for (const [place, part] of (['base', ...order] as const).entries()) {
    if (part === 'controller') controller = await site.startController(payload);
    skipped.push(
      ...(await restore(
        second,
        items.filter((item) => partOf(item) === part),
        habits,
      )),
    );
    const has = (one: Part) => order.slice(0, place).includes(one);
    if (!controller) continue;
    const log = () => controller!.output.stdout;
    if (!has('installation')) await expect.poll(log).toContain(has('inventory') ? 'Nothing is removed' : 'leading');
    else if (!has('inventory')) await site.until('Ready', { message: expect.stringContaining('bindata-inventory') });
    else if (!has('objects')) await site.until('Ready', { message: expect.stringContaining(`Secret ${name}/filled`) });
  }
  expect(skipped.filter((one) => /inventory|filled|ConfigMap/.test(one))).toEqual([]);
  return controller!;
}

async function wipe(name: string, controller: Awaited<ReturnType<Site['startController']>>) {
  controller.child.kill('SIGTERM');
  await controller.done;
  const items = await backUp(second, `bindata.dev/installation=${name}`);
  for (const { path, object } of items.filter(
    (one) => !/^(Namespace|CustomResourceDefinition)$/.test(one.object.kind),
  )) {
    await second.request('DELETE', `${path}/${object.metadata.name}`);
  }
  await second.request('DELETE', siteOf(second, name).path('secrets', 'login'));
  await expect.poll(async () => (await siteOf(second, name).get('pods')).items).toEqual([]);
}

function permutations<T>(items: readonly T[]): T[][] {
  if (items.length === 0) return [[]];
  return items.flatMap((item) => permutations(items.filter((one) => one !== item)).map((rest) => [item, ...rest]));
}

const ORDERS: [Part[], Habits][] = [
  [['inventory', 'revisions', 'objects', 'controller', 'installation', 'rollouts'], { keepsManagers: true }],
  [['controller', 'installation', 'rollouts', 'inventory', 'revisions', 'objects'], { keepsOwners: true }],
  ...permutations(PARTS)
    .filter((_order, place) => IS_SOAK && place % 17 === 0)
    .map((order, n): [Part[], Habits] => [order, { keepsManagers: n % 3 === 0, keepsOwners: n % 3 === 1 }]),
];

describe('a backup in mid-update, with a Secret that has changed since the last Rollout', () => {
  let two: string;
  let items: Item[];
  let before: Awaited<ReturnType<typeof stateOf>>;

  it('has the Installation and Rollouts that were made by hand', async () => {
    const site = siteOf(first, 'shop');
    const one = await version('shop', '1');
    two = await version('shop', '2');
    await setLogin(first, 'shop', 'first');
    await site.deploy(one);
    await site.untilReady('1');
    await site.set({ secretRollout: 'Manual' });
    await site.kubectl('patch', 'secret/filled', '--field-manager=operator', '-p', '{"stringData":{"password":"own"}}');
    await setLogin(first, 'shop', 'second');
    await site.until('SecretsInSync', { status: 'False' });
    const rollout = { apiVersion: 'bindata.dev/v1alpha1', kind: 'Rollout' };
    await first.apply({ ...rollout, metadata: { name: 'done' }, spec: { installation: 'shop' } });
    await first.apply({ ...rollout, metadata: { name: 'wrong' }, spec: { installation: 'shop', operators: ['x'] } });
    await site.until('SecretsInSync', { status: 'True' });
    await setLogin(first, 'shop', 'third');
    await site.annotate(GATE, 'data');
    await site.deploy(two);
    await site.until('Paused', { status: 'True' });
    await first.patch(site.installationPath, { metadata: { labels: null } });
    await expect.poll(async () => (await first.get(site.installationPath)).metadata.labels).toBeDefined();
    await site.stopController();

    [items, before] = [await backUpProduct('shop'), await stateOf(first, 'shop')];
    expect(
      items
        .map(partOf)
        .filter((part) => !['base', 'objects'].includes(part))
        .join(),
    ).toBe('inventory,revisions,revisions,installation,rollouts,rollouts');
    expect(before.status).toMatchObject({ deployedVersion: '1', targetVersion: '2', reachedStage: 'data' });
    expect(before.rollouts.map(([, reason]: string[]) => reason)).toEqual(['Complete', 'UnknownOperator']);
  });

  async function expectRestored(order: Part[], habits: Habits) {
    const controller = await restoreInOrder('shop', items, two, order, habits);
    await expect.poll(() => stateOf(second, 'shop')).toEqual(before);
    const site = siteOf(second, 'shop');
    const { uid } = (await second.get(site.installationPath)).metadata;
    await expect
      .poll(async () => (await second.get(`${WEBHOOKS}/shop-hooks`))?.metadata.ownerReferences)
      .toMatchObject([{ uid }]);
    const replicaSets = await second.get('/apis/apps/v1/namespaces/shop/replicasets?labelSelector=app');
    expect(replicaSets.items.length, 'no workload was restarted').toBe(3);
    return controller;
  }

  it.each(ORDERS)('ends where it was, in the order %j with %j', async (order, habits) => {
    const controller = await expectRestored(order, habits);
    expect(controller.output.stdout).not.toMatch(/"action":"(remove|prune)"/);
    await wipe('shop', controller);
  });

  it('goes on with the update, prunes what was restored, and rolls back', async () => {
    await expectRestored(['objects', 'installation', 'inventory', 'controller', 'rollouts', 'revisions'], {});
    const site = siteOf(second, 'shop');
    await site.annotate(GATE, null);
    await site.untilReady('2');
    expect([await namesOf(site, 'deployments'), await namesOf(site, 'configmaps'), await site.notices()]).toEqual([
      ['api', 'db', 'web-2'],
      ['only-2'],
      '',
    ]);
    await site.set({ targetVersion: '1' });
    await site.untilReady('1');
    expect([await site.tags('db', 'api'), (await site.get('secrets', 'filled')).data]).toEqual([
      ['1', '1'],
      before.filled,
    ]);
  });
});

describe('a pinned Installation', () => {
  let site: Site;
  let two: string;

  it('gets a lost inventory and lost revisions back, with nothing restarted or deleted', SOAK_ONLY, async () => {
    site = siteOf(first, 'pin');
    await setLogin(first, 'pin', 'first');
    await site.apply(await version('pin', '1'));
    await site.apply((two = await version('pin', '2')));
    await site.set({ targetVersion: '1' });
    await site.deploy(two);
    await site.untilReady('1');
    await site.until('SecretsInSync', { status: 'True' });
    const before = await stateOf(first, 'pin');

    const writes = await site.writesFromNow();
    await site.kubectl('delete', 'secret', 'pin-bindata-inventory');
    const notices = [{ reason: 'InventoryRebuilt', message: expect.stringContaining('stored versions 1, 2') }];
    await expect.poll(() => stateOf(first, 'pin')).toEqual({ ...before, status: { ...before.status, notices } });
    expect((await writes()).filter((one) => isPayloadWrite(one) && one.verb === 'delete')).toEqual([]);

    await site.kubectl('delete', 'deployment', 'api');
    await expect.poll(() => site.tags('api')).toEqual(['1']);

    // Version 1 is only in the controller's memory.
    const dataOf = (slot: number) => site.get('secrets', `pin-bindata-revision-${slot}-0`).then((one) => one?.data);
    const stored = [await dataOf(0), await dataOf(1)];
    await first.patch(site.path('secrets', 'pin-bindata-revision-1-0'), { data: { 'payload.br': btoa('garbled') } });
    await site.kubectl('delete', 'secret', 'pin-bindata-revision-0-0');
    await expect.poll(async () => [await dataOf(0), await dataOf(1)]).toEqual(stored);
    await site.stopController();
  });

  it('is restored at its pin, and an unfinished Rollout goes on', SOAK_ONLY, async () => {
    await site.set({ secretRollout: 'Manual' });
    await setLogin(first, 'pin', 'second');
    const release = first.hold('db');
    await first.apply({
      apiVersion: 'bindata.dev/v1alpha1',
      kind: 'Rollout',
      metadata: { name: 'half' },
      spec: { installation: 'pin' },
    });
    await site.apply(two, '--no-wait');
    const hashes = (await first.get(`${ROLLOUTS}/half`)).status.secretHashes;
    await setLogin(first, 'pin', 'third');
    const items = await backUpProduct('pin');
    release();

    const copy = siteOf(second, 'pin');
    await restore(second, items);
    await copy.apply(two);
    const rollout = await second.get(`${ROLLOUTS}/half`);
    expect([conditionIn(rollout, 'Ready').status, rollout.status.secretHashes]).toEqual(['True', hashes]);
    const stamps = (await templatesOf(copy)).map(({ metadata }) => metadata.annotations['bindata.dev/secret-hashes']);
    expect([await copy.tags('db', 'api'), stamps]).toEqual([['1', '1'], Array(2).fill(`login=${hashes['pin/login']}`)]);
  });

  it.runIf(IS_SOAK)('is rebuilt when the restore never brings its inventory', async () => {
    const copy = siteOf(second, 'pin');
    await wipe('pin', await copy.startController(two));
    const items = (await backUpProduct('pin')).filter((item) => !['inventory', 'rollouts'].includes(partOf(item)));
    await restore(second, items);
    await copy.apply(two);
    expect(await copy.status()).toMatchObject({ deployedVersion: '1', knownVersions: ['1', '2'] });
    expect(await copy.notices()).toContain('the inventory was lost');
  });
});

describe('an inventory that is lost in mid-update', () => {
  it('still has the held stage repaired and tracked, and what it drops pruned', async () => {
    const site = siteOf(first, 'held');
    const two = await version('held', '2');
    await setLogin(first, 'held', 'first');
    await site.apply(await version('held', '1'));
    await site.apply(two, '--target-stage', 'data');
    const [, api] = await templatesOf(site);
    await site.kubectl('delete', 'secret/held-bindata-inventory', 'deployment/web-1');
    await setLogin(first, 'held', 'second');

    await site.apply(two);
    expect(await site.tags('db', 'api', 'web-1', 'web-2')).toEqual(['2', '1', '1', undefined]);
    expect((await templatesOf(site))[1].metadata.annotations).not.toEqual(api.metadata.annotations);
    expect(await site.status()).toMatchObject({
      deployedVersion: '1',
      reachedStage: 'data',
      knownVersions: ['1', '2'],
    });
    await site.apply(two, '--resume');
    expect([await namesOf(site, 'deployments'), await namesOf(site, 'configmaps')]).toEqual([
      ['api', 'db', 'web-2'],
      ['only-2'],
    ]);
  });
});

describe('records without an Installation', () => {
  it('stay until uninstall asks, which removes what was restored by its new uids', async () => {
    const copy = siteOf(second, 'held');
    const payload = await version('held', '2');
    await restore(
      second,
      (await backUpProduct('held')).filter((item) => partOf(item) !== 'installation'),
    );
    const controller = await copy.startController(payload, [], second.kubeconfig);
    await expect.poll(() => controller.output.stdout).toContain('Nothing is removed, as its deletion was not seen');
    expect(await namesOf(copy, 'deployments')).toEqual(['api', 'db', 'web-2']);

    const result = await copy.run('uninstall', 'held', '--delete-crds');
    expect(result.code, result.stderr).toBe(0);
    expect([await namesOf(copy, 'deployments'), await copy.get('secrets', 'held-bindata-inventory')]).toEqual([
      [],
      undefined,
    ]);
    expect(await second.get(`${CRDS}/widgets.held.example.com`)).toBeUndefined();
  });

  it('go once their removal has begun, even if the controller that began it is killed', SOAK_ONLY, async () => {
    const site = siteOf(first, 'held');
    const payload = await version('held', '2');
    const proxy = await startFaultProxy(first.kubeconfig);
    const killed = await site.startController(payload, [], proxy.kubeconfig);
    await expect.poll(() => killed.output.stdout).toContain('leading');
    await site.kubectl('delete', 'configmap', 'only-2');
    await expect.poll(() => site.get('configmaps', 'only-2')).toBeDefined();
    proxy.afterWrite(1, () => (killed.child.kill('SIGKILL'), killed.done), {
      where: ({ method }) => method === 'DELETE',
    });
    await first.request('DELETE', site.installationPath);
    await killed.done;
    expect(await namesOf(site, 'deployments')).toContain('db');

    await first.request('DELETE', site.path('leases', 'held-bindata'));
    await site.startController(payload, [], first.kubeconfig);
    await expect.poll(() => site.get('secrets', 'held-bindata-inventory')).toBeUndefined();
    expect(await namesOf(site, 'deployments')).toEqual([]);
  });
});

it('does not overwrite an inventory that arrives while the first one is being saved', async () => {
  const home = { name: 'race', namespace: 'default' };
  const [ours, theirs] = [0, 1].map(() => new InventoryStore(connect({ kubeconfig: second.kubeconfig }), home));
  const restored = emptyInventory();
  expect(await ours!.load()).toBeUndefined();
  await theirs!.save(restored);
  await expect(ours!.save(emptyInventory())).rejects.toMatchObject({ code: 409 });
  expect(await ours!.load()).toEqual(restored);
});

it(
  'keeps an update blocked although the resources that blocked it have not come, until it is asked for',
  SOAK_ONLY,
  async () => {
    const [before, after] = [siteOf(first, 'late'), siteOf(second, 'late')];
    const release = (tag: string, fields?: object) =>
      payloadOf('late', tag, { db: { objects: [widgetCrd('late', fields)] } });
    await before.apply(await release('1'));
    await first.apply(widget('late', 'first', { colour: 'red' }));
    const two = await release('2', { size: { type: 'integer' } });
    const update = (site: Site) => site.run('apply', '--payload', two);
    expect((await update(before)).stderr).toContain('would be dropped');

    await restore(second, await backUp(first, 'bindata.dev/installation=late'), {});
    expect(await update(after)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('At the time of the backup'),
    });
    expect(JSON.stringify(await second.get(`${CRDS}/widgets.late.example.com`))).toContain('colour');
    await after.run('upgrade', 'late');
    expect(await update(after)).toMatchObject({ code: 0 });
  },
);
