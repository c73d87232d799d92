import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { beforeAll, describe, expect, it } from 'vitest';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { bindata, PROGRAM, run, scratch, start } from '../support/cli.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { loadSample } from '../support/formats.ts';
import { blocksOf, commandsOf } from '../support/manual.ts';
import { configMap, deployment, payloadOf, threeStages, webhooks, widget, widgetCrd } from '../support/product.ts';
import { SOAK_ONLY } from '../support/shared.ts';
import { isPayloadWrite, siteOf, type Site } from '../support/site.ts';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ certManager: false });
});

const inBash = (script: string, cwd?: string) =>
  run('bash', ['-c', `bindata() { "$NODE" "$PROGRAM" "$@"; }\n${script}`], {
    cwd,
    env: { KUBECONFIG: cluster.kubeconfig, NODE: process.execPath, PROGRAM, NODE_EXTRA_CA_CERTS: undefined },
  });

const broken = (name: string) => deployment(name, { tag: 'broken', spec: { progressDeadlineSeconds: 1 } });
const operatorIn = async (site: Site, name: string) =>
  (await site.status()).operators.find((one: any) => one.name === name);
const historyOf = async (site: Site, name: string) =>
  JSON.parse((await site.run('history', name, '-o', 'json')).stdout).history;

it("does all that the manual's pages on operations and updates show, with no edit by hand", async () => {
  const site = siteOf(cluster, 'platform');
  const stages = [{ name: 'database', infrastructure: true }, { name: 'messaging' }, { name: 'services' }];
  const version = (tag: string, queue = deployment('queue', { tag })) =>
    payloadOf(
      'platform',
      `${tag}.0.0`,
      {
        'db-operator': { stage: 'database', objects: [deployment('db', { tag })] },
        queue: { stage: 'messaging', objects: [queue] },
        shop: { stage: 'services', objects: [deployment('shop', { tag })] },
      },
      { stages },
    );
  const [one, two, three] = await Promise.all([version('1'), version('2'), version('3', broken('queue'))]);
  const tags = async () => (await site.tags('db', 'queue', 'shop')).join();
  const untried = new Set([...commandsOf('operations.md'), ...commandsOf('updates.md')]);
  async function type(command: string, code = 0, payload?: string) {
    untried.delete(command);
    const result = await inBash(command.replace('NAME', 'platform'), payload && dirname(payload));
    expect(result.code, `${command}\n${result.stdout}${result.stderr}`).toBe(code);
    return result.stderr + result.stdout;
  }

  await type('bindata plan', 1, one);
  expect(await type('bindata apply --infrastructure-only', 0, one)).toMatch(/^Cluster .*127\.0\.0\.1.*, context /);
  expect(await tags()).toBe('1,,');
  await type('bindata apply --resume', 0, one);
  expect(await type('bindata upgrade NAME --pin')).toContain('no controller is running');
  expect(await type('bindata apply', 0, two)).toContain('2.0.0 is not applied, because spec.targetVersion pins 1.0.0');

  await site.deploy(two);
  await expect.poll(async () => (await site.get('leases', 'platform-bindata')).spec.holderIdentity).toMatch(/^contr/);
  await type('bindata suspend NAME --operator db-operator --reason "restoring the database"');
  expect(await operatorIn(site, 'db-operator')).toMatchObject({
    state: 'Held',
    message: expect.stringMatching(/^db-operator is suspended by \S+ since 20.*Z: restoring the database$/),
  });
  expect(await type('bindata plan NAME --to 2.0.0')).toMatch(/^held: db-operator: it is suspended.*\n.*no changes/);
  await type('bindata resume NAME --operator db-operator');
  await type('bindata suspend NAME --reason "incident 42"');
  expect(await type('bindata status NAME')).toMatch(/platform: Paused[^]*Everything is suspended by .*: incident 42/);
  expect(await type('bindata resume NAME')).toContain('Version 1.0.0 is ready');

  expect(await type('bindata plan NAME --to 2.0.0', 1)).toContain('(1.0.0 -> 2.0.0): 3 to update');
  expect(await tags()).toBe('1,1,1');
  expect(await type('bindata upgrade NAME --until database')).toContain('go from 1.0.0 to 2.0.0');
  expect(await tags()).toBe('2,1,1');
  await type('bindata promote NAME');
  expect(await tags()).toBe('2,2,1');
  expect(await type('bindata promote NAME')).toContain('Version 2.0.0 is ready');

  await site.deploy(three);
  await site.until('Stalled', { status: 'True' });
  await type('bindata status NAME --check', 1);
  expect(await type('bindata rollback NAME')).toContain('Version 2.0.0 is ready');
  expect(await tags()).toBe('2,2,2');
  await type('bindata rollback NAME --to 1.0.0');
  expect(await tags()).toBe('1,1,1');
  await type('bindata status NAME --check');
  const aMinuteAhead = '--import=data:text/javascript,{const{now}=Date;Date.now=()=>now()+60000}';
  const env = { KUBECONFIG: cluster.kubeconfig, NODE_OPTIONS: aMinuteAhead };
  expect(await bindata(['status', '--check'], { env })).toMatchObject({ code: 0 });

  const rows = (await type('bindata history NAME')).trim().split('\n').slice(1);
  expect(
    rows.map((row) => row.replace(/^\S+ \S+ +\d+[sm] +(\S+) +(\S+) +\w{7} +(\S+) +(\S+).*/, '$1 $2 $3 $4')),
  ).toEqual([
    'Install 1.0.0 Ready bindata',
    'Update 2.0.0 Ready bindata-upgrade',
    'Update 3.0.0 Stalled kubectl',
    'Rollback 2.0.0 Ready bindata-rollback',
    'Rollback 1.0.0 Ready bindata-rollback',
  ]);
  expect([...untried]).toEqual([]);

  await site.stopController();
  expect(await type('bindata status NAME --check', 1)).toMatch(/Unknown, last seen Ready[^]*Nothing holds the Lease/);
});

