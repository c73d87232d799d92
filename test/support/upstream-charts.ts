/** Stand-ins for the containers of the upstream charts in the shared configs, which no kubelet runs here. */
import { createServer } from 'node:https';
import { setTimeout } from 'node:timers/promises';
import { issueCertificate } from '../../scripts/cluster/certificates.ts';
import type { TestCluster } from './cluster.ts';

const ADMISSION = '/apis/admissionregistration.k8s.io/v1';
const CONFIGURATIONS = ['validatingwebhookconfigurations', 'mutatingwebhookconfigurations'];
const API_SERVICE = '/apis/apiregistration.k8s.io/v1/apiservices/v1beta1.external.metrics.k8s.io';

/** The operators that are their own CA, with the Secret that each makes. */
const OWN_CAS = [
  { namespace: 'keda', pod: 'keda-operator-', secret: 'kedaorg-certs', service: 'keda-operator-metrics-apiserver' },
  { namespace: 'cnpg-system', pod: 'cnpg-', secret: 'cnpg-webhook-cert', service: 'cnpg-webhook-service' },
];

const isHookPod = ({ metadata }: any) => /-admission-(create|patch)-/.test(metadata.name);
const secretWith = (namespace: string, name: string, stringData: object) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, namespace },
  stringData,
});
const trusting = (configuration: any, caBundle: string) => ({
  ...configuration,
  webhooks: configuration.webhooks.map((one: any) => ({ ...one, clientConfig: { ...one.clientConfig, caBundle } })),
});

/** Does what the certificate generator's arguments ask for, with no more rights than the Pod's account has. */
async function certgenStandIn(cluster: TestCluster, { metadata: { namespace }, spec }: any) {
  const [command, ...flags] = spec.containers[0].args;
  const flag = (name: string) =>
    flags
      .find((one: string) => one.startsWith(`--${name}=`))
      ?.split('=')[1]
      .replaceAll('$(POD_NAMESPACE)', namespace);
  const asAccount = ['--as', `system:serviceaccount:${namespace}:${spec.serviceAccountName}`, '--namespace', namespace];
  const kubectl = (args: string[], object?: object) =>
    cluster.kubectl([...asAccount, ...args], object && JSON.stringify(object));
  const stored = await kubectl(['get', 'secret', flag('secret-name'), '-o', 'json', '--ignore-not-found']);
  if (command === 'create') {
    const { cert, key } = await issueCertificate({ hosts: flag('host').split(',') });
    if (!stored)
      await kubectl(['create', '-f', '-'], secretWith(namespace, flag('secret-name'), { ca: cert, cert, key }));
    return;
  }
  for (const kind of CONFIGURATIONS.slice(0, flag('patch-mutating') === 'false' ? 1 : 2)) {
    const configuration = JSON.parse(await kubectl(['get', kind, flag('webhook-name'), '-o', 'json']));
    await kubectl(
      ['replace', '--field-manager', 'certgen', '-f', '-'],
      trusting(configuration, JSON.parse(stored).data.ca),
    );
  }
}

/** Gives false, as the real operators stay unready, for as long as their webhook configuration is missing. */
async function ownCaStandIn(cluster: TestCluster, { namespace, secret, service }: (typeof OWN_CAS)[number]) {
  const path = `/api/v1/namespaces/${namespace}/secrets/${secret}`;
  if (!(await cluster.get(path))) {
    const { cert, key } = await issueCertificate({ hosts: [`${service}.${namespace}.svc`] });
    await cluster.request(
      'POST',
      path.replace(/\/[^/]+$/, ''),
      secretWith(namespace, secret, { 'tls.crt': cert, 'tls.key': key }) as any,
    );
  }
  const ca = (await cluster.get(path)).data['tls.crt'];
  let isFound = false;
  for (const kind of CONFIGURATIONS) {
    for (const configuration of (await cluster.get(`${ADMISSION}/${kind}`)).items) {
      if (configuration.webhooks[0].clientConfig.service.namespace !== namespace) continue;
      isFound = true;
      if (configuration.webhooks.every(({ clientConfig }: any) => clientConfig.caBundle === ca)) continue;
      await cluster.request('PUT', `${ADMISSION}/${kind}/${configuration.metadata.name}`, trusting(configuration, ca));
    }
  }
  return isFound;
}

