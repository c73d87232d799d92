import { at, stringAt } from '../../../core/json/json.ts';
import { isWorkload } from '../../../core/kube/kinds.ts';
import { identityOf, qualifiedName } from '../../../core/kube/object.ts';
import type { Payload } from '../../../core/payload/payload.ts';
import { trackedSecretsOf } from '../../../core/payload/secret-use.ts';
import type { Inventory } from '../../../core/generated/inventory.ts';
import type { Stamper } from '../../compare/desired.ts';
import type { Situation } from '../../model/snapshot.ts';
import { isExempt } from '../../compare/object.ts';
import { consumersIn, hasFinishedWith, runsWith, type Consumer } from './consumers.ts';
import { hasValue, seeSecrets, stampOf, trackedSecrets, withStamp, type Hashes } from '../../compare/secret-hashes.ts';
import { isDoneWith, isInScope, judgeRollouts, type RolloutVerdict } from './rollouts.ts';
import { syncOf, unknownSync, type Sync } from './sync.ts';

export type SecretPlan = Sync & {
  readonly seen: Inventory['secrets'];
  /** The resourceVersion of each Secret that was judged. */
  readonly versions: Readonly<Record<string, string>>;
  readonly rollouts: readonly RolloutVerdict[];
  /** Whether restarts are under way or still to come. */
  readonly isRolling: boolean;
  readonly stamp: Stamper;
};

/** Stands in the stamp of a workload that was written before its Secret existed. */
const NO_VALUE = 'none';

/** The hashes being rolled out, and the consumers that have yet to finish with them. */
type Campaign = { readonly hashes: Hashes; readonly lagging: readonly Consumer[] };

function automatic({ installation }: Situation, consumers: readonly Consumer[], current: Hashes): Campaign {
  const recorded = installation.status.secretHashes ?? {};
  // Once a hash is recorded, a consumer that is merely down holds up no other.
  const lagsOn = (consumer: Consumer, secret: string): boolean =>
    secret in current &&
    !(recorded[secret] === current[secret] ? runsWith : hasFinishedWith)(consumer, secret, current[secret]);
  const lagging = consumers.filter((consumer) => consumer.secrets.some((secret) => lagsOn(consumer, secret)));
  return { hashes: current, lagging };
}

function manual(rollouts: readonly RolloutVerdict[], consumers: readonly Consumer[], current: Hashes): Campaign {
  // Only hashes that the Rollout's status already holds, so that a crash cannot change them halfway.
  const running = rollouts.find(({ state }) => state === 'running')?.rollout;
  const hashes = running?.status.secretHashes;
  if (!running || !hashes) return { hashes: {}, lagging: [] };
  const scope = consumers.filter((consumer) => isInScope(running.spec, consumer));
  return { hashes, lagging: scope.filter((consumer) => !isDoneWith(consumer, hashes, current)) };
}

/** A workload restarts when its stamp changes. It changes stage by stage, at whichever version the workload is. */
export function planSecrets(situation: Situation, target: Payload): SecretPlan {
  const { installation, inventory, cluster, revisions } = situation;
  const tracked = trackedSecrets(revisions.values(), installation.spec);
  const seen = seeSecrets(tracked, inventory, cluster);
  const withValues = tracked.filter((secret) => hasValue(secret, cluster)).map(qualifiedName);
  const current = Object.fromEntries(withValues.map((key) => [key, seen[key]?.hash ?? NO_VALUE]));
  const consumers = consumersIn(situation, target, new Set(tracked.map(qualifiedName)));
  // A workload that cannot be seen may run with anything, so nothing is concluded until it can.
  const unseen = tracked.length > 0 ? inventory.objects.filter((r) => isWorkload(r) && cluster.unreadable(r)) : [];
  const rollouts = unseen.length > 0 ? [] : judgeRollouts(situation, target, consumers, current);
  const finished = rollouts.find(({ state }) => state === 'finished');
  const sync =
    unseen.length > 0 ? unknownSync(installation, unseen) : syncOf(installation, consumers, current, finished);

  const campaign =
    installation.spec.secretRollout === 'Manual'
      ? manual(rollouts, consumers, current)
      : automatic(situation, consumers, current);
  const lagging = campaign.lagging.filter(({ live }) => !isExempt(live));
  const turn = Math.min(...lagging.map((consumer) => consumer.turn));
  const due = new Set(lagging.filter((consumer) => consumer.turn === turn).map(({ record }) => identityOf(record)));

  const stamp: Stamper = (workload, live, { entry, payload }) => {
    const had = stampOf(at(live, 'spec', 'template'), entry.namespace);
    const hashOf = (key: string): string => {
      const rolled = due.has(identityOf(entry)) && had[key] !== current[key] ? campaign.hashes[key] : undefined;
      return rolled ?? had[key] ?? current[key] ?? NO_VALUE;
    };
    const keys = trackedSecretsOf(workload, payload).map(qualifiedName);
    return withStamp(workload, Object.fromEntries(keys.map((key) => [key, hashOf(key)])));
  };
  const versions = tracked.flatMap((secret) => {
    const version = stringAt(cluster.get(secret), 'metadata', 'resourceVersion');
    return version === undefined ? [] : [[qualifiedName(secret), version] as const];
  });
  return {
    ...sync,
    seen,
    versions: Object.fromEntries(versions),
    rollouts,
    isRolling: lagging.length > 0 || rollouts.some(({ state }) => state === 'running') || rollouts.length > 1,
    stamp,
  };
}