it('completes commands, flags, their values and Installations in bash', async () => {
  const kubeconfig = join(scratch({ 'me@arn:aws': readFileSync(cluster.kubeconfig) }), 'me @ arn : aws');
  const lines = ['ro', 'upgrade --u', 'status -o j', 'history -o json pl', 'completion ', 'status --format = t'];
  // Bash splits words so, and the other shells do not.
  lines.push(`status --kubeconfig = ${kubeconfig} p`, 'status --format=j');
  const tries = lines.map((line) => {
    const words = ['bindata', ...line.split(' ')].map((word) => `'${word}'`);
    return `COMP_WORDS=(${words.join(' ')}) COMP_CWORD=${words.length - 1}; $complete bindata; echo "\${COMPREPLY[*]}"`;
  });
  const script = `source <(bindata completion bash); complete=$(complete -p bindata | cut -d ' ' -f 5)`;
  expect((await inBash([script, ...tries].join('\n'))).stdout.split('\n')).toEqual([
    'rollback rollout',
    '--until',
    'json',
    'platform',
    'bash zsh fish',
    'text',
    'platform',
    '--format=json',
    '',
  ]);
});

it('leaves to Git what Argo CD manages, and stores nothing in a dry run', async () => {
  const site = siteOf(cluster, 'platform');
  const writes = await site.writesFromNow();
  const planned = await site.run('upgrade', '--to', '2.0.0', '--dry-run');
  expect(planned).toMatchObject({ code: 0, stderr: expect.stringContaining('go from 1.0.0 to 2.0.0') });
  const pin = ['--type=merge', '--field-manager=argocd-controller', '-p', '{"spec":{"targetVersion":"2.0.0"}}'];
  await site.kubectl('patch', 'installation/platform', ...pin);
  const refused = await site.run('rollback', '--to', '1.0.0');
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('belongs in Git') });
  expect(parseYaml(refused.stdout, 'stdout')[0]!.value).toEqual({ spec: { targetVersion: '1.0.0' } });
  const asJson = JSON.parse((await site.run('rollback', '--to', '1.0.0', '-o', 'json')).stdout);
  expect(asJson).toMatchObject({ result: 'refused', patch: { spec: { targetVersion: '1.0.0' } } });
  for (const command of ['suspend', 'status']) {
    expect(await site.run(command, '')).toMatchObject({ code: 2, stderr: expect.stringContaining('name is empty') });
  }
  expect((await writes()).filter(({ dryRun, resource }) => !dryRun && resource === 'installations')).toEqual([]);
});

