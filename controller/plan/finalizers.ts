import type { Notice } from '../../core/generated/installation.ts';
import { isTerminating } from '../../core/kube/metadata.ts';
import { qualifiedName, refOf } from '../../core/kube/object.ts';
import { summarize } from '../../core/lists.ts';
import { KEEP_UNTIL_SYNCED } from '../../core/names.ts';
import { finalizerNeeds, labelledAfter, usesSecret, workloadsAfter, workloadsBeside } from '../compare/finalizers.ts';
import type { Change } from '../model/change.ts';
import type { Findings } from '../model/findings.ts';
import { hasOurFinalizer } from '../model/records.ts';
import type { LabelledSecrets, Snapshot } from '../model/snapshot.ts';
import type { FinalizerStep } from '../model/step.ts';

export type FinalizerPlan = {
  readonly steps: readonly FinalizerStep[];
  /** As namespace/name, the Secrets that may have our finalizer once those are done. */
  readonly finalized: readonly string[];
};

/** Puts our finalizer on labelled Secrets, and takes it off those that may go. */
export function planFinalizers(snapshot: Snapshot, { releasable }: Findings, isInSync: boolean): FinalizerPlan {
  const installation = snapshot.installation.name;
  const { staying, lacking, unlabelled, deleted } = finalizerNeeds(snapshot);
  const removal = { action: 'removeFinalizer', installation } as const;
  const steps: FinalizerStep[] = [
    ...unlabelled
      .filter((ref) => releasable.has(qualifiedName(ref)))
      .map((ref) => ({
        ...removal,
        ref,
        why: `it has lost the label ${KEEP_UNTIL_SYNCED}, or its namespace is going`,
      })),
    ...lacking.map((ref) => ({
      action: 'addFinalizer' as const,
      installation,
      ref,
      why: `it has the label ${KEEP_UNTIL_SYNCED}`,
    })),
    ...deleted
      .filter((ref) => isInSync && releasable.has(qualifiedName(ref)))
      .map((ref) => ({
        ...removal,
        ref,
        why: 'it is being deleted, and nothing uses it',
        users: workloadsBeside(ref, snapshot.inventory),
      })),
  ];
  return { steps, finalized: staying.map(qualifiedName) };
}

/** The same for the cluster as it will be once the changes are made, since later passes of `apply` see to that. */
export function forecastFinalizers(
  snapshot: Snapshot,
  findings: Findings,
  changes: readonly Change[],
  willBeInSync: boolean,
): FinalizerPlan {
  const { labelledSecrets, installation } = snapshot;
  const after = { ...snapshot, labelledSecrets: { ...labelledSecrets, found: labelledAfter(snapshot, changes) } };
  const { deleted, unlabelled } = finalizerNeeds(after);
  const workloads = workloadsAfter(snapshot, changes);
  const unused = deleted.filter((ref) => !workloads.some((workload) => usesSecret(workload, ref))).map(qualifiedName);
  const finalized = labelledSecrets.found.filter((it) => hasOurFinalizer(it, installation.name)).map(refOf);
  const releasable = new Set([
    ...unused.filter((key) => findings.releasable.has(key)),
    ...unlabelled
      .map(qualifiedName)
      .filter((key) => findings.releasable.has(key) || finalized.map(qualifiedName).includes(key)),
  ]);
  return planFinalizers(after, { ...findings, releasable }, willBeInSync);
}

export function finalizerNotices({ found, unlistable }: LabelledSecrets): Notice[] {
  const waiting = found.filter(isTerminating).map((secret) => qualifiedName(refOf(secret)));
  const waits = `The deletion of Secret ${summarize(waiting)} waits until no Pod uses it and SecretsInSync is True`;
  return [
    ...(waiting.length > 0 ? [{ reason: 'SecretGuarded', message: waits }] : []),
    ...unlistable.map((namespace) => ({
      reason: 'NotGuarded',
      message: `${KEEP_UNTIL_SYNCED} has no effect in ${namespace}. It needs: get, list, watch, patch secrets there`,
    })),
  ];
}
