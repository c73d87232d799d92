import { join } from 'node:path';
import { expect } from 'vitest';
import { bindata, scratch } from './cli.ts';
import type { TestCluster } from './cluster.ts';

/** A chart's files, with one template for each object or text. */
export function chartFiles(templates: (object | string)[], folder = 'chart', about: object = {}) {
  const files = templates.map((template, n) => [
    `${folder}/templates/${n}.yaml`,
    typeof template === 'string' ? template : JSON.stringify(template, undefined, 1),
  ]);
  const chart = JSON.stringify({ apiVersion: 'v2', name: 'shop', version: '1.0.0', ...about });
  return { [`${folder}/Chart.yaml`]: chart, ...Object.fromEntries(files) };
}

export function asHook(object: any, events: string, { weight, policy }: { weight?: number; policy?: string } = {}) {
  const annotations = {
    'helm.sh/hook': events,
    'helm.sh/hook-weight': weight?.toString(),
    'helm.sh/hook-delete-policy': policy,
  };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

export const account = (name: string) => ({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } });

export const hookPod = (name: string, spec: object = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name },
  spec: { restartPolicy: 'Never', containers: [{ name: 'work', image: `registry.example.com/${name}:1` }], ...spec },
});

export const job = (name: string, pod: object = {}) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name },
  spec: { backoffLimit: 0, ttlSecondsAfterFinished: 0, template: { spec: hookPod(name, pod).spec } },
});

/** A project with one operator, `shop`, that comes as a chart. */
export function chartProject(
  name: string,
  templates: (object | string)[],
  settings: object,
  config: any = {},
  files = {},
) {
  const operators = [{ name: 'shop', source: { chart: 'chart' }, ...settings }, ...(config.operators ?? [])];
  const whole = { name, namespace: name, controller: { image: 'registry.example.com/init' }, ...config, operators };
  return scratch({ 'bindata.yaml': JSON.stringify(whole), ...chartFiles(templates), ...files });
}

/** Generates that project's payload with the real program, and gives its folder. */
export async function chartPayload(...project: Parameters<typeof chartProject>) {
  const cwd = chartProject(...project);
  const generated = await bindata(['generate'], { cwd });
  expect(generated.code, generated.stderr).toBe(0);
  return join(cwd, 'bindata');
}

/** Stands in for a kubelet whose container has exited with an error. The test has to hold the Pod first. */
export async function failPodStandIn(cluster: TestCluster, namespace: string, prefix: string, message: string) {
  const pods = `/api/v1/namespaces/${namespace}/pods`;
  const isHeld = ({ metadata, status }: any) =>
    metadata.name.startsWith(prefix) && status.phase === 'Pending' && status.containerStatuses;
  const held = async () => (await cluster.get(pods)).items.find(isHeld);
  await expect.poll(held).toBeDefined();
  const { metadata, status } = await held();
  const state = { terminated: { exitCode: 3, reason: 'Error', message } };
  const containerStatuses = status.containerStatuses.map((container: any) => ({ ...container, state }));
  await cluster.patch(`${pods}/${metadata.name}/status`, { status: { phase: 'Failed', containerStatuses } });
}

/** A password that two Secrets share, and a certificate whose CA stands only in a caBundle. */
export const MADE_UP = `{{- $password := randAlphaNum 24 }}
{{- $ca := genCA "shop-ca" 365 }}
{{- $cert := genSignedCert "shop" (list "127.0.0.1" "::1") (list "shop.example.com") 365 $ca }}
apiVersion: v1
kind: Secret
metadata: {name: login}
data: {user: {{ b64enc "admin" }}, password: {{ b64enc $password }}}
---
apiVersion: v1
kind: Secret
metadata: {name: address}
immutable: true
stringData: {url: "postgres://admin:{{ $password }}@db/shop"}
---
apiVersion: v1
kind: Secret
metadata: {name: serving}
type: kubernetes.io/tls
data: {tls.crt: {{ b64enc $cert.Cert }}, tls.key: {{ b64enc $cert.Key }}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: {{ .Release.Namespace }}}
webhooks:
  - name: a.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: "https://127.0.0.1:1/", caBundle: {{ b64enc $ca.Cert }}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  selector: {matchLabels: {app: shop}}
  template:
    metadata:
      labels: {app: shop}
      annotations: {checksum/secret: {{ sha256sum $password | quote }}}
    spec:
      containers: [{name: manager, image: "registry.example.com/shop:1", envFrom: [{secretRef: {name: login}}]}]
`;
