import { isWorkload } from '../../../core/kube/kinds.ts';
import { metadataOf } from '../../../core/kube/metadata.ts';
import { identityOf, qualifiedName } from '../../../core/kube/object.ts';
import type { Payload } from '../../../core/payload/payload.ts';
import { trackedSecretsOf } from '../../../core/payload/secret-use.ts';
import type { Stamper } from '../../compare/desired.ts';
import { isSuspended } from '../../compare/overrides.ts';
import { isExempt } from '../../compare/ownership.ts';
import { seeSecrets, templateStampOf, withStamp } from '../../compare/secret-hashes.ts';
import type { Installation } from '../../model/installation.ts';
import type { Hashes, RolloutProgress, SecretPlan, WaitMode } from '../../model/plan.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { consumersIn, hasFinishedWith, runsWith, type Consumer } from './consumers.ts';
import { isDoneWith, isInScope, planRollouts } from './rollouts.ts';
import { syncOf, unknownSync } from './sync.ts';
import { unaccountedPods } from './unaccounted.ts';

/** Stands in the stamp of a workload that was written before its Secret existed. */
const NO_VALUE = 'none';

/** A workload that has yet to finish with these hashes. */
type Restart = { readonly consumer: Consumer; readonly hashes: Hashes };

function automatic({ status }: Installation, consumers: readonly Consumer[], current: Hashes): Restart[] {
  const recorded = status.secretHashes ?? {};
  // Once a hash is recorded, a consumer that is merely down holds up no other.
  const lagsOn = (consumer: Consumer, secret: string): boolean =>
    secret in current &&
    !(recorded[secret] === current[secret] ? runsWith : hasFinishedWith)(consumer, secret, current[secret]);
  const lagging = consumers.filter((consumer) => consumer.secrets.some((secret) => lagsOn(consumer, secret)));
  return lagging.map((consumer) => ({ consumer, hashes: current }));
}

function manual(
  rollouts: readonly RolloutProgress[],
  consumers: readonly Consumer[],
  current: Hashes,
  isForecast: boolean,
): Restart[] {
  return rollouts.flatMap(({ rollout, state }) => {
    // Only hashes that the Rollout's status already holds, so that a crash cannot change them halfway.
    const hashes = rollout.status.secretHashes ?? (isForecast ? current : undefined);
    if (!hashes || !(state === 'running' || (isForecast && state === 'queued'))) return [];
    const lagging = consumers.filter((it) => isInScope(rollout.spec, it) && !isDoneWith(it, hashes, current));
    return lagging.map((consumer) => ({ consumer, hashes }));
  });
}

function restartsAll({ spec }: Installation, rollouts: readonly RolloutProgress[]): boolean {
  const hasNoScope = ({ rollout, state, isPast }: RolloutProgress): boolean =>
    state !== 'failed' && !isPast && !rollout.spec.operators && rollout.spec.limit === undefined;
  return spec.secretRollout !== 'Manual' || rollouts.some(hasNoScope);
}

function stamperFor(due: readonly Restart[], current: Hashes): Stamper {
  const rolling = new Map(due.map(({ consumer, hashes }) => [identityOf(consumer.record), hashes]));
  return (workload, live, { entry, payload }) => {
    const had = templateStampOf(live);
    const hashOf = (key: string): string => {
      const rolled = had[key] === current[key] ? undefined : rolling.get(identityOf(entry))?.[key];
      return rolled ?? had[key] ?? current[key] ?? NO_VALUE;
    };
    const keys = trackedSecretsOf(workload, payload).map(qualifiedName);
    return withStamp(workload, Object.fromEntries(keys.map((key) => [key, hashOf(key)])));
  };
}

function versionsIn({ trackedSecrets, cluster }: Snapshot): SecretPlan['versions'] {
  const versions = trackedSecrets.flatMap((secret) => {
    const { resourceVersion } = metadataOf(cluster.get(secret));
    return resourceVersion === undefined ? [] : [[qualifiedName(secret), resourceVersion] as const];
  });
  return Object.fromEntries(versions);
}

/** A workload restarts when its stamp changes. It changes stage by stage, at whichever version the workload is. */
export function planSecrets(
  snapshot: Snapshot,
  target: Payload,
  comingDigests: ReadonlyMap<string, string>,
  waitMode: WaitMode,
): { readonly secrets: SecretPlan; readonly stamp: Stamper; readonly willBeInSync: boolean } {
  const { installation, inventory, cluster, trackedSecrets } = snapshot;
  const { seen, current } = seeSecrets(snapshot, comingDigests);
  const consumers = consumersIn(snapshot, target);
  // A workload that cannot be seen may run with anything, so nothing is concluded until it can.
  const unseen = inventory.objects.filter(
    (it) => trackedSecrets.length > 0 && isWorkload(it) && cluster.unreadable(it),
  );
  const rollouts = unseen.length > 0 ? [] : planRollouts(snapshot, target, consumers, current);
  const finished = rollouts.find(({ state, isPast }) => state === 'finished' && !isPast);
  const sync =
    unseen.length > 0
      ? unknownSync(installation, unseen)
      : syncOf(installation, consumers, current, finished, unaccountedPods(snapshot, consumers, current));

  const isForecast = waitMode === 'forecast';
  const lagging =
    installation.spec.secretRollout === 'Manual'
      ? manual(rollouts, consumers, current, isForecast)
      : automatic(installation, consumers, current);
  const restarts = lagging.filter(
    ({ consumer }) => !isExempt(consumer.live) && !isSuspended(installation.spec, consumer.record.operator),
  );
  const turn = Math.min(...restarts.map(({ consumer }) => consumer.turn));
  const due = restarts.filter(({ consumer }) => isForecast || consumer.turn === turn);
  const isRolling = restarts.length > 0 || rollouts.some(({ state }) => state === 'running') || rollouts.length > 1;
  const areAllPresent = consumers.every(({ secrets }) => secrets.every((secret) => secret in current));
  const canAllRestart = unseen.length === 0 && areAllPresent && restarts.length === lagging.length;
  return {
    secrets: { ...sync, seen, versions: versionsIn(snapshot), rollouts, isRolling },
    stamp: stamperFor(due, current),
    willBeInSync: sync.isInSync || (canAllRestart && restartsAll(installation, rollouts)),
  };
}
