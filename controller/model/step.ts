import type { IndexedObject } from '../../core/generated/index.ts';
import type { Inventory, MigrationCursor } from '../../core/generated/inventory.ts';
import type { JsonObject } from '../../core/json/json.ts';
import type { FieldPath } from '../../core/kube/field-sets.ts';
import type { KubeObject, ObjectRef } from '../../core/kube/object.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { Change, Prune, Write } from './change.ts';
import type { Resources } from './findings.ts';
import type { RetainedRole } from './snapshot.ts';

type Base = { readonly ref: ObjectRef; readonly why: string };

/** What a step on a CRD checks again just before it writes, since stored resources change at any time. */
export type Recheck = { readonly allowsDataLoss: boolean; readonly droppedVersions: readonly string[] };

/** Clears the way for the write of an object. */
export type Preparation =
  | {
      readonly action: 'migrateStorage';
      readonly from: readonly string[];
      readonly to: string;
      readonly droppedVersions: readonly string[];
      readonly resources: Resources;
    }
  /** In the resources of a CRD if those are given, and otherwise in the object itself. */
  | {
      readonly action: 'rewriteManagedFields';
      readonly droppedVersions: readonly string[];
      readonly resources?: Resources;
    }
  | { readonly action: 'removeConversion' }
  /** `keys` are those that the Secret lacks, and `origins` the Secrets with which it shares a value. */
  | { readonly action: 'generateValues'; readonly keys: readonly string[]; readonly origins: readonly IndexedObject[] }
  | { readonly action: 'removeFields'; readonly paths: readonly string[]; readonly patch: JsonObject }
  | {
      readonly action: 'takeFields';
      readonly managers: readonly string[];
      readonly dropsOwners: boolean;
      /** The values of a Secret or ConfigMap that stay with whoever wrote them. */ readonly keptKeys: readonly string[];
      /** The paths that are given away. */
      readonly ignored?: readonly string[];
      /** What is left of the object's earlier form, and is taken from whoever has it. */
      readonly resets?: readonly FieldPath[];
    };

export type WriteStep = Base & { readonly change: Write; readonly recheck?: Recheck } & (
    | Preparation
    | { readonly action: Write['action'] }
    | { readonly action: 'recreate'; readonly uid?: string; readonly immutableFields: readonly string[] }
  );

/** A step on an object of the payload. Its failure shows in that object's health. */
export type ObjectStep = WriteStep | (Base & { readonly action: 'prune'; readonly change: Prune });

export type FinalizerStep = Base & { readonly installation: string } & (
    | { readonly action: 'addFinalizer' }
    /** With `users`, only if neither these workloads nor any Pod uses the Secret, and all Secrets are in sync. */
    | { readonly action: 'removeFinalizer'; readonly users?: readonly ObjectRef[] }
  );

export type UninstallStep = Base &
  (
    | { readonly action: 'delete'; readonly uid?: string }
    /** Only a forecast counts the resources. */
    | { readonly action: 'deleteCrd'; readonly uid?: string; readonly count?: number }
    | { readonly action: 'allowDeletion' }
    | { readonly action: 'removeOwner' }
  );

/** A step that only keeps bindata's own records and permissions. */
export type RecordStep = Base &
  (
    | { readonly action: 'setUp'; readonly body: JsonObject | Uint8Array }
    /** A mark is only for a backup's sake, so its failure holds nothing up. */
    | {
        readonly action: 'createInstallation' | 'patchInstallation';
        readonly body: JsonObject;
        readonly isMark?: true;
      }
    | { readonly action: 'patchRollout'; readonly body: JsonObject; readonly isMark: true }
    | { readonly action: 'deleteInstallation'; readonly uid?: string }
    | { readonly action: 'grant'; readonly role: RetainedRole }
    | { readonly action: 'storeRevision'; readonly payload: Payload; readonly part: number }
    | { readonly action: 'recordProgress'; readonly reachedStage?: string }
    /** The results of the steps before it are added to the inventory. */
    | { readonly action: 'saveInventory'; readonly inventory: Inventory }
    | { readonly action: 'revoke' | 'dropRevision' | 'dropInventory' }
  );

/** One write, with its reason. Apart from the Lease, Events and status, nothing is written that is not a step. */
export type Step = ObjectStep | FinalizerStep | UninstallStep | RecordStep;

export type StepOf<Action extends Step['action']> = Step & { readonly action: Action };

export type Failure = { readonly reason: string; readonly message: string; readonly isPermanent: boolean };

/** What became of one step. */
export type Result<Of extends Step = Step> = {
  readonly step: Of;
  /** The object after a write. */
  readonly live?: KubeObject;
  /** Given if the step has used up its time, and goes on from here in the next pass. */
  readonly cursor?: MigrationCursor;
  readonly failure?: Failure;
};

/** A write that failed, or that is put off because it keeps being undone. */
export type Retry = Failure & {
  /** The hash of what was to be written. Anything else is worth a new try. */
  readonly hash: string;
  readonly retryAt: number;
};

/** By identity. */
export type Retries = ReadonlyMap<string, Retry>;

/** The key under which the retries have a failure to store the inventory or a revision. */
export const RECORDS = 'records';

/** Until the next try nothing new may begin, as it could not be recorded. */
export function recordsRefused(retries: Retries, now: number): Failure | undefined {
  const retry = retries.get(RECORDS);
  return retry && now < retry.retryAt ? retry : undefined;
}

export const hashOf = (change: Change): string => (change.action === 'prune' ? 'prune' : change.desired.hash);

/** The hash under which the retries have the failure of a mark. */
export const MARK = 'mark';

export const isMark = (step: Step): boolean => 'isMark' in step;

export const isObjectStep = (step: Step): step is ObjectStep => 'change' in step;

/** Whether the step is the last of its object's, the one that makes the change. */
export const makesChange = ({ action, change }: ObjectStep): boolean =>
  action === change.action || action === 'recreate';

/** Whether the result ends an object's steps, by making its change or by failing. */
export function endsChange(result: Result): result is Result<ObjectStep> {
  return isObjectStep(result.step) && (result.failure !== undefined || makesChange(result.step));
}

export function isRecordStep(step: Step): step is RecordStep {
  const others = ['addFinalizer', 'removeFinalizer', 'delete', 'deleteCrd', 'allowDeletion', 'removeOwner'];
  return !isObjectStep(step) && !others.includes(step.action);
}
