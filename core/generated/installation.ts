// Generated from schemas/installation.schema.json by `make generated`.
import type { JsonObject } from '../json/json.ts';

/**
 * One payload in one cluster: its settings and its state.
 */
export type InstallationBody = {
  spec?: InstallationSpec;
  status?: InstallationStatus;
}
export type InstallationSpec = {
  /**
   * Unset: follow the image's payload. Set: run that version, the image's or a stored one.
   */
  targetVersion?: string;
  /**
   * Set by install/. The Installation is not Ready until a controller with that payload runs.
   */
  payloadDigest?: string;
  /**
   * Write nothing but status.
   */
  suspend?: boolean;
  /**
   * Go back to the last ready version when an update stalls, and do not try that payload again unasked.
   */
  rollbackOnFailure?: boolean;
  defaults?: PodDefaults;
  /**
   * Overrides, by operator name.
   */
  operators?: {
    [k: string]: OperatorOverride;
  };
  /**
   * Prefix rewrites for every image that the payload lists, wherever it stands. The longest match wins.
   */
  imageMirrors?: ImageMirror[];
  /**
   * Added to every Pod.
   */
  imagePullSecrets?: {
    name: string;
  }[];
  /**
   * Take over objects that OLM, Helm or kubectl installed. Without it they are reported, not touched.
   */
  adopt?: boolean;
  /**
   * Names of CRDs whose unsafe change may go ahead, and Kind/namespace/name of Secrets and ConfigMaps whose values an adoption may overwrite.
   */
  allowDataLoss?: string[];
  /**
   * Names of operators that may be pruned although resources of their kinds have finalizers.
   */
  abandonFinalizers?: string[];
  /**
   * Fields that are given away: set when their object is created, and never repaired or updated.
   */
  ignoreFields?: IgnoredFields[];
  /**
   * Automatic (default): a changed Secret restarts its consumers. Manual: only a Rollout does.
   */
  secretRollout?: 'Automatic' | 'Manual';
}
/**
 * Settings for the Pods of all operators. An operator's own win.
 */
