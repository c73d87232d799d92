/** Whether a webhook stands in the way of the Pods that serve it. */
import type { JsonObject } from '../json/json.ts';
import * as kinds from './kinds.ts';
import { groupOf, isKind, labelsOf, type KubeObject } from './object.ts';
import { podTemplateOf } from './pods.ts';
import { isSelected, requirementsOf } from './selectors.ts';
import { isBehind } from './services.ts';
import { webhooksOf, type WebhookView } from './webhooks.ts';

export type Lockout = { readonly webhook: WebhookView; readonly service: KubeObject; readonly workload: KubeObject };

const POD_MAKING = [kinds.POD, kinds.REPLICA_SET];

function coversCreation({ rules }: WebhookView, kind: kinds.Kind): boolean {
  const lists = (values: readonly string[], ...wanted: string[]): boolean =>
    values.some((it) => it === '*' || wanted.includes(it));
  return rules.some(
    ({ apiGroups, resources, operations, scope }) =>
      scope !== 'Cluster' &&
      lists(operations, 'CREATE') &&
      lists(apiGroups, groupOf(kind)) &&
      lists(resources, kinds.conventionalResource(kind), '*/*'),
  );
}

function coversPodsOf(webhook: WebhookView, workload: KubeObject, namespaceLabels: JsonObject): boolean {
  const labels = { ...namespaceLabels, 'kubernetes.io/metadata.name': workload.metadata.namespace };
  return (
    (isKind(workload, kinds.DEPLOYMENT) || coversCreation(webhook, kinds.POD)) &&
    isSelected({ metadata: { labels } }, requirementsOf(webhook.namespaceSelector)) &&
    isSelected(podTemplateOf(workload), requirementsOf(webhook.objectSelector))
  );
}

/** The webhooks that let no Pod be created while they do not answer. */
export function closedToPods(configuration: KubeObject): WebhookView[] {
  return (isKind(configuration, ...kinds.WEBHOOK_CONFIGURATIONS) ? webhooksOf(configuration) : []).filter(
    (webhook) => webhook.failurePolicy !== 'Ignore' && POD_MAKING.some((kind) => coversCreation(webhook, kind)),
  );
}

/** Its Service, workloads and Namespace are looked for among `objects`. Its `matchConditions` are not evaluated. */
export function lockoutsBy(webhook: WebhookView, objects: readonly KubeObject[]): Lockout[] {
  const { name, namespace } = webhook.clientConfig.service ?? {};
  const service = objects.find(
    (it) => isKind(it, kinds.SERVICE) && it.metadata.name === name && it.metadata.namespace === namespace,
  );
  if (!service) return [];
  const labels = labelsOf(objects.find((it) => isKind(it, kinds.NAMESPACE) && it.metadata.name === namespace));
  return objects
    .filter((it) => kinds.isWorkload(it) && isBehind(it, service) && coversPodsOf(webhook, it, labels))
    .map((workload) => ({ webhook, service, workload }));
}
