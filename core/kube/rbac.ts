import { compareText, type Json, type JsonObject } from '../json/json.ts';
import { CLUSTER_ROLE, CLUSTER_ROLE_BINDING, ROLE, ROLE_BINDING } from './kinds.ts';
import { groupBy, unique, uniqueBy } from '../lists.ts';
import { groupOf, type KubeObject, type Metadata } from './object.ts';
import { fields, listOf, mappings, optional, text, texts, withDefault, withJson, type Viewed } from '../json/view.ts';

/** One verb on one resource. Without a namespace it holds in all of them, and without a name for every object. */
export type Permission = {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly namespace?: string;
  readonly name?: string;
};

/** One verb on a path of the API server, such as /metrics. */
export type NonResourcePermission = { readonly verb: string; readonly url: string };

export type AnyPermission = Permission | NonResourcePermission;

export const policyRuleView = fields({
  verbs: texts,
  apiGroups: texts,
  resources: texts,
  resourceNames: texts,
  nonResourceURLs: texts,
});

export const roleView = fields({
  rules: mappings,
  aggregationRule: optional(fields({ clusterRoleSelectors: mappings })),
});

const subjectView = withJson({ kind: text, name: withDefault(text, ''), namespace: text });

export const bindingView = fields({
  roleRef: fields({ kind: withDefault(text, ''), name: withDefault(text, '') }),
  subjects: listOf(subjectView),
});

export type SubjectView = Viewed<typeof subjectView>;

/** What a rule allows on resources, when it is bound in `namespace` or, without one, in the whole cluster. */
export function resourcePermissionsOf(rule: Json, namespace?: string): Permission[] {
  const { verbs, apiGroups, resources, resourceNames } = policyRuleView(rule);
  const names = resourceNames.length > 0 ? resourceNames : [undefined];
  return apiGroups.flatMap((group) =>
    resources.flatMap((resource) =>
      names.flatMap((name) => verbs.map((verb) => ({ verb, group, resource, namespace, name }))),
    ),
  );
}

/** All that a rule allows. A RoleBinding gives no URLs, whatever its ClusterRole lists. */
export function permissionsOf(rule: Json, namespace?: string): AnyPermission[] {
  const { verbs, nonResourceURLs } = policyRuleView(rule);
  const urls = namespace === undefined ? nonResourceURLs : [];
  return [...resourcePermissionsOf(rule, namespace), ...urls.flatMap((url) => verbs.map((verb) => ({ verb, url })))];
}

/** What a rule may list to allow a resource. A star stands for all, or for the parent of a subresource. */
function resourcesCovering(resource: string): string[] {
  const slash = resource.indexOf('/');
  return slash < 0 ? [resource, '*'] : [resource, '*', `*${resource.slice(slash)}`];
}

const coversUrl = (held: string, needed: string): boolean =>
  held === needed || (held.endsWith('*') && needed.startsWith(held.replace(/\*+$/, '')));

function coversResource(held: Permission, needed: Permission): boolean {
  return (
    (held.group === '*' || held.group === needed.group) &&
    (held.namespace === undefined || held.namespace === needed.namespace) &&
    // In resourceNames, a star is a name like any other.
    (held.name === undefined || held.name === needed.name) &&
    resourcesCovering(needed.resource).includes(held.resource)
  );
}

/** Whether whoever holds `held` may do all that `needed` allows. */
export function covers(held: AnyPermission, needed: AnyPermission): boolean {
  if (held.verb !== '*' && held.verb !== needed.verb) return false;
  if ('url' in held) return 'url' in needed && coversUrl(held.url, needed.url);
  return !('url' in needed) && coversResource(held, needed);
}

/** Those of `needed` that nothing in `held` covers, each once. */
export function lacking(needed: readonly Permission[], held: readonly Permission[]): Permission[] {
  // Only a few permissions differ in nothing but verb and group, however large the payload is.
  const candidates = groupBy(
    uniqueBy(held, describePermission),
    ({ resource, namespace = '', name = '' }) => `${resource} ${namespace} ${name}`,
  );
  const isHeld = (permission: Permission): boolean =>
    resourcesCovering(permission.resource).some((resource) =>
      unique(['', permission.namespace ?? '']).some((namespace) =>
        unique(['', permission.name ?? '']).some((name) =>
          candidates.get(`${resource} ${namespace} ${name}`)?.some((one) => covers(one, permission)),
        ),
      ),
    );
  return uniqueBy(needed, describePermission).filter((permission) => !isHeld(permission));
}

export function describePermission({ verb, group, resource, namespace, name }: Permission): string {
  const subject = `${resource}${group && `.${group}`}${name ? ` ${name}` : ''}`;
  return `${verb} ${subject}${namespace === undefined ? '' : ` in ${namespace}`}`;
}

const sorted = (items: readonly string[]): string[] => unique(items).toSorted(compareText);

/** The shortest readable rules that grant exactly these permissions. */
export function rulesFor(permissions: readonly Permission[]): JsonObject[] {
  const unnamed = permissions
    .filter((permission) => permission.name === undefined)
    .map((permission) => ({ ...permission, namespace: undefined }));
  const needed = [
    ...unnamed,
    ...lacking(
      permissions.filter((permission) => permission.name !== undefined),
      unnamed,
    ),
  ];
  const objects = [
    ...groupBy(needed, ({ group, resource, name }) => `${group}/${resource}/${name ?? ''}`).values(),
  ].map((same) => ({ ...same[0], verbs: sorted(same.map((permission) => permission.verb)) }));
  const alike = groupBy(objects, ({ group, resource, name, verbs }) =>
    [group, name === undefined ? '' : resource, ...verbs].join(' '),
  );
  return [...alike]
    .toSorted(([a], [b]) => compareText(a, b))
    .map(([, same]) => {
      const names = sorted(same.flatMap(({ name }) => name ?? []));
      return {
        apiGroups: sorted(same.flatMap(({ group }) => group ?? [])),
        resources: sorted(same.flatMap(({ resource }) => resource ?? [])),
        resourceNames: names.length > 0 ? names : undefined,
        verbs: sorted(same.flatMap(({ verbs }) => verbs)),
      };
    });
}

export type Account = { readonly name: string; readonly namespace: string };

/** A role and its binding for each namespace that the permissions name, and one pair for the cluster. */
export function rolesFor(permissions: readonly Permission[], metadata: Metadata, account: Account): KubeObject[] {
  return [...groupBy(permissions, (permission) => permission.namespace)].flatMap(([namespace, held]) => {
    const [role, binding] = namespace === undefined ? [CLUSTER_ROLE, CLUSTER_ROLE_BINDING] : [ROLE, ROLE_BINDING];
    const common = { metadata: { ...metadata, namespace } };
    return [
      { ...role, ...common, rules: rulesFor(held) },
      {
        ...binding,
        ...common,
        roleRef: { apiGroup: groupOf(role), kind: role.kind, name: metadata.name },
        subjects: [{ kind: 'ServiceAccount', ...account }],
      },
    ];
  });
}
