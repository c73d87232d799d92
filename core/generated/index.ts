// Generated from schemas/index.schema.json by `make generated`.
import type { JsonObject } from '../json/json.ts';

/**
 * When the object is written within its stage.
 */
export type Phase =
  | 'namespaces'
  | 'crds'
  | 'accounts'
  | 'roles'
  | 'bindings'
  | 'config'
  | 'certificates'
  | 'services'
  | 'workloads'
  | 'webhooks'
  | 'resources';
export type HookEvent =
  'pre-install' | 'post-install' | 'pre-upgrade' | 'post-upgrade' | 'pre-rollback' | 'post-rollback';
export type DeletePolicy = 'before-hook-creation' | 'hook-succeeded' | 'hook-failed';

/**
 * index.json: the contents of a payload, and the lock for its sources.
 */
export type PayloadIndex = {
  /**
   * The version of this format.
   */
  formatVersion: number;
  /**
   * The name of the Installation.
   */
  name: string;
  /**
   * The version of the payload.
   */
  version: string;
  /**
   * SHA-256 of the rest of the index.
   */
  digest: string;
  /**
   * Holds the controller, its Lease and its records.
   */
  namespace: string;
  /**
   * Present when the payload has install/.
   */
  controller?: {
    /**
     * As configured.
     */
    image: string;
    /**
     * The base of that image, if the config names one.
     */
    base?: string;
    rbac: 'managed' | 'preinstalled';
  };
  /**
   * Whether an admission policy guards against deleting what holds data.
   */
  protect?: boolean;
  /**
   * The kinds, as Kind.group, that the config says hold no data.
   */
  replaceableKinds?: string[];
  /**
   * When custom resources of a kind are ready, in CEL, as in Flux's healthCheckExprs.
   */
  readiness?: ReadinessRule[];
  /**
   * The range of versions that may update to this one.
   */
  upgradeFrom?: string;
  /**
   * An earlier installer's objects, to be deleted once all is ready.
   */
  retire?: RetiredObject[];
  /**
   * In order.
   */
  stages: Stage[];
  operators: IndexedOperator[];
  objects: IndexedObject[];
  /**
   * The other files that the generator wrote.
   */
  files: string[];
}
export type ReadinessRule = {
  /**
   * Its group counts, and not its version.
   */
  apiVersion: string;
  /**
   * The kind.
   */
  kind: string;
  /**
   * Asked first: it is not ready yet.
   */
  inProgress?: string;
  /**
   * Asked second: it is stalled.
   */
  failed?: string;
  /**
   * Asked last: it is ready.
   */
  current: string;
}
export type RetiredObject = {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
}
export type Stage = {
  name: string;
  infrastructure: boolean;
}
export type IndexedOperator = {
  name: string;
  stage: string;
  /**
   * False if it is installed only where the Installation enables it.
   */
  enabled?: boolean;
  namespace: string;
  /**
   * How the source was read.
   */
  format: string;
  /**
   * The version of the bundle or chart.
   */
  version?: string;
  source: LockedSource;
  requires?: Requirements;
  /**
   * Those of its containers, its related images, those that its objects mention, and extraImages.
   */
  images: string[];
  /**
   * The digest that pinImages found for each tag.
   */
  pinnedImages?: {
    [k: string]: string;
  };
  /**
   * The mentioned images for which pinImages found no digest.
   */
  unpinnedImages?: string[];
}
/**
 * The source and its pin.
 */
export type LockedSource = {
  /**
   * The source as configured, without credentials or chart values.
   */
  spec: JsonObject;
  /**
   * The tag, ref, chart version or bundle, where the config leaves it open.
   */
  resolved?: string;
  /**
   * The charts that were fetched for a chart that does not hold them.
   */
  dependencies?: LockedDependency[];
  /**
   * The module and version that go.mod gave, after replace.
   */
  requirement?: string;
  /**
   * Of an image.
   */
  digest?: string;
  /**
   * Of a git source.
   */
  commit?: string;
  /**
   * Of a URL or chart archive.
   */
  sha256?: string;
  catalog?: CatalogLock;
}
export type LockedDependency = {
  spec: JsonObject;
  resolved?: string;
  digest?: string;
  sha256?: string;
}
/**
 * What the catalog said of the bundle.
 */
export type CatalogLock = {
  /**
   * Of the catalog's image.
   */
  digest?: string;
  /**
   * The bundle's image.
   */
  image: string;
  version: string;
  /**
   * Its replaces, skips and skipRange, as one range.
   */
  updatesFrom: string;
  /**
   * The lower versions of the channel, in order.
   */
  earlier: string[];
  requires: CatalogRequirement[];
}
/**
 * A package in a range, or an API and the package that has it.
 */
export type CatalogRequirement = {
  package?: string;
  range?: string;
  api?: string;
}
/**
 * What the operator needs of the cluster.
 */
export type Requirements = {
  minKubeVersion?: string;
  nativeAPIs?: {
    apiVersion: string;
    kind: string;
  }[];
}
export type IndexedObject = {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
  /**
   * Absent for an object of the payload as a whole.
   */
  operator?: string;
  /**
   * Other operators that ship the same object. The earliest stage owns it.
   */
  sharedWith?: string[];
  phase: Phase;
  /**
   * Relative to the payload.
   */
  file: string;
  /**
   * SHA-256 of the file.
   */
  hash: string;
  /**
   * The kind that a CRD defines.
   */
  defines?: string;
  /**
   * The bytes of a CRD as minified JSON, with six for each <, > and &.
   */
  size?: number;
  hook?: Hook;
  /**
   * Its operator's hooks need it, so it does not wait for them.
   */
  beforeHooks?: boolean;
  /**
   * A Secret with values that are made in the cluster, as its annotation bindata.dev/generated describes them.
   */
  generated?: boolean;
  caFrom?: CaSource;
  /**
   * The config lets it wait until the cluster serves its kind.
   */
  optional?: boolean;
  /**
   * Applied with install/, and not by the controller.
   */
  preinstalled?: boolean;
}
/**
 * Present for a hook of a chart, which exists only for its events.
 */
export type Hook = {
  events: HookEvent[];
  weight: number;
  deletePolicies: DeletePolicy[];
}
/**
 * The key of a generated Secret that holds this object's caBundle.
 */
export type CaSource = {
  namespace: string;
  name: string;
  key: string;
}
