import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { controllerName } from '../core/names.ts';
import { parseYaml } from '../core/yaml/yaml.ts';
import { applyInstall } from '../scripts/cluster/controller-pod.ts';
import { freePort } from '../scripts/cluster/processes.ts';
import { readIndex } from '../scripts/program.ts';
import { bindata, run, scratch, start } from './support/cli.ts';
import { startCluster } from './support/cluster.ts';
import { ROOT, SOAK_ONLY } from './support/shared.ts';

const linesOf = (file: string) => readFileSync(join(ROOT, file), 'utf8').split('\n');
const instructions = (name: string) =>
  linesOf('Dockerfile').flatMap((line) => (line.startsWith(`${name} `) ? line.slice(name.length + 1) : []));
const copies = instructions('COPY').map((line) => line.split(' ').slice(-2) as [string, string]);

/** What the Dockerfile adds to its base image, far from any node_modules or package.json. */
function layOut(sources: Record<string, string> = {}) {
  const root = scratch();
  for (const [from, to] of copies) cpSync(sources[from] ?? join(ROOT, from), join(root, to), { recursive: true });
  return root;
}

function runImage(root: string, args: string[], env = {}) {
  const [interpreter, ...rest] = [...JSON.parse(instructions('ENTRYPOINT')[0]!), ...args];
  expect(interpreter).toBe('node');
  const inImage = rest.map((argument) => (argument.startsWith('/') ? join(root, argument) : argument));
  return start(process.execPath, inImage, {
    cwd: root,
    env: { HOME: root, TMPDIR: root, XDG_CACHE_HOME: root, ...env },
  });
}

let pod: any;
beforeAll(async () => {
  const { stdout } = await run('kustomize', ['build', join(ROOT, 'bindata/install')]);
  const objects: any[] = parseYaml(stdout, 'install').map(({ value }) => value);
  pod = objects.find(({ kind }) => kind === 'Deployment').spec.template.spec;
});

it('sends the engine exactly what the Dockerfile copies', () => {
  expect(linesOf('.dockerignore').filter(Boolean)).toEqual(['*', ...copies.map(([from]) => `!${from}`)]);
});

it('runs as a numeric user other than root, with a read-only root file system', () => {
  const [container] = pod.containers;
  expect(instructions('USER')).toEqual([expect.stringMatching(/^[1-9]\d*:\d+$/)]);
  expect({ ...pod.securityContext, ...container.securityContext }).toMatchObject({
    runAsNonRoot: true,
    readOnlyRootFilesystem: true,
  });
  expect(container).not.toHaveProperty('command');
});

it('holds the payload where the controller looks for it', async () => {
  const { stdout } = await runImage(layOut(), [...JSON.parse(instructions('CMD')[0]!), '--help']).done;
  const [, folder] = copies.find(([from]) => from === 'bindata')!;
  expect(stdout.replace(/\s+/g, ' ')).toContain(`(default: "${folder}")`);
});

it("installs the kind test's payload with the Deployment's arguments, and writes no file", SOAK_ONLY, async () => {
  const payload = join(scratch(), 'bindata');
  const generate = ['generate', '--config', join(ROOT, 'test/kind/bindata.yaml'), '--output', payload];
  expect(await bindata(generate)).toMatchObject({ code: 0 });
  const { name, namespace } = readIndex(payload);
  const cluster = await startCluster();
  await applyInstall((args) => cluster.kubectl(args), payload);
  const deploymentOf = (deployment: string) =>
    cluster.get(`/apis/apps/v1/namespaces/${namespace}/deployments/${deployment}`);
  const { serviceAccountName, containers } = (await deploymentOf(controllerName(name))).spec.template.spec;

  const root = layOut({ bindata: payload });
  const before = readdirSync(root, { recursive: true });
  const args = [...containers[0].args, '--payload', '/bindata', '--listen', `127.0.0.1:${await freePort()}`];
  const controller = runImage(root, args, { KUBECONFIG: await cluster.kubeconfigFor(namespace, serviceAccountName) });
  onTestFinished(() => void controller.child.kill('SIGKILL'));

  // As a kubelet would, run the operator with its certificate. It listens where the API server will dial.
  const read = (resource: string) => cluster.get(`/api/v1/namespaces/${namespace}/${resource}`);
  await expect.poll(() => deploymentOf('echo-operator')).toHaveProperty('status.readyReplicas', 1);
  const operator = (await deploymentOf('echo-operator')).spec.template.spec;
  const { command, args: script, workingDir, volumeMounts } = operator.containers[0];
  const mount = volumeMounts.find(({ mountPath }: any) => mountPath === workingDir);
  const { secret } = operator.volumes.find((volume: any) => volume.name === mount.name);
  const { data } = await read(`secrets/${secret.secretName}`);
  const webhook = start(process.execPath, [...command.slice(1), ...script], {
    cwd: scratch({ 'tls.crt': atob(data['tls.crt']), 'tls.key': atob(data['tls.key']) }),
    env: { POD_IP: (await read('services/echo-operator-service')).spec.clusterIP },
  });
  onTestFinished(() => void webhook.child.kill('SIGKILL'));

  await cluster.kubectl(['wait', '--for=condition=Ready', '--timeout=120s', `installations.bindata.dev/${name}`]);
  expect(webhook.output.stdout).toContain('admitted first');
  controller.child.kill('SIGTERM');
  expect(await controller.done).toMatchObject({ code: 0 });
  expect(readdirSync(root, { recursive: true })).toEqual(before);
});
