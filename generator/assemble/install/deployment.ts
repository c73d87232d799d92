import type { JsonObject } from '../../../core/json/json.ts';
import { DEPLOYMENT } from '../../../core/kube/kinds.ts';
import { controllerName, INSTALLATION_LABEL } from '../../../core/names.ts';
import type { KubeObject } from '../../../core/kube/object.ts';
import { controllerImageOf } from '../../../core/payload/payload.ts';
import type { ControllerConfig } from '../../../core/generated/config.ts';
import type { PayloadIndex } from '../../../core/generated/index.ts';

export const PORT = 8081;
export const PORT_NAME = 'http';
const MEBIBYTE = 1024 * 1024;

/** The request covers the peak that `make bench` measures. The limit leaves room for pages of large stored resources. */
function resourcesFor({ objects }: PayloadIndex): JsonObject {
  const crdMebibytes = objects.reduce((sum, { size = 0 }) => sum + size, 0) / MEBIBYTE;
  const grown = (base: number, perMebibyte: number): string =>
    `${base + Math.floor((crdMebibytes * perMebibyte) / 64) * 64}Mi`;
  return { requests: { cpu: '20m', memory: grown(128, 4) }, limits: { memory: grown(512, 12) } };
}

function container(index: PayloadIndex): JsonObject {
  const probe = (path: string): JsonObject => ({ httpGet: { path, port: PORT_NAME }, timeoutSeconds: 10 });
  return {
    name: 'controller',
    image: controllerImageOf(index),
    args: ['controller', '--listen', `:${PORT}`],
    // Otherwise glibc raises this by itself, and then keeps the buffers of an update for good.
    env: [{ name: 'MALLOC_MMAP_THRESHOLD_', value: '65536' }],
    ports: [{ name: PORT_NAME, containerPort: PORT }],
    livenessProbe: { ...probe('/healthz'), failureThreshold: 6 },
    readinessProbe: probe('/readyz'),
    resources: resourcesFor(index),
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
}

export function controllerLabels({ name }: PayloadIndex): Record<string, string> {
  return { 'app.kubernetes.io/name': 'bindata', [INSTALLATION_LABEL]: name };
}

export function controllerDeployment(index: PayloadIndex, controller: ControllerConfig): KubeObject {
  const name = controllerName(index.name);
  const labels = controllerLabels(index);
  // A fixed image tag must still restart the controller when the payload changes.
  const annotations = { 'bindata.dev/payload-digest': index.digest };
  return {
    ...DEPLOYMENT,
    metadata: { name, namespace: index.namespace, labels },
    spec: {
      replicas: controller.replicas ?? 1,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels, annotations },
        spec: {
          serviceAccountName: name,
          imagePullSecrets: controller.imagePullSecrets?.map((secret) => ({ name: secret })),
          securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
          containers: [container(index)],
        },
      },
    },
  };
}
