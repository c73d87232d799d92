import type { Json } from '../../core/json/json.ts';
import { CLUSTER_ROLE, CLUSTER_ROLE_BINDING, ROLE, ROLE_BINDING, type Kind } from '../../core/kube/kinds.ts';
import { groupBy } from '../../core/lists.ts';
import { groupOf, type KubeObject, type Metadata } from '../../core/kube/object.ts';
import type { Problem } from '../../core/problems.ts';
import { policyRuleView } from '../../core/kube/rbac.ts';
import { generatedName, installOf, supportsMode, type Bundle } from './bundle.ts';

/** OLM adds this when it widens an operator's namespaced permissions to the whole cluster. */
const READ_NAMESPACES = { apiGroups: [''], resources: ['namespaces'], verbs: ['get', 'list', 'watch'] };

export const accountIn = (entry: { readonly serviceAccountName?: string }): string =>
  entry.serviceAccountName || 'default';

function rulesByAccount(bundle: Bundle, list: 'permissions' | 'clusterPermissions'): [string, Json[]][] {
  return [...groupBy(installOf(bundle)[list], accountIn)].map(([account, entries]) => [
    account,
    entries.flatMap(({ rules }) => rules),
  ]);
}

export function binding(
  bundle: Bundle,
  metadata: Metadata,
  role: Kind & { name: string },
  account: string,
): KubeObject {
  return {
    ...(metadata.namespace === undefined ? CLUSTER_ROLE_BINDING : ROLE_BINDING),
    metadata,
    roleRef: { apiGroup: groupOf(role), kind: role.kind, name: role.name },
    subjects: [{ kind: 'ServiceAccount', name: account, namespace: bundle.namespace }],
  };
}

function roleAndBinding(bundle: Bundle, metadata: Metadata, account: string, rules: Json[]): KubeObject[] {
  const kind = metadata.namespace === undefined ? CLUSTER_ROLE : ROLE;
  return [{ ...kind, metadata, rules }, binding(bundle, metadata, { ...kind, name: metadata.name }, account)];
}

export function clusterPermissions(bundle: Bundle): KubeObject[] {
  return rulesByAccount(bundle, 'clusterPermissions').flatMap(([account, rules]) =>
    roleAndBinding(bundle, { name: generatedName(bundle, account, 'cluster-permissions') }, account, rules),
  );
}

export function permissions(bundle: Bundle): KubeObject[] {
  return rulesByAccount(bundle, 'permissions').flatMap(([account, rules]) => {
    const name = generatedName(bundle, account, 'permissions');
    if (bundle.watched.length === 0) return roleAndBinding(bundle, { name }, account, [...rules, READ_NAMESPACES]);
    return bundle.watched.flatMap((namespace) => roleAndBinding(bundle, { name, namespace }, account, rules));
  });
}

/** As in OLM v1, namespaced permissions hold only where the operator watches, and its Lease may be elsewhere. */
export function leaderElectionWarnings(bundle: Bundle): Problem[] {
  const { watched, namespace, operator, origin } = bundle;
  const grantsLeases = (list: 'permissions' | 'clusterPermissions'): boolean =>
    rulesByAccount(bundle, list).some(([, rules]) =>
      rules.some((rule) => policyRuleView(rule).resources.includes('leases')),
    );
  if (watched.length === 0 || watched.includes(namespace)) return [];
  if (!grantsLeases('permissions') || grantsLeases('clusterPermissions')) return [];
  const message = `${operator} may use Leases in ${watched.join(', ')}, but not in its own namespace ${namespace}`;
  const watchIt = supportsMode(bundle.csv, 'MultiNamespace') ? `add ${namespace} to watchNamespaces or ` : '';
  const remedy = `If it elects a leader there, ${watchIt}grant the permission under "resources".`;
  return [{ ...origin, message, remedy }];
}
