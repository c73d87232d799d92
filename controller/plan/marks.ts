/** What the Installation and its Rollouts must carry in their metadata to be backed up, and to be restored as they were. */
import type { Notice } from '../../core/generated/installation.ts';
import { canonicalJson, type JsonObject } from '../../core/json/json.ts';
import { ROLLOUT } from '../../core/kube/kinds.ts';
import { describeRef, identityOf } from '../../core/kube/object.ts';
import { INSTALLATION_LABEL, RECORDED_UID, ROLLOUT_PROGRESS } from '../../core/names.ts';
import { installationRef, type Installation, type Rollout, type RolloutNote } from '../model/installation.ts';
import type { RolloutProgress } from '../model/plan.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { RecordStep, Retries } from '../model/step.ts';

export type MarkPlan = { readonly steps: RecordStep[]; readonly notices: Notice[] };

const marked = (installation: string, annotations: JsonObject): JsonObject => ({
  metadata: { labels: { [INSTALLATION_LABEL]: installation }, annotations },
});

function markInstallation({ name, uid, origin, isUnlabelled }: Installation): RecordStep[] {
  if (!origin && !isUnlabelled) return [];
  const [body, why] = [marked(name, { [RECORDED_UID]: uid }), 'a restored copy must know that it has records'];
  return [{ action: 'patchInstallation', ref: installationRef(name), why, body, isMark: true }];
}

/** One that has ended has no progress any more, and its status tells. */
function noteFor({ status, note }: Rollout, progress: RolloutProgress | undefined): RolloutNote | undefined {
  if (progress) {
    const { state, reason, message, hashes } = progress;
    if (state === 'finished' || state === 'failed') return { state, reason, message, hashes };
    return hashes && { state: 'running', hashes };
  }
  const end = status.conditions?.find((it) => it.status === 'True' && ['Ready', 'Stalled'].includes(it.type));
  if (!end) return note;
  const { type, reason, message } = end;
  return { state: type === 'Ready' ? 'finished' : 'failed', reason, message, hashes: status.secretHashes };
}

function markRollout(rollout: Rollout, progress: RolloutProgress | undefined): RecordStep[] {
  const { name, spec, isUnlabelled } = rollout;
  const [had, next] = [rollout.note, noteFor(rollout, progress)].map(
    (note) => note && canonicalJson({ name, ...note }),
  );
  if ((next ?? had) === had && !isUnlabelled) return [];
  const [body, why] = [marked(spec.installation, { [ROLLOUT_PROGRESS]: next }), 'a restored copy must not run again'];
  return [{ action: 'patchRollout', ref: { ...ROLLOUT, name }, why, body, isMark: true }];
}

/** The marks that follow in later passes if all goes well. What they will say is not known yet. */
function marksToCome({ rollout, state }: RolloutProgress): RecordStep[] {
  const ahead =
    state === 'queued' ? (['running', 'finished'] as const) : state === 'running' ? (['finished'] as const) : [];
  return ahead.flatMap((next) => markRollout(rollout, { rollout, state: next, reason: '', message: '', hashes: {} }));
}

export function planMarks(
  snapshot: Snapshot,
  progress: readonly RolloutProgress[],
  retries: Retries,
  isForecast = false,
): MarkPlan {
  const { installation, rollouts, now } = snapshot;
  const progressOf = new Map(progress.map((it) => [it.rollout.name, it]));
  const steps = [
    ...markInstallation(installation),
    ...rollouts
      .filter(({ spec }) => spec.installation === installation.name)
      .flatMap((rollout) => markRollout(rollout, progressOf.get(rollout.name))),
    ...(isForecast ? progress.flatMap(marksToCome) : []),
  ];
  const notices = steps.flatMap(({ ref }) => {
    const retry = retries.get(identityOf(ref));
    const message = `${describeRef(ref)} cannot be marked for backups, so a restore may not resume it: ${retry?.message}`;
    return retry?.isPermanent ? { reason: retry.reason, message } : [];
  });
  return { steps: steps.filter(({ ref }) => now >= (retries.get(identityOf(ref))?.retryAt ?? now)), notices };
}
