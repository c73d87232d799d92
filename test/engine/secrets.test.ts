import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { connect } from '../../controller/kube/client.ts';
import { Informers } from '../../controller/observe/informers.ts';
import { holdUpdates } from '../support/admission.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { deployment, payloadOf, readsSecret, secret } from '../support/product.ts';
import { SOAK_ONLY } from '../support/shared.ts';
import { conditionIn, GATE, isPayloadWrite, ROLLOUTS, siteOf } from '../support/site.ts';

const KEEP = 'bindata.dev/keep-until-synced';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ certManager: false });
});

const projected = (name: string) => ({ volumes: [{ name, projected: { sources: [{ secret: { name } }] } }] });

/** `shared` is read by db and api, `own` by api alone, and `page` by web. */
const operatorsAt = (tag: string) => ({
  db: { stage: 'data', objects: [deployment('db', { tag, ...readsSecret('shared'), labels: { tier: 'back' } })] },
  api: { stage: 'core', objects: [deployment('api', { tag, ...readsSecret('shared'), pod: projected('own') })] },
  web: { stage: 'edge', objects: [deployment('web', { tag, ...readsSecret('page') })] },
});

async function installed(name: string, secretRollout: string) {
  const site = siteOf(cluster, name);
  const payload = await payloadOf(name, '1', operatorsAt('1'));
  await site.install(payload);
  await site.set({ secretRollout });
  await cluster.apply(['shared', 'own', 'page'].map((one) => secret(one, 'first-value', { namespace: name })));
  const controller = await site.deploy(payload);
  await site.untilReady();
  await site.until('SecretsInSync', { status: 'True' });

  /** Returns once the status covers the change, in the way that the guide gives. */
  async function change(one: string, patch: object) {
    const { resourceVersion } = (await cluster.patch(site.path('secrets', one), patch)).metadata;
    await site.kubectl(
      'wait',
      `installation/${name}`,
      `--for=jsonpath={.status.secretVersions.${name}/${one}}=${resourceVersion}`,
    );
  }
  return {
    site,
    payload,
    controller,
    change,
    rotate: (one: string, value: string) => change(one, { data: { password: btoa(value) } }),
    hashes: async () => (await site.status()).secretHashes,
    restarts: async () =>
      Promise.all(
        ['db', 'api', 'web'].map(
          async (one) =>
            (await site.get('deployments', one)).metadata.annotations['deployment.kubernetes.io/revision'] - 1,
        ),
      ),
    rollout: async (...flags: string[]) => {
      const result = await site.run('rollout', name, '--format', 'json', ...flags);
      expect(result.code, result.stderr).toBe(0);
      return JSON.parse(result.stdout).status.secretHashes;
    },
  };
}

describe('Automatic', () => {
  it('rolls the consumers of a shared Secret stage by stage, and nothing else', async () => {
    const { site, payload, controller, change, rotate, hashes, restarts } = await installed('auto', 'Automatic');
    const before = await hashes();
    expect(new Set(Object.values(before)).size).toBe(3);

    const release = cluster.hold('db');
    await rotate('shared', 'second-value');
    const message = 'Secret auto/shared has not reached Deployment auto/db, Deployment auto/api';
    await site.until('SecretsInSync', { status: 'False', message });
    await expect.poll(restarts).toEqual([1, 0, 0]);
    expect(await hashes()).toEqual(before);
    release();
    await site.until('SecretsInSync', { status: 'True' });
    expect(await restarts()).toEqual([1, 1, 0]);
    expect(await hashes()).toEqual({ ...before, 'auto/shared': expect.not.stringMatching(before['auto/shared']) });

    const writes = await site.writesFromNow();
    await change('shared', { metadata: { labels: { team: 'a' } } });
    await site.deploy(payload);
    await change('own', { metadata: { labels: { team: 'b' } } });
    expect((await writes()).filter(isPayloadWrite)).toEqual([]);
    const told =
      controller.output.stdout +
      JSON.stringify([await site.status(), await cluster.get('/api/v1/events'), await site.get('deployments')]);
    for (const value of ['first-value', 'second-value'])
      expect(told).not.toMatch(new RegExp(`${value}|${btoa(value).slice(0, 12)}`));
  });

  it(
    'counts a value that came and went during a suspension, and claims nothing about Pods that it cannot see',
    SOAK_ONLY,
    async () => {
      const { site, payload, rotate, restarts } = await installed('unsure', 'Automatic');
      await site.set({ suspend: true });
      await site.until('Paused', { status: 'True' });
      await rotate('page', 'second-value');
      await rotate('page', 'first-value');
      await site.set({ suspend: false });
      await site.until('SecretsInSync', { status: 'True' });
      expect(await restarts()).toEqual([0, 0, 1]);

      await site.stopController();
      const { rules } = await site.get('roles', 'unsure-bindata');
      await cluster.patch(site.path('roles', 'unsure-bindata'), {
        rules: rules.filter((rule: any) => !rule.resources.includes('pods')),
      });
      await expect
        .poll(() => site.kubectl('get', 'pods', '--as', 'system:serviceaccount:unsure:unsure-bindata').catch(String))
        .toContain('forbidden');
      await site.startController(payload);
      await site.until('SecretsInSync', {
        status: 'False',
        message: expect.stringContaining('Cannot read Deployment unsure/'),
      });
    },
  );

  it('restarts a held stage at the version that it is held at', SOAK_ONLY, async () => {
    const { site, rotate, restarts } = await installed('held', 'Automatic');
    await site.annotate(GATE, 'data');
    await site.deploy(await payloadOf('held', '2', operatorsAt('2')));
    await site.until('Paused', { status: 'True' });
    await rotate('page', 'second-value');
    await site.until('SecretsInSync', { status: 'True' });
    expect([await restarts(), await site.tags('db', 'api', 'web')]).toEqual([
      [1, 0, 1],
      ['2', '1', '1'],
    ]);
  });
});

