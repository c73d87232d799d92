import type { JsonObject } from '../../core/json/json.ts';
import { BINDINGS, CLUSTER_ROLE, ROLE, ROLE_BINDING } from '../../core/kube/kinds.ts';
import { isKind, labelOf, qualifiedName, type KubeObject } from '../../core/kube/object.ts';
import { bindingView, permissionsOf, roleView, type AnyPermission, type SubjectView } from '../../core/kube/rbac.ts';
import { isSelected, requirementsOf } from '../../core/kube/selectors.ts';

/** A role that is bound here but defined elsewhere. */
export type ForeignRole = { readonly namespace?: string; readonly role: string };

/** What one subject may do. */
export type Access = { readonly permissions: AnyPermission[]; readonly roles: ForeignRole[] };

/** Stands for the namespace that a manifest leaves to whoever applies it. */
const OWN_NAMESPACE = '(own)';

/** The built-in roles that take in labelled ClusterRoles, each with those that it includes. */
const BUILT_IN_AGGREGATES = new Map([
  ['view', ['view']],
  ['edit', ['edit', 'view']],
  ['admin', ['admin', 'edit', 'view']],
]);

const CLUSTER_ADMIN: JsonObject[] = [
  { apiGroups: ['*'], resources: ['*'], verbs: ['*'] },
  { nonResourceURLs: ['*'], verbs: ['*'] },
];

/** What each subject may do, by way of these roles and bindings. */
export function accessBySubject(objects: readonly KubeObject[]): Map<string, Access> {
  const clusterRoles = objects.filter((object) => isKind(object, CLUSTER_ROLE));
  const roles = objects.filter((object) => isKind(object, ROLE));
  const access = new Map<string, Access>();
  const give = (subject: string, permissions: AnyPermission[], foreign: ForeignRole[]): void => {
    const held = access.get(subject);
    access.set(subject, {
      permissions: [...(held?.permissions ?? []), ...permissions],
      roles: [...(held?.roles ?? []), ...foreign],
    });
  };

  for (const binding of objects.filter((object) => isKind(object, ...BINDINGS))) {
    const namespace = isKind(binding, ROLE_BINDING) ? (binding.metadata.namespace ?? OWN_NAMESPACE) : undefined;
    const { roleRef, subjects } = bindingView(binding);
    const { kind, name } = roleRef;
    const role =
      kind === ROLE.kind
        ? roles.find(({ metadata }) => metadata.name === name && (metadata.namespace ?? OWN_NAMESPACE) === namespace)
        : clusterRoles.find(({ metadata }) => metadata.name === name);
    const builtIn = kind === ROLE.kind ? [] : builtInRules(name, clusterRoles);
    const permissions = (role ? rulesOf(role, clusterRoles) : builtIn).flatMap((rule) =>
      permissionsOf(rule, namespace),
    );
    const foreign = role || builtIn === CLUSTER_ADMIN ? [] : [{ namespace, role: `${kind} ${name}` }];
    for (const subject of subjects) give(subjectName(subject, binding), permissions, foreign);
  }
  for (const name of BUILT_IN_AGGREGATES.keys()) {
    const permissions = aggregatedInto([name], clusterRoles).flatMap((rule) => permissionsOf(rule));
    give(`ClusterRole ${name}`, permissions, []);
  }
  return access;
}

function subjectName({ kind, name, namespace: own }: SubjectView, binding: KubeObject): string {
  const namespace = own ?? binding.metadata.namespace;
  if (kind === 'ServiceAccount') return `${kind} ${qualifiedName({ namespace, name })}`;
  return `${kind} ${name}`.replace(/^User system:serviceaccount:([^:]+):/, 'ServiceAccount $1/');
}

/** The subjects whose permissions this one has as well. */
export function groupsOf(subject: string): string[] {
  const [, namespace] = /^ServiceAccount ([^/]+)\//.exec(subject) ?? [];
  const groups = ['system:authenticated', 'system:serviceaccounts', `system:serviceaccounts:${namespace}`];
  return namespace === undefined ? [] : groups.map((group) => `Group ${group}`);
}

function builtInRules(name: string, clusterRoles: readonly KubeObject[]): JsonObject[] {
  return name === 'cluster-admin' ? CLUSTER_ADMIN : aggregatedInto(BUILT_IN_AGGREGATES.get(name) ?? [], clusterRoles);
}

function aggregatedInto(names: readonly string[], clusterRoles: readonly KubeObject[]): JsonObject[] {
  return clusterRoles
    .filter((role) => names.some((name) => labelOf(role, `rbac.authorization.k8s.io/aggregate-to-${name}`) === 'true'))
    .flatMap((role) => rulesOf(role, clusterRoles));
}

function rulesOf(
  role: KubeObject,
  clusterRoles: readonly KubeObject[],
  seen = new Set<KubeObject>(),
): readonly JsonObject[] {
  if (seen.has(role)) return [];
  seen.add(role);
  const { rules, aggregationRule } = roleView(role);
  const selectors = (aggregationRule?.clusterRoleSelectors ?? []).map(requirementsOf);
  if (selectors.length === 0) return rules;
  return clusterRoles
    .filter((other) => selectors.some((selector) => isSelected(other, selector)))
    .flatMap((other) => rulesOf(other, clusterRoles, seen));
}
