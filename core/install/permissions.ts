import { INSTALLATION_CRD } from './crds.ts';
import { fields, number, withDefault } from '../json/view.ts';
import * as kinds from '../kube/kinds.ts';
import type { Kind } from '../kube/kinds.ts';
import { groupBy, unique } from '../lists.ts';
import { controllerName, inventoryName, protectionName, retainedRoleName, revisionName } from '../names.ts';
import { REVISION_PART_BYTES, REVISION_SLOTS } from '../names.ts';
import { groupKindOf, groupOf, isKind, type ObjectRef } from '../kube/object.ts';
import { memoized } from '../memoized.ts';
import { objectOf } from '../payload/facts.ts';
import type { Payload } from '../payload/payload.ts';
import { isReplaceableKind, type Retention } from '../kube/retention.ts';
import { hasImmutableFields } from '../kube/immutable.ts';
import { addressesOf, dryRunRefOf } from '../kube/successor.ts';
import { isUsedByPods } from '../kube/usage.ts';
import { bindingView, type Permission } from '../kube/rbac.ts';
import { trackedSecretsIn } from '../payload/secret-use.ts';
import type { IndexedObject, PayloadIndex } from '../generated/index.ts';
import { splitCrdName } from '../crd/definition.ts';
import { servingSecrets } from '../payload/serving-secrets.ts';

/** Gives the resource name of a kind. */
export type Plurals = (kind: Kind) => string;

type Subject = Kind & { readonly namespace?: string; readonly name?: string };

const READ = ['get', 'list', 'watch'];
const WRITE = ['create', 'patch'];
const MOST_NAMED_PODS = 100;

/** What any operator may leave behind when it goes. */
const COMMON_KINDS = [kinds.DEPLOYMENT, kinds.SERVICE, kinds.SERVICE_ACCOUNT, kinds.CONFIG_MAP];
const CERTIFICATE_KINDS = [kinds.CERTIFICATE, kinds.ISSUER];

function may(verbs: readonly string[], subject: Subject, resource = kinds.conventionalResource(subject)): Permission[] {
  const { namespace, name } = subject;
  return verbs.map((verb) => ({ verb, group: groupOf(subject), resource, namespace, name }));
}

/** Each of these is watched alone, so that the controller may read no other object of the kind. */
export function isWatchedByName(kind: Kind): boolean {
  return isKind(kind, kinds.SECRET) || !(kinds.isBuiltIn(kind) || isKind(kind, ...CERTIFICATE_KINDS));
}

export const pluralsIn = memoized(({ index }: Payload): Plurals => {
  const defined = new Map<string, string>(
    index.objects.flatMap(({ defines, name }) => {
      const { plural, group } = splitCrdName(name);
      return defines === undefined ? [] : [[`${defines}.${group}`, plural] as const];
    }),
  );
  return (kind) => defined.get(groupKindOf(kind)) ?? kinds.conventionalResource(kind);
});

export function permissionsToRead(ref: ObjectRef, plurals: Plurals): Permission[] {
  const everyOne = { ...ref, name: undefined };
  return [
    ...may(['get'], ref, plurals(ref)),
    ...may(['list', 'watch'], isWatchedByName(ref) ? ref : everyOne, plurals(ref)),
    // A Pod says why a rollout is stuck, and an endpoint that a webhook can be called.
    ...(kinds.isWorkload(ref) ? [kinds.POD, kinds.ENDPOINT_SLICE] : []).flatMap((kind) =>
      may(['list', 'watch'], { ...kind, namespace: ref.namespace }),
    ),
  ];
}

export function permissionsToWrite(entry: IndexedObject, payload: Payload, plurals: Plurals): Permission[] {
  const own = may(isKind(entry, ...kinds.ROLES) ? [...WRITE, 'escalate'] : WRITE, entry, plurals(entry));
  if (!isKind(entry, ...kinds.BINDINGS)) return own;
  const { kind, name } = bindingView(objectOf(entry, payload)).roleRef;
  return [...own, ...may(['bind'], { apiVersion: entry.apiVersion, kind, namespace: entry.namespace, name })];
}

const permissionsToSeePods = (namespace: string): Permission[] => may(['list', 'watch'], { ...kinds.POD, namespace });

/** What a Pod still uses is not removed. */
export function permissionsToRemove(ref: ObjectRef, plurals: Plurals, retention: Retention): Permission[] {
  if (!isReplaceableKind(ref, retention)) return [];
  const users = isUsedByPods(ref) && ref.namespace !== undefined ? permissionsToSeePods(ref.namespace) : [];
  return [...may(['delete'], ref, plurals(ref)), ...users];
}

