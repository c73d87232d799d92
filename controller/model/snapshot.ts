import type { Inventory } from '../../core/generated/inventory.ts';
import type { Kind } from '../../core/kube/kinds.ts';
import type { KubeObject, ObjectRef } from '../../core/kube/object.ts';
import type { Permission } from '../../core/kube/rbac.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { TrackedSecret } from '../../core/payload/secret-use.ts';
import type { Installation, Rollout } from './installation.ts';
import type { Hold } from './plan.ts';

/** The objects as they were just seen. Kinds whose content does not bear on readiness hold only their metadata. */
export type Observed = {
  readonly get: (ref: ObjectRef) => KubeObject | undefined;
  readonly list: (kind: Kind, namespace: string | undefined) => KubeObject[];
  /** Why `get` cannot tell whether the object exists. */
  readonly unreadable: (ref: ObjectRef) => string | undefined;
  /** Why `list` cannot tell what there is. */
  readonly unlistable: (kind: Kind, namespace: string | undefined) => string | undefined;
  readonly serves: (kind: Kind) => boolean;
  /** The whole CRD, as long as it exists but its kind is not served. */
  readonly unserved: (crd: string) => KubeObject | undefined;
};

/** What the Installation and the inventory say is in play. */
export type Records = {
  readonly installation: Installation;
  /** Empty before the first install. */
  readonly inventory: Inventory;
  /** The payload that this process was started with. */
  readonly bundledPayload: Payload;
  /** Undefined if spec.targetVersion names no known version. */
  readonly wanted: Payload | undefined;
  /** The update that was asked for, if it has been given up and `wanted` stands in its place. */
  readonly abandoned?: Inventory['abandoned'];
  /** By digest: the wanted payload, and those that objects are still kept at. */
  readonly revisions: ReadonlyMap<string, Payload>;
  /** The Secrets that the workloads of those payloads read. */
  readonly trackedSecrets: readonly TrackedSecret[];
};

/** A role or binding through which the controller keeps its permissions over what earlier payloads installed. */
export type RetainedRole = {
  readonly object: KubeObject;
  readonly hash: string;
  readonly permissions: readonly Permission[];
};

/** How the retained roles and bindings in the cluster differ from those that are needed. */
export type RoleDrift = { readonly outdated: readonly RetainedRole[]; readonly unused: readonly ObjectRef[] };

/** The Secrets with the label bindata.dev/keep-until-synced. */
export type LabelledSecrets = {
  readonly found: readonly KubeObject[];
  /** The namespaces in which they cannot be listed. */
  readonly unlistable: readonly (string | undefined)[];
};

/** The cluster at one moment. */
export type Snapshot = Records & {
  /** The inventory as its Secret holds it, if there is one. */
  readonly storedInventory: Inventory | undefined;
  readonly cluster: Observed;
  readonly rollouts: readonly Rollout[];
  readonly labelledSecrets: LabelledSecrets;
  readonly roleDrift: RoleDrift;
  /** The metadata of the revisions' Secrets, if it can be listed. */
  readonly revisionParts?: readonly KubeObject[];
  /** Given while a restore has yet to bring what a write of ours would keep out. */
  readonly restoreHold?: Hold;
  /** Whether preinstalled RBAC is ours to write, as it is for `apply`. */
  readonly writesPreinstalled: boolean;
  readonly now: number;
  /** Kubernetes has a progress deadline only for Deployments. This one is for the other workloads. */
  readonly progressDeadlineMs: number;
};
