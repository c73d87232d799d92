import type { Kind } from '../../core/kube/kinds.ts';
import type { KubeObject, ObjectRef } from '../../core/kube/object.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { Inventory } from '../../core/generated/inventory.ts';
import type { Installation, Rollout } from './installation.ts';

/** The cluster as it was just seen. Kinds whose content nobody judges hold only their metadata. */
export type Observed = {
  readonly get: (ref: ObjectRef) => KubeObject | undefined;
  readonly list: (kind: Kind, namespace: string | undefined) => KubeObject[];
  /** Why `get` cannot tell whether the object exists. */
  readonly unreadable: (ref: ObjectRef) => string | undefined;
  readonly serves: (kind: Kind) => boolean;
  /** The whole CRD, as long as it exists but its kind is not served. */
  readonly unserved: (crd: string) => KubeObject | undefined;
};

/** A write that failed, or that is put off because it keeps being undone. */
export type Setback = {
  /** The hash of what was to be written. Anything else is worth a new try. */
  readonly hash: string;
  readonly reason: string;
  readonly message: string;
  readonly isPermanent: boolean;
  readonly retryAt: number;
};

/** A reason why an install or update must not begin. */
export type Block = { readonly reason: string; readonly message: string };

/** All that a plan is made from. */
export type Situation = {
  readonly installation: Installation;
  readonly inventory: Inventory;
  /** The payload that this process was started with. */
  readonly image: Payload;
  /** Undefined if spec.targetVersion names no known version. */
  readonly wanted: Payload | undefined;
  /** By digest: the wanted payload, and those that objects are still kept at. */
  readonly revisions: ReadonlyMap<string, Payload>;
  readonly cluster: Observed;
  readonly rollouts: readonly Rollout[];
  /** By identity. */
  readonly setbacks: ReadonlyMap<string, Setback>;
  readonly blocks: readonly Block[];
  /** Whether preinstalled RBAC is ours to write, as it is for `apply`. */
  readonly writesPreinstalled: boolean;
  readonly now: number;
  /** Kubernetes has a progress deadline only for Deployments. This one is for the other workloads. */
  readonly progressDeadlineMs: number;
};
