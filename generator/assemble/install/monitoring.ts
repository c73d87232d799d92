import type { LoadedConfig } from '../../../config/config.ts';
import type { PayloadIndex } from '../../../core/generated/index.ts';
import type { JsonObject } from '../../../core/json/json.ts';
import { SERVICE } from '../../../core/kube/kinds.ts';
import type { KubeObject } from '../../../core/kube/object.ts';
import { controllerName } from '../../../core/names.ts';
import type { Problem } from '../../../core/problems.ts';
import { controllerLabels, PORT_NAME, PORT } from './deployment.ts';

const MONITORING = 'monitoring.coreos.com/v1';
const TWO_WEEKS = 14 * 24 * 60 * 60;

/** Each has an entry under its name in docs/troubleshooting.md. */
function alertsFor(installation: string): JsonObject[] {
  const of = (metric: string, ...labels: readonly string[]): string =>
    `bindata_${metric}{${[`installation="${installation}"`, ...labels].join(',')}}`;
  const condition = (type: string): string => `max by (installation) (${of('condition', `type="${type}"`)})`;
  const alert = (name: string, expr: string, wait: string, summary: string, severity = 'warning'): JsonObject => ({
    alert: `Bindata${name}`,
    expr,
    for: wait,
    labels: { severity, installation },
    annotations: { summary: `${installation}: ${summary}` },
  });
  const secondsLeft = `min by (installation, secret_namespace, secret) (${of('certificate_expiration_timestamp_seconds')}) - time()`;
  const fights = `sum by (installation) (max_over_time(${of('stalled', 'reason="Contested"')}[10m]))`;
  return [
    alert('Stalled', `${condition('Stalled')} == 1`, '10m', 'someone has to act', 'critical'),
    alert('NoLeader', `absent(${of('leader')} == 1)`, '5m', 'no controller holds the Lease', 'critical'),
    alert('UpdateSlow', `${condition('Reconciling')} == 1`, '30m', 'an update or repair does not end'),
    alert('Fight', `${fights} > 0`, '15m', 'another program keeps undoing its repairs'),
    alert('SecretsOutOfSync', `${condition('SecretsInSync')} == 0`, '1h', 'Pods may still use old credentials'),
    alert(
      'CertificateExpiring',
      `${secondsLeft} < ${TWO_WEEKS}`,
      '1h',
      'the certificate in {{ $labels.secret }} ends within two weeks',
    ),
  ];
}

/** For the Prometheus operator. */
export function monitoringOf(index: PayloadIndex): KubeObject[] {
  const labels = controllerLabels(index);
  const metadata = { name: controllerName(index.name), namespace: index.namespace, labels };
  const ports = [{ name: PORT_NAME, port: PORT, targetPort: PORT_NAME }];
  return [
    { ...SERVICE, metadata, spec: { selector: labels, ports } },
    {
      apiVersion: MONITORING,
      kind: 'ServiceMonitor',
      metadata,
      spec: { selector: { matchLabels: labels }, endpoints: [{ port: PORT_NAME }] },
    },
    {
      apiVersion: MONITORING,
      kind: 'PrometheusRule',
      metadata,
      spec: { groups: [{ name: metadata.name, rules: alertsFor(index.name) }] },
    },
  ];
}

/** Helm, Argo CD and Flux apply nothing of install/ while the cluster lacks one of its kinds. */
export function earlyMonitoring({ objects }: PayloadIndex, { config, placeOf }: LoadedConfig): Problem[] {
  const crd = objects.find(({ name, defines }) => defines && name === 'servicemonitors.monitoring.coreos.com');
  if (!config.controller?.monitoring || !crd) return [];
  const message = 'install/ needs the CRDs of the Prometheus operator, which a new cluster gets only from this payload';
  const remedy = 'Install there with "bindata apply" before you apply install/, or set monitoring to false.';
  return [{ ...placeOf('controller', 'monitoring'), message, remedy }];
}