export type PodDefaults = {
  /**
   * Given to every container, in upper and lower case.
   */
  proxy?: {
    /**
     * HTTP_PROXY.
     */
    httpProxy?: string;
    /**
     * HTTPS_PROXY.
     */
    httpsProxy?: string;
    /**
     * NO_PROXY. It has to cover the API server's Service.
     */
    noProxy?: string;
  };
  /**
   * Added to the Pods' node selector, except a DaemonSet's.
   */
  nodeSelector?: {
    [k: string]: string;
  };
  /**
   * Added to the Pods' tolerations.
   */
  tolerations?: {
    key?: string;
    operator?: string;
    value?: string;
    effect?: string;
    tolerationSeconds?: number;
  }[];
  /**
   * For the Pods that name no priority class.
   */
  priorityClassName?: string;
}
export type OperatorOverride = {
  /**
   * False removes the operator, whose CRDs and custom resources stay. True installs one that is off by default.
   */
  enabled?: boolean;
  /**
   * Write and delete nothing of this operator.
   */
  suspend?: boolean;
  /**
   * Replicas of the operator's Deployments and StatefulSets.
   */
  replicas?: number;
  /**
   * The image of the operator's main container.
   */
  image?: string;
  /**
   * Merged into the requests and limits of the main container.
   */
  resources?: {
    requests?: {
      [k: string]: number | string;
    };
    limits?: {
      [k: string]: number | string;
    };
  };
  /**
   * Merged by name into the environment of the main container.
   */
  env?: {
    name: string;
    value?: string;
    valueFrom?: JsonObject;
  }[];
  /**
   * Replaces the Pods' node selector.
   */
  nodeSelector?: {
    [k: string]: string;
  };
  /**
   * Replaces the Pods' tolerations.
   */
  tolerations?: {
    key?: string;
    operator?: string;
    value?: string;
    effect?: string;
    tolerationSeconds?: number;
  }[];
  /**
   * The Pods' priority class.
   */
  priorityClassName?: string;
  /**
   * Settings for one workload, by its name. They win over the operator's.
   */
  workloads?: {
    [k: string]: WorkloadOverride;
  };
  /**
   * Changes to the operator's workloads and Jobs, made after all other settings.
   */
  patches?: {
    /**
     * Default: all of them.
     */
    target?: {
      /**
       * The kind.
       */
      kind?: string;
      /**
       * The name.
       */
      name?: string;
    };
    /**
     * A strategic merge patch (a mapping) or a JSON patch (a list).
     */
    patch: JsonObject;
  }[];
}
export type WorkloadOverride = {
  /**
   * Its replicas.
   */
  replicas?: number;
  /**
   * Replaces the Pods' node selector.
   */
  nodeSelector?: {
    [k: string]: string;
  };
  /**
   * Replaces the Pods' tolerations.
   */
  tolerations?: {
    key?: string;
    operator?: string;
    value?: string;
    effect?: string;
    tolerationSeconds?: number;
  }[];
  /**
   * The Pods' priority class.
   */
  priorityClassName?: string;
  /**
   * Settings for one container or init container, by its name.
   */
  containers?: {
    [k: string]: ContainerOverride;
  };
}
export type ContainerOverride = {
  /**
   * Its image.
   */
  image?: string;
  /**
   * Merged by name into its environment.
   */
  env?: {
    name: string;
    value?: string;
    valueFrom?: JsonObject;
  }[];
  /**
   * Merged into its requests and limits.
   */
  resources?: {
    requests?: {
      [k: string]: number | string;
    };
    limits?: {
      [k: string]: number | string;
    };
  };
}
export type ImageMirror = {
  /**
   * A registry, or a prefix that ends at a path segment.
   */
  source: string;
  /**
   * Replaces the prefix.
   */
  mirror: string;
}
export type IgnoredFields = {
  /**
   * Such as Deployment, or Deployment.apps.
   */
  kind: string;
  /**
   * Default: any.
   */
  namespace?: string;
  /**
   * Default: any.
   */
  name?: string;
  /**
   * Such as spec.template.spec.containers[manager].resources. A star in the brackets stands for every item.
   */
  paths: string[];
}
export type InstallationStatus = {
  /**
   * The generation that this status describes.
   */
  observedGeneration?: number;
  /**
   * The annotation bindata.dev/requested-at that this status has seen.
   */
  observedRequest?: string;
  /**
   * Holds the Lease, the inventory and the stored revisions.
   */
  namespace?: string;
  /**
   * The version of the image's payload.
   */
  availableVersion?: string;
  /**
   * The last version whose every stage became ready.
   */
  deployedVersion?: string;
  /**
   * The version being run or moved to.
   */
  targetVersion?: string;
  /**
   * The values that spec.targetVersion can take.
   */
  knownVersions?: string[];
  /**
   * The digest of the payload that wrote this status.
   */
  payloadDigest?: string;
  /**
   * During an install or update, the last stage that has begun.
   */
  reachedStage?: string;
  /**
   * The stages of the target version, in order.
   */
  stages?: StageStatus[];
  /**
   * The rollout of each operator.
   */
  operators?: OperatorStatus[];
  /**
   * What does not stop the Installation but should be known: objects kept, exempted or not pruned, and unknown overrides.
   */
  notices?: Notice[];
  /**
   * The last 20 installs, updates and rollbacks, oldest first.
   */
  history?: HistoryStatus[];
  /**
   * By namespace/name, the keyed hash that all consumers of a Secret have finished rolling out with.
   */
  secretHashes?: {
    [k: string]: string;
  };
  /**
   * By namespace/name, the resourceVersion of each Secret that SecretsInSync was judged on.
   */
  secretVersions?: {
    [k: string]: string;
  };
  /**
   * Ready, Reconciling, Stalled, Paused, InfrastructureReady, Stage<Name>Ready and SecretsInSync.
   */
  conditions?: Condition[];
}
export type StageStatus = {
  name: string;
  infrastructure: boolean;
  state: 'Ready' | 'Progressing' | 'Stalled' | 'Held' | 'Pending';
  message: string;
}
export type OperatorStatus = {
  name: string;
  stage: string;
  state: 'Complete' | 'Progressing' | 'ProgressDeadlineExceeded' | 'Failed' | 'Held' | 'Pending' | 'Disabled';
  /**
   * The payload version that its workloads were last written from.
   */
  version?: string;
  message: string;
}
export type Notice = {
  reason: string;
  message: string;
}
export type HistoryStatus = {
  /**
   * What it was.
   */
  action: 'Install' | 'Update' | 'Rollback';
  /**
   * The version that was last ready before it.
   */
  from?: string;
  /**
   * The version that it went to.
   */
  version: string;
  /**
   * That payload's digest.
   */
  digest: string;
  /**
   * When it became the target.
   */
  startedAt: string;
  /**
   * When it was ready, or another took its place.
   */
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
export type Condition = {
  type: string;
  status: 'True' | 'False' | 'Unknown';
  reason: string;
  message: string;
  observedGeneration?: number;
  lastTransitionTime: string;
}
