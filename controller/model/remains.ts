import type { Inventory } from '../../core/generated/inventory.ts';
import type { KubeObject, ObjectRef } from '../../core/kube/object.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { Home } from './records.ts';

type Found = {
  /** By identity, why an object, or the Pods that may use it, cannot be read. */
  readonly unreadable: ReadonlyMap<string, string>;
  /** The Pods that may use what was found. */
  readonly pods: readonly KubeObject[];
  /** By the uid of an owner, something that it owns and whose kind holds data. */
  readonly dependents?: ReadonlyMap<string, string>;
  /** The Secrets that have our finalizer. */
  readonly finalized: readonly ObjectRef[];
};

/** What an inventory lists, as far as it is still in the cluster. An uninstall is planned from this. */
export type Remains = Found & {
  readonly home: Home;
  readonly inventory: Inventory;
  /** By digest, the stored payloads that objects are at. */
  readonly revisions: ReadonlyMap<string, Payload>;
  /** By identity, the objects other than CRDs and Namespaces. */
  readonly live: ReadonlyMap<string, KubeObject>;
  readonly retainedRoles: readonly ObjectRef[];
};

/** What no inventory lists, and is found by its label. */
export type Leftovers = Found & { readonly objects: readonly KubeObject[] };

/** The stored resources of one CRD. */
export type Census = {
  readonly crd: string;
  readonly count: number;
  /** One resource for each pair of a namespace and a value of our label. */
  readonly samples: readonly (ObjectRef & { readonly installation?: string })[];
  /** Why there may be more. */
  readonly unreadable?: string;
};

/** Another product in the cluster. */
export type Neighbour = {
  readonly name: string;
  /** False if it runs with no Installation, as when its payload is applied directly. */
  readonly isInstalled: boolean;
  /** What its inventory lists, and the workloads, Namespaces and Secrets that have its label. */
  readonly refs: readonly ObjectRef[];
  /** The roles that it has, and those of other products that it binds. */
  readonly roles: readonly KubeObject[];
};
