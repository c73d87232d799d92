import { compareText, type JsonObject } from '../json/json.ts';
import { CLUSTER_ROLE, CLUSTER_ROLE_BINDING, ROLE, ROLE_BINDING } from './kinds.ts';
import { groupBy, unique } from '../lists.ts';
import { groupOf, type KubeObject, type Metadata } from './object.ts';

/** One verb on one resource. Without a namespace it holds in all of them, and without a name for every object. */
export type Permission = {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly namespace?: string;
  readonly name?: string;
};

export function covers(held: Permission, needed: Permission): boolean {
  const matches = (has: string, needs: string): boolean => has === '*' || has === needs;
  return (
    matches(held.resource, needed.resource) &&
    matches(held.verb, needed.verb) &&
    matches(held.group, needed.group) &&
    (held.namespace === undefined || held.namespace === needed.namespace) &&
    (held.name === undefined || held.name === needed.name)
  );
}

/** Those of `needed` that nothing in `held` covers, each once. */
export function lacking(needed: readonly Permission[], held: readonly Permission[]): Permission[] {
  const candidates = groupBy(held, ({ resource, name }) => `${resource} ${name ?? ''}`);
  const isHeld = (permission: Permission): boolean =>
    [permission.resource, '*'].some((resource) =>
      ['', permission.name ?? ''].some((name) =>
        candidates.get(`${resource} ${name}`)?.some((one) => covers(one, permission)),
      ),
    );
  return [...new Map(needed.map((permission) => [describePermission(permission), permission])).values()].filter(
    (permission) => !isHeld(permission),
  );
}

export function describePermission({ verb, group, resource, namespace, name }: Permission): string {
  const subject = [[resource, group].filter(Boolean).join('.'), name].filter(Boolean).join(' ');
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
