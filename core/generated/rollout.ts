// Generated from schemas/rollout.schema.json by `make generated`.

/**
 * A one-time restart of the workloads whose Secrets have changed.
 */
export type RolloutBody = {
  spec: RolloutSpec;
  status?: RolloutStatus;
}
/**
 * Cannot be changed.
 */
export type RolloutSpec = {
  /**
   * The name of the Installation.
   */
  installation: string;
  /**
   * Restart only these operators' workloads.
   *
   * @minItems 1
   */
  operators?: string[];
  /**
   * Restart only the workloads that match this label selector.
   */
  limit?: string;
}
export type RolloutStatus = {
  /**
   * The generation that this status describes.
   */
  observedGeneration?: number;
  /**
   * The hashes being rolled out, fixed when the Rollout starts.
   */
  secretHashes?: {
    [k: string]: string;
  };
  /**
   * Ready (finished), Reconciling (queued or running) and Stalled (failed).
   */
  conditions?: Condition[];
}
export type Condition = {
  type: string;
  status: 'True' | 'False' | 'Unknown';
  reason: string;
  message: string;
  observedGeneration?: number;
  lastTransitionTime: string;
}
