import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { apisOf } from '../../generator/render/capabilities.ts';
import {
  account,
  asHook,
  chartPayload,
  chartProject,
  failPodStandIn,
  hookPod,
  job,
  MADE_UP,
} from '../support/charts.ts';
import { PROGRAM, run, scratch, start } from '../support/cli.ts';
import { startCluster, type TestCluster, type Write } from '../support/cluster.ts';
import { startFaultProxy } from '../support/fault-proxy.ts';
import { expectAsPlanned } from '../support/planned-writes.ts';
import { binding, configMap, deployment, readsSecret, role, secret, widgetCrd } from '../support/product.ts';
import { backUp, restore } from '../support/restore-stand-in.ts';
import { SOAK_ONLY } from '../support/shared.ts';
import { CRDS, isPayloadWrite, siteOf, WEBHOOKS, type Site } from '../support/site.ts';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ certManager: false });
});

const RUN = { hooks: 'run' };
const PASSING = { policy: 'before-hook-creation,hook-succeeded' };
const EVERY_EVENT = 'pre-install,post-install,pre-upgrade,post-upgrade';

const shop = (name: string, tag: string, config = {}, files = {}) =>
  chartPayload(
    name,
    [
      deployment('shop', { tag }),
      asHook(account('worker'), EVERY_EVENT, { weight: -5, ...PASSING }),
      asHook(role('worker'), EVERY_EVENT, { weight: -5, ...PASSING }),
      asHook(binding('worker', 'worker'), EVERY_EVENT, { weight: -5, ...PASSING }),
      asHook(configMap('lasting'), 'pre-install'),
      asHook(job('a-migrate', { serviceAccountName: 'worker' }), 'pre-install,pre-upgrade', { weight: 10 }),
      asHook(job('b-seed'), 'pre-install', { weight: 2, ...PASSING }),
      asHook(job('check', { serviceAccountName: 'worker' }), 'post-install,post-upgrade', PASSING),
      asHook(hookPod('undo'), 'pre-rollback', PASSING),
      asHook(job('farewell'), 'pre-delete'),
    ],
    RUN,
    { version: tag, ...config },
    files,
  );

const runsIn = (writes: Write[]) =>
  writes
    .filter(
      (write) => isPayloadWrite(write) && write.verb === 'patch' && /^(jobs|pods|deployments)$/.test(write.resource),
    )
    .map((write) => write.name);

const namesIn = async (site: Site, kinds: string) =>
  (await site.kubectl('get', kinds, '-l', 'bindata.dev/installation', '-o', 'name'))
    .match(/(?<=\/).+/g)
    ?.filter((name) => !name.includes('bindata')) ?? [];

/** Holds `apply` to its plan, and gives the Jobs, Pods and Deployments that it wrote. */
async function applyAsPlanned(site: Site, payload: string) {
  const { steps } = JSON.parse((await site.run('plan', '--payload', payload, '--format', 'json')).stdout);
  const writes = await site.writesFromNow();
  await site.apply(payload);
  expectAsPlanned(steps, await writes());
  return runsIn(await writes());
}

/** Kills `apply` after each write in turn. A run repeats what the inventory lacks, so it gets that many writes more. */
async function applyWithKills(name: string, payload: string) {
  const site = siteOf(cluster, name);
  const saved = async () => (await site.get('secrets', `${name}-bindata-inventory`))?.metadata.resourceVersion;
  const proxy = await startFaultProxy(cluster.kubeconfig);
  for (let [kills, allowed] = [0, 1]; ; kills++) {
    const before = await saved();
    const env = { KUBECONFIG: proxy.kubeconfig };
    const { child, done } = start(process.execPath, [PROGRAM, 'apply', '--payload', payload], { env });
    const isOfAChart = ({ path }: { path: string }) => !/leases|bindata\.dev|-revision-|reviews/.test(path);
    proxy.afterWrite(allowed, () => (child.kill('SIGKILL'), done), { where: isOfAChart });
    const { code, stderr } = await done;
    proxy.clear();
    expect(code ?? 0, stderr).toBe(0);
    if (code === 0) return kills;
    await cluster.request('DELETE', site.path('leases', `${name}-bindata`));
    allowed = (await saved()) === before ? allowed + 1 : 1;
  }
}

