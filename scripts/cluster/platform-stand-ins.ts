/** Stand-ins for what managed platforms do to every object of a kind. Each gives its stop. */
import { equal, withValue, type JsonObject } from '../../core/json/json.ts';
import { fields, mappings } from '../../core/json/view.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { Api, type Access } from './api.ts';
import { ControlLoop, type Task } from './control-loop.ts';

export const AKS_EXPRESSIONS = [
  { key: 'control-plane', operator: 'NotIn', values: ['true'] },
  { key: 'kubernetes.azure.com/managedby', operator: 'NotIn', values: ['aks'] },
];

const listsView = fields({
  webhooks: mappings,
  namespaceSelector: fields({ matchExpressions: mappings }),
  imagePullSecrets: mappings,
  secrets: mappings,
});

function withAll(list: readonly JsonObject[], added: readonly JsonObject[]): JsonObject[] {
  return [...list, ...added.filter((item) => !list.some((other) => equal(item, other)))];
}

async function keepEditing(
  api: Api,
  root: string,
  resources: readonly string[],
  edit: (object: KubeObject) => KubeObject,
): Promise<() => void> {
  const loop = new ControlLoop(api);
  const caches = await Promise.all(
    resources.map(async (resource) => [resource, await loop.watch(`${root}/${resource}`)] as const),
  );
  const tasksFor = (resource: string, object: KubeObject): Task[] => {
    const { name, namespace } = object.metadata;
    const path = [root, namespace && `namespaces/${namespace}`, resource, name].filter(Boolean).join('/');
    return equal(edit(object), object) ? [] : [(): Promise<unknown> => api.send('PUT', path, edit(object))];
  };
  loop.start(() => caches.flatMap(([resource, cache]) => [...cache.values()].flatMap((it) => tasksFor(resource, it))));
  return () => loop.stop();
}

/** AKS keeps every webhook away from its own namespaces. */
export function startAksStandIn(access: Access): Promise<() => void> {
  const narrowed = (webhook: JsonObject): JsonObject => {
    const expressions = withAll(listsView(webhook).namespaceSelector.matchExpressions, AKS_EXPRESSIONS);
    return withValue(webhook, ['namespaceSelector', 'matchExpressions'], expressions);
  };
  const resources = ['mutatingwebhookconfigurations', 'validatingwebhookconfigurations'];
  return keepEditing(
    new Api(access, 'admissionsenforcer'),
    '/apis/admissionregistration.k8s.io/v1',
    resources,
    (object) => {
      const { webhooks } = listsView(object);
      return webhooks.length > 0 ? { ...object, webhooks: webhooks.map(narrowed) } : object;
    },
  );
}

/** OpenShift gives every account a pull Secret for its own registry. */
export function startOpenShiftStandIn(access: Access): Promise<() => void> {
  return keepEditing(new Api(access, 'openshift-controller-manager'), '/api/v1', ['serviceaccounts'], (account) => {
    const [{ imagePullSecrets, secrets }, own] = [listsView(account), [{ name: `${account.metadata.name}-dockercfg` }]];
    return { ...account, imagePullSecrets: withAll(imagePullSecrets, own), secrets: withAll(secrets, own) };
  });
}
