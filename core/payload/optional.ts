/** The one rule for the objects that a cluster may do without, because it does not serve their kind. */
import { splitCrdName } from '../crd/definition.ts';
import type { IndexedObject } from '../generated/index.ts';
import type { Kind } from '../kube/kinds.ts';
import { groupKindOf, groupOf } from '../kube/object.ts';
import { memoized } from '../memoized.ts';
import type { Payload } from './payload.ts';

/** These only tell a monitoring stack or a console about an operator. A Prometheus or a Grafana is not among them. */
const OPTIONAL_KINDS: ReadonlyMap<string, RegExp> = new Map([
  ['monitoring.coreos.com', /^(ServiceMonitor|PodMonitor|Probe|PrometheusRule|ScrapeConfig|AlertmanagerConfig)$/],
  ['monitoring.rhobs', /^(ServiceMonitor|PodMonitor|Probe|PrometheusRule|ScrapeConfig|AlertmanagerConfig)$/],
  ['monitoring.googleapis.com', /^(Cluster)?(PodMonitoring|Rules)$/],
  ['operator.victoriametrics.com', /^VM(ServiceScrape|PodScrape|Probe|Rule)$/],
  ['grafana.integreatly.org', /^GrafanaDashboard$/],
  ['integreatly.org', /^GrafanaDashboard$/],
  ['console.openshift.io', /^Console/],
]);

export const isOptionalKind = (kind: Kind): boolean => OPTIONAL_KINDS.get(groupOf(kind))?.test(kind.kind) === true;

const definedKinds = memoized(
  ({ index }: Payload): ReadonlySet<string> =>
    new Set(index.objects.flatMap(({ defines, name }) => (defines ? `${defines}.${splitCrdName(name).group}` : []))),
);

/** A kind whose CRD is in the payload will be served, so its objects are waited for. */
export function isOptional(entry: IndexedObject, payload: Payload): boolean {
  return (entry.optional ?? isOptionalKind(entry)) && !definedKinds(payload).has(groupKindOf(entry));
}