it('knows the kinds that this Kubernetes serves', async () => {
  const { gitVersion } = await cluster.get('/version');
  const groups = (await cluster.get('/apis')).groups.flatMap(({ versions }: any) =>
    versions.map((one: any) => one.groupVersion),
  );
  const served: string[] = [];
  for (const api of ['v1', ...groups]) {
    const { resources } = await cluster.get(api === 'v1' ? '/api/v1' : `/apis/${api}`);
    served.push(
      api,
      ...resources.filter(({ name }: any) => !name.includes('/')).map(({ kind }: any) => `${api}/${kind}`),
    );
  }
  expect(apisOf(gitVersion).toSorted()).toEqual(served.toSorted());
});

describe('hooks', () => {
  it('run as planned: by weight, once for each version, and those of a rollback for a rollback', async () => {
    const site = siteOf(cluster, 'life');
    const [one, two] = [await shop('life', '1'), await shop('life', '2')];
    expect((await site.run('plan', '--payload', one)).stdout).toContain('Job life/b-seed  (shop, pre-install hook)');
    expect(await applyAsPlanned(site, one)).toEqual(['b-seed', 'a-migrate', 'shop', 'check']);
    expect(await namesIn(site, 'jobs,serviceaccounts,roles,configmaps')).toEqual(['a-migrate', 'lasting']);
    expect(await applyAsPlanned(site, two)).toEqual(['a-migrate', 'shop', 'check']);

    await site.kubectl('delete', 'job/a-migrate', 'deployment/shop');
    expect(await applyAsPlanned(site, two)).toEqual(['shop']);
    await site.set({ targetVersion: '1' });
    expect(await applyAsPlanned(site, two)).toEqual(['undo', 'shop']);

    const writes = await site.writesFromNow();
    expect((await site.run('uninstall', 'life')).code).toBe(0);
    expect([runsIn(await writes()), await namesIn(site, 'jobs,configmaps,deployments')]).toEqual([[], []]);
  });

  it(
    "stall the controller with the Pod's reason, and are tried again by the command in the message",
    SOAK_ONLY,
    async () => {
      const site = siteOf(cluster, 'fails');
      const templates = [
        deployment('shop'),
        asHook(account('worker'), 'pre-install', PASSING),
        asHook(role('worker'), 'pre-install', PASSING),
        asHook(binding('worker', 'worker'), 'pre-install', PASSING),
        asHook(job('kept'), 'pre-install', { weight: 1 }),
        asHook(job('swept'), 'post-install', { policy: 'hook-failed' }),
      ];
      const releases = { kept: cluster.hold('kept'), swept: cluster.hold('swept') };
      const payload = await chartPayload('fails', templates, RUN);
      await site.deploy(payload);
      for (const [name, left] of [
        ['kept', ['kept']],
        ['swept', ['kept', 'shop']],
      ] as const) {
        await failPodStandIn(cluster, 'fails', name, `${name} found no database`);
        const message = expect.stringContaining(`exited with 3 (Error: ${name} found no database)`);
        await site.until('Stalled', { status: 'True', reason: 'HookFailed', message });
        await expect.poll(() => namesIn(site, 'jobs,deployments')).toEqual(left);
        expect((await site.run('plan', '--payload', payload)).stdout).toMatch(/blocked: .*found no database/);
        releases[name]();
        await cluster.kubectl((await site.condition('Stalled')).message.split('run: kubectl ')[1].split(' '));
      }
      await site.untilReady();
      expect(await namesIn(site, 'jobs,serviceaccounts')).toEqual(['kept', 'swept']);
    },
  );

  it(
    'wait for the operator, and stay put for another operator, a lost inventory and a restore',
    SOAK_ONLY,
    async () => {
      const site = siteOf(cluster, 'still');
      const release = cluster.hold('shop');
      const writes = await site.writesFromNow();
      const applying = site.apply(await shop('still', '1'));
      await site.until('Ready', { message: expect.stringContaining('replicas available') });
      expect(runsIn(await writes())).toEqual(['b-seed', 'a-migrate', 'shop']);
      release();
      await applying;

      const config = { version: '1.1', operators: [{ name: 'web', source: { path: 'web.json' } }] };
      const next = await shop('still', '1', config, { 'web.json': JSON.stringify(deployment('web')) });
      expect(await applyAsPlanned(site, next)).toEqual(['web']);
      await site.kubectl('delete', 'secret', 'still-bindata-inventory');
      const later = await site.writesFromNow();
      await site.apply(next);
      expect(runsIn(await later()).filter((name) => !/shop|web/.test(name!))).toEqual([]);

      const other = await startCluster({ certManager: false });
      await other.kubectl(['apply', '--server-side', '-f', join(next, 'install/crds.yaml')]);
      await other.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
      const backup = await backUp(cluster, 'bindata.dev/installation=still');
      await restore(
        other,
        backup.filter(({ object }) => object.kind !== 'Job'),
      );
      await siteOf(other, 'still').apply(next);
      expect((await other.writes()).filter(({ resource }) => resource === 'jobs')).toEqual([]);
      await other.stop();
    },
  );

  it(
    'run once, though the engine is killed after every write',
    SOAK_ONLY,
    async () => {
      const writes = await siteOf(cluster, 'kill').writesFromNow();
      const kills =
        (await applyWithKills('kill', await shop('kill', '1'))) +
        (await applyWithKills('kill', await shop('kill', '2')));
      expect(runsIn(await writes()).filter((name) => name !== 'shop')).toEqual([
        'b-seed',
        'a-migrate',
        'check',
        'a-migrate',
        'check',
      ]);
      expect(kills).toBeGreaterThan(20);
    },
    900_000,
  );

  it('run in their order with --no-wait, and are pruned once the chart drops them', SOAK_ONLY, async () => {
    const site = siteOf(cluster, 'hasty');
    const writes = await site.writesFromNow();
    await site.apply(await shop('hasty', '1'), '--no-wait');
    expect(runsIn(await writes())).toEqual(['b-seed', 'a-migrate', 'shop', 'check']);
    await site.apply(await chartPayload('hasty', [deployment('shop')], RUN));
    expect([await namesIn(site, 'jobs,configmaps'), await site.notices()]).toEqual([[], '']);
  });

  it('that are left out and copied into resources run beside the Deployment that needs them', SOAK_ONLY, async () => {
    const site = siteOf(cluster, 'copied');
    const templates = [deployment('shop', readsSecret('seed')), asHook(job('make-seed'), 'pre-install')];
    const files = { 'job.json': JSON.stringify(job('make-seed')) };
    const applying = site.apply(await chartPayload('copied', templates, { resources: ['job.json'] }, {}, files));
    await expect.poll(() => cluster.get('/apis/batch/v1/namespaces/copied/jobs/make-seed')).toBeDefined();
    // This stands in for the Job's container.
    await cluster.apply(secret('seed', 'sown', { namespace: 'copied' }));
    await applying;
  });
});

