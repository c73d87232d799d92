import type { Kind } from '../../core/kube/kinds.ts';
import { identityOf } from '../../core/kube/object.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { Write } from './change.ts';

/** A reason why an install or update must not begin. */
export type Block = { readonly reason: string; readonly message: string };

export const DATA_LOSS = 'DataLoss';
export const FINALIZERS_REMAIN = 'FinalizersRemain';

/** Some of a CRD's stored resources. The count is absent if they cannot be listed just now. */
export type Resources = Kind & { readonly count?: number };

/** What has to happen before a CRD can be replaced by its next version. */
export type CrdFindings = {
  /** The versions that the next CRD lacks, and that resources may still name. */
  readonly droppedVersions: readonly string[];
  /** Given if resources may be stored in one of them. */
  readonly migration?: { readonly from: readonly string[]; readonly to: string; readonly resources: Resources };
  /** The resources whose managedFields name one of them. A migration sees to those too. */
  readonly staleResources?: Resources;
  readonly dropsConversion: boolean;
};

/** What stands in the way of writing an object that exists. */
export type WriteFindings = {
  readonly crd?: CrdFindings;
  /** The fields whose change the server refuses or ignores, so that only a new object can have them. */
  readonly immutableFields?: readonly string[];
  /** What the write would overwrite that others have stored. */
  readonly overwriteRisk?: string;
};

/** The resources of an operator's kinds that have finalizers. */
export type FinalizedResources = {
  /** Whether they were counted in an earlier pass. */
  readonly isStale?: boolean;
  readonly count: number;
  /** How many of them are being deleted, or are about to be pruned. */
  readonly terminating: number;
  readonly examples: readonly string[];
  readonly finalizers: readonly string[];
  /** The identities of those that are about to be pruned. */
  readonly pruned: readonly string[];
  /** By the uid of an owner, a resource that it owns, with or without a finalizer. */
  readonly dependents: ReadonlyMap<string, string>;
  /** Why there may be more. */
  readonly unreadable?: string;
};

/** What only the API server can tell. */
export type Findings = {
  readonly blocks: readonly Block[];
  /** What the data check of the latest update could not decide. */
  readonly undecided: readonly string[];
  /** Given once an install or update may begin: the CRDs that a rollback leaves at their newer schema. */
  readonly keptCrds?: readonly string[];
  /** A payload of which the cluster needs a copy and has none, and how many Secrets it takes. */
  readonly unstored?: { readonly payload: Payload; readonly parts: number; readonly isOffered?: boolean };
  /** The versions whose stored copy is gone, and cannot be written again. */
  readonly lostVersions?: readonly string[];
  /** By `findingsKey`. */
  readonly writes: ReadonlyMap<string, WriteFindings>;
  /**
   * As namespace/name, the Secrets that have our finalizer and that no longer ask for it or are no longer used. For a
   * forecast, use by our own workloads does not count.
   */
  readonly releasable: ReadonlySet<string>;
  /** By name, for each operator that is about to be pruned. */
  readonly finalized: ReadonlyMap<string, FinalizedResources>;
  /** By the uid of an owner, a resource that it owns, of the kinds of the operators that are about to lose an object. */
  readonly dependents: ReadonlyMap<string, string>;
  /** For a forecast, by namespace/name: the digest that each changing Secret's data will have. */
  readonly secretDigests: ReadonlyMap<string, string>;
};

export const NO_FINDINGS: Findings = {
  blocks: [],
  undecided: [],
  writes: new Map(),
  releasable: new Set(),
  finalized: new Map(),
  dependents: new Map(),
  secretDigests: new Map(),
};

export const findingsKey = ({ ref, desired }: Write): string => `${identityOf(ref)} ${desired.payload.index.digest}`;

/** Stands among the names of operators for the earlier installer, whose objects the payload retires. */
export const RETIRED = '(retired)';
