import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringifyJson, type Json, type JsonObject } from '../../core/json/json.ts';
import { fields, text, withDefault } from '../../core/json/view.ts';
import { Api, kubeconfigOf, type Access, type Headers, type Reply } from './api.ts';
import { followAuditLog, type Write } from './audit.ts';
import { renewCertificate, startCertManagerStandIn } from './cert-manager-stand-in.ts';
import { startControlPlane, type ControlPlane } from './control-plane.ts';
import { startKubeletStandIn, type Kubelet } from './kubelet-stand-in.ts';
import { run, temporaryFolder } from './processes.ts';
import { startServiceCaStandIn } from './service-ca-stand-in.ts';

export type ClusterOptions = {
  /** Whether to install the stand-in for cert-manager and its CRDs. Default: true. */
  readonly certManager?: boolean;
  /** Whether Services may have IPv6 addresses too. Those are for documentation, so no webhook may use one. */
  readonly dualStack?: boolean;
  /** The garbage collector knows these from the start. It finds a later CRD only after up to 30 seconds. */
  readonly crds?: readonly JsonObject[];
};

export type Cluster = Pick<Kubelet, 'hold' | 'release' | 'readyPods' | 'refreshVolumes'> & {
  /** The path of an administrator's kubeconfig. */
  readonly kubeconfig: string;
  readonly access: Access;
  readonly server: string;
  readonly etcd: string;
  /** Holds the servers' logs, and is removed by `stop`. */
  readonly folder: string;
  /** Resolves to stdout. Rejects with stderr if kubectl fails. */
  readonly kubectl: (args: readonly string[], input?: string) => Promise<string>;
  /** Resolves to the status and body, whatever the status. */
  readonly request: (method: string, path: string, body?: Json, headers?: Headers) => Promise<Reply>;
  /** Resolves to undefined on 404. */
  readonly get: (path: string) => Promise<Json | undefined>;
  readonly patch: (path: string, mergePatch: JsonObject) => Promise<Json>;
  /** A forced server-side apply by kubectl. */
  readonly apply: (manifests: string | JsonObject | readonly JsonObject[]) => Promise<string>;
  /** The path of a kubeconfig with a token of this service account, which must exist. */
  readonly kubeconfigFor: (namespace: string, serviceAccount: string) => Promise<string>;
  /** Every write that has been answered since the cluster started, oldest first. */
  readonly writes: () => Promise<Write[]>;
  /** Kills the API server, and starts it again on the same port. */
  readonly restartApiServer: ControlPlane['restartApiServer'];
  /** For a cluster that started without it. */
  readonly installCertManager: () => Promise<void>;
  /** Starts the stand-in for OpenShift's service CA. */
  readonly installServiceCa: () => Promise<void>;
  /** Has the stand-in for cert-manager renew a Certificate, and resolves once its Secret has changed. */
  readonly renew: (namespace: string, certificate: string) => Promise<void>;
  readonly stop: () => Promise<void>;
};

type Client = Pick<Cluster, 'kubeconfig' | 'kubectl' | 'request' | 'get' | 'patch' | 'apply' | 'kubeconfigFor'>;

const tokenRequestView = fields({ status: fields({ token: withDefault(text, '') }) });

function clientOf(api: Api, access: Access, folder: string): Client {
  const save = (content: string): string => {
    const file = join(folder, `${randomUUID()}.kubeconfig`);
    writeFileSync(file, content, { mode: 0o600 });
    return file;
  };
  const kubeconfig = save(kubeconfigOf(access));
  const env = { KUBECONFIG: kubeconfig, KUBECACHEDIR: join(folder, 'kubectl-cache') };
  const kubectl: Client['kubectl'] = (args, input) => run('kubectl', args, { input, env });
  return {
    kubeconfig,
    kubectl,
    request: (...args) => api.request(...args),
    get: (path) => api.get(path),
    patch: (path, mergePatch) => api.send('PATCH', path, mergePatch),
    apply: (manifests) =>
      kubectl(
        ['apply', '--server-side', '--force-conflicts', '--filename=-'],
        typeof manifests === 'string'
          ? manifests
          : stringifyJson({ apiVersion: 'v1', kind: 'List', items: [manifests].flat() }),
      ),
    async kubeconfigFor(namespace, serviceAccount) {
      const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${serviceAccount}/token`;
      const reply = await api.send('POST', path, { spec: { expirationSeconds: 86_400 } });
      return save(kubeconfigOf({ ...access, token: tokenRequestView(reply).status.token }, namespace));
    },
  };
}

/** A throwaway cluster on loopback. The stand-ins run in this process, so never block it while you wait for them. */
export async function startCluster({ certManager = true, dualStack, crds }: ClusterOptions = {}): Promise<Cluster> {
  const folder = temporaryFolder('bindata-cluster-');
  const stops: (() => unknown)[] = [folder.remove];
  const stop = async (): Promise<void> => {
    for (const stopOne of stops.splice(0).toReversed()) await stopOne();
  };

  try {
    const plane = await startControlPlane(folder.path, dualStack, crds);
    const access = plane.accessAs('admin');
    const api = new Api(access, 'local-cluster');
    stops.push(plane.stop, () => api.disconnect());
    const kubelet = await startKubeletStandIn(plane.accessAs('kubelet-stand-in'));
    stops.push(kubelet.stop);
    const installCertManager = async (): Promise<void> => {
      stops.push(await startCertManagerStandIn(plane.accessAs('cert-manager-stand-in')));
    };
    if (certManager) await installCertManager();
    return {
      ...clientOf(api, access, folder.path),
      access,
      server: access.server,
      etcd: plane.etcd,
      folder: folder.path,
      hold: kubelet.hold,
      release: kubelet.release,
      writes: followAuditLog(plane.auditLog),
      restartApiServer: plane.restartApiServer,
      installCertManager,
      async installServiceCa() {
        stops.push(await startServiceCaStandIn(plane.accessAs('service-ca-stand-in')));
      },
      renew: (namespace, certificate) => renewCertificate(api, namespace, certificate),
      readyPods: kubelet.readyPods,
      refreshVolumes: kubelet.refreshVolumes,
      stop,
    };
  } catch (error) {
    await stop();
    // Another process can take a port between our probe and the server's start.
    if (String(error).includes('address already in use')) return startCluster({ certManager, dualStack, crds });
    throw error;
  }
}
