import { compareText } from '../../core/json/json.ts';
import { BINDINGS, ROLES } from '../../core/kube/kinds.ts';
import { groupBy, unique } from '../../core/lists.ts';
import { isKind } from '../../core/kube/object.ts';
import type { PermissionChange, Right } from '../../core/generated/report.ts';
import type { Entry, Snapshot } from '../input/snapshot.ts';
import { differingPairs, type Comparison } from './comparison.ts';
import { covers, groupsOf, holdingsBySubject, type Grant, type Holdings } from './grants.ts';

type Side = ReadonlyMap<string, Holdings>;

const isRbac = (entry: Entry): boolean => isKind(entry, ...ROLES, ...BINDINGS);

/** Compares what each subject may do, so renaming, splitting or reordering roles changes nothing. */
export function permissionChanges(comparison: Comparison): PermissionChange[] {
  const differing = [...differingPairs(comparison).map(({ after }) => after), ...comparison.removed];
  if (!differing.some(isRbac)) return [];
  const sideOf = ({ entries }: Snapshot): Side =>
    holdingsBySubject(entries.filter(isRbac).map(({ object }) => object()));
  const [before, after] = [sideOf(comparison.base), sideOf(comparison.head)];
  return unique([...before.keys(), ...after.keys()])
    .toSorted(compareText)
    .map((subject): PermissionChange => {
      const [gained, lost] = [beyond(subject, after, before), beyond(subject, before, after)];
      return {
        subject,
        gained: rightsOf(gained.grants, concernOf),
        lost: rightsOf(lost.grants, () => undefined),
        rolesGained: roleNames(gained),
        rolesLost: roleNames(lost),
      };
    })
    .filter((change) => [change.gained, change.lost, change.rolesGained, change.rolesLost].flat().length > 0);
}

/** What a subject holds on one side that nothing on the other side gives it. */
function beyond(subject: string, side: Side, other: Side): Holdings {
  const { grants = [], roles = [] } = side.get(subject) ?? {};
  const held = [subject, ...groupsOf(subject)].flatMap((name) => other.get(name) ?? []);
  const [heldGrants, heldRoles] = [held.flatMap((one) => one.grants), held.flatMap((one) => one.roles)];
  const extra = grants.filter((grant) => !heldGrants.some((one) => covers(one, grant)));
  return {
    grants: extra.filter((grant) => !extra.some((wider) => covers(wider, grant) && !covers(grant, wider))),
    roles: roles.filter(
      ({ role, namespace }) =>
        !heldRoles.some((one) => one.role === role && (one.namespace ?? namespace) === namespace),
    ),
  };
}

function roleNames({ roles }: Holdings): string[] {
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

function concernOf({ group, resource, name = '', verb }: Grant): string | undefined {
  if (verb === '*' || group === '*' || resource.includes('*')) return 'wildcard';
  if (SENSITIVE_VERBS.includes(verb)) return verb;
  if (resource === 'clusterrolebindings' && WRITES.includes(verb)) return 'cluster role bindings';
  if (resource.endsWith('webhookconfigurations') && WRITES.includes(verb)) return 'admission webhooks';
  // Of OpenShift's constraints, only these keep a Pod from root and from the host.
  if (resource === 'securitycontextconstraints' && verb === 'use' && !/^(restricted|nonroot)/.test(name))
    return 'privileged Pods';
  if (group !== '') return undefined;
  return resource === 'secrets' ? 'Secrets' : SENSITIVE_SUBRESOURCES.find((one) => one === resource);
}

/** As kubectl takes it: `deployments.apps/scale`. */
function resourceName({ group, resource }: Grant): string {
  return group ? resource.replace(/\/|$/, (slash) => `.${group}${slash}`) : resource;
}

/** Joins the verbs of each resource. Rights with a concern come first. */
function rightsOf(grants: readonly Grant[], concern: (grant: Grant) => string | undefined): Right[] {
  const keyOf = (grant: Grant): string =>
    [concern(grant) ? 0 : 1, grant.namespace, resourceName(grant), grant.name, concern(grant)].join(' ');
  return [...groupBy(grants, keyOf)]
    .toSorted(([a], [b]) => compareText(a, b))
    .flatMap(([, same]) =>
      same.slice(0, 1).map((first) => ({
        namespace: first.namespace,
        resource: resourceName(first),
        name: first.name,
        verbs: unique(same.map(({ verb }) => verb)).toSorted(),
        concern: concern(first),
      })),
    );
}
