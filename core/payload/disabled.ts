/** What a payload still needs of the operators that are off. */
import { splitCrdName } from '../crd/definition.ts';
import type { IndexedObject, PayloadIndex } from '../generated/index.ts';
import { CRD, NAMESPACE, ROLES } from '../kube/kinds.ts';
import { groupOf, isKind } from '../kube/object.ts';
import { policyRuleView, roleView } from '../kube/rbac.ts';
import { groupBy } from '../lists.ts';
import { memoized } from '../memoized.ts';
import { objectOf } from './facts.ts';
import type { Payload } from './payload.ts';

/** Tells whether an operator is on. Objects of the payload as a whole have no operator. */
export type IsOn = (operator: string | undefined) => boolean;

export function isOnByDefault({ operators }: PayloadIndex, operator: string | undefined): boolean {
  return operators.find(({ name }) => name === operator)?.enabled !== false;
}

export const hasOperatorOn = ({ operator, sharedWith = [] }: IndexedObject, isOn: IsOn): boolean =>
  isOn(operator) || sharedWith.some(isOn);

/** By API group, the objects that are of one of its kinds, or that grant access to it by name. */
const usersIn = memoized((payload: Payload): ReadonlyMap<string, readonly IndexedObject[]> => {
  const users = new Map<string, IndexedObject[]>();
  for (const entry of payload.index.objects) {
    const rules = isKind(entry, ...ROLES) ? roleView(objectOf(entry, payload)).rules : [];
    for (const group of new Set([groupOf(entry), ...rules.flatMap((rule) => policyRuleView(rule).apiGroups)])) {
      users
        .set(group, users.get(group) ?? [])
        .get(group)
        ?.push(entry);
    }
  }
  return users;
});

const operatorsObjectsIn = memoized(({ index }: Payload) =>
  groupBy(
    index.objects.filter(({ operator }) => operator !== undefined),
    ({ namespace }) => namespace,
  ),
);

/** Operators watch each other's kinds, and do not start without them. So a CRD may be needed though its own is off. */
export function isNeeded(entry: IndexedObject, payload: Payload, isOn: IsOn): boolean {
  const isUsedBy = (users: readonly IndexedObject[]): boolean => users.some((user) => hasOperatorOn(user, isOn));
  if (isKind(entry, NAMESPACE)) {
    const within = operatorsObjectsIn(payload).get(entry.name) ?? [];
    return entry.name === payload.index.namespace || within.length === 0 || isUsedBy(within);
  }
  if (hasOperatorOn(entry, isOn)) return true;
  return isKind(entry, CRD) && isUsedBy(usersIn(payload).get(splitCrdName(entry.name).group) ?? []);
}
