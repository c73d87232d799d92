import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { bindata, run, scratch } from '../support/cli.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { printed, succeed } from '../support/images.ts';
import { readObjects } from '../support/manifests.ts';
import { configMap, deployment, payloadOf, widget, widgetCrd } from '../support/product.ts';
import { hasShared, SHARED, SOAK_ONLY } from '../support/shared.ts';
import { CRDS, siteOf } from '../support/site.ts';

const PINNED = `registry.example.com/init@sha256:${'a'.repeat(64)}`;

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ certManager: false });
});

async function packaged(name: string, version: string, format: string, output = join(scratch(), name)) {
  const objects = [widgetCrd(name), deployment('db', { tag: version }), configMap(`only-${version}`)];
  const payload = await payloadOf(name, version, { db: { objects } }, { protect: true });
  await printed(['package', '--payload', payload, '--format', format, '--image', PINNED, '--output', output]);
  return { payload, output };
}

const helm = (...args: string[]) => run('helm', args, { env: { KUBECONFIG: cluster.kubeconfig } });

it('writes a chart that Helm lints, installs, upgrades and uninstalls, and loses no resource', async () => {
  const site = siteOf(cluster, 'chart');
  const { payload, output } = await packaged('chart', '1', 'helm');
  await succeed(helm('lint', '--strict', output));
  expect((await helm('template', output, '--set', 'spec.suspnd=true')).stderr).toContain('suspnd');
  await succeed(helm('template', output, '--set', 'spec=null,annotations=null'));
  const settings = ['--set', 'spec.operators.db.replicas=2', '--set', 'controller.nodeSelector.tier=a'];
  await succeed(helm('install', 'chart', output, ...settings));
  expect((await site.get('deployments', 'chart-bindata')).spec.template.spec).toMatchObject({
    containers: [{ image: PINNED }],
    nodeSelector: { tier: 'a' },
  });
  const controller = await site.startController(payload);
  await site.untilReady('1');
  expect((await site.get('deployments', 'db')).spec.replicas).toBe(2);
  await cluster.apply({ ...widget('chart', 'orders'), metadata: { name: 'orders', namespace: 'chart' } });
  controller.child.kill('SIGTERM');

  const next = await packaged('chart', '2', 'helm', output);
  const setFormat = (format: string) =>
    cluster.patch(`${CRDS}/installations.bindata.dev`, {
      metadata: { annotations: { 'bindata.dev/format-version': format } },
    });
  await setFormat('1');
  expect((await helm('upgrade', 'chart', output)).stderr).toContain('helm show crds');
  await cluster.kubectl(
    ['apply', '--server-side', '--force-conflicts', '-f-'],
    (await helm('show', 'crds', output)).stdout,
  );
  await succeed(helm('upgrade', 'chart', output));
  await site.startController(next.payload);
  await site.untilReady('2');

  await succeed(helm('uninstall', 'chart'));
  expect([await site.get('deployments', 'chart-bindata'), await site.tags('db')]).toEqual([undefined, ['2']]);
  expect(await site.kubectl('get', 'widgets.chart.example.com', '-o', 'name')).toContain('orders');
  await succeed(helm('install', 'again', output, '-n', 'chart', '--take-ownership'));
});

/** Our own generator stands in for OLM. */
async function installBundle(bundle: string, namespace: string) {
  const config = { name: 'olm', namespace, operators: [{ name: 'init', source: { path: bundle } }] };
  const cwd = scratch({ 'bindata.yaml': JSON.stringify(config) });
  await printed(['generate'], { cwd });
  await cluster.kubectl(['apply', '--server-side', '--force-conflicts', '-k', join(cwd, 'bindata')]);
  const csv = readObjects(join(bundle, 'manifests/bundle.clusterserviceversion.yaml'))[0];
  await expect.poll(() => cluster.apply(JSON.parse(csv.metadata.annotations['alm-examples']))).toBeDefined();
  return csv;
}

it('writes a bundle that installs and updates the payload, and says so if it is in the wrong namespace', async () => {
  const site = siteOf(cluster, 'bundle');
  const { payload, output } = await packaged('bundle', '1', 'olm');
  await installBundle(output, 'elsewhere');
  const misplaced = await site.startController(payload, [], await cluster.kubeconfigFor('elsewhere', 'bundle-bindata'));
  await site.until('Stalled', { reason: 'WrongNamespace', message: expect.stringContaining('works only in bundle') });
  misplaced.child.kill('SIGKILL');

  await installBundle(output, 'bundle');
  const first = await site.startController(payload);
  await site.untilReady('1');
  first.child.kill('SIGTERM');
  const next = await packaged('bundle', '2', 'olm', output);
  const csv = await installBundle(output, 'bundle');
  expect(csv.metadata.annotations['olm.skipRange']).toBe('>=0.0.0-0 <2.0.0');
  await site.startController(next.payload);
  await site.untilReady('2');
  expect(await site.get('configmaps', 'only-1')).toBeUndefined();
});

it.skipIf(!hasShared)("writes a ClusterServiceVersion that OLM's CRD accepts", async () => {
  const { output } = await packaged('valid', '1', 'olm');
  await cluster.kubectl(['apply', '--server-side', '-f', join(SHARED, 'corpus/olm-crds')]);
  const file = join(output, 'manifests/valid.clusterserviceversion.yaml');
  await expect
    .poll(() => cluster.kubectl(['create', '--validate=strict', '--dry-run=server', '-f', file]))
    .toContain('valid.v1.0.0');
});

it('makes no bundle that would let the controller delete without its policy', SOAK_ONLY, async () => {
  const controller = { image: 'registry.example.com/init', rbac: 'preinstalled' };
  const payload = await payloadOf('narrow', '1', { db: { objects: [configMap('a')] } }, { controller });
  expect(await bindata(['package', '--payload', payload, '--format=olm', '--output', scratch()])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('controller.rbac=managed'),
  });
});

it("writes as one file what install/ holds, and overwrites nobody else's chart", async () => {
  const payload = await payloadOf('file', 'nightly', { db: { objects: [configMap('a')] } });
  const folder = scratch({ 'Chart.yaml': 'mine' });
  const write = (format: string, output: string) =>
    bindata(['package', '--payload', payload, '--format', format, '--output', output]);
  await write('yaml', join(folder, 'a.yaml'));
  const built = readObjects(
    join(scratch({ all: (await run('kustomize', ['build', join(payload, 'install')])).stdout }), 'all'),
  );
  expect(new Set(readObjects(join(folder, 'a.yaml')))).toEqual(new Set(built));
  expect([(await write('helm', folder)).code, readFileSync(join(folder, 'Chart.yaml'), 'utf8')]).toEqual([2, 'mine']);
  expect((await write('helm', scratch())).stderr).toContain('the package has 0.0.0-vnightly');
});