describe('Manual', () => {
  it('records what each scope of Rollout has proved, and keeps the old Secret until then', async () => {
    const { site, rotate, hashes, restarts, rollout } = await installed('manual', 'Manual');
    const before = await hashes();
    await cluster.apply(secret('old', 'first-value', { namespace: 'manual', labels: { [KEEP]: 'manual' } }));
    await expect.poll(async () => (await site.get('secrets', 'old')).metadata.finalizers).toEqual([KEEP]);
    for (const name of ['shared', 'own', 'page']) await rotate(name, 'second-value');
    await site.kubectl('delete', 'secret', 'old', '--wait=false');
    expect(await restarts()).toEqual([0, 0, 0]);

    await rollout('--limit', 'tier=back');
    expect([await restarts(), await hashes()]).toEqual([[1, 0, 0], before]);
    expect((await site.condition('SecretsInSync')).message).toContain(
      'Secret manual/shared has not reached Deployment manual/api;',
    );

    const scoped = await rollout('--operators', 'api');
    expect([await restarts(), await hashes()]).toEqual([[1, 1, 0], { ...before, 'manual/own': scoped['manual/own'] }]);
    expect(await site.condition('SecretsInSync')).toMatchObject({ status: 'False' });
    expect(await site.get('secrets', 'old')).toBeDefined();
    expect(await site.notices()).toContain('The deletion of Secret manual/old waits');

    const full = await rollout();
    expect([await restarts(), await hashes()]).toEqual([[1, 1, 1], full]);
    expect(await site.condition('SecretsInSync')).toMatchObject({ status: 'True' });
    await expect.poll(() => site.get('secrets', 'old')).toBeUndefined();

    await site.set({ operators: { web: { enabled: false } } });
    await site.until('SecretsInSync', {
      status: 'False',
      message: expect.stringContaining('manual/page is no longer used'),
    });
    await rollout();
    expect(Object.keys(await hashes())).toEqual(['manual/own', 'manual/shared']);
  });

  it('runs Rollouts in order, and records nothing for one that fails or is overtaken', SOAK_ONLY, async () => {
    const { site, rotate, hashes, restarts } = await installed('queue', 'Manual');
    const before = await hashes();
    const create = (name: string, spec = {}) =>
      cluster.request('POST', ROLLOUTS, {
        apiVersion: 'bindata.dev/v1alpha1',
        kind: 'Rollout',
        metadata: { name },
        spec: { installation: 'queue', ...spec },
      });
    const until = (name: string, reason: string) =>
      expect.poll(async () => conditionIn(await cluster.get(`${ROLLOUTS}/${name}`), 'Ready')?.reason).toBe(reason);
    const typo = await site.run('rollout', 'queue', '--operators', 'apii');
    expect([typo.code, typo.stderr]).toEqual([
      1,
      expect.stringContaining('There is no operator "apii". Did you mean "api"?'),
    ]);
    expect((await site.run('rollout', 'queue', '--limit', 'tier=none')).stderr).toContain('matches no workload');

    await rotate('page', 'second-value');
    await site.set({ suspend: true });
    await site.until('Paused', { status: 'True' });
    await create('z-first');
    await create('a-second', { operators: ['db'] });
    await until('a-second', 'Suspended');
    await expect(cluster.patch(`${ROLLOUTS}/z-first`, { spec: { limit: 'a=b' } })).rejects.toThrow('cannot change');
    const release = cluster.hold('web');
    await site.set({ suspend: false });
    await until('a-second', 'Queued');
    await expect.poll(restarts).toEqual([0, 0, 1]);
    await rotate('page', 'third-value');
    release();
    await until('a-second', 'Complete');
    expect(await site.condition('SecretsInSync')).toMatchObject({ status: 'False' });
    const overtaken = await hashes();
    expect(overtaken).not.toEqual(before);

    const releaseAgain = cluster.hold('web');
    await cluster.patch(`${site.path('deployments', 'web')}?fieldManager=impatience`, {
      spec: { progressDeadlineSeconds: 1 },
    });
    const stuck = await site.run('rollout', 'queue');
    expect([stuck.code, stuck.stderr]).toEqual([1, expect.stringContaining('web ProgressDeadlineExceeded')]);
    releaseAgain();
    await site.untilReady();
    expect(await hashes()).toEqual(overtaken);
  });

  it('carries out a Rollout itself where no controller runs', async () => {
    const { site, rotate, restarts, rollout } = await installed('alone', 'Manual');
    await rotate('own', 'second-value');
    await site.stopController();
    await rollout();
    expect(await restarts()).toEqual([0, 1, 0]);
    expect(await site.condition('SecretsInSync')).toMatchObject({ status: 'True' });
  });
});

