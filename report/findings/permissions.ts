import { compareText } from '../../core/json/json.ts';
import { BINDINGS, ROLES } from '../../core/kube/kinds.ts';
import { groupBy, unique } from '../../core/lists.ts';
import { isKind } from '../../core/kube/object.ts';
import type { PermissionChange, Right as ReportedPermission } from '../../core/generated/report.ts';
import { covers, type AnyPermission, type Permission } from '../../core/kube/rbac.ts';
import type { Entry, Snapshot } from '../input/snapshot.ts';
import { differingPairs, type Comparison } from './comparison.ts';
import { accessBySubject, groupsOf, type Access } from './access.ts';

type Side = ReadonlyMap<string, Access>;

const isRbac = (entry: Entry): boolean => isKind(entry, ...ROLES, ...BINDINGS);

/** Compares what each subject may do, so renaming, splitting or reordering roles changes nothing. */
export function permissionChanges(comparison: Comparison): PermissionChange[] {
  const differing = [...differingPairs(comparison).map(({ after }) => after), ...comparison.removed];
  if (!differing.some(isRbac)) return [];
  const sideOf = ({ entries }: Snapshot): Side => accessBySubject(entries.filter(isRbac).map(({ object }) => object()));
  const [before, after] = [sideOf(comparison.base), sideOf(comparison.head)];
  return unique([...before.keys(), ...after.keys()])
    .toSorted(compareText)
    .map((subject): PermissionChange => {
      const [gained, lost] = [beyond(subject, after, before), beyond(subject, before, after)];
      return {
        subject,
        gained: joinVerbs(gained.permissions, concernOf),
        lost: joinVerbs(lost.permissions, () => undefined),
        rolesGained: roleNames(gained),
        rolesLost: roleNames(lost),
      };
    })
    .filter((change) => [change.gained, change.lost, change.rolesGained, change.rolesLost].flat().length > 0);
}

/** What a subject holds on one side that nothing on the other side gives it. */
function beyond(subject: string, side: Side, other: Side): Access {
  const { permissions = [], roles = [] } = side.get(subject) ?? {};
  const held = [subject, ...groupsOf(subject)].flatMap((name) => other.get(name) ?? []);
  const [heldPermissions, heldRoles] = [held.flatMap((one) => one.permissions), held.flatMap((one) => one.roles)];
  const extra = permissions.filter((permission) => !heldPermissions.some((one) => covers(one, permission)));
  return {
    permissions: extra.filter(
      (permission) => !extra.some((wider) => covers(wider, permission) && !covers(permission, wider)),
    ),
    roles: roles.filter(
      ({ role, namespace }) =>
        !heldRoles.some((one) => one.role === role && (one.namespace ?? namespace) === namespace),
    ),
  };
}

function roleNames({ roles }: Access): string[] {
  return unique(roles.map(({ role, namespace }) => (namespace ? `${role} in ${namespace}` : role))).toSorted();
}

const SENSITIVE_VERBS = ['escalate', 'bind', 'impersonate'];
/** Each lets its holder run code or act as another account. */
const SENSITIVE_SUBRESOURCES = [
  'pods/exec',
  'pods/attach',
  'pods/ephemeralcontainers',
  'nodes/proxy',
  'serviceaccounts/token',
];

const WRITES = ['create', 'update', 'patch'];

/** Of OpenShift's constraints, only these keep a Pod from root and from the host. */
const SAFE_CONSTRAINTS = /^(restricted|nonroot)/;

/** Each names a concern, or gives false. The first that applies is reported. */
const CONCERNS: readonly ((permission: Permission) => string | false)[] = [
  ({ verb, group, resource }) => (verb === '*' || group === '*' || resource.includes('*')) && 'wildcard',
  ({ verb }) => SENSITIVE_VERBS.includes(verb) && verb,
  ({ verb, resource }) => resource === 'clusterrolebindings' && WRITES.includes(verb) && 'cluster role bindings',
  ({ verb, resource }) => resource.endsWith('webhookconfigurations') && WRITES.includes(verb) && 'admission webhooks',
  ({ verb, resource, name = '' }) =>
    resource === 'securitycontextconstraints' && verb === 'use' && !SAFE_CONSTRAINTS.test(name) && 'privileged Pods',
  ({ group, resource }) => group === '' && resource === 'secrets' && 'Secrets',
  ({ group, resource }) => group === '' && SENSITIVE_SUBRESOURCES.includes(resource) && resource,
];

function concernOf(permission: AnyPermission): string | undefined {
  if ('url' in permission) return permission.verb === '*' || permission.url.includes('*') ? 'wildcard' : undefined;
  return CONCERNS.map((concern) => concern(permission)).find((concern) => concern !== false);
}

/** The resource is written as kubectl takes it: `deployments.apps/scale`. */
function targetOf(permission: AnyPermission): Pick<ReportedPermission, 'namespace' | 'resource' | 'name'> {
  if ('url' in permission) return { resource: permission.url };
  const { namespace, group, resource, name } = permission;
  return { namespace, resource: group ? resource.replace(/\/|$/, (slash) => `.${group}${slash}`) : resource, name };
}

/** Joins the verbs of each resource. Permissions with a concern come first. */
function joinVerbs(permissions: readonly AnyPermission[], concern: typeof concernOf): ReportedPermission[] {
  const keyOf = (permission: AnyPermission): string => {
    const { namespace, resource, name } = targetOf(permission);
    return [concern(permission) ? 0 : 1, namespace, resource, name, concern(permission)].join(' ');
  };
  return [...groupBy(permissions, keyOf)]
    .toSorted(([a], [b]) => compareText(a, b))
    .flatMap(([, same]) =>
      same.slice(0, 1).map((first) => ({
        ...targetOf(first),
        verbs: unique(same.map(({ verb }) => verb)).toSorted(),
        concern: concern(first),
      })),
    );
}
