/** The roles and other plain objects that OLM makes for a ClusterServiceVersion, with its names, labels and owners. */
import { sha256 } from '../../core/hash.ts';
import { canonicalJson, type Json, type JsonObject } from '../../core/json/json.ts';
import { anything, fields, list, listOf, mapping, number, text, texts } from '../../core/json/view.ts';
import { withDefault, withJson } from '../../core/json/view.ts';
import * as kinds from '../../core/kube/kinds.ts';
import { annotationOf, groupOf, labelsOf, type KubeObject, type Metadata } from '../../core/kube/object.ts';
import { unique } from '../../core/lists.ts';
import { CSV, OPERATOR_CONDITION } from './olm-stand-in-store.ts';

export const MANAGED = { 'olm.managed': 'true' };
export const COPIED_FROM = 'olm.copiedFrom';
export const LEVELS = {
  admin: ['*'],
  edit: ['create', 'update', 'patch', 'delete'],
  view: ['get', 'list', 'watch'],
};

const word = withDefault(text, '');
const port = withDefault(number, 443);
const apiView = fields({ name: word, group: word, version: word, deploymentName: word, containerPort: port });
const permissionsView = listOf(fields({ serviceAccountName: word, rules: list }));

export const csvView = fields({
  spec: fields({
    customresourcedefinitions: fields({ owned: listOf(apiView), required: listOf(apiView) }),
    apiservicedefinitions: fields({ owned: listOf(apiView) }),
    install: fields({
      spec: fields({
        deployments: listOf(fields({ name: word, label: mapping, spec: withDefault(mapping, {}) })),
        permissions: permissionsView,
        clusterPermissions: permissionsView,
      }),
    }),
    webhookdefinitions: listOf(
      withJson({
        type: word,
        generateName: word,
        deploymentName: word,
        containerPort: port,
        targetPort: anything,
        webhookPath: text,
        conversionCRDs: texts,
      }),
    ),
  }),
});

export const hashOf = (value: Json): string => sha256(canonicalJson(value)).slice(0, 16);

/** Empty for all namespaces. */
export const targetsOf = (csv: KubeObject): string[] =>
  (annotationOf(csv, 'olm.targetNamespaces') ?? '').split(',').filter(Boolean);

export const componentLabelsOf = (object: KubeObject): JsonObject =>
  Object.fromEntries(Object.entries(labelsOf(object)).filter(([key]) => key.startsWith('operators.coreos.com/')));

export const ownerLabelsOf = ({ kind, metadata }: KubeObject): JsonObject => ({
  'olm.owner': metadata.name,
  'olm.owner.kind': kind,
  'olm.owner.namespace': metadata.namespace,
});

export const ownedBy = ({ apiVersion, kind, metadata }: KubeObject): Json[] => [
  { apiVersion, kind, name: metadata.name, uid: metadata['uid'], controller: false, blockOwnerDeletion: false },
];

/** For an object beside its ClusterServiceVersion. Only some of those have the owner's labels too. */
export function beside(csv: KubeObject, name: string, labels: JsonObject = {}): Metadata {
  const all = { ...MANAGED, ...componentLabelsOf(csv), ...labels };
  return { name, namespace: csv.metadata.namespace, labels: all, ownerReferences: ownedBy(csv) };
}

/** For an object that cannot have the ClusterServiceVersion as its owner. */
export function elsewhere(csv: KubeObject, name: string, namespace?: string): Metadata {
  return { name, namespace, labels: { ...MANAGED, ...componentLabelsOf(csv), ...ownerLabelsOf(csv) } };
}

type Account = { readonly name: string; readonly namespace: string | undefined };

function binding(metadata: Metadata, role: kinds.Kind, name: string, account: Account): KubeObject {
  return {
    ...(metadata.namespace ? kinds.ROLE_BINDING : kinds.CLUSTER_ROLE_BINDING),
    metadata,
    roleRef: { apiGroup: groupOf(role), kind: role.kind, name },
    subjects: [{ kind: 'ServiceAccount', ...account }],
  };
}

function granted(metadata: Metadata, rules: readonly Json[], account: Account): KubeObject[] {
  const kind = metadata.namespace ? kinds.ROLE : kinds.CLUSTER_ROLE;
  return [{ ...kind, metadata, rules: [...rules] }, binding(metadata, kind, metadata.name, account)];
}

const accountOf = (csv: KubeObject, name: string): Account => ({ name, namespace: csv.metadata.namespace });
const roleName = (csv: KubeObject, ...about: Json[]): string =>
  `${csv.metadata.name}-${hashOf([csv.metadata.namespace ?? '', ...about])}`;

/** What an InstallPlan adds to a bundle's own objects. */
export function accountsAndRoles(csv: KubeObject): KubeObject[] {
  const { permissions, clusterPermissions } = csvView(csv).spec.install.spec;
  const accounts = unique([...permissions, ...clusterPermissions].map((entry) => entry.serviceAccountName));
  return [
    ...accounts.map((name) => ({ ...kinds.SERVICE_ACCOUNT, metadata: beside(csv, name) })),
    ...permissions.flatMap(({ serviceAccountName: name, rules }) =>
      granted(beside(csv, roleName(csv, name), ownerLabelsOf(csv)), rules, accountOf(csv, name)),
    ),
    ...clusterPermissions.flatMap(({ serviceAccountName: name, rules }) =>
      granted(elsewhere(csv, roleName(csv, name, 'cluster')), rules, accountOf(csv, name)),
    ),
  ];
}

