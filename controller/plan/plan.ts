import type { Inventory } from '../../core/generated/inventory.ts';
import { equal } from '../../core/json/json.ts';
import { refOf } from '../../core/kube/object.ts';
import { unique } from '../../core/lists.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { dueRoleDrift, hasDrift } from '../compare/retained-roles.ts';
import { targetOf } from '../compare/target.ts';
import { expiryNotices } from '../compare/trust.ts';
import type { Change } from '../model/change.ts';
import type { Findings } from '../model/findings.ts';
import { installationRef } from '../model/installation.ts';
import { isFrozen, objectsOf, type Plan, type WaitMode } from '../model/plan.ts';
import { formatFor, inventoryRef } from '../model/records.ts';
import type { RoleDrift, Snapshot } from '../model/snapshot.ts';
import { RECORDS, recordsRefused, type ObjectStep, type Retries, type Step } from '../model/step.ts';
import { finalizerNotices, forecastFinalizers, planFinalizers, type FinalizerPlan } from './finalizers.ts';
import { historyOf, historyWhileFrozen } from './history.ts';
import { blockedUpdate, holdOf } from './hold.ts';
import { courseOf, hashesToKeep, inStoredOrder, recordsOf, withKeptHashes } from './inventory.ts';
import { planMarks } from './marks.ts';
import { stepsFor } from './object-steps.ts';
import { planObjects, type ObjectPlan } from './objects.ts';
import { planRevisions, recordNotices, withBegun } from './revisions.ts';
import { planSecrets } from './secrets/rotation.ts';

export function makePlan(snapshot: Snapshot, findings: Findings, retries: Retries, waitMode: WaitMode): Plan {
  const hold = snapshot.restoreHold ?? holdOf(snapshot, findings.blocks);
  const target = targetOf(snapshot, isFrozen(hold));
  const { secrets, stamp, willBeInSync } = planSecrets(
    withKeptHashes(snapshot),
    target,
    findings.secretDigests,
    waitMode,
  );
  const baseline = { snapshot, records: recordsOf(snapshot, findings), stamp, assumesServed: waitMode === 'forecast' };
  const objects = planObjects(hold, { baseline, findings, retries, target, waitMode });
  const { foundation, stages, leaving, changes } = objects;
  const marks = planMarks(snapshot, secrets.rollouts, retries, waitMode === 'forecast');
  const notices = [
    ...objectsOf(objects).flatMap(({ notice }) => notice ?? []),
    ...findings.undecided.map((message) => ({ reason: 'NotChecked', message })),
    ...finalizerNotices(snapshot.labelledSecrets),
    ...recordNotices(snapshot, findings),
    ...expiryNotices(target, snapshot),
    ...marks.notices,
  ];
  const recordFailure = retries.get(RECORDS);
  const standing = { target, hold, recordFailure, secrets, foundation, stages, leaving, notices };

  const { installation, inventory: before, storedInventory } = snapshot;
  const idle = { ...standing, changes: [], inventory: before };
  const drift = dueRoleDrift(snapshot, retries);
  if (snapshot.restoreHold) return whileRestoring(idle, installation.spec.suspend ? [] : roleSteps(drift));
  if (installation.spec.suspend) return { ...idle, steps: [] };
  if (hasDrift(drift)) return { ...idle, steps: roleSteps(drift) };
  // Before the first install has begun there is nothing to keep records of.
  if (!storedInventory && !before.rebuilt && isFrozen(hold)) return { ...idle, steps: [] };

  const stepsOf = (made: readonly Change[]): ObjectStep[] => made.flatMap((it) => stepsFor(it, snapshot, findings));
  if (recordsRefused(retries, snapshot.now)) {
    // The inventory lists what is repaired already.
    const repairs = changes.filter(({ action }) => action === 'repair');
    return { ...idle, changes: repairs, steps: stepsOf(repairs) };
  }

  const revisions = planRevisions(before, findings);
  const finalizers =
    waitMode === 'forecast'
      ? forecastFinalizers(snapshot, findings, changes, willBeInSync)
      : planFinalizers(snapshot, findings, secrets.isInSync);
  const course = {
    ...before,
    ...(isFrozen(hold) ? { history: historyWhileFrozen(snapshot) } : progressOf(snapshot, target, objects)),
  };
  const inventory = {
    ...course,
    blocked: blockedUpdate(snapshot, findings.blocks, isFrozen(hold)),
    formatVersion: formatFor(objects.records),
    hookRuns: objects.hookRuns,
    orphaned: undefined,
    removing: undefined,
    secrets: secrets.seen,
    secretHashes: hashesToKeep(installation, secrets.hashes),
    // A Secret is listed before it gets the finalizer, as it can be found in no other way once its label is removed.
    guarded: unique([...before.guarded, ...finalizers.finalized]).toSorted(),
    revisions: withBegun(revisions.revisions, course.target),
    objects: inStoredOrder(objects.records, before),
  };
  const steps = [...revisions.steps, ...withRecords(stepsOf(changes), finalizers, inventory, snapshot), ...marks.steps];
  return { ...standing, changes, inventory, steps };
}

function progressOf(snapshot: Snapshot, target: Payload, objects: ObjectPlan): Partial<Inventory> {
  const course = courseOf(snapshot.inventory, target, objects);
  return { ...course, abandoned: snapshot.abandoned, history: historyOf(snapshot, target, course.settled === true) };
}

/** Nothing is concluded from a cluster that is only half there. */
function whileRestoring(idle: Omit<Plan, 'steps'>, steps: Step[]): Plan {
  const unknown = { isInSync: false, message: 'Waiting for the restore', rollouts: [], isRolling: false };
  return { ...idle, secrets: { ...idle.secrets, ...unknown }, notices: [], steps };
}

function roleSteps({ outdated, unused }: RoleDrift): Step[] {
  const why = 'the controller needs permissions over objects and Secrets that install/ does not name';
  return [
    ...outdated.map((role): Step => ({ action: 'grant', ref: refOf(role.object), why, role })),
    ...unused.map((ref): Step => ({ action: 'revoke', ref, why: 'none of its permissions is still needed' })),
  ];
}

/** Puts the writes between the records of them: what is intended before, and what came of it afterwards. */
function withRecords(
  objectSteps: readonly ObjectStep[],
  finalizers: FinalizerPlan,
  intended: Inventory,
  { installation, storedInventory, bundledPayload }: Snapshot,
): Step[] {
  const ref = inventoryRef(bundledPayload.index);
  const save = (inventory: Inventory, why: string): Step => ({ action: 'saveInventory', ref, why, inventory });
  const final = { ...intended, guarded: finalizers.finalized.toSorted() };
  const hasChanges = objectSteps.length > 0;
  const progress: Step = {
    action: 'recordProgress',
    ref: installationRef(installation.name),
    why: 'if a gate was moved meanwhile, this write fails and nothing has passed the gate',
    reachedStage: intended.reachedStage,
  };
  return [
    ...(hasChanges ? [progress] : []),
    ...(equal(intended, storedInventory) ? [] : [save(intended, 'it lists every object before that is written')]),
    ...objectSteps,
    ...(hasChanges ? [save(intended, 'it records what was written')] : []),
    ...finalizers.steps,
    ...(equal(final, intended) ? [] : [save(final, 'it lists only the Secrets that may have our finalizer')]),
  ];
}
