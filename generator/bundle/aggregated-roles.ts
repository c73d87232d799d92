import { splitCrdName } from '../../core/crd/definition.ts';
import { CLUSTER_ROLE, CRD } from '../../core/kube/kinds.ts';
import { groupOf, type KubeObject } from '../../core/kube/object.ts';
import { rulesFor, type Permission } from '../../core/kube/rbac.ts';
import type { Bundle } from './bundle.ts';

/** Kubernetes itself adds `view` to `edit`, and `edit` to `admin`. */
const VERBS = {
  admin: ['*'],
  edit: ['create', 'update', 'patch', 'delete'],
  view: ['get', 'list', 'watch'],
};

/** Lets whoever has Kubernetes' role `admin`, `edit` or `view` use the kinds that the bundle owns. */
export function aggregatedRoles({ csv: { spec }, operator, settings }: Bundle): KubeObject[] {
  const crds = spec.customresourcedefinitions.owned.flatMap(({ name }) => name || []);
  const resources = [
    ...crds.map(splitCrdName),
    ...spec.apiservicedefinitions.owned.flatMap(({ name, group }) => (name && group ? { plural: name, group } : [])),
  ];
  if (!settings.aggregatedRoles || resources.length === 0) return [];
  const readCrds = crds.map((name): Permission => ({
    verb: 'get',
    group: groupOf(CRD),
    resource: 'customresourcedefinitions',
    name,
  }));
  return Object.entries(VERBS).map(([role, verbs]) => {
    const use = resources.flatMap(({ group, plural }) => verbs.map((verb) => ({ verb, group, resource: plural })));
    const labels = { [`${groupOf(CLUSTER_ROLE)}/aggregate-to-${role}`]: 'true' };
    const rules = rulesFor(role === 'view' ? [...use, ...readCrds] : use);
    return { ...CLUSTER_ROLE, metadata: { name: `${operator}-owned-kinds-${role}`, labels }, rules };
  });
}