/** An object is deleted for an immutable field only after a dry run of its successor. */
function permissionsToRecreate(entry: IndexedObject, payload: Payload, plurals: Plurals): Permission[] {
  if (!hasImmutableFields(entry) || !isReplaceableKind(entry, payload.index)) return [];
  const addresses = isKind(entry, kinds.SERVICE) ? addressesOf(objectOf(entry, payload)) : [];
  return [...may(WRITE, dryRunRefOf(entry), plurals(entry)), ...addresses.flatMap((ref) => may(['get'], ref))];
}

const ordinalsView = fields({
  spec: fields({ replicas: withDefault(number, 1), ordinals: fields({ start: withDefault(number, 0) }) }),
});

/** A StatefulSet does not replace a Pod that is broken. Its Pods' names are known in advance. */
function permissionsToUnblock(set: IndexedObject, payload: Payload): Permission[] {
  const { replicas, ordinals } = ordinalsView(objectOf(set, payload)).spec;
  const names = Array.from(
    { length: Math.min(replicas, MOST_NAMED_PODS) },
    (_item, n) => `${set.name}-${ordinals.start + n}`,
  );
  return names.flatMap((name) => may(['delete'], { ...kinds.POD, namespace: set.namespace, name }));
}

export function permissionsToListResources(crd: ObjectRef): Permission[] {
  const { plural: resource, group } = splitCrdName(crd.name);
  return [{ verb: 'list', group, resource }];
}

/** Only an Event says why one of these has no Pod. */
function permissionsToExplain(ref: ObjectRef): Permission[] {
  const isSilent = isKind(ref, kinds.STATEFUL_SET, kinds.DAEMON_SET, kinds.JOB);
  return isSilent ? may(['list'], { ...kinds.EVENT, namespace: ref.namespace }) : [];
}

/** Stored resources are read before their CRD changes, and rewritten when their storage version goes. */
function permissionsToMigrate(crd: IndexedObject): Permission[] {
  const { plural: resource, group } = splitCrdName(crd.name);
  return [
    ...[...READ, 'patch'].map((verb) => ({ verb, group, resource })),
    ...may(['patch'], crd, 'customresourcedefinitions/status'),
  ];
}

const issuedByRequest = memoized((payload: Payload) => groupBy(servingSecrets(payload), ({ request }) => request));

/** A serving certificate is compared with the CA bundles, and one that another provider has left is deleted. */
function permissionsOverIssued(entry: IndexedObject, payload: Payload): Permission[] {
  const issued = issuedByRequest(payload).get(entry) ?? [];
  return issued.flatMap(({ ref }) => may([...READ, 'delete'], ref));
}

export function permissionsOver(payload: Payload, plurals: Plurals = pluralsIn(payload)): Permission[] {
  const entries = payload.index.objects.filter((entry) => !entry.preinstalled);
  const overEntries = entries.flatMap((entry) => [
    ...permissionsToRead(entry, plurals),
    ...permissionsToExplain(entry),
    // Only its Pod says why a hook has failed.
    ...(entry.hook && isKind(entry, kinds.JOB) && entry.namespace ? permissionsToSeePods(entry.namespace) : []),
    ...permissionsToWrite(entry, payload, plurals),
    ...permissionsToRemove(entry, plurals, payload.index),
    ...permissionsToRecreate(entry, payload, plurals),
    ...permissionsOverIssued(entry, payload),
    ...(isKind(entry, kinds.CRD) ? permissionsToMigrate(entry) : []),
    ...(isKind(entry, kinds.STATEFUL_SET) ? permissionsToUnblock(entry, payload) : []),
  ]);
  const overRetired = (payload.index.retire ?? []).flatMap((ref) => [
    ...permissionsToRead(ref, plurals),
    ...permissionsToRemove(ref, plurals, payload.index),
  ]);
  return [...overEntries, ...overRetired];
}

export function permissionsToTrack(secrets: readonly ObjectRef[]): Permission[] {
  return secrets.flatMap((secret) => may(READ, secret));
}

/** A Secret with our finalizer is found by its label, and RBAC cannot limit by label. */
export function permissionsToAddFinalizers(namespaces: readonly (string | undefined)[]): Permission[] {
  return unique(namespaces).flatMap((namespace) => may([...READ, 'patch'], { ...kinds.SECRET, namespace }));
}

export function permissionsToRemoveFinalizers(secrets: readonly ObjectRef[]): Permission[] {
  return secrets.flatMap((secret) => may(['get', 'patch'], secret));
}

