import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { objectsAt, type JsonObject } from '../../core/json/json.ts';
import { conditionOf } from '../../core/kube/metadata.ts';
import { pollUntil } from '../../io/retry.ts';
import { Api, kubeconfigOf, type Access } from './api.ts';
import { AUDIT_POLICY } from './audit.ts';
import { issueCertificate } from './certificates.ts';
import { flags, freePort, startDaemon, type Daemon } from './processes.ts';

/** Each has all rights, and a name of its own in the audit log. */
const USERS = [
  'admin',
  'system:kube-controller-manager',
  'kubelet-stand-in',
  'cert-manager-stand-in',
  'service-ca-stand-in',
] as const;
type User = (typeof USERS)[number];

export type ControlPlane = {
  readonly etcd: string;
  readonly auditLog: string;
  readonly accessAs: (user: User) => Access;
  readonly restartApiServer: (whileDown?: () => Promise<unknown>) => Promise<void>;
  readonly stop: () => Promise<void>;
};

type Site = { readonly folder: string; readonly etcd: string; readonly port: number };

function startEtcd({ folder, etcd }: Site, peerPort: number): Daemon {
  const peer = `http://127.0.0.1:${peerPort}`;
  const args = flags({
    'data-dir': join(folder, 'etcd'),
    'listen-client-urls': etcd,
    'advertise-client-urls': etcd,
    'listen-peer-urls': peer,
    'initial-advertise-peer-urls': peer,
    'initial-cluster': `default=${peer}`,
    'unsafe-no-fsync': true,
    'quota-backend-bytes': 8 * 2 ** 30,
    // A lone member waits for one election before it serves.
    'heartbeat-interval': 50,
    'election-timeout': 250,
  });
  return startDaemon('etcd', args, join(folder, 'etcd.log'), { ETCD_UNSUPPORTED_ARCH: process.arch });
}

function startApiServer({ folder, etcd, port }: Site, dualStack: boolean): Daemon {
  const args = flags({
    'etcd-servers': etcd,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'secure-port': port,
    'endpoint-reconciler-type': 'none',
    // The server dials a webhook at its Service's address, which keeps that on loopback too.
    'service-cluster-ip-range': dualStack ? '127.77.0.0/16,2001:db8::/112' : '127.77.0.0/16',
    'tls-cert-file': join(folder, 'server.crt'),
    'tls-private-key-file': join(folder, 'server.key'),
    'token-auth-file': join(folder, 'tokens.csv'),
    'authorization-mode': 'RBAC',
    'allow-privileged': true,
    'service-account-issuer': 'https://kubernetes.default.svc',
    'service-account-key-file': join(folder, 'accounts.key'),
    'service-account-signing-key-file': join(folder, 'accounts.key'),
    // Only the node lifecycle controller would lift the taint.
    'disable-admission-plugins': 'TaintNodesByCondition',
    'audit-policy-file': join(folder, 'audit-policy.json'),
    'audit-log-path': join(folder, 'audit.log'),
    'audit-log-mode': 'blocking',
    'audit-log-maxsize': 100_000,
  });
  return startDaemon('kube-apiserver', args, join(folder, 'kube-apiserver.log'));
}

function startControllers({ folder }: Site): Daemon {
  const args = flags({
    kubeconfig: join(folder, 'controllers.kubeconfig'),
    'secure-port': 0,
    'leader-elect': false,
    // The stand-in for the kubelet sends no heartbeats.
    controllers: '*,-node-lifecycle-controller',
    'service-account-private-key-file': join(folder, 'accounts.key'),
    'root-ca-file': join(folder, 'server.crt'),
    'flex-volume-plugin-dir': join(folder, 'volume-plugins'),
    'kube-api-qps': 200,
    'kube-api-burst': 400,
  });
  return startDaemon('kube-controller-manager', args, join(folder, 'kube-controller-manager.log'));
}

async function writeCredentials({ folder, port }: Site): Promise<(user: User) => Access> {
  const { cert, key } = await issueCertificate({ hosts: ['127.0.0.1', 'localhost'], isCa: true });
  const secret = randomUUID();
  const accessAs = (user: User): Access => ({
    server: `https://127.0.0.1:${port}`,
    ca: cert,
    token: `${secret}-${USERS.indexOf(user)}`,
  });
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const files = {
    'server.crt': cert,
    'server.key': key,
    'accounts.key': privateKey.export({ type: 'sec1', format: 'pem' }),
    'tokens.csv': USERS.map((user) => `${accessAs(user).token},${user},${user},system:masters\n`).join(''),
    'controllers.kubeconfig': kubeconfigOf(accessAs('system:kube-controller-manager')),
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return accessAs;
}

async function installCrds(api: Api, crds: readonly JsonObject[]): Promise<void> {
  const path = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
  for (const crd of crds) await api.send('POST', path, crd);
  const isServed = async (): Promise<boolean> =>
    objectsAt(await api.get(path), 'items').every((crd) => conditionOf(crd, 'Established')?.status === 'True');
  await pollUntil(isServed, { firstMs: 25, mostMs: 200 });
}

/** Real etcd, kube-apiserver and kube-controller-manager on loopback, with their files and logs in `folder`. */
export async function startControlPlane(
  folder: string,
  dualStack = false,
  crds: readonly JsonObject[] = [],
): Promise<ControlPlane> {
  const site = { folder, etcd: `http://127.0.0.1:${await freePort()}`, port: await freePort() };
  const accessAs = await writeCredentials(site);
  writeFileSync(join(folder, 'audit-policy.json'), JSON.stringify(AUDIT_POLICY));
  const api = new Api(accessAs('admin'), 'local-cluster');
  const answers = (path: string) => async () => (await api.request('GET', path)).status === 200;

  const etcd = startEtcd(site, await freePort());
  let apiServer: Daemon | undefined;
  let controllers: Daemon | undefined;

  async function restartApiServer(whileDown?: () => Promise<unknown>): Promise<void> {
    await apiServer?.stop();
    try {
      await whileDown?.();
    } finally {
      apiServer = startApiServer(site, dualStack);
      await apiServer.until(answers('/readyz'));
    }
  }

  async function stop(): Promise<void> {
    api.disconnect();
    await Promise.all([controllers?.stop(), apiServer?.stop(), etcd.stop()]);
  }

  try {
    await etcd.until(async () => (await fetch(`${site.etcd}/health`)).ok);
    await restartApiServer();
    await installCrds(api, crds);
    controllers = startControllers(site);
    await controllers.until(answers('/api/v1/namespaces/default/serviceaccounts/default'));
  } catch (error) {
    await stop();
    throw error;
  }
  return { etcd: site.etcd, auditLog: join(folder, 'audit.log'), accessAs, restartApiServer, stop };
}
