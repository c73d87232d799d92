import { join } from 'node:path';
import { objectsAt, stringAt } from '../../core/json/json.ts';
import { controllerName } from '../../core/names.ts';
import { PROGRAM, readIndex } from '../program.ts';
import type { Cluster } from './cluster.ts';
import { freePort, startDaemon, type Daemon } from './processes.ts';

/** kubectl cannot create the Installation in the run that creates its CRD, so the first run may fail. */
export async function applyInstall(kubectl: (args: string[]) => Promise<unknown>, payload: string): Promise<void> {
  const apply = ['apply', '--server-side', '-k', join(payload, 'install')];
  await kubectl(apply).catch(async () => {
    await kubectl(['wait', '--for=condition=Established', 'crd/installations.bindata.dev']);
    await kubectl(apply);
  });
}

/**
 * Runs what the controller's Pod would, since no kubelet does: the built program, with the account and the literal
 * environment of the Deployment that install/ has put in the cluster.
 */
export async function runControllerPod(
  cluster: Cluster,
  payload: string,
  nodeOptions: readonly string[] = [],
): Promise<Daemon> {
  const { name, namespace } = readIndex(payload);
  const deployment = await cluster.get(`/apis/apps/v1/namespaces/${namespace}/deployments/${controllerName(name)}`);
  const pod = ['spec', 'template', 'spec'];
  const account = stringAt(deployment, ...pod, 'serviceAccountName');
  if (account === undefined) throw new Error(`Apply ${payload}/install before you run its controller.`);
  const variables = objectsAt(deployment, ...pod, 'containers', 0, 'env');
  const env = Object.fromEntries(variables.map((item) => [stringAt(item, 'name') ?? '', stringAt(item, 'value')]));
  const KUBECONFIG = await cluster.kubeconfigFor(namespace, account);

  const address = `127.0.0.1:${await freePort()}`;
  const args = [...nodeOptions, PROGRAM, 'controller', '--payload', payload, '--listen', address];
  const daemon = startDaemon(process.execPath, args, join(cluster.folder, 'controller.log'), { ...env, KUBECONFIG });
  await daemon.until(async () => (await fetch(`http://${address}/healthz`)).ok);
  return daemon;
}
