import { entriesOf, objectAt, objectsAt, stringAt, stringsAt, type JsonObject } from '../../core/json/json.ts';
import { BINDINGS, CLUSTER_ROLE, ROLE, ROLE_BINDING } from '../../core/kube/kinds.ts';
import { isKind, labelOf, qualifiedName, type KubeObject } from '../../core/kube/object.ts';

/** The smallest right that RBAC can give. A grant of a URL has no group. */
export type Grant = {
  readonly namespace?: string;
  readonly group?: string;
  readonly resource: string;
  readonly name?: string;
  readonly verb: string;
};

/** A role that is bound here but defined elsewhere. */
export type ForeignRole = { readonly namespace?: string; readonly role: string };

export type Holdings = { readonly grants: Grant[]; readonly roles: ForeignRole[] };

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
export function holdingsBySubject(objects: readonly KubeObject[]): Map<string, Holdings> {
  const clusterRoles = objects.filter((object) => isKind(object, CLUSTER_ROLE));
  const roles = objects.filter((object) => isKind(object, ROLE));
  const holdings = new Map<string, Holdings>();
  const give = (subject: string, grants: Grant[], foreign: ForeignRole[]): void => {
    const held = holdings.get(subject);
    holdings.set(subject, {
      grants: [...(held?.grants ?? []), ...grants],
      roles: [...(held?.roles ?? []), ...foreign],
    });
  };

  for (const binding of objects.filter((object) => isKind(object, ...BINDINGS))) {
    const namespace = isKind(binding, ROLE_BINDING) ? (binding.metadata.namespace ?? OWN_NAMESPACE) : undefined;
    const [kind, name = ''] = [stringAt(binding, 'roleRef', 'kind'), stringAt(binding, 'roleRef', 'name')];
    const role =
      kind === ROLE.kind
        ? roles.find(({ metadata }) => metadata.name === name && (metadata.namespace ?? OWN_NAMESPACE) === namespace)
        : clusterRoles.find(({ metadata }) => metadata.name === name);
    const builtIn = kind === ROLE.kind ? [] : builtInRules(name, clusterRoles);
    const grants = (role ? rulesOf(role, clusterRoles) : builtIn).flatMap((rule) => grantsOf(rule, namespace));
    const foreign = role || builtIn === CLUSTER_ADMIN ? [] : [{ namespace, role: `${kind} ${name}` }];
    for (const subject of objectsAt(binding, 'subjects')) give(subjectName(subject, binding), grants, foreign);
  }
  for (const name of BUILT_IN_AGGREGATES.keys()) {
    const grants = aggregatedInto([name], clusterRoles).flatMap((rule) => grantsOf(rule, undefined));
    give(`ClusterRole ${name}`, grants, []);
  }
  return holdings;
}

function subjectName(subject: JsonObject, binding: KubeObject): string {
  const [kind, name = ''] = [stringAt(subject, 'kind'), stringAt(subject, 'name')];
  const namespace = stringAt(subject, 'namespace') ?? binding.metadata.namespace;
  if (kind === 'ServiceAccount') return `${kind} ${qualifiedName({ namespace, name })}`;
  return `${kind} ${name}`.replace(/^User system:serviceaccount:([^:]+):/, 'ServiceAccount $1/');
}

/** The subjects whose rights this one has as well. */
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

function rulesOf(role: KubeObject, clusterRoles: readonly KubeObject[], seen = new Set<KubeObject>()): JsonObject[] {
  if (seen.has(role)) return [];
  seen.add(role);
  const selectors = objectsAt(role, 'aggregationRule', 'clusterRoleSelectors');
  if (selectors.length === 0) return objectsAt(role, 'rules');
  return clusterRoles
    .filter((other) => selectors.some((selector) => selects(selector, other)))
    .flatMap((other) => rulesOf(other, clusterRoles, seen));
}

function selects(selector: JsonObject, role: KubeObject): boolean {
  const holds = (expression: JsonObject): boolean => {
    const label = labelOf(role, stringAt(expression, 'key') ?? '');
    const operator = stringAt(expression, 'operator') ?? '';
    const isFound =
      label !== undefined && (!operator.endsWith('In') || stringsAt(expression, 'values').includes(label));
    return isFound === (operator === 'In' || operator === 'Exists');
  };
  return (
    entriesOf(objectAt(selector, 'matchLabels')).every(([key, value]) => labelOf(role, key) === value) &&
    objectsAt(selector, 'matchExpressions').every(holds)
  );
}

function grantsOf(rule: JsonObject, namespace: string | undefined): Grant[] {
  const names = stringsAt(rule, 'resourceNames');
  const resources = stringsAt(rule, 'apiGroups').flatMap((group) =>
    stringsAt(rule, 'resources').flatMap((resource) =>
      (names.length > 0 ? names : [undefined]).map((name) => ({ namespace, group, resource, name })),
    ),
  );
  // A RoleBinding gives no URLs, whatever its ClusterRole lists.
  const urls = namespace === undefined ? stringsAt(rule, 'nonResourceURLs').map((resource) => ({ resource })) : [];
  return [...resources, ...urls].flatMap((target) => stringsAt(rule, 'verbs').map((verb) => ({ ...target, verb })));
}

/** Whether whoever holds `held` may do all that `wanted` allows. */
export function covers(held: Grant, wanted: Grant): boolean {
  if (held.verb !== '*' && held.verb !== wanted.verb) return false;
  if (held.group === undefined || wanted.group === undefined) {
    const isPrefix = held.resource.endsWith('*') && wanted.resource.startsWith(held.resource.slice(0, -1));
    return held.group === wanted.group && (isPrefix || held.resource === wanted.resource);
  }
  const isSameSubresource = held.resource.startsWith('*/') && wanted.resource.endsWith(held.resource.slice(1));
  return (
    (held.group === '*' || held.group === wanted.group) &&
    (held.resource === '*' || held.resource === wanted.resource || isSameSubresource) &&
    (held.name ?? wanted.name) === wanted.name &&
    (held.namespace ?? wanted.namespace) === wanted.namespace
  );
}
