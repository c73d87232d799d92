import { apply, type ApplyOptions } from '../../controller/commands/apply.ts';
import { DEFAULT_PROGRESS_DEADLINE_MS } from '../../controller/commands/foreground.ts';
import {
  endsChange,
  isObjectStep,
  isRecordStep,
  type ObjectStep,
  type Result,
  type Step,
} from '../../controller/model/step.ts';
import { describeStep } from '../../controller/plan/describe.ts';
import { readPayload } from '../../io/payload-folder.ts';
import { findCondition } from '../../controller/status/conditions.ts';
import { groupBy } from '../../core/lists.ts';
import { describeRef } from '../../core/kube/object.ts';
import { FailedError } from '../../core/problems.ts';
import type { InstallationStatus } from '../../core/generated/installation.ts';
import { printJson, printProblems, printResult } from '../output.ts';
import type { ClusterFlags, FormatFlag, GateFlags, WaitFlags } from './options.ts';
import { noteAllowedLoss, withSession, type Session } from './session.ts';
import { versionNotes } from './version-notes.ts';

export type ApplyFlags = ClusterFlags &
  FormatFlag &
  GateFlags &
  WaitFlags & { wait: boolean; recheckInterval: number; progressDeadline: number };

const doneWord = ({ action }: ObjectStep): string => `${action.replace(/e$/, '')}ed`;
export const readyMessage = (status: InstallationStatus): string =>
  findCondition(status.conditions, 'Ready')?.message ?? '';

/** Says when each stage has become ready, and in between what is being waited for. */
export function statusReporter(session: Session): ApplyOptions['onStatus'] {
  const { progress, onWait } = session;
  const unready = new Set<string>();
  return (status, installation) => {
    noteAllowedLoss(session, installation);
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

/** Routine writes only pass by. What an administrator may want to look up later stays on the screen. */
export function resultReporter(
  { progress, onWait }: Session,
  done: ObjectStep[],
  patched: Step[],
): (result: Result) => void {
  return (result) => {
    const { step, failure } = result;
    if (failure) return onWait(failure.message);
    if (result.cursor || isRecordStep(step) || step.action === 'takeFields') return undefined;
    if (!isObjectStep(step)) patched.push(step);
    if (!endsChange(result)) return progress.log(`${describeRef(step.ref)}: ${describeStep(step).description}`);
    done.push(result.step);
    const line = `${doneWord(result.step)} ${describeRef(step.ref)}`;
    return step.action === 'create' || step.action === 'update' ? progress.update(line) : progress.log(line);
  };
}

/** Whoever gives a longer --timeout, and no deadline, expects something to take that long. */
function waitDeadlineOf({ progressDeadline, timeout }: ApplyFlags): number {
  return progressDeadline === DEFAULT_PROGRESS_DEADLINE_MS ? Math.max(progressDeadline, timeout) : progressDeadline;
}

export async function runApply(flags: ApplyFlags): Promise<void> {
  const payload = readPayload(flags.payload);
  const [done, patched]: [ObjectStep[], Step[]] = [[], []];
  const { result, status } = await withSession(
    { ...flags, writes: true, objects: payload.index.objects.length },
    (session) =>
      apply(session.client, payload, {
        ...flags,
        recheckMs: flags.recheckInterval,
        progressDeadlineMs: flags.progressDeadline,
        waitDeadlineMs: waitDeadlineOf(flags),
        leaseDurationMs: flags.leaseDuration,
        onWait: session.onWait,
        onFound: (existing) => printProblems('warning', versionNotes(payload.index, existing)),
        onStatus: statusReporter(session),
        onResult: resultReporter(session, done, patched),
      }),
  );

  const { name } = payload.index;
  if (flags.format === 'json') {
    const changes = done.map(({ action, ref }) => ({ action, ...ref }));
    printJson({ name, result, changes, status });
  } else {
    printProblems('warning', status.notices ?? []);
    const words = [...done.map(doneWord), ...patched.map(() => 'patched')];
    const counts = [...groupBy(words, (word) => word)].map(([word, same]) => `${same.length} ${word}`).join(', ');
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
