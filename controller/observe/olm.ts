import * as kinds from '../../core/kube/kinds.ts';
import { groupOf, isKind, type KubeObject } from '../../core/kube/object.ts';
import type { Permission } from '../../core/kube/rbac.ts';
import { mapLimited, unique } from '../../core/lists.ts';
import { LEFT_BY_OLM } from '../../core/names.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { CSV_SCOPE, isOriginal } from '../compare/olm-operators.ts';
import type { Client, Scope } from '../kube/client.ts';
import { OPERATOR, OPERATOR_CONDITION, SUBSCRIPTION, type OlmState } from '../model/olm.ts';

/** In the order in which they are deleted: OLM restores the Role of an OperatorCondition, and the Operator object. */
const KINDS = [
  ...kinds.WEBHOOK_CONFIGURATIONS,
  kinds.API_SERVICE,
  OPERATOR_CONDITION,
  kinds.DEPLOYMENT,
  kinds.SERVICE,
  kinds.SECRET,
  kinds.CONFIG_MAP,
  ...kinds.BINDINGS,
  ...kinds.ROLES,
  kinds.SERVICE_ACCOUNT,
  kinds.CRD,
  OPERATOR,
];

/** OLM puts roles into other namespaces too, and a binding anywhere may give users access through one. */
function scopesOf(client: Client, { index }: Payload): Scope[] {
  const namespaces = unique(index.operators.map(({ namespace }) => namespace));
  return KINDS.flatMap((kind) => {
    const metadataOnly = !isKind(kind, kinds.CLUSTER_ROLE, ...kinds.BINDINGS);
    const isLocal = client.discovery.find(kind)?.namespaced && !isKind(kind, kinds.ROLE, kinds.ROLE_BINDING);
    return (isLocal ? namespaces : [undefined]).map((namespace) => ({ ...kind, namespace, metadataOnly }));
  });
}

function listServed(client: Client, scope: Scope): Promise<KubeObject[]> {
  const apiVersion = client.discovery.find(scope)?.apiVersion;
  return apiVersion === undefined ? Promise.resolve([]) : client.list({ ...scope, apiVersion });
}

export function permissionsToObserveOlm(client: Client, payload: Payload): Permission[] {
  return [CSV_SCOPE, SUBSCRIPTION, ...scopesOf(client, payload)].flatMap((scope: Scope) => {
    const resource = client.discovery.find(scope)?.plural;
    return resource ? { verb: 'list', group: groupOf(scope), resource, namespace: scope.namespace } : [];
  });
}

export async function observeOlm(client: Client, payload: Payload): Promise<OlmState> {
  const [csvs = [], subscriptions = [], ...others] = await mapLimited(
    [CSV_SCOPE, SUBSCRIPTION, ...scopesOf(client, payload)],
    4,
    (scope) => listServed(client, scope),
  );
  return { csvs: csvs.filter(isOriginal), subscriptions, objects: others.flat() };
}

/** The webhook configurations of OLM's that are detached and still in force. */
export async function leftWebhooks(client: Client, { index }: Payload): Promise<KubeObject[]> {
  const labelSelector = `${LEFT_BY_OLM}=${index.name}`;
  return (
    await Promise.all(kinds.WEBHOOK_CONFIGURATIONS.map((kind) => client.list({ ...kind, labelSelector })))
  ).flat();
}
