import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { runControllerPod } from '../../scripts/cluster/controller-pod.ts';
import { account, asHook, chartFiles, job } from '../support/charts.ts';
import { bindata, writeFiles } from '../support/cli.ts';
import { startCluster } from '../support/cluster.ts';
import { describeInIsolatedNetwork } from '../support/isolated-network.ts';
import { deployment } from '../support/product.ts';
import { SOAK_ONLY } from '../support/shared.ts';
import { startArgoCd } from './argocd.ts';
import { exampleRepository, readYaml } from './repository.ts';

/** A cluster in which Argo CD follows a local repository through one of the example Applications. */
async function follow(example: string) {
  const [cluster, repository] = await Promise.all([startCluster(), exampleRepository()]);
  onTestFinished(cluster.stop);
  onTestFinished(await startArgoCd(cluster));
  const application = readYaml(join(repository.folder, 'gitops/argocd', example));
  application.spec.source.repoURL = `file://${repository.folder}`;
  const path = `/apis/argoproj.io/v1alpha1/namespaces/argocd/applications/${application.metadata.name}`;
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail') console.error(JSON.stringify((await cluster.get(path))?.status));
  });
  let revision: string;

  async function push() {
    revision = await repository.commit();
    if (!(await cluster.get(path))) await cluster.apply(application);
    return revision;
  }

  /** The Application's status after a refresh, which Argo CD would do by itself only every few minutes. */
  async function status() {
    const annotations = { 'argocd.argoproj.io/refresh': 'normal' };
    await cluster.patch(path, { metadata: { annotations } });
    await expect.poll(async () => (await cluster.get(path)).metadata.annotations ?? {}).not.toMatchObject(annotations);
    return (await cluster.get(path)).status;
  }

  async function expectSynced(health: string) {
    await expect.poll(status, { interval: 300 }).toMatchObject({
      operationState: { phase: 'Succeeded', syncResult: { revision } },
      sync: { status: 'Synced', revision },
      health: { status: health },
    });
    return status();
  }

  return { cluster, repository, push, status, expectSynced };
}

const healthOf = (status: any) => status.resources.find((resource: any) => resource.kind === 'Installation').health;

describeInIsolatedNetwork('Argo CD syncs the examples', import.meta.filename, () => {
  it('follows the controller through a gate, an install and a stuck update', async () => {
    const { cluster, repository, push, expectSynced } = await follow('controller.yaml');
    const site = 'gitops/site/installation.yaml';
    const annotations = { 'bindata.dev/deployment-stage': 'infrastructure-only' };
    repository.edit(site, ({ metadata }) => (metadata.annotations = annotations));
    await push();
    await expectSynced('Progressing');

    let controller = await runControllerPod(cluster, repository.payload);
    onTestFinished(() => controller.stop());
    expect(healthOf(await expectSynced('Suspended')).message).toContain('paused');

    repository.edit(site, ({ metadata }) => delete metadata.annotations);
    await push();
    await expectSynced('Healthy');
    const dashboard = await cluster.get('/apis/apps/v1/namespaces/example-system/deployments/dashboard');
    expect(dashboard.spec.template.spec.containers[0].image).toMatch(/^mirror\.example\.com\//);

    const patch = [
      { op: 'replace', path: '/spec/template/spec/containers/0/image', value: 'registry.example.com/broken:v2' },
      { op: 'add', path: '/spec/progressDeadlineSeconds', value: 1 },
    ];
    repository.edit('bindata.yaml', (config) => {
      config.version = '1.1.0';
      config.operators[1].patches = [{ target: { kind: 'Deployment' }, patch }];
    });
    expect(await bindata(['generate'], { cwd: repository.folder })).toMatchObject({ code: 0 });
    await push();
    // The old controller still runs, and its Ready must not vouch for the new commit.
    await expectSynced('Progressing');

    await controller.stop('SIGTERM');
    controller = await runControllerPod(cluster, repository.payload);
    expect(healthOf(await expectSynced('Degraded')).message).toContain('queue-operator ProgressDeadlineExceeded');
  });

  it('applies the payload directly, stage by stage, and prunes no CRD', SOAK_ONLY, async () => {
    const { cluster, repository, push, status, expectSynced } = await follow('direct.yaml');
    const deployments = async () => {
      await status();
      return (await cluster.get('/apis/apps/v1/deployments')).items.map(({ metadata }: any) => metadata.name);
    };
    const release = cluster.hold('database-operator');
    await push();
    await expect.poll(deployments).toEqual(['database-operator']);
    await expect
      .poll(async () => (await status()).operationState.message)
      .toContain('apps/Deployment/database-operator');
    release();
    await expectSynced('Healthy');
    expect(await deployments()).toEqual(['dashboard', 'database-operator', 'queue-operator', 'shop-operator']);

    repository.edit('bindata.yaml', (config) => config.operators.splice(1, 1));
    expect(await bindata(['generate'], { cwd: repository.folder })).toMatchObject({ code: 0 });
    const revision = await push();
    await expect.poll(status).toMatchObject({ operationState: { phase: 'Succeeded', syncResult: { revision } } });
    await expect.poll(deployments).not.toContain('queue-operator');
    const crd = await cluster.get('/apis/apiextensions.k8s.io/v1/customresourcedefinitions/queues.example.com');
    expect(crd.metadata).not.toHaveProperty('deletionTimestamp');
  });

  it("runs a chart's hooks in their order, with their account, and deletes them", SOAK_ONLY, async () => {
    const { cluster, repository, push, status, expectSynced } = await follow('direct.yaml');
    const [policy, pod] = ['hook-succeeded', { serviceAccountName: 'worker' }];
    const templates = [
      deployment('shop'),
      asHook(account('worker'), 'pre-install,post-install', { weight: -1, policy }),
      asHook(job('b-first', pod), 'pre-install', { policy }),
      asHook(job('a-second', pod), 'pre-install', { weight: 1 }),
      asHook(job('last', pod), 'post-install', { policy }),
    ];
    writeFiles(repository.folder, chartFiles(templates));
    repository.edit(
      'bindata.yaml',
      (config) => (config.operators = [{ name: 'shop', source: { chart: 'chart' }, hooks: 'run' }]),
    );
    expect(await bindata(['generate'], { cwd: repository.folder })).toMatchObject({ code: 0 });
    await push();
    await expectSynced('Healthy');
    const written = (await cluster.writes()).filter(
      ({ resource, user, dryRun, subresource, verb }) =>
        /^(jobs|deployments)$/.test(resource) &&
        !dryRun &&
        !subresource &&
        verb !== 'delete' &&
        !user.startsWith('system:'),
    );
    expect([...new Set(written.map(({ name }) => name))]).toEqual(['b-first', 'a-second', 'shop', 'last']);
    const left = async () => {
      await status();
      return cluster.kubectl(['get', 'jobs,serviceaccounts', '-A', '-l', 'bindata.dev/installation', '-o', 'name']);
    };
    await expect.poll(left).toMatch(/^job.batch\/a-second\s*$/);
  });
});
