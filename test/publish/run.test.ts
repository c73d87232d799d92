import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { freePort } from '../../scripts/cluster/processes.ts';
import { run, scratch, start } from '../support/cli.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { crane, openRegistry, printed } from '../support/images.ts';
import { ROOT } from '../support/shared.ts';
import { siteOf } from '../support/site.ts';

const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const canIsolate = spawnSync('bwrap', ['--unshare-user', '--ro-bind', '/', '/', 'true']).status === 0;
if (!canIsolate) console.warn('Skipping the run of the published image: it needs bubblewrap and user namespaces.');

/** This machine's Node, on no PATH, and the libraries that it needs. */
async function pushBase(name: string) {
  const root = scratch();
  cpSync(realpathSync(process.execPath), join(root, 'opt/runtime/node'));
  for (const [library] of execFileSync('ldd', [process.execPath]).toString().matchAll(/\/\S+/g)) {
    cpSync(realpathSync(library), join(root, library));
  }
  const layer = join(scratch(), 'layer.tar');
  await run('tar', ['-cf', layer, '-C', root, '.']);
  return crane('append', '--new_layer', layer, '--new_tag', name);
}

/** Does what a kubelet and its runtime would for the controller's Deployment, as it stands in the cluster. */
async function runPod(cluster: TestCluster, namespace: string, name: string) {
  const { spec } = (await cluster.get(`/apis/apps/v1/namespaces/${namespace}/deployments/${name}`)).spec.template;
  const [{ image, args, env }] = spec.containers;
  const [root, archive] = [scratch(), join(scratch(), 'root.tar')];
  await crane('export', image, archive);
  await run('tar', ['-xf', archive, '-C', root]);
  for (const folder of [ACCOUNT, '/proc', '/dev']) mkdirSync(join(root, folder), { recursive: true });

  const token = await cluster.kubectl(['create', 'token', spec.serviceAccountName, '-n', namespace]);
  const { data } = await cluster.get(`/api/v1/namespaces/${namespace}/configmaps/kube-root-ca.crt`);
  const account = scratch({ token: token.trim(), 'ca.crt': data['ca.crt'], namespace });
  const { hostname, port } = new URL(cluster.server);
  const variables = [
    ...env,
    { name: 'KUBERNETES_SERVICE_HOST', value: hostname },
    { name: 'KUBERNETES_SERVICE_PORT', value: port },
  ];
  const { Entrypoint, User } = JSON.parse(await crane('config', image)).config;
  const [uid, gid] = User.split(':');
  const pod = start('bwrap', [
    ...`--unshare-user --uid ${uid} --gid ${gid} --die-with-parent --clearenv --chdir /`.split(' '),
    ...['--ro-bind', root, '/', '--ro-bind', account, ACCOUNT, '--dev', '/dev', '--ro-bind', '/proc', '/proc'].flat(),
    ...variables.flatMap((variable) => ['--setenv', variable.name, variable.value]),
    ...Entrypoint,
    ...args,
    // The Pod has no network of its own here.
    `--listen=127.0.0.1:${await freePort()}`,
  ]);
  onTestFinished(({ task }) => {
    pod.child.kill('SIGKILL');
    if (task.result?.state === 'fail') console.log(pod.output);
  });
  return pod;
}

it.runIf(canIsolate)('the published image installs the examples, and a second one updates them', async () => {
  const [registry, cluster] = await Promise.all([openRegistry(), startCluster()]);
  const base = await pushBase(`${registry.host}/node:here`);
  const site = siteOf(cluster, 'example');
  const cwd = scratch();
  for (const version of ['1.0.0', '2.0.0']) {
    const controller = { image: `${registry.host}/init`, base };
    const config = { extends: join(ROOT, 'bindata.yaml'), version, controller, env: { RELEASE: '${version}' } };
    writeFileSync(join(cwd, 'bindata.yaml'), JSON.stringify(config));
    await printed(['generate'], { cwd });
    const image = await printed(['publish'], { cwd });
    await printed(['package', '--format=yaml', '--image', image, '--output=install.yaml'], { cwd });
    await expect.poll(() => cluster.kubectl(['apply', '--server-side', '-f', join(cwd, 'install.yaml')])).toBeDefined();

    const { namespace } = JSON.parse(readFileSync(join(cwd, 'bindata/index.json'), 'utf8'));
    await expect.poll(() => cluster.get(`/api/v1/namespaces/${namespace}/configmaps/kube-root-ca.crt`)).toBeDefined();
    const pod = await runPod(cluster, namespace, 'example-bindata');
    await Promise.race([site.untilReady(version), pod.done.then(({ stderr }) => Promise.reject(new Error(stderr)))]);
    expect(await cluster.kubectl(['get', 'deployments', '-A', '-o', 'json'])).toContain(`"value": "${version}"`);
    pod.child.kill('SIGKILL');
    await cluster.request('DELETE', `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases/example-bindata`);
  }
});