/** Its namespaced permissions again: for the whole cluster, or beside each copy in a watched namespace. */
export function rolesInTargets(csv: KubeObject, copies: readonly KubeObject[]): KubeObject[] {
  const readsNamespaces = { apiGroups: [''], resources: ['namespaces'], verbs: LEVELS.view };
  return csvView(csv).spec.install.spec.permissions.flatMap(({ serviceAccountName, rules }) => {
    const [name, account] = [roleName(csv, serviceAccountName), accountOf(csv, serviceAccountName)];
    if (targetsOf(csv).length === 0) return granted(elsewhere(csv, name), [...rules, readsNamespaces], account);
    return copies.flatMap((copy) => {
      const labels = { ...ownerLabelsOf(copy), [COPIED_FROM]: csv.metadata.namespace };
      return granted(beside(copy, name, labels), rules, account);
    });
  });
}

/** What every Deployment with a webhook or an API may do. */
export function servingRoles(csv: KubeObject, service: string, serviceAccount: string): KubeObject[] {
  const [secret, account] = [`${service}-cert`, accountOf(csv, serviceAccount)];
  const rule = { apiGroups: [''], resources: ['secrets'], resourceNames: [secret], verbs: ['get'] };
  const reader = elsewhere(csv, `${service}-auth-reader`, 'kube-system');
  return [
    ...granted(beside(csv, secret), [rule], account),
    binding(elsewhere(csv, `${service}-system:auth-delegator`), kinds.CLUSTER_ROLE, 'system:auth-delegator', account),
    binding(reader, kinds.ROLE, 'extension-apiserver-authentication-reader', account),
  ];
}

export function conditionFor(csv: KubeObject): KubeObject {
  const { deployments, permissions, clusterPermissions } = csvView(csv).spec.install.spec;
  const serviceAccounts = unique([...permissions, ...clusterPermissions].map((entry) => entry.serviceAccountName));
  const spec = { deployments: deployments.map(({ name }) => name), serviceAccounts };
  return { ...OPERATOR_CONDITION, metadata: beside(csv, csv.metadata.name), spec };
}

export function conditionRoles(condition: KubeObject): KubeObject[] {
  const { name, namespace } = condition.metadata;
  const [account = 'default'] = fields({ spec: fields({ serviceAccounts: texts }) })(condition).spec.serviceAccounts;
  const rule = { apiGroups: [groupOf(CSV)], resources: ['operatorconditions'], resourceNames: [name] };
  return granted(beside(condition, name), [{ ...rule, verbs: ['get', 'update', 'patch'] }], {
    name: account,
    namespace,
  });
}

type ProvidedApi = {
  readonly owner: KubeObject;
  readonly prefix: string;
  readonly group: string;
  readonly resource: string;
};

/** Each names the CRD or APIService that owns its roles. */
export function providedApis(csv: KubeObject): ProvidedApi[] {
  const { customresourcedefinitions, apiservicedefinitions } = csvView(csv).spec;
  return [
    ...customresourcedefinitions.owned.map(({ name, version }) => {
      const [resource = '', ...group] = name.split('.');
      return {
        owner: { ...kinds.CRD, metadata: { name } },
        prefix: `${name}-${version}`,
        group: group.join('.'),
        resource,
      };
    }),
    ...apiservicedefinitions.owned.map(({ name, group, version }) => {
      const owner = { ...kinds.API_SERVICE, metadata: { name: `${version}.${group}` } };
      return { owner, prefix: `${name}-${version}`, group, resource: name };
    }),
  ];
}

const groupLabel = ({ prefix, group }: ProvidedApi, level: string): JsonObject => ({
  [`olm.opgroup.permissions/aggregate-to-${hashOf([prefix, group])}-${level}`]: 'true',
});

export function apiRoles(api: ProvidedApi, owner: KubeObject): KubeObject[] {
  const role = (suffix: string, level: string, rule: JsonObject): KubeObject => {
    const labels = {
      ...MANAGED,
      [`rbac.authorization.k8s.io/aggregate-to-${level}`]: 'true',
      ...groupLabel(api, level),
    };
    const metadata = { name: `${api.prefix}-${suffix}`, labels, ownerReferences: ownedBy(owner) };
    return { ...kinds.CLUSTER_ROLE, metadata, rules: [rule] };
  };
  const crd = { apiGroups: [groupOf(kinds.CRD)], resources: ['customresourcedefinitions'], verbs: ['get'] };
  return [
    ...Object.entries(LEVELS).map(([level, verbs]) =>
      role(level, level, { apiGroups: [api.group], resources: [api.resource], verbs }),
    ),
    ...(owner.kind === kinds.CRD.kind
      ? [role('crdview', 'view', { ...crd, resourceNames: [owner.metadata.name] })]
      : []),
  ];
}

/** They gather the roles of just those APIs that the group's ClusterServiceVersions provide now. */
export function groupRoles(group: KubeObject, csvs: readonly KubeObject[]): KubeObject[] {
  return Object.keys(LEVELS).map((level) => {
    const clusterRoleSelectors = csvs.flatMap(providedApis).map((api) => ({ matchLabels: groupLabel(api, level) }));
    const name = `olm.og.${group.metadata.name}.${level}-${hashOf(group.metadata.namespace ?? '')}`;
    return {
      ...kinds.CLUSTER_ROLE,
      metadata: { name, labels: { ...MANAGED, ...ownerLabelsOf(group) } },
      aggregationRule: clusterRoleSelectors.length > 0 ? { clusterRoleSelectors } : undefined,
    };
  });
}

export function copyOf(csv: KubeObject, namespace: string): KubeObject {
  const labels = { ...MANAGED, [COPIED_FROM]: csv.metadata.namespace };
  const annotations = { 'olm.operatorNamespace': csv.metadata.namespace };
  return { ...CSV, metadata: { name: csv.metadata.name, namespace, labels, annotations }, spec: csv['spec'] };
}