/** Serves the aggregated API at its Service's address, which is on loopback. */
async function metricsApiStandIn(cluster: TestCluster) {
  const service = await cluster.get('/api/v1/namespaces/keda/services/keda-operator-metrics-apiserver');
  const data = (await cluster.get('/api/v1/namespaces/keda/secrets/kedaorg-certs'))?.data;
  if (!service || !data || !(await cluster.get(API_SERVICE))) return undefined;
  const list = {
    kind: 'APIResourceList',
    apiVersion: 'v1',
    groupVersion: 'external.metrics.k8s.io/v1beta1',
    resources: [],
  };
  const server = createServer({ cert: atob(data['tls.crt']), key: atob(data['tls.key']) }, ({ url }, response) =>
    response
      .writeHead(url!.includes('/v1beta1') ? 200 : 404, { 'content-type': 'application/json' })
      .end(JSON.stringify(list)),
  );
  await new Promise<void>((resolve) => server.listen(443, service.spec.clusterIP, resolve));
  await cluster.patch(API_SERVICE, { spec: { caBundle: data['tls.crt'] } });
  return server;
}

async function monitoringOperatorStandIn(cluster: TestCluster) {
  for (const kind of ['prometheuses', 'alertmanagers']) {
    const path = `/apis/monitoring.coreos.com/v1/namespaces/monitoring/${kind}`;
    for (const { metadata, status } of (await cluster.request('GET', path)).body.items ?? []) {
      if (status?.conditions[0].observedGeneration === metadata.generation) continue;
      const available = {
        type: 'Available',
        status: 'True',
        observedGeneration: metadata.generation,
        lastTransitionTime: metadata.creationTimestamp,
      };
      const counts = { availableReplicas: 1, replicas: 1, unavailableReplicas: 0, updatedReplicas: 1, paused: false };
      await cluster.patch(`${path}/${metadata.name}/status`, { status: { ...counts, conditions: [available] } });
    }
  }
}

/** A Pod is held until its stand-in has done its part. `hookRuns` names the Jobs in the order in which they ran. */
export function startUpstreamStandIns(cluster: TestCluster) {
  const [done, hookRuns] = [new Set<string>(), [] as string[]];
  const ownCaOf = ({ metadata }: any) =>
    OWN_CAS.find(
      ({ namespace, pod }) =>
        metadata.namespace === namespace && metadata.name.startsWith(pod) && !metadata.name.includes('metrics'),
    );
  cluster.hold((pod: any) => (isHookPod(pod) || ownCaOf(pod) !== undefined) && !done.has(pod.metadata.uid));
  const stopped = new AbortController();
  let server: any;

  async function round() {
    for (const pod of (await cluster.get('/api/v1/pods')).items) {
      const ownCa = ownCaOf(pod);
      if (isHookPod(pod) && !done.has(pod.metadata.uid)) {
        await certgenStandIn(cluster, pod);
        hookRuns.push(pod.metadata.ownerReferences[0].name);
      } else if (!ownCa || !(await ownCaStandIn(cluster, ownCa))) continue;
      done.add(pod.metadata.uid);
    }
    // Any change of the holds has the kubelet's stand-in look at its Pods again.
    cluster.hold(() => false)();
    server ??= await metricsApiStandIn(cluster);
    await monitoringOperatorStandIn(cluster);
  }
  async function loop() {
    while (!stopped.signal.aborted) await round().then(() => setTimeout(700));
  }
  const running = loop();
  return {
    hookRuns,
    async stop() {
      stopped.abort();
      await running.finally(() => server?.close().closeAllConnections());
    },
  };
}
