import { join } from 'node:path';
import type { Json } from '../../core/json/json.ts';
import { fields } from '../../core/json/view.ts';
import { podSpecView, type PodSpecView } from '../../core/kube/pods.ts';
import { controllerName } from '../../core/names.ts';
import { PROGRAM, readIndex } from '../program.ts';
import type { Cluster } from './cluster.ts';
import { freePort, startDaemon, type Daemon } from './processes.ts';

const deploymentView = fields({ spec: fields({ template: fields({ spec: podSpecView }) }) });

export const podOfDeployment = (deployment: Json | undefined): PodSpecView =>
  deploymentView(deployment).spec.template.spec;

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
  const { serviceAccountName: account, containers } = podOfDeployment(deployment);
  if (account === undefined) throw new Error(`Apply ${payload}/install before you run its controller.`);
  const variables = containers[0]?.env ?? [];
  const env = Object.fromEntries(variables.map((item) => [item.name ?? '', item.value]));
  const KUBECONFIG = await cluster.kubeconfigFor(namespace, account);

  const address = `127.0.0.1:${await freePort()}`;
  const args = [...nodeOptions, PROGRAM, 'controller', '--payload', payload, '--listen', address];
  const daemon = startDaemon(process.execPath, args, join(cluster.folder, 'controller.log'), { ...env, KUBECONFIG });
  await daemon.until(async () => (await fetch(`http://${address}/healthz`)).ok);
  return daemon;
}