describe('generated Secrets', () => {
  const GENERATED = { generatedSecrets: ['login', 'address', 'serving'] };

  /** Expects the values to fit together, and gives them. */
  async function valuesAt(site: Site, name: string) {
    const valueOf = async (one: string, key: string) => atob((await site.get('secrets', one)).data[key]);
    const [password, certificate] = [await valueOf('login', 'password'), await valueOf('serving', 'tls.crt')];
    const leaf = new X509Certificate(certificate);
    const ca = new X509Certificate(atob((await cluster.get(`${WEBHOOKS}/${name}`)).webhooks[0].clientConfig.caBundle));
    expect(leaf.checkPrivateKey(createPrivateKey(await valueOf('serving', 'tls.key')))).toBe(true);
    expect([leaf.checkIssued(ca), leaf.verify(ca.publicKey), leaf.checkIP('::1')]).toEqual([true, true, '::1']);
    return { password, certificate, url: await valueOf('address', 'url'), user: await valueOf('login', 'user') };
  }

  it('are made once, fit together, and outlast an update, an edit and an uninstall', async () => {
    const site = siteOf(cluster, 'made');
    await applyAsPlanned(site, await chartPayload('made', [MADE_UP], GENERATED));
    const first = await valuesAt(site, 'made');
    expect(first).toMatchObject({
      password: expect.stringMatching(/^\w{24}$/),
      url: `postgres://admin:${first.password}@db/shop`,
    });

    await site.deploy(await chartPayload('made', [MADE_UP.replace('"admin"', '"root"')], GENERATED, { version: '2' }));
    await site.untilReady('2');
    expect(await valuesAt(site, 'made')).toEqual({ ...first, user: 'root' });

    await site.kubectl('patch', 'secret', 'login', '-p', '{"stringData":{"password":"mine","user":"me"}}');
    await site.kubectl('delete', 'secret', 'serving');
    await expect.poll(() => valuesAt(site, 'made')).toMatchObject({ password: 'mine', user: 'root' });
    expect((await valuesAt(site, 'made')).certificate).not.toBe(first.certificate);

    await site.stopController();
    expect((await site.run('uninstall', 'made')).code).toBe(0);
    expect((await site.get('secrets', 'login')).data.password).toBe(btoa('mine'));
  });

  it('are the same in each namespace that the chart copies them to', SOAK_ONLY, async () => {
    const copy = (namespace: string) =>
      `---\napiVersion: v1\nkind: Secret\nmetadata: {name: login, namespace: ${namespace}}\nstringData: {p: {{ $p }}}\n`;
    const template = `{{ $p := randAlpha 16 }}\n${copy('twins')}${copy('default')}`;
    await applyAsPlanned(
      siteOf(cluster, 'twins'),
      await chartPayload('twins', [template], { generatedSecrets: ['login'] }),
    );
    const [own, other] = await Promise.all(
      ['twins', 'default'].map((one) => cluster.get(`/api/v1/namespaces/${one}/secrets/login`)),
    );
    expect([atob(own.data.p), other.data]).toEqual([expect.stringMatching(/^\w{16}$/), own.data]);
  });

  it('keep the values of an earlier payload, and those of a release of Helm', SOAK_ONLY, async () => {
    const [ours, helms] = [siteOf(cluster, 'earlier'), siteOf(cluster, 'helms')];
    await ours.apply(await chartPayload('earlier', [MADE_UP], {}));
    const chart = join(chartProject('helms', [MADE_UP], {}), 'chart');
    const env = { KUBECONFIG: cluster.kubeconfig, HOME: scratch() };
    expect(await run('helm', ['install', 'shop', chart, '-n', 'helms', '--create-namespace'], { env })).toMatchObject({
      code: 0,
    });
    for (const [site, name] of [
      [ours, 'earlier'],
      [helms, 'helms'],
    ] as const) {
      const { password, url } = await valuesAt(site, name);
      await site.apply(await chartPayload(name, [MADE_UP], GENERATED), '--adopt');
      expect(await valuesAt(site, name)).toMatchObject({ password, url });
    }
  });

  it('come back from a backup as they were', SOAK_ONLY, async () => {
    const [site, payload] = [siteOf(cluster, 'saved'), await chartPayload('saved', [MADE_UP], GENERATED)];
    await site.apply(payload);
    const values = await valuesAt(site, 'saved');
    const backup = await backUp(cluster, 'bindata.dev/installation=saved');
    await site.kubectl('delete', 'secrets,deployments', '--all');
    await restore(cluster, backup);
    await site.apply(payload);
    await site.apply(await chartPayload('saved', [MADE_UP.replace('"admin"', '"root"')], GENERATED));
    expect(await valuesAt(site, 'saved')).toEqual({ ...values, user: 'root' });
  });

  it(
    'fit together, though the engine is killed after every write',
    SOAK_ONLY,
    async () => {
      const payload = await chartPayload('cut', [MADE_UP], GENERATED);
      expect(await applyWithKills('cut', payload)).toBeGreaterThan(5);
      const site = siteOf(cluster, 'cut');
      const values = await valuesAt(site, 'cut');
      expect(values.url).toContain(values.password);
      await site.kubectl('delete', 'secret', 'cut-bindata-inventory');
      await site.apply(payload);
      expect(await valuesAt(site, 'cut')).toEqual(values);
    },
    900_000,
  );
});

