import { apply } from '../../controller/commands/apply.ts';
import type { Result } from '../../controller/apply/apply.ts';
import { readPayload } from '../../io/payload-folder.ts';
import { findCondition } from '../../controller/status/conditions.ts';
import { groupBy } from '../../core/lists.ts';
import { describeRef } from '../../core/kube/object.ts';
import { FailedError } from '../../core/problems.ts';
import type { InstallationStatus } from '../../core/generated/installation.ts';
import { printJson, printProblems, printResult } from '../output.ts';
import type { ClusterFlags, FormatFlag, GateFlags, WaitFlags } from './options.ts';
import { withSession, type Session } from './session.ts';

export type ApplyFlags = ClusterFlags &
  FormatFlag &
  GateFlags &
  WaitFlags & { wait: boolean; recheckInterval: number; progressDeadline: number };

const DONE = { create: 'created', update: 'updated', repair: 'repaired', adopt: 'adopted', prune: 'pruned' };

const doneWord = ({ step, isRecreated }: Result): string => (isRecreated ? 'recreated' : DONE[step.action]);
const readyMessage = (status: InstallationStatus): string => findCondition(status.conditions, 'Ready')?.message ?? '';

/** Says when each stage has become ready, and in between what is being waited for. */
function statusReporter({ progress, onWait }: Session): (status: InstallationStatus) => void {
  const unready = new Set<string>();
  return (status) => {
    for (const { name, state } of status.stages ?? []) {
      if (state !== 'Ready') unready.add(name);
      else if (unready.delete(name)) progress.log(`stage ${name} is ready`);
    }
    const stage = status.stages?.find(({ state }) => state === 'Progressing');
    const secrets = findCondition(status.conditions, 'SecretsInSync');
    if (stage) onWait(`stage ${stage.name}: ${stage.message}`);
    else if (secrets?.status === 'False') onWait(secrets.message);
  };
}

export async function runApply(flags: ApplyFlags): Promise<void> {
  const payload = readPayload(flags.payload);
  const done: Result[] = [];
  const { result, status } = await withSession(flags, (session) =>
    apply(session.client, payload, {
      ...flags,
      recheckMs: flags.recheckInterval,
      progressDeadlineMs: flags.progressDeadline,
      leaseDurationMs: flags.leaseDuration,
      onWait: session.onWait,
      onStatus: statusReporter(session),
      onResult: (outcome) => {
        if (outcome.failure) return session.onWait(outcome.failure.message);
        done.push(outcome);
        const line = `${doneWord(outcome)} ${describeRef(outcome.step.ref)}`;
        const isRoutine =
          outcome.step.action === 'create' || (outcome.step.action === 'update' && !outcome.isRecreated);
        return isRoutine ? session.progress.update(line) : session.progress.log(line);
      },
    }),
  );

  const { name } = payload.index;
  if (flags.format === 'json') {
    const changes = done.map(({ step, isRecreated }) => ({
      action: isRecreated ? 'recreate' : step.action,
      ...step.ref,
    }));
    printJson({ name, result, changes, status });
  } else {
    printProblems('warning', status.notices ?? []);
    const counts = [...groupBy(done, doneWord)].map(([word, same]) => `${same.length} ${word}`).join(', ');
    const headline =
      result === 'applied' ? `Version ${status.targetVersion} is applied, and not yet ready` : readyMessage(status);
    if (result !== 'stalled') printResult(`${name}: ${headline} (${counts || 'nothing changed'})`);
  }
  if (result === 'stalled') {
    throw new FailedError({
      message: readyMessage(status),
      remedy: `"bindata status ${name}" shows every stage and operator.`,
    });
  }
}
