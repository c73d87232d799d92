import type { RolloutSpec } from '../../../core/generated/rollout.ts';
import { describeRef } from '../../../core/kube/object.ts';
import { isSelected, parseSelector } from '../../../core/kube/selectors.ts';
import { summarize } from '../../../core/lists.ts';
import { UNMANAGED } from '../../../core/names.ts';
import type { Payload } from '../../../core/payload/payload.ts';
import { suggest } from '../../../core/problems.ts';
import { isExempt } from '../../compare/ownership.ts';
import { DEADLINE_EXCEEDED } from '../../model/health.ts';
import type { Rollout, RolloutNote } from '../../model/installation.ts';
import type { Hashes, RolloutProgress } from '../../model/plan.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { hasFinishedWith, type Consumer } from './consumers.ts';

export function hasEnded({ status }: Rollout): boolean {
  return (status.conditions ?? []).some((c) => ['Ready', 'Stalled'].includes(c.type) && c.status === 'True');
}

export function isInScope({ operators, limit }: RolloutSpec, { record, live }: Consumer): boolean {
  const isAmong = operators === undefined || operators.includes(record.operator ?? '');
  return isAmong && (limit === undefined || isSelected(live, parseSelector(limit) ?? []));
}

/** The status is the truth, as long as there is one. */
const restoredNote = ({ status, note }: Rollout): RolloutNote | undefined => (status.conditions ? undefined : note);

const hashesOf = (rollout: Rollout): Hashes | undefined => rollout.status.secretHashes ?? restoredNote(rollout)?.hashes;

function pastOf(rollout: Rollout): RolloutProgress | undefined {
  const { state = 'running', reason = 'Restored', message = '', hashes } = restoredNote(rollout) ?? {};
  return state === 'running' ? undefined : { rollout, state, reason, message, hashes, isPast: true };
}

/** One Rollout runs at a time, in order of creation. */
export function planRollouts(
  { rollouts, installation }: Snapshot,
  target: Payload,
  consumers: readonly Consumer[],
  current: Hashes,
): RolloutProgress[] {
  const rank = (rollout: Rollout): string => `${hashesOf(rollout) ? 0 : 1} ${rollout.order}`;
  const open = rollouts.filter((rollout) => rollout.spec.installation === installation.name && !hasEnded(rollout));
  const coming = open
    .filter((rollout) => !pastOf(rollout))
    .toSorted((a, b) => (rank(a) < rank(b) ? -1 : 1))
    .map((rollout, place): RolloutProgress => {
      const base = { rollout, hashes: hashesOf(rollout) };
      if (installation.spec.suspend) {
        return { ...base, state: 'queued', reason: 'Suspended', message: 'The Installation is suspended' };
      }
      if (place > 0) return { ...base, state: 'queued', reason: 'Queued', message: 'Waiting for earlier Rollouts' };
      // One that ended before it had a status would pass for restored, and what it has proved would not be recorded.
      if (base.hashes && !rollout.status.secretHashes) return { ...base, ...STARTED };
      const scope = consumers.filter((consumer) => isInScope(rollout.spec, consumer));
      return {
        ...base,
        ...(base.hashes ? follow(base.hashes, scope, current) : start(rollout.spec, target, scope, current)),
      };
    });
  return [...coming, ...open.flatMap((rollout) => pastOf(rollout) ?? [])];
}

type Standing = Omit<RolloutProgress, 'rollout'>;

const STARTED: Standing = { state: 'running', reason: 'Progressing', message: 'Started' };

const failed = (reason: string, message: string): Standing => ({ state: 'failed', reason, message });

function start(
  { operators, limit }: RolloutSpec,
  target: Payload,
  scope: readonly Consumer[],
  current: Hashes,
): Standing {
  const known = target.index.operators.map((operator) => operator.name);
  const unknown = operators?.find((name) => !known.includes(name));
  if (unknown !== undefined)
    return failed('UnknownOperator', `There is no operator "${unknown}". ${suggest(unknown, known)}`);
  if (limit !== undefined && !parseSelector(limit)) {
    return failed(
      'InvalidSelector',
      `spec.limit "${limit}" is not a label selector, such as "tier=edge,zone in (a,b)"`,
    );
  }
  if (limit !== undefined && scope.length === 0) {
    return failed(
      'NoMatch',
      `spec.limit "${limit}" matches no workload${operators ? ` of ${summarize(operators)}` : ''}`,
    );
  }
  const secrets = scope.flatMap((consumer) => consumer.secrets);
  const missing = secrets.find((secret) => current[secret] === undefined);
  if (missing !== undefined) return failed('SecretMissing', `Secret ${missing} does not exist or cannot be read`);
  const hashes = Object.fromEntries(Object.entries(current).filter(([secret]) => secrets.includes(secret)));
  return { ...STARTED, hashes };
}

/** A workload that got a still newer value in some other way is not taken back to the Rollout's. */
export function isDoneWith(consumer: Consumer, hashes: Hashes, current: Hashes): boolean {
  return consumer.secrets
    .filter((secret) => secret in hashes)
    .every((secret) => [hashes[secret], current[secret]].some((hash) => hasFinishedWith(consumer, secret, hash)));
}

function follow(hashes: Hashes, scope: readonly Consumer[], current: Hashes): Standing {
  const lagging = scope.filter((consumer) => !isDoneWith(consumer, hashes, current));
  for (const { secrets, stamp, rollout, live, record } of lagging) {
    const isRestarted = secrets.every((secret) => [hashes[secret], current[secret]].includes(stamp[secret]));
    if (!isRestarted && isExempt(live)) {
      return failed('Exempt', `${describeRef(record)} is annotated ${UNMANAGED}, so it cannot be restarted`);
    }
    if (isRestarted && rollout.state === 'stalled') return failed(DEADLINE_EXCEEDED, rollout.message);
  }
  const waitingFor = summarize(lagging.map(({ record }) => describeRef(record)));
  return lagging.length > 0
    ? { state: 'running', reason: 'Progressing', message: `Waiting for ${waitingFor}` }
    : { state: 'finished', reason: 'Complete', message: 'Every workload in scope runs with these Secrets' };
}
