import type { Inventory } from '../../core/generated/inventory.ts';
import { shortHash } from '../../core/hash.ts';
import * as permissions from '../../core/install/permissions.ts';
import { canonicalJson, withValue } from '../../core/json/json.ts';
import { CLUSTER_ROLE, CLUSTER_ROLE_BINDING, CRD, NAMESPACE, ROLE, ROLE_BINDING } from '../../core/kube/kinds.ts';
import { isTerminating, uidOf } from '../../core/kube/metadata.ts';
import { identityOf, isKind, refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { lacking, rolesFor, type Permission } from '../../core/kube/rbac.ts';
import { unique } from '../../core/lists.ts';
import { CONTENT_HASH, controllerName, INSTALLATION_LABEL, retainedRoleName } from '../../core/names.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { finalizedRefs, type Home } from '../model/records.ts';
import type { Records, RetainedRole, RoleDrift, Snapshot } from '../model/snapshot.ts';
import type { Retries } from '../model/step.ts';

/** Where Secrets may ask for our finalizer. */
export function finalizerNamespaces({ bundledPayload, trackedSecrets }: Records): (string | undefined)[] {
  return unique([bundledPayload.index.namespace, ...trackedSecrets.map((secret) => secret.namespace)]);
}

/**
 * install/ grants permissions by name, for its own payload alone. These are the controller's permissions over
 * everything else that it still has to read, repair or prune. They shrink as an update goes on.
 */
export function retainedPermissions(records: Records, pluralsOf: (of: Payload) => permissions.Plurals): Permission[] {
  const { inventory, revisions, bundledPayload, trackedSecrets } = records;
  const [plurals, finalized] = [pluralsOf(bundledPayload), finalizedRefs(inventory)];
  const others = [...revisions.values()].filter((payload) => payload !== bundledPayload);
  const mostParts = Math.max(1, ...inventory.revisions.map(({ parts }) => parts));
  // Before what is kept for now is pruned, its operator's resources are checked for finalizers and owners.
  const lingering = new Set(inventory.objects.filter((record) => record.provisional).map(({ operator }) => operator));
  const crds = inventory.objects.filter((record) => isKind(record, CRD) && lingering.has(record.operator));
  const needed = [
    ...crds.flatMap(permissions.permissionsToListResources),
    ...permissions.permissionsToRecord(bundledPayload.index, mostParts),
    ...others.flatMap((payload) => permissions.permissionsOver(payload, pluralsOf(payload))),
    ...inventory.objects.flatMap((record) => [
      ...permissions.permissionsToRead(record, plurals),
      ...permissions.permissionsToRemove(record, plurals, (records.wanted ?? bundledPayload).index),
    ]),
    ...permissions.permissionsToTrack(trackedSecrets),
    ...permissions.permissionsToAddFinalizers([...finalizerNamespaces(records), ...finalized.map((r) => r.namespace)]),
  ];
  return [
    ...lacking(needed, permissions.installedPermissions(bundledPayload)),
    // Granted again here, so that the finalizers can still be taken off while install/ is being deleted.
    ...permissions.permissionsToRemoveFinalizers(finalized),
    // A Role goes with its namespace, whose deletion would then wait for the finalizer for ever.
    ...permissions.permissionsToRemoveFinalizers(
      finalized
        .filter(({ namespace }) => namespace !== bundledPayload.index.namespace)
        .map((ref) => ({ ...ref, namespace: undefined })),
    ),
  ];
}

export const permissionsHash = (retained: readonly Permission[]): string => shortHash(canonicalJson([...retained]));

/** `owner` is the controller's ClusterRole. A Role has no owner, as it has to outlast install/ for a moment. */
export function retainedRoles(retained: readonly Permission[], home: Home, owner: KubeObject): RetainedRole[] {
  const hash = permissionsHash(retained);
  const metadata = {
    name: retainedRoleName(home.name),
    labels: { [INSTALLATION_LABEL]: home.name },
    annotations: { [CONTENT_HASH]: hash },
  };
  return rolesFor(retained, metadata, { name: controllerName(home.name), namespace: home.namespace }).map((object) => {
    const { namespace } = object.metadata;
    const owners = namespace === undefined ? [{ ...refOf(owner), uid: uidOf(owner) }] : undefined;
    return {
      object: withValue(object, ['metadata', 'ownerReferences'], owners),
      hash,
      permissions: retained.filter((permission) => permission.namespace === namespace),
    };
  });
}

/** Undefined stands for the cluster. */
export function namespacesIn({ objects }: Inventory): (string | undefined)[] {
  return unique([undefined, ...objects.map((record) => record.namespace)]);
}

export function retainedRoleRefs(installation: string, namespace: string | undefined): ObjectRef[] {
  const kinds = namespace === undefined ? [CLUSTER_ROLE_BINDING, CLUSTER_ROLE] : [ROLE_BINDING, ROLE];
  return kinds.map((kind) => ({ ...kind, namespace, name: retainedRoleName(installation) }));
}

/** The part of the drift that can be set right now. Reading needs it, so it goes before everything else. */
export function dueRoleDrift(snapshot: Snapshot, retries: Retries): RoleDrift {
  const { roleDrift, cluster, revisions, now } = snapshot;
  const isAbsent = (name: string): boolean => {
    const ref = { ...NAMESPACE, name };
    const isObserved = [...revisions.values()].some((payload) => layoutOf(payload).byIdentity.has(identityOf(ref)));
    return isObserved && !cluster.unreadable(ref) && (!cluster.get(ref) || isTerminating(cluster.get(ref)));
  };
  const isDue = ({ object, hash }: RetainedRole): boolean => {
    const [retry, { namespace }] = [retries.get(identityOf(refOf(object))), object.metadata];
    return (retry?.hash !== hash || now >= retry.retryAt) && (namespace === undefined || !isAbsent(namespace));
  };
  return { outdated: roleDrift.outdated.filter(isDue), unused: roleDrift.unused };
}

export const hasDrift = ({ outdated, unused }: RoleDrift): boolean => outdated.length + unused.length > 0;
