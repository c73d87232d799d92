import { fields, flag, mappings, text } from '../../core/json/view.ts';
import { groupBy, mapLimited } from '../../core/lists.ts';
import { lacking, resourcePermissionsOf, type Permission } from '../../core/kube/rbac.ts';
import type { Client } from './client.ts';

const API_VERSION = 'authorization.k8s.io/v1';

/** Beyond this many, asking about each would take long, and the rules have told the truth so far. */
const MOST_QUESTIONS = 200;

const reviewView = fields({ status: fields({ allowed: flag, resourceRules: mappings }) });

async function heldIn(client: Client, namespace: string): Promise<Permission[]> {
  const review = await client.create(
    { apiVersion: API_VERSION, kind: 'SelfSubjectRulesReview' },
    { spec: { namespace } },
  );
  return reviewView(review).status.resourceRules.flatMap((rule) => resourcePermissionsOf(rule));
}

export async function isAllowed(client: Client, permission: Permission): Promise<boolean> {
  const [resource, subresource] = permission.resource.split('/');
  const spec = { resourceAttributes: { ...permission, resource, subresource } };
  const review = await client.create({ apiVersion: API_VERSION, kind: 'SelfSubjectAccessReview' }, { spec });
  return reviewView(review).status.allowed === true;
}

/** One question for each namespace settles most. The rest is asked one by one, as not all authorizers list rules. */
export async function missingPermissions(client: Client, needed: readonly Permission[]): Promise<Permission[]> {
  if (await isAllowed(client, { verb: '*', group: '*', resource: '*' })) return [];
  const byNamespace = [...groupBy(needed, (permission) => permission.namespace)];
  // No namespace can have this name, so only cluster-wide rules are listed for it.
  const doubts = await mapLimited(byNamespace, 4, async ([namespace = '-', permissions]) =>
    lacking(permissions, await heldIn(client, namespace)),
  );
  let denied = 0;
  const missing = await mapLimited(doubts.flat(), 4, async (permission) => {
    if (denied < MOST_QUESTIONS && (await isAllowed(client, permission))) return [];
    denied++;
    return [permission];
  });
  return missing.flat();
}

const userView = fields({ status: fields({ userInfo: fields({ username: text }) }) });

export async function whoAmI(client: Client): Promise<string | undefined> {
  const review = await client.create({ apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' }, {});
  return userView(review).status.userInfo.username;
}
