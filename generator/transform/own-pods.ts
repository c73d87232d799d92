/** Whether a webhook stands in the way of the Pods that serve it. */
import { DEPLOYMENT, NAMESPACE, POD, REPLICA_SET, WEBHOOK_CONFIGURATIONS, type Kind } from '../../core/kube/kinds.ts';
import { conventionalResource } from '../../core/kube/kinds.ts';
import { groupOf, isKind, labelsOf, type KubeObject } from '../../core/kube/object.ts';
import { podTemplateOf } from '../../core/kube/pods.ts';
import { isSelected, requirementsOf } from '../../core/kube/selectors.ts';
import { webhooksOf, type WebhookView } from '../../core/kube/webhooks.ts';
import { ofKind, type Manifest } from '../model/manifest.ts';
import { calledServices, selects } from './calls.ts';

export type Lockout = { readonly webhook: string; readonly workload: KubeObject };

function coversCreation({ rules }: WebhookView, kind: Kind): boolean {
  const lists = (values: readonly string[], ...wanted: string[]): boolean =>
    values.some((it) => it === '*' || wanted.includes(it));
  return rules.some(
    ({ apiGroups, resources, operations, scope }) =>
      scope !== 'Cluster' &&
      lists(operations, 'CREATE') &&
      lists(apiGroups, groupOf(kind)) &&
      lists(resources, conventionalResource(kind), '*/*'),
  );
}

function coversPodsOf(webhook: WebhookView, workload: KubeObject, manifests: readonly Manifest[]): boolean {
  const { namespace: name } = workload.metadata;
  const namespace = ofKind(manifests, NAMESPACE).find(({ object }) => object.metadata.name === name)?.object;
  const labels = { ...labelsOf(namespace), 'kubernetes.io/metadata.name': name };
  const kinds = isKind(workload, DEPLOYMENT) ? [POD, REPLICA_SET] : [POD];
  return (
    kinds.some((kind) => coversCreation(webhook, kind)) &&
    isSelected({ metadata: { labels } }, requirementsOf(webhook.namespaceSelector)) &&
    isSelected(podTemplateOf(workload), requirementsOf(webhook.objectSelector))
  );
}

/** A webhook with `matchConditions` is taken to have thought of it, since those are not evaluated here. */
export function lockoutsBy(configuration: KubeObject, manifests: readonly Manifest[]): Lockout[] {
  if (!isKind(configuration, ...WEBHOOK_CONFIGURATIONS)) return [];
  return webhooksOf(configuration)
    .filter(({ failurePolicy, matchConditions }) => failurePolicy !== 'Ignore' && matchConditions.length === 0)
    .filter((webhook) => [POD, REPLICA_SET].some((kind) => coversCreation(webhook, kind)))
    .flatMap((webhook) => {
      const services = calledServices(manifests, [
        { object: { ...configuration, webhooks: [webhook.json] }, origin: {} },
      ]);
      return manifests
        .filter(
          ({ object }) =>
            services.some((service) => selects(service.object, object)) && coversPodsOf(webhook, object, manifests),
        )
        .map(({ object }) => ({ webhook: webhook.name ?? '', workload: object }));
    });
}
