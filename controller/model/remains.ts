import type { Inventory } from '../../core/generated/inventory.ts';
import type { KubeObject, ObjectRef } from '../../core/kube/object.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { Home } from './records.ts';

/** What an inventory lists, as far as it is still in the cluster. An uninstall is planned from this. */
export type Remains = {
  readonly home: Home;
  readonly inventory: Inventory;
  /** By digest, the stored payloads that objects are at. */
  readonly revisions: ReadonlyMap<string, Payload>;
  /** By identity, the objects whose kinds hold no data. */
  readonly live: ReadonlyMap<string, KubeObject>;
  /** By identity, why an object cannot be read. */
  readonly unreadable: ReadonlyMap<string, string>;
  /** The Pods in the namespaces of those that Pods may use. */
  readonly pods: readonly KubeObject[];
  /** By the uid of an owner, something that it owns and whose kind holds data. */
  readonly dependents?: ReadonlyMap<string, string>;
  /** The Secrets that have our finalizer. */
  readonly finalized: readonly ObjectRef[];
  readonly retainedRoles: readonly ObjectRef[];
};

/** What no inventory lists, and is found by its label. */
export type Leftovers = { readonly finalized: readonly ObjectRef[]; readonly objects: readonly KubeObject[] };
