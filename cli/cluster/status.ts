import { retrying } from '../../controller/commands/foreground.ts';
import { livenessOf, type Liveness } from '../../controller/commands/liveness.ts';
import { listInstallations, requireInstallation, watchInstallations } from '../../controller/commands/status.ts';
import { isObserved, type Installation } from '../../controller/model/installation.ts';
import { describeSuspension } from '../../controller/model/requests.ts';
import { findCondition, isTrue } from '../../controller/status/conditions.ts';
import { stringifyJson, type Json } from '../../core/json/json.ts';
import { table, wrapped } from '../layout.ts';
import { colorsFor, printResult, type Colors } from '../output.ts';
import type { ClusterFlags, FormatFlag } from './options.ts';
import { InterruptedError, withSession } from './session.ts';

export type StatusFlags = ClusterFlags & FormatFlag & { watch?: boolean; check?: boolean; maxAge: number };

const CLEAR_SCREEN = '\u001b[2J\u001b[H';

/** A status that describes an earlier generation or request is not the truth, whatever it says. */
export function stateOf(installation: Installation): string {
  const { status } = installation;
  if (!isObserved(installation)) return 'Unobserved';
  return ['Stalled', 'Paused', 'Ready'].find((type) => isTrue(status.conditions, type)) ?? 'Reconciling';
}

type Seen = { readonly installation: Installation; readonly liveness: Liveness };

const isAbandoned = ({ holder, expectsController }: Liveness): boolean => expectsController && holder === undefined;

function describeLiveness(liveness: Liveness): string {
  const { isKnown, holder, checkedAt = 'never' } = liveness;
  if (!isKnown) return 'Last checked: unknown, since you may not read the Lease';
  if (holder !== undefined) return `Last checked: now, by ${holder}`;
  const why = isAbandoned(liveness)
    ? 'Nothing holds the Lease, so the controller is not running'
    : 'There is no controller';
  return `Last checked: ${checkedAt}. ${why}, and this may be out of date`;
}

function isFresh(liveness: Liveness, maxAgeMs: number): boolean {
  const { holder, ageMs = Infinity } = liveness;
  return holder !== undefined || (!isAbandoned(liveness) && ageMs <= maxAgeMs);
}

function describeState({ installation, liveness }: Seen, colors: Colors): string {
  const state = stateOf(installation);
  if (isAbandoned(liveness) && state !== 'Unobserved') return colors.red(`Unknown, last seen ${state}`);
  return (state === 'Ready' ? colors.green : state === 'Stalled' ? colors.red : colors.yellow)(state);
}

function describeInstallation(seen: Seen, colors: Colors): string {
  const { installation } = seen;
  const { name, status } = installation;
  const state = stateOf(installation);
  const message =
    state === 'Unobserved'
      ? 'Its latest change has not been seen yet. Is the controller running?'
      : findCondition(status.conditions, isTrue(status.conditions, 'Paused') ? 'Paused' : 'Ready')?.message;
  const versions = Object.entries({
    deployed: status.deployedVersion,
    target: status.targetVersion,
    available: status.availableVersion,
  });
  const detail = (row: { state: string; message: string }): string => (row.message === row.state ? '' : row.message);
  const rows = (status.stages ?? []).flatMap((stage) => {
    const operators = (status.operators ?? []).filter((operator) => operator.stage === stage.name);
    const label =
      stage.infrastructure && stage.name !== 'infrastructure' ? `${stage.name} (infrastructure)` : stage.name;
    return [
      [label, stage.state, '', operators.length === 0 ? detail(stage) : ''],
      ...operators.map((operator) => [`  ${operator.name}`, operator.state, operator.version ?? '', detail(operator)]),
    ];
  });
  const secrets = findCondition(status.conditions, 'SecretsInSync');
  return [
    wrapped(`${colors.bold(name)}: ${describeState(seen, colors)}. ${message ?? ''}`),
    wrapped(describeLiveness(seen.liveness)),
    ...(installation.requests?.suspensions ?? []).map(describeSuspension).map(wrapped),
    `Versions: ${versions.map(([which, version]) => `${which} ${version ?? 'none'}`).join(', ')}`,
    ...(secrets ? [wrapped(`Secrets: ${secrets.message}`)] : []),
    ...(rows.length > 0 ? ['', table([['STAGE / OPERATOR', 'STATE', 'VERSION', 'DETAIL'], ...rows])] : []),
    ...(status.notices ?? []).map((notice, n) => `${n === 0 ? '\n' : ''}${wrapped(`note: ${notice.message}`)}`),
  ].join('\n');
}

function render(installations: readonly Seen[], name: string | undefined, flags: StatusFlags): string {
  if (flags.format === 'json') {
    const all = installations.map(({ installation: one, liveness }): Json => ({
      name: one.name,
      state: stateOf(one),
      // A watch prints only what has changed, and the time would at every look.
      checkedAt: flags.watch && liveness.holder ? undefined : liveness.checkedAt,
      leaseHolder: liveness.holder,
      fresh: isFresh(liveness, flags.maxAge),
      suspensions: [...(one.requests?.suspensions ?? [])],
      spec: one.spec,
      status: one.status,
    }));
    return stringifyJson(name === undefined ? all : (all[0] ?? null), flags.watch ? undefined : 2);
  }
  const colors = colorsFor(process.stdout);
  return installations.map((one) => describeInstallation(one, colors)).join('\n\n') || 'There is no Installation.';
}

function printOnce(all: readonly Seen[], name: string | undefined, flags: StatusFlags): void {
  printResult(render(all, name, flags));
  const isWell = ({ installation, liveness }: Seen): boolean =>
    ['Ready', 'Paused'].includes(stateOf(installation)) && isFresh(liveness, flags.maxAge);
  if (flags.check && !(all.length > 0 && all.every(isWell))) process.exitCode = 1;
}

export async function runStatus(name: string | undefined, flags: StatusFlags): Promise<void> {
  await withSession(flags, async ({ client, onWait }) => {
    const first = name === undefined ? await listInstallations(client) : [await requireInstallation(client, name)];
    const look = (all: readonly Installation[]): Promise<Seen[]> =>
      Promise.all(
        all.map(async (installation) => ({ installation, liveness: await livenessOf(client, installation) })),
      );
    if (!flags.watch) return printOnce(await look(first), name, flags);
    let last = '';
    for await (const installations of watchInstallations(client, name, onWait)) {
      const text = render(await retrying(client, onWait, () => look(installations)), name, flags);
      const separator = flags.format === 'json' ? '' : process.stdout.isTTY ? CLEAR_SCREEN : last && '\n';
      if (text !== last) printResult(separator + text);
      last = text;
    }
  }).catch((error: unknown) => {
    if (!(flags.watch && error instanceof InterruptedError)) throw error;
  });
}
