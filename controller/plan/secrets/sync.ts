import { summarize, unique } from '../../../core/lists.ts';
import { describeRef, type ObjectRef } from '../../../core/kube/object.ts';
import type { Installation } from '../../model/installation.ts';
import type { Hashes, RolloutProgress, SecretSync } from '../../model/plan.ts';
import { hasFinishedWith, runsWith, type Consumer } from './consumers.ts';
import { isInScope } from './rollouts.ts';

const only = (hashes: Hashes, isKept: (secret: string) => boolean): Hashes =>
  Object.fromEntries(Object.entries(hashes).filter(([secret]) => isKept(secret)));

const usersOf = (secret: string, consumers: readonly Consumer[]): Consumer[] =>
  consumers.filter((consumer) => consumer.secrets.includes(secret));

/** What a finished Rollout has proved. */
function afterRollout(
  recorded: Hashes,
  { rollout, hashes = {} }: RolloutProgress,
  consumers: readonly Consumer[],
): Hashes {
  const { operators, limit } = rollout.spec;
  if (limit !== undefined) return recorded;
  const reachedAll = (secret: string): boolean =>
    usersOf(secret, consumers).length > 0 &&
    usersOf(secret, consumers).every((consumer) => isInScope(rollout.spec, consumer));
  return { ...(operators ? recorded : {}), ...only(hashes, reachedAll) };
}

export function unknownSync({ status }: Installation, unseen: readonly ObjectRef[]): SecretSync {
  const message = `Cannot read ${summarize(unseen.map(describeRef))} or its Pods`;
  return { hashes: status.secretHashes ?? {}, isInSync: false, message };
}

/** Whether it is safe to revoke old credentials. `current` lacks the Secrets that are missing. */
export function syncOf(
  { spec, status }: Installation,
  consumers: readonly Consumer[],
  current: Hashes,
  finished: RolloutProgress | undefined,
  doubts: readonly string[] = [],
): SecretSync {
  const used = unique(consumers.flatMap((consumer) => consumer.secrets));
  const rolledOut = only(
    current,
    (secret) =>
      used.includes(secret) &&
      usersOf(secret, consumers).every((user) => hasFinishedWith(user, secret, current[secret])),
  );
  const recorded = status.secretHashes ?? {};
  // In Manual mode only a Rollout changes an entry, but a Secret's first entry needs none.
  const hashes =
    spec.secretRollout === 'Manual'
      ? { ...rolledOut, ...(finished ? afterRollout(recorded, finished, consumers) : recorded) }
      : { ...only(recorded, (secret) => used.includes(secret)), ...rolledOut };

  const lagOf = (secret: string): string | undefined => {
    if (!used.includes(secret)) return 'is no longer used; a Rollout with no scope drops it';
    if (current[secret] === undefined) return 'does not exist or cannot be read';
    const isRecorded = hashes[secret] === current[secret];
    const lagging = usersOf(secret, consumers).filter(
      (user) => !(isRecorded ? runsWith : hasFinishedWith)(user, secret, current[secret]),
    );
    if (lagging.length > 0)
      return `has not reached ${summarize(
        lagging.map(({ record }) => describeRef(record)),
        10,
      )}`;
    return isRecorded
      ? undefined
      : 'has reached its consumers, but no one Rollout covered them all; run one with no scope';
  };
  const lags = unique([...used, ...Object.keys(hashes)]).flatMap((secret) => {
    const lag = lagOf(secret);
    return lag === undefined ? [] : `Secret ${secret} ${lag}`;
  });
  const leftovers = consumers.filter((consumer) => consumer.hasOldPods).map(({ record }) => describeRef(record));
  if (lags.length === 0 && leftovers.length > 0)
    lags.push(`Pods with earlier Secrets still run in ${summarize(leftovers)}`);
  if (lags.length === 0) lags.push(...doubts);
  const message = lags.length > 0 ? summarize(lags, 20, '; ') : 'Every workload runs with the current Secrets';
  return { hashes, isInSync: lags.length === 0, message };
}