describe('optional objects', () => {
  const crdOf = (kind: string, group: string) => {
    const [crd, plural] = [widgetCrd('any'), `${kind.toLowerCase()}s`];
    return { ...crd, metadata: { name: `${plural}.${group}` }, spec: { ...crd.spec, group, names: { kind, plural } } };
  };
  const monitor = (name: string) => ({
    apiVersion: 'monitoring.coreos.com/v1',
    kind: 'ServiceMonitor',
    metadata: { name },
  });
  const gadget = { apiVersion: 'other.example.com/v1', kind: 'Gadget', metadata: { name: 'g' } };
  const OPTIONAL = { optional: [{ kind: 'Gadget' }] };

  it('are a notice until their kind is served, and then are applied, pruned and uninstalled', async () => {
    const site = siteOf(cluster, 'maybe');
    const payload = await chartPayload('maybe', [deployment('shop'), monitor('a'), monitor('b'), gadget], OPTIONAL);
    await site.deploy(payload, '--recheck-interval', '200ms');
    await site.untilReady();
    expect(await site.notices()).toMatch(/Gadget maybe\/g is optional[^]*ServiceMonitor maybe\/a is optional/);

    const monitors = async () =>
      (await cluster.get('/apis/monitoring.coreos.com/v1/servicemonitors'))?.items.map(
        ({ metadata }: any) => metadata.name,
      );
    await cluster.apply([crdOf('ServiceMonitor', 'monitoring.coreos.com'), crdOf('Gadget', 'other.example.com')]);
    await expect.poll(monitors).toEqual(['a', 'b']);
    await expect.poll(site.notices).toBe('');
    await cluster.request('DELETE', `${CRDS}/gadgets.other.example.com`);
    await expect.poll(site.notices).toContain('Gadget maybe/g is optional');

    await site.deploy(
      await chartPayload('maybe', [deployment('shop'), monitor('a'), gadget], OPTIONAL, { version: '2' }),
    );
    await site.untilReady('2');
    expect(await monitors()).toEqual(['a']);
    await site.stopController();
    expect([(await site.run('uninstall', 'maybe')).code, await monitors()]).toEqual([0, []]);
  });

  it('are left out of the direct way by the patch in the manual', async () => {
    const payload = await chartPayload('direct', [configMap('kept'), monitor('a')], {});
    const manual = readFileSync(new URL('../../docs/gitops.md', import.meta.url), 'utf8');
    const patches = /```yaml\n(patches:\n.*monitoring[^`]*)```/.exec(manual)![1];
    const folder = scratch({
      'kustomization.yaml': `resources: [../${payload.split('/').slice(-2).join('/')}]\n${patches}`,
    });
    expect((await cluster.kubectl(['kustomize', folder])).match(/^kind: .*/gm)).toEqual([
      'kind: Namespace',
      'kind: ConfigMap',
    ]);
  });
});