/** Rounded up to a power of two, so that the role seldom changes as the payload grows. */
export function mostRevisionParts({ index, files }: Payload): number {
  const bytes = index.objects.reduce((sum, { file }) => sum + (files.get(file)?.length ?? 0), 0);
  return 2 ** Math.ceil(Math.log2(Math.max(1, bytes / REVISION_PART_BYTES)));
}

export function permissionsToRecord({ name: installation, namespace }: PayloadIndex, parts: number): Permission[] {
  const revisions = Array.from({ length: REVISION_SLOTS * parts }, (_item, n) =>
    revisionName(installation, Math.floor(n / parts), n % parts),
  );
  return [inventoryName(installation), ...revisions].flatMap((name) =>
    may(['get', ...WRITE, 'delete'], { ...kinds.SECRET, namespace, name }),
  );
}

function permissionsToRun({ name, namespace }: PayloadIndex): Permission[] {
  return [
    ...may([...READ, 'patch'], { ...kinds.INSTALLATION, name }),
    ...may(['patch'], { ...kinds.INSTALLATION, name }, 'installations/status'),
    ...may(['get'], INSTALLATION_CRD),
    ...may(['list', 'watch', 'patch'], kinds.ROLLOUT),
    ...may(['patch'], kinds.ROLLOUT, 'rollouts/status'),
    ...may(['get', 'create', 'update'], { ...kinds.LEASE, namespace, name: controllerName(name) }),
    ...may(WRITE, kinds.EVENT),
  ];
}

/** With these the controller keeps its permissions over what earlier payloads installed, by name, until that is pruned. */
function permissionsToRetain({ name }: PayloadIndex): Permission[] {
  const verbs = ['get', ...WRITE, 'delete'];
  return [
    ...kinds.ROLES.flatMap((kind) => may([...verbs, 'escalate', 'bind'], { ...kind, name: retainedRoleName(name) })),
    ...kinds.BINDINGS.flatMap((kind) => may(verbs, { ...kind, name: retainedRoleName(name) })),
    ...may(['get'], { ...kinds.CLUSTER_ROLE, name: controllerName(name) }),
  ];
}

/** A controller that may not write RBAC cannot know in advance the names that it will have to prune. */
export function permissionsToPruneUnnamed({ index }: Payload): Permission[] {
  const namespaces = unique([index.namespace, ...index.operators.map((operator) => operator.namespace)]);
  const subjects = [
    ...namespaces.flatMap((namespace) =>
      [...COMMON_KINDS, ...CERTIFICATE_KINDS].map((kind) => ({ ...kind, namespace })),
    ),
    ...kinds.WEBHOOK_CONFIGURATIONS,
    kinds.API_SERVICE,
  ];
  return [
    ...subjects.flatMap((subject) => may([...READ, 'delete'], subject)),
    ...namespaces.flatMap(permissionsToSeePods),
    ...(index.protect === false ? [kinds.ADMISSION_POLICY, kinds.ADMISSION_POLICY_BINDING] : []).flatMap((kind) => [
      ...may(READ, kind),
      ...may(['delete'], { ...kind, name: protectionName(index.name) }),
    ]),
  ];
}

/** The namespaces that install/ creates, and so can put a Role in. */
export function installedNamespaces({ index }: Payload): string[] {
  const isDefined = (name: string): boolean =>
    index.objects.some((entry) => isKind(entry, kinds.NAMESPACE) && entry.name === name);
  const operators = index.controller?.rbac === 'preinstalled' ? index.operators : [];
  return unique([index.namespace, ...operators.map((operator) => operator.namespace).filter(isDefined)]);
}

/** Everything that install/ grants the controller. */
export const installedPermissions = memoized((payload: Payload): Permission[] => {
  const { index } = payload;
  const [secrets, namespaces] = [trackedSecretsIn(payload), installedNamespaces(payload)];
  const withFinalizers = secrets.map((secret) => secret.namespace).filter((name) => namespaces.includes(name ?? ''));
  return [
    ...permissionsToRun(index),
    ...permissionsToRecord(index, mostRevisionParts(payload)),
    ...permissionsOver(payload),
    ...permissionsToTrack(secrets),
    ...permissionsToAddFinalizers([index.namespace, ...withFinalizers]),
    ...(index.controller?.rbac === 'preinstalled' ? permissionsToPruneUnnamed(payload) : permissionsToRetain(index)),
  ].map((permission) =>
    namespaces.includes(permission.namespace ?? '') ? permission : { ...permission, namespace: undefined },
  );
});