describe('the finalizer', () => {
  it('holds up no Rollout when it is refused', SOAK_ONLY, async () => {
    const { site } = await installed('refused', 'Manual');
    await cluster.apply(secret('frozen', 'value', { namespace: 'refused' }));
    await holdUpdates(cluster, site.path('secrets', 'frozen'), ({ metadata }) =>
      metadata.name === 'frozen' && metadata.finalizers ? 'frozen' : undefined,
    );
    await site.kubectl('label', 'secret', 'frozen', `${KEEP}=refused`);
    await site.until('Stalled', { status: 'True', message: expect.stringContaining('frozen') });
    const rollout = { apiVersion: 'bindata.dev/v1alpha1', kind: 'Rollout', metadata: { name: 'refused' } };
    await cluster.request('POST', ROLLOUTS, { ...rollout, spec: { installation: 'refused' } });
    await expect.poll(async () => conditionIn(await cluster.get(`${ROLLOUTS}/refused`), 'Ready')?.status).toBe('True');
  });

  it('stays on a deleted Secret while Pods cannot be read, and fails no pass', SOAK_ONLY, async () => {
    const { site, payload } = await installed('unseen', 'Automatic');
    await cluster.apply(secret('old', 'first-value', { namespace: 'unseen', labels: { [KEEP]: 'unseen' } }));
    await expect.poll(async () => (await site.get('secrets', 'old')).metadata.finalizers).toEqual([KEEP]);
    await site.stopController();
    const { rules } = await site.get('roles', 'unseen-bindata');
    await cluster.patch(site.path('roles', 'unseen-bindata'), {
      rules: rules.filter((rule: any) => !rule.resources.includes('pods')),
    });
    await expect
      .poll(() => site.kubectl('get', 'pods', '--as', 'system:serviceaccount:unseen:unseen-bindata').catch(String))
      .toContain('forbidden');
    await site.kubectl('delete', 'secret', 'old', '--wait=false');
    await site.startController(payload);
    await site.until('SecretsInSync', { status: 'False', message: expect.stringContaining('Cannot read Deployment') });
    expect(await site.notices()).toContain('The deletion of Secret unseen/old waits');
  });

  it(
    'lasts through a restart, but not beyond a controller that is stopped because install/ goes',
    SOAK_ONLY,
    async () => {
      const { site, payload } = await installed('going', 'Automatic');
      await site.kubectl('label', 'secret', 'own', `${KEEP}=going`);
      const finalizers = async () => (await site.get('secrets', 'own')).metadata.finalizers;
      await expect.poll(finalizers).toEqual([KEEP]);
      await site.stopController();
      expect(await finalizers()).toEqual([KEEP]);

      const controller = await site.deploy(payload);
      await expect.poll(() => controller.output.stdout).toContain('leading');
      await site.set({ suspend: false });
      await site.untilReady();
      await site.kubectl('delete', 'clusterrolebinding,clusterrole,rolebinding,role', 'going-bindata');
      await expect
        .poll(() =>
          site
            .kubectl('get', 'installation', 'going', '--as', 'system:serviceaccount:going:going-bindata')
            .catch(String),
        )
        .toContain('forbidden');
      await site.stopController();
      expect(await finalizers()).toBeUndefined();
    },
  );

  it('holds a Secret in use, and lets go when the label, the namespace or the Installation does', async () => {
    const site = siteOf(cluster, 'guard');
    const labels = { [KEEP]: 'guard' };
    const far = { namespace: 'guard-far', objects: [deployment('far', readsSecret('c'))] };
    await site.deploy(
      await payloadOf('guard', '1', {
        far,
        api: { objects: [deployment('api', { ...readsSecret('a'), pod: projected('b') })] },
      }),
    );
    await expect.poll(() => cluster.get('/api/v1/namespaces/guard-far')).toBeDefined();
    await cluster.apply(
      [
        ['a', 'guard'],
        ['b', 'guard'],
        ['c', 'guard-far'],
      ].map(([name, namespace]) => secret(name!, 'x', { namespace, labels })),
    );
    const finalizers = async (namespace: string, name: string) =>
      (await cluster.get(`/api/v1/namespaces/${namespace}/secrets/${name}`))?.metadata.finalizers;
    await site.untilReady();
    await site.until('SecretsInSync', { status: 'True' });
    await expect
      .poll(() => Promise.all([finalizers('guard', 'a'), finalizers('guard', 'b'), finalizers('guard-far', 'c')]))
      .toEqual([[KEEP], [KEEP], [KEEP]]);

    await site.kubectl('delete', 'secret', 'a', 'b', '--wait=false');
    await expect.poll(site.notices).toContain('guard/a, guard/b');
    await site.kubectl('label', 'secret', 'a', `${KEEP}-`);
    await expect.poll(() => site.get('secrets', 'a')).toBeUndefined();
    await site.until('SecretsInSync', { status: 'False', message: 'Secret guard/a does not exist or cannot be read' });

    await cluster.kubectl(['delete', 'namespace', 'guard-far', '--wait=false']);
    await expect.poll(() => finalizers('guard-far', 'c')).toBeUndefined();
    expect(await finalizers('guard', 'b')).toEqual([KEEP]);
    await cluster.kubectl(['delete', 'installation', 'guard']);
    await expect.poll(() => site.get('secrets', 'b')).toBeUndefined();
  });

  it('lets a namespace go whose Roles went while no controller ran', SOAK_ONLY, async () => {
    const site = siteOf(cluster, 'absent');
    const far = { namespace: 'absent-far', objects: [deployment('far', readsSecret('c'))] };
    const payload = await payloadOf('absent', '1', { far });
    await site.deploy(payload);
    await expect.poll(() => cluster.get('/api/v1/namespaces/absent-far')).toBeDefined();
    await cluster.apply(secret('c', 'x', { namespace: 'absent-far', labels: { [KEEP]: 'absent' } }));
    const guarded = () => cluster.get('/api/v1/namespaces/absent-far/secrets/c');
    await expect.poll(async () => (await guarded()).metadata.finalizers).toEqual([KEEP]);
    await site.untilReady();
    await site.stopController();

    await cluster.kubectl(['delete', 'namespace', 'absent-far', '--wait=false']);
    await expect.poll(() => cluster.kubectl(['get', 'roles', '--namespace', 'absent-far'])).toBe('');
    await site.startController(payload);
    await expect.poll(guarded).toBeUndefined();
  });
});

it('a snapshot stays as it was observed, whatever a watch brings meanwhile', async () => {
  const client = connect({ kubeconfig: cluster.kubeconfig });
  await client.discover();
  let changes = 0;
  const informers = new Informers(client, () => (changes += 1));
  onTestFinished(() => informers.stop());
  const ref = { apiVersion: 'v1', kind: 'Secret', namespace: 'default', name: 'late' };
  const before = await informers.sync([ref], []);
  await cluster.apply(secret('late', 'x', { namespace: 'default' }));
  await expect.poll(() => changes).toBeGreaterThan(0);
  expect([before.get(ref), (await informers.sync([ref], [])).get(ref)?.metadata.name]).toEqual([undefined, 'late']);
});