it('gives up an update that stalls, and tries it again only when asked', async () => {
  const site = siteOf(cluster, 'wary');
  const [one, two] = await Promise.all([
    payloadOf('wary', '1', threeStages('1')),
    payloadOf('wary', '2', threeStages('2', { api: { stage: 'core', objects: [broken('api')] } })),
  ]);
  await site.apply(one);
  await site.set({ rollbackOnFailure: true });
  await site.deploy(two);
  const message = expect.stringMatching(/^Version 2 stalled, so 1 runs again.*ImagePullBackOff/);
  await site.until('Stalled', { status: 'True', reason: 'RolledBack', message });
  expect(await site.tags('db', 'api', 'web')).toEqual(['1', '1', '1']);

  await site.stopController();
  const writes = await site.writesFromNow();
  expect(await site.run('apply', '--payload', two)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('version 2 is not applied, because it stalled'),
  });
  expect((await writes()).filter(isPayloadWrite)).toEqual([]);
  expect(await site.run('upgrade', 'wary')).toMatchObject({ code: 0 });
  expect((await site.run('status', 'wary')).stdout).toContain('wary: Unobserved');
  expect(await site.run('apply', '--payload', two)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('runs again'),
  });
  expect(
    (await historyOf(site, 'wary')).map((row: any) => `${row.action} ${row.outcome} ${row.manager}`).slice(2),
  ).toEqual([
    'Rollback Ready spec.rollbackOnFailure',
    'Update Stalled bindata-upgrade',
    'Rollback Ready spec.rollbackOnFailure',
  ]);
});

it('fails if its edit is undone, and never advises to repeat an edit that is made', async () => {
  const site = siteOf(cluster, 'wary');
  // With this holder of the Lease, a command follows its edit and nothing answers.
  const renewTime = new Date().toISOString().replace('Z', '000Z');
  await cluster.patch(site.path('leases', 'wary-bindata'), {
    spec: { holderIdentity: 'controller_hung', leaseDurationSeconds: 600, renewTime },
  });
  const rollingBack = site.run('rollback', 'wary');
  await expect.poll(async () => (await cluster.get(site.installationPath)).spec.targetVersion).toBe('1');
  await site.set({ targetVersion: null });
  expect(await rollingBack).toMatchObject({ code: 1, stderr: expect.stringContaining('has undone this change') });
  const suspending = start(process.execPath, [PROGRAM, 'suspend', 'wary', '--kubeconfig', cluster.kubeconfig]);
  await expect.poll(() => suspending.output.stderr).toContain('waiting for the controller');
  suspending.child.kill('SIGINT');
  expect((await suspending.done).stderr).toMatch(/interrupted\n.*The Installation is changed/);
});

// Version 1 runs, 2 was given up twice, 3 was stored under a pin and is now blocked, and an operator is suspended.
it('opens whole what format 2 stores of all this, and goes on from it', async () => {
  const { site, installation, payload } = await loadSample(cluster, '2-day-two');
  async function remembered() {
    const { data } = await site.get('secrets', 'stored-bindata-inventory');
    const inventory = JSON.parse(brotliDecompressSync(Buffer.from(data['inventory.json.br'], 'base64')).toString());
    const { history, abandoned, blocked, revisions } = inventory;
    return { history, abandoned, blocked, revisions };
  }
  const stored = await remembered();
  expect(stored).toMatchObject({ abandoned: { version: '2' }, revisions: [{}, {}, { version: '3', offered: true }] });

  // No resource is at risk in this cluster, so only the record can block the update.
  const blocked = await site.run('apply', '--payload', payload);
  expect(blocked).toMatchObject({ code: 1, stderr: expect.stringContaining('update to 3 would have lost values') });
  expect([await remembered(), (await site.status()).history]).toEqual([stored, installation.status.history]);
  expect(await site.get('deployments', 'web')).toMatchObject({
    spec: {
      replicas: 2,
      revisionHistoryLimit: 3,
      template: {
        spec: {
          nodeSelector: { 'kubernetes.io/os': 'linux' },
          tolerations: [{ key: 'infra' }],
          priorityClassName: 'system-node-critical',
          containers: [
            {
              image: 'registry.example.com/web:1',
              args: ['--verbose'],
              resources: { limits: { memory: '1Gi' } },
              env: expect.arrayContaining([
                { name: 'NO_PROXY', value: '.svc' },
                { name: 'LEVEL', value: 'debug' },
              ]),
            },
          ],
        },
      },
    },
  });

  await site.run('upgrade', 'stored');
  expect((await site.apply(payload)).stdout).toContain('db: it is suspended');
  await site.run('resume', 'stored');
  await site.apply(payload);
  expect((await historyOf(site, 'stored')).slice(-2)).toMatchObject([
    { action: 'Rollback', version: '1' },
    { action: 'Update', version: '3', outcome: 'Ready', manager: 'bindata-upgrade' },
  ]);
});

