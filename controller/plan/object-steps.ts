import { claimedFields } from '../../core/kube/copies.ts';
import { holdsIgnored, withoutOwnersOf } from '../../core/kube/ignored-fields.ts';
import { isBuiltIn } from '../../core/kube/kinds.ts';
import { foreignFields, staleVersionsIn } from '../../core/kube/managed-fields.ts';
import { uidOf } from '../../core/kube/metadata.ts';
import { describeRef, type KubeObject } from '../../core/kube/object.ts';
import { unique } from '../../core/lists.ts';
import { holdsKeptKeys, keptKeys } from '../compare/adoption.ts';
import { inheritedKeys, missingKeys, originsOf } from '../compare/generated.ts';
import { removalBefore } from '../compare/removals.ts';
import { whyIrreplaceable } from '../compare/retention.ts';
import { serviceCaRetry } from '../compare/serving-secrets.ts';
import { leftoversOf, type Change, type Write } from '../model/change.ts';
import { DATA_LOSS, findingsKey, type Findings } from '../model/findings.ts';
import { stalled, type Health } from '../model/health.ts';
import { allowsDataLoss } from '../model/installation.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { ObjectStep, WriteStep } from '../model/step.ts';
import { crdPreparations, STALE_VERSION, withRechecks, type Reasoned } from './crd-steps.ts';

/** For a write that would lose data, by overwriting it or by deleting the object. */
export function refusalOf(change: Change, findings: Findings, snapshot: Snapshot): Health | undefined {
  if (change.action === 'prune' || !change.live) return undefined;
  const { immutableFields, overwriteRisk } = findings.writes.get(findingsKey(change)) ?? {};
  if (overwriteRisk) return stalled(DATA_LOSS, overwriteRisk);
  const because = immutableFields && whyIrreplaceable(change.live, change.desired, snapshot, findings.dependents);
  if (!because) return undefined;
  const refusal = `I${because.slice(1)}, so it is not recreated. Move the data and delete it, or undo the change`;
  return stalled(
    'ImmutableField',
    `${describeRef(change.ref)}: ${immutableFields.join(', ')} cannot change. ${refusal}`,
  );
}

function objectPreparations(write: Write, live: KubeObject, { cluster }: Snapshot): Reasoned[] {
  const removals = [removalBefore(write), serviceCaRetry(live, cluster)].flatMap((removal) => removal ?? []);
  const isServed = (apiVersion: string): boolean => cluster.serves({ apiVersion, kind: live.kind });
  const droppedVersions = isBuiltIn(live) ? [] : staleVersionsIn(live, isServed).map((it) => it.replace(/.*\//, ''));
  return [
    ...(droppedVersions.length > 0
      ? [{ action: 'rewriteManagedFields', droppedVersions, why: STALE_VERSION } as const]
      : []),
    ...removals.map((removal) => ({ action: 'removeFields', ...removal }) as const),
  ];
}

/** An apply removes only fields that are ours, and what a patch has set is not. */
function takingFields(write: Write, live: KubeObject, earlier: readonly Reasoned[]): Reasoned[] {
  const dropsOwners = write.action === 'adopt';
  const { ignored } = write.desired;
  const { claim } = write;
  const held = withoutOwnersOf(live, ignored);
  const foreign = foreignFields(held, dropsOwners, dropsOwners ? [] : keptKeys(write));
  const managers = unique([...foreign, ...(claim ? claimedFields(held, claim) : [])].map(({ manager }) => manager));
  const resets = leftoversOf(write).map(({ path }) => path);
  const letsGo = holdsKeptKeys(write, live) || holdsIgnored(live, ignored);
  const isPatched = earlier.some((step) => step.action !== 'rewriteManagedFields');
  if (![dropsOwners, managers.length > 0, resets.length > 0, isPatched, letsGo].includes(true)) return [];
  return [
    {
      action: 'takeFields',
      managers,
      dropsOwners,
      keptKeys: keptKeys(write),
      ignored,
      resets,
      why: 'an apply removes only the fields that are ours',
    },
  ];
}

/** The values come before the write, since the server refuses some types of Secret without them. */
function generating(change: Write): WriteStep[] {
  const { ref, desired, live } = change;
  const keys = missingKeys(desired, live);
  if (keys.length === 0 && inheritedKeys(desired, live).length === 0) return [];
  const origins = unique(originsOf(desired, keys).map(([origin]) => origin));
  return [{ action: 'generateValues', ref, why: 'its values are made once for each cluster', change, keys, origins }];
}

/** The steps that make one change, in their order. */
export function stepsFor(change: Change, snapshot: Snapshot, findings: Findings): ObjectStep[] {
  const { ref, why } = change;
  if (change.action === 'prune') return [{ action: 'prune', ref, why, change }];
  const { live } = change;
  const write: WriteStep = { action: change.action, ref, why, change };
  if (!live) return [...generating(change), write];
  if (refusalOf(change, findings, snapshot)) return [];

  const { crd, immutableFields } = findings.writes.get(findingsKey(change)) ?? {};
  if (immutableFields) {
    const because = `${why}, and ${immutableFields.join(', ')} cannot be changed in place`;
    return [{ action: 'recreate', ref, why: because, change, uid: uidOf(live), immutableFields }];
  }
  const patches = crd ? crdPreparations(crd) : objectPreparations(change, live, snapshot);
  const steps = [...patches, ...takingFields(change, live, patches)].map((step) => ({ ...step, ref, change }));
  return change.phase === 'crds'
    ? withRechecks([...steps, write], crd, allowsDataLoss(snapshot.installation, ref.name))
    : [...steps, ...generating(change), write];
}
