// Generated from schemas/inventory.schema.json by `make generated`.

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

/**
 * What an Installation has written, stored compressed in a Secret.
 */
export type Inventory = {
  /**
   * The version of this format.
   */
  formatVersion: number;
  /**
   * The random key for hashes of Secrets.
   */
  hashKey: string;
  /**
   * The last value seen of each tracked Secret.
   */
  secrets: {
    [k: string]: SeenSecret;
  };
  /**
   * The Secrets that may carry our finalizer, as namespace/name.
   */
  guarded: string[];
  /**
   * In the order in which they were first applied.
   */
  revisions: StoredRevision[];
  /**
   * The digest of the payload being run or moved to.
   */
  target?: string;
  /**
   * The digest of the last payload that became ready.
   */
  deployed?: string;
  /**
   * True from when the target has become ready until the next one begins.
   */
  settled?: boolean;
  /**
   * The Installation went with its CRD, so nobody asked for the operators to be removed.
   */
  orphaned?: boolean;
  /**
   * The uid of this Secret, once the operators are to be removed. A restored copy has another uid.
   */
  removing?: string;
  /**
   * What could not be known when the inventory was rebuilt. Kept until the next update begins.
   */
  rebuilt?: string[];
  /**
   * In Manual mode, a copy of status.secretHashes, which a restore does not bring back.
   */
  secretHashes?: {
    [k: string]: string;
  };
  /**
   * For each operator with hooks, how far those of its latest release have come.
   */
  hookRuns?: HookRun[];
  /**
   * The last stage of the target that has begun.
   */
  reachedStage?: string;
  /**
   * The last 20 installs, updates and rollbacks, oldest first.
   */
  history?: HistoryEntry[];
  /**
   * The update that spec.rollbackOnFailure has given up.
   */
  abandoned?: {
    digest: string;
    version: string;
    /**
     * The digest of the payload that runs in its place.
     */
    fallback: string;
    /**
     * The annotation bindata.dev/requested-version at the time. Another one asks for a new try.
     */
    request?: string;
    cause: string;
  };
  /**
   * The update that was last found to put stored resources at risk. After a restore they may be still to come.
   */
  blocked?: {
    digest: string;
    /**
     * Of the Installation at the time, which a restore changes.
     */
    installationUid: string;
    /**
     * The annotation bindata.dev/requested-version at the time. Another one lets the update go on.
     */
    request?: string;
  };
  objects: InventoryRecord[];
}
export type SeenSecret = {
  /**
   * The keyed hash of the data.
   */
  content: string;
  /**
   * What workloads and status show.
   */
  hash: string;
}
export type StoredRevision = {
  version: string;
  digest: string;
  slot: number;
  /**
   * How many Secrets hold it.
   */
  parts: number;
  /**
   * False until every part is written.
   */
  complete: boolean;
  /**
   * It was only available under a pin, and has never been the target.
   */
  offered?: boolean;
}
export type HookRun = {
  operator: string;
  /**
   * The hash of the operator's version and objects.
   */
  release: string;
  /**
   * The digest of the latest payload with that release.
   */
  revision: string;
  action: 'install' | 'upgrade' | 'rollback';
  /**
   * Counts the runs and the retries, to tell a Job of this one from an earlier one.
   */
  serial: number;
  /**
   * Which hooks are still to finish: those before the operator's objects, those after them, or none.
   */
  next: 'pre' | 'post' | 'none';
  /**
   * The identities of those among them that have succeeded.
   */
  done: string[];
  /**
   * Why the running hook's Pod last failed. A Job that gives up may delete its Pods.
   */
  trouble?: string;
  /**
   * Why a hook failed. It outlasts a Job that its policy deletes.
   */
  failure?: {
    message: string;
    /**
     * The Installation's annotation bindata.dev/retry-hooks at that time.
     */
    retry: string;
  };
}
export type HistoryEntry = {
  action: 'Install' | 'Update' | 'Rollback';
  /**
   * The version that was last ready before it.
   */
  from?: string;
  version: string;
  digest: string;
  startedAt: string;
  endedAt?: string;
  /**
   * Stalled and Superseded are for one that another has taken the place of.
   */
  outcome: 'Unfinished' | 'Ready' | 'Stalled' | 'Superseded';
  /**
   * The field manager that asked for it.
   */
  manager?: string;
  /**
   * Who ran the command, if one of bindata's asked.
   */
  user?: string;
}
export type InventoryRecord = {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
  operator?: string;
  stage?: string;
  phase: Phase;
  /**
   * The digest of the payload that the object is kept at.
   */
  revision: string;
  /**
   * Absent while the first write is only intended.
   */
  uid?: string;
  /**
   * The hash of what was last applied.
   */
  applied?: string;
  /**
   * The hash of our managedFields entry after that write.
   */
  seal?: string;
  /**
   * That write was answered with a value that neither the manifest nor the server's defaults give, so resetting it is of no use.
   */
  refilled?: boolean;
  /**
   * The digest of a rollback target that this CRD does not follow.
   */
  keptFor?: string;
  /**
   * A hook wrote the object, so it is not repaired.
   */
  hook?: boolean;
  /**
   * The object left the payload and stays in the cluster, because it may hold data or is in use.
   */
  released?: boolean;
  /**
   * The released object is pruned once nothing is left for which it was kept.
   */
  provisional?: boolean;
  /**
   * The released object was found when the inventory was rebuilt, so why it had stayed is not known.
   */
  stray?: boolean;
  /**
   * The annotation with which the payload marked a released object to be kept.
   */
  keepMark?: string;
  /**
   * The versions that the CRD's next write removes. Until that is recorded, resources may name them in managedFields.
   */
  droppedVersions?: string[];
  migration?: MigrationCursor;
}
/**
 * How far the rewriting of a CRD's resources has come.
 */
export type MigrationCursor = {
  /**
   * The CRD's generation. After any other change of the CRD the rewriting starts again.
   */
  generation: number;
  /**
   * Which resources are rewritten: all, those written around the switch of the storage version, or those that name a dropped version.
   */
  round: 'all' | 'recent' | 'stale';
  /**
   * By the API server's clock, in milliseconds: from when a write counts as recent.
   */
  since?: number;
  /**
   * The API server's token for the rest of the list.
   */
  continue?: string;
  /**
   * How many resources this round has seen.
   */
  done: number;
}