describe('settings for one cluster', () => {
  const site = () => siteOf(cluster, 'tuned');
  const podOf = async (name: string) => (await site().get('deployments', name)).spec.template.spec;

  it("puts the manual's example where it says", SOAK_ONLY, async () => {
    const exporter: any = deployment('exporter');
    exporter.spec.template.spec.containers.push({ name: 'sidecar', image: 'registry.example.com/sidecar:1' });
    const payload = await payloadOf('tuned', '1', {
      'db-operator': { objects: [deployment('db'), configMap('limits', { most: '1' }), webhooks('tuned-db', 'guard')] },
      monitoring: { objects: [deployment('charts'), exporter] },
      dashboard: { objects: [deployment('dashboard')] },
    });
    await site().install(payload);
    await site().set((parseYaml(blocksOf('settings.md', 'yaml')[0]!, 'settings.md')[0]!.value as any).spec);
    await site().startController(payload);
    await site().untilReady('1');
    const proxy = ['HTTPS_PROXY', 'https_proxy', 'NO_PROXY', 'no_proxy'].map((name) => ({ name }));
    expect(await podOf('exporter')).toMatchObject({
      nodeSelector: { 'node-role.kubernetes.io/infra': '' },
      containers: [{ args: ['--verbose'], env: proxy }, { env: [...proxy, { name: 'LOG_LEVEL' }] }],
    });
    expect((await podOf('charts')).containers).toEqual([expect.not.objectContaining({ args: expect.anything() })]);

    await site().set({ operators: { 'db-operator': { replicas: 0 }, monitoring: { workloads: { exporte: {} } } } });
    await expect
      .poll(() => operatorIn(site(), 'db-operator'))
      .toMatchObject({
        state: 'Held',
        message: 'No replicas: Deployment tuned/db. While it is down, its webhooks refuse requests: guard.example.com',
      });
    expect(await site().notices()).toMatch(/workloads\.exporte matches nothing.*"exporter"/);

    await site().run('suspend', 'tuned', '--operator', 'db-operator');
    await site().kubectl('patch', 'configmap/limits', '-p', '{"data":{"most":"9"}}');
    await site().until('Paused', {
      status: 'True',
      message: expect.stringContaining('tuned/limits waits for a write'),
    });
    await site().kubectl('set', 'image', 'deployment/charts', 'manager=debug:1');
    await expect
      .poll(() => cluster.kubectl(['get', 'events']))
      .toMatch(/tuned\/charts: it was changed by kubectl-set, at spec\.template\.spec\.containers\[manager\]\.image/);
    expect((await site().get('configmaps', 'limits')).data).toEqual({ most: '9' });
    await site().run('resume', 'tuned');
    expect((await site().get('configmaps', 'limits')).data).toEqual({ most: '1' });

    await site().set({
      operators: { monitoring: { patches: [{ patch: [{ op: 'remove', path: '/spec/nothing' }] }] } },
    });
    await site().until('Stalled', {
      reason: 'InvalidSettings',
      message: expect.stringContaining('patches[0] does not fit'),
    });
    expect((await podOf('exporter')).containers[0].args).toEqual(['--verbose']);
  });
});

it(
  "waits for a custom resource by its kind's rule, and gives an update up when that wait is overdue",
  SOAK_ONLY,
  async () => {
    const site = siteOf(cluster, 'ruled');
    const readiness = [
      {
        apiVersion: 'ruled.example.com/v1',
        kind: 'Widget',
        failed: 'spec.size > 5',
        current: 'spec.colour == "green"',
      },
    ];
    const version = (tag: string, spec: object) =>
      payloadOf(
        'ruled',
        tag,
        { db: { objects: [widgetCrd('ruled')], resources: [widget('ruled', 'main', spec)] } },
        { readiness },
      );
    const failed = await site.run('apply', '--payload', await version('0', { size: 6, colour: 'green' }));
    expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining('has failed: spec.size > 5') });
    await site.apply(await version('1', { size: 1, colour: 'green' }));
    await site.set({ rollbackOnFailure: true });
    const overdue = await site.run('apply', '--payload', await version('2', { size: 1 }), '--progress-deadline', '2s');
    expect(overdue.stderr).toMatch(/Version 2 stalled, so 1 runs again.*is not ready until spec.colour == "green"/);
  },
);

it('makes a preview that shows what the data check would block', SOAK_ONLY, async () => {
  const site = siteOf(cluster, 'strict');
  const version = (tag: string, fields?: object) =>
    payloadOf('strict', tag, { db: { objects: [widgetCrd('strict', fields)] } });
  await site.apply(await version('1'));
  await cluster.apply(widget('strict', 'first', { colour: 'red' }));
  await site.run('upgrade', 'strict', '--pin');
  await site.apply(await version('2', { size: { type: 'integer' } }));
  const preview = await site.run('plan', 'strict', '--to', '2');
  expect(preview.code).toBe(1);
  expect(preview.stdout + preview.stderr).toMatch(/spec\.colour.*would be dropped/);
});
