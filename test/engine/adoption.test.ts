import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { PROGRAM, run, scratch } from '../support/cli.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { deployment, payloadOf, widget, widgetCrd } from '../support/product.ts';
import { ROOT } from '../support/shared.ts';
import { CRDS, siteOf } from '../support/site.ts';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ certManager: false });
});

const oldApi = deployment('api', {
  container: { env: [{ name: 'STALE', value: '1' }], livenessProbe: { exec: { command: ['true'] } } },
});
const newApi = deployment('api', { tag: '2', container: { livenessProbe: { httpGet: { port: 8081 } } } });
const list = (...items: object[]) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });

/** Starts from an install that `install` makes, and gives what is needed to see that nothing was lost. */
async function installedBy(name: string, install: () => Promise<unknown>) {
  const site = siteOf(cluster, name);
  await cluster.kubectl(['create', 'namespace', name]);
  await install();
  await expect.poll(() => cluster.apply(widget(name, 'precious', { size: 1 }))).toBeDefined();
  const paths = [
    `${CRDS}/widgets.${name}.example.com`,
    `/apis/${name}.example.com/v1/namespaces/default/widgets/precious`,
    site.path('deployments', 'api'),
  ];
  const objects = () => Promise.all(paths.map((path) => cluster.get(path)));
  const uids = async () => (await objects()).map((object) => object?.metadata.uid);
  const before = await uids();
  const payload = await payloadOf(name, '2', { api: { objects: [newApi, widgetCrd(name)] } });

  async function expectAdopted() {
    expect(await uids()).toEqual(before);
    const [container] = (await site.get('deployments', 'api')).spec.template.spec.containers;
    expect(container.env).toBeUndefined();
    expect(container.livenessProbe).toMatchObject({ httpGet: { port: 8081 } });
    expect(container.livenessProbe.exec).toBeUndefined();
  }
  return { site, payload, objects, expectAdopted };
}

/** Runs the commands of one section of the guide, as they stand. */
async function followGuide(title: string, payload: string, variables: Record<string, string>) {
  const section = readFileSync(join(ROOT, 'docs/migration.md'), 'utf8')
    .split('\n## ')
    .find((text) => text.startsWith(title))!;
  const commands = [...section.matchAll(/```sh\n([^]*?)```/g)].map(([, block]) => block);
  const script = [`bindata() { "${process.execPath}" "${PROGRAM}" "$@"; }`, ...commands].join('\n');
  const env = { KUBECONFIG: cluster.kubeconfig, KUBECACHEDIR: scratch(), ...variables };
  expect(await run('bash', ['-euc', script], { cwd: dirname(payload), env })).toMatchObject({ code: 0 });
}

describe('adoption', () => {
  it('takes over from client-side apply, but only when asked', async () => {
    const { site, payload, objects, expectAdopted } = await installedBy('client', () =>
      cluster.kubectl(['apply', '-n', 'client', '-f', '-'], list(oldApi, widgetCrd('client'))),
    );
    const writes = await site.writesFromNow();
    const refused = await site.run('apply', '--payload', payload);
    expect(refused.code).toBe(1);
    expect(refused.stderr).toContain('Deployment client/api was installed by kubectl-client-side-apply');
    expect(await writes()).toEqual([]);
    expect((await site.run('plan', '--payload', payload, '--adopt')).stdout).toMatch(
      /adopt +Deployment client\/api[^]*- .*env\[STALE\]/,
    );

    await site.install(payload);
    await site.set({ adopt: true });
    await site.startController(payload);
    await site.untilReady('2');
    await expectAdopted();
    expect(JSON.stringify(await objects())).not.toContain('last-applied-configuration');
  });

  it('takes over from Helm', async () => {
    const chart = scratch({
      'Chart.yaml': 'apiVersion: v2\nname: api\nversion: 1.0.0\n',
      'templates/api.yaml': JSON.stringify(oldApi),
      'templates/crd.yaml': JSON.stringify(widgetCrd('helm')),
    });
    const helm = (...args: string[]) =>
      run('helm', [...args, '-n', 'helm'], { env: { KUBECONFIG: cluster.kubeconfig, HOME: chart } });
    const { site, payload, objects, expectAdopted } = await installedBy('helm', async () => {
      expect(await helm('install', 'api', chart)).toMatchObject({ code: 0 });
    });
    expect((await site.run('apply', '--payload', payload)).stderr).toContain('was installed by Helm');
    await followGuide('From Helm', payload, { NS: 'helm', RELEASE: 'api' });
    expect((await helm('list', '-q')).stdout).toBe('');
    await expectAdopted();
    expect(JSON.stringify(await objects())).not.toMatch(/meta\.helm\.sh|managed-by/);
  });

  it('does not migrate on a cluster without OLM', async () => {
    const payload = await payloadOf('none', '1', { api: { objects: [newApi] } });
    const { code, stderr } = await siteOf(cluster, 'none').run('migrate', '--payload', payload, '--yes');
    expect([code, stderr]).toEqual([1, expect.stringContaining('OLM has installed none of the operators of none')]);
  });
});
