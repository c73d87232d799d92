import { livenessOf } from '../../controller/commands/liveness.ts';
import {
  endingOf,
  isOvertaken,
  prepare,
  submit,
  type Ending,
  type Prepared,
} from '../../controller/commands/request.ts';
import { nameOf, watchInstallations } from '../../controller/commands/status.ts';
import type { Installation } from '../../controller/model/installation.ts';
import { patchFor, type Request } from '../../controller/plan/requests.ts';
import { findCondition, isTrue } from '../../controller/status/conditions.ts';
import { FailedError } from '../../core/problems.ts';
import { stringifyYaml } from '../../core/yaml/writer.ts';
import { wrapped } from '../layout.ts';
import { printJson, printResult } from '../output.ts';
import { statusReporter } from './apply.ts';
import type { ClusterFlags, FormatFlag } from './options.ts';
import { withSession, type Session } from './session.ts';

export type RequestFlags = ClusterFlags & FormatFlag & { timeout: number; wait: boolean; dryRun?: boolean };

/** The first three are also those of `apply`. */
type Result = Ending | 'planned' | 'requested' | 'unattended';

type Outcome = { readonly prepared: Prepared; readonly result: Result; readonly installation: Installation };

function describePlan({ installation: { name, status }, version, edits }: Prepared): string {
  const move = version === undefined ? [] : [`go from ${status.targetVersion ?? 'nothing'} to ${version}`];
  const effects = [...(version === status.targetVersion ? [] : move), ...edits.map(({ effect }) => effect)];
  return `${name}: ${effects.join('; ') || 'nothing to change'}`;
}

function refuseIfSynced({ syncedBy, edits, installation: { name, status } }: Prepared, { format }: FormatFlag): void {
  if (syncedBy.length === 0) return;
  const patch = patchFor(edits);
  if (format === 'json') printJson({ name, result: 'refused', patch, status });
  else printResult(`# In the Installation ${name}; null means to remove the key.\n${stringifyYaml(patch)}`);
  const message = `${syncedBy.join(' and ')} manages a field that this would change, and would change it back`;
  throw new FailedError({ message, remedy: 'The change belongs in Git. Make the one that is printed here.' });
}

async function follow(session: Session, edited: Installation, request: Request): Promise<Omit<Outcome, 'prepared'>> {
  const { client, onWait, onDone } = session;
  const watching = `"bindata status ${edited.name} --watch"`;
  // A second promote would open another stage, and a second rollback would undo the first.
  onDone(`The Installation is changed, and the controller goes on. Follow it with ${watching}.`);
  const report = statusReporter(session);
  onWait('waiting for the controller');
  for await (const [installation] of watchInstallations(client, edited.name, onWait)) {
    if (!installation) throw new FailedError({ message: 'the Installation was deleted' });
    if (isOvertaken(installation, edited, request)) {
      throw new FailedError({ message: 'someone has undone this change meanwhile', remedy: `See ${watching}.` });
    }
    report(installation.status, { ...installation, spec: {} });
    const result = endingOf(installation, request);
    if (result) return { result, installation };
  }
  throw client.signal.reason;
}

async function carryOut(
  session: Session,
  name: string | undefined,
  request: Request,
  flags: RequestFlags,
): Promise<Outcome> {
  const { client, progress } = session;
  const prepared = await prepare(client, await nameOf(client, name), request);
  progress.log(wrapped(describePlan(prepared)));
  refuseIfSynced(prepared, flags);
  const installation = await submit(client, request, prepared, flags.dryRun === true);
  if (flags.dryRun) return { prepared, result: 'planned', installation };
  const { isKnown, holder } = await livenessOf(client, installation);
  if (isKnown && holder === undefined) return { prepared, result: 'unattended', installation };
  return {
    prepared,
    ...(flags.wait ? await follow(session, installation, request) : { result: 'requested', installation }),
  };
}

function headlineOf({ result, installation: { status } }: Outcome, { command }: Request): string | undefined {
  const state = findCondition(status.conditions, isTrue(status.conditions, 'Paused') ? 'Paused' : 'Ready')?.message;
  return {
    planned: 'Nothing was changed',
    requested: 'The Installation is changed. "bindata status --watch" follows it',
    unattended:
      'The Installation is changed, but no controller is running. The next controller or "bindata apply" acts on it',
    ready: state,
    held: command === 'suspend' ? 'Suspended. "bindata resume" lifts that' : state,
    stalled: state,
  }[result];
}

export async function runRequest(name: string | undefined, request: Request, flags: RequestFlags): Promise<void> {
  const outcome = await withSession({ ...flags, writes: !flags.dryRun }, (session) =>
    carryOut(session, name, request, flags),
  );
  const { prepared, result, installation } = outcome;
  const headline = headlineOf(outcome, request) ?? '';
  if (flags.format === 'json') {
    printJson({ name: installation.name, result, patch: patchFor(prepared.edits), status: installation.status });
  } else if (result !== 'stalled') printResult(wrapped(`${installation.name}: ${headline}`));
  if (result !== 'stalled') return;
  throw new FailedError({
    message: headline,
    remedy: `"bindata status ${installation.name}" shows every stage and operator.`,
  });
}
