import { listInstallations, requireInstallation, watchInstallations } from '../../controller/commands/status.ts';
import type { Installation } from '../../controller/model/installation.ts';
import { findCondition, isTrue } from '../../controller/status/conditions.ts';
import { stringifyJson, type Json } from '../../core/json/json.ts';
import { colorsFor, printResult, table, type Colors } from '../output.ts';
import type { ClusterFlags, FormatFlag } from './options.ts';
import { InterruptedError, withSession } from './session.ts';

export type StatusFlags = ClusterFlags & FormatFlag & { watch?: boolean };

const CLEAR_SCREEN = '\u001b[2J\u001b[H';

/** A status that describes an earlier generation is not the truth, whatever it says. */
function stateOf({ status, generation }: Installation): string {
  if (status.observedGeneration !== generation) return 'Unobserved';
  return ['Stalled', 'Paused', 'Ready'].find((type) => isTrue(status.conditions, type)) ?? 'Reconciling';
}

function describeInstallation(installation: Installation, colors: Colors): string {
  const { name, status } = installation;
  const state = stateOf(installation);
  const paint = state === 'Ready' ? colors.green : state === 'Stalled' ? colors.red : colors.yellow;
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
    `${colors.bold(name)}: ${paint(state)}. ${message ?? ''}`,
    `Versions: ${versions.map(([which, version]) => `${which} ${version ?? 'none'}`).join(', ')}`,
    ...(secrets ? [`Secrets: ${secrets.message}`] : []),
    ...(rows.length > 0 ? ['', table([['STAGE / OPERATOR', 'STATE', 'VERSION', 'DETAIL'], ...rows])] : []),
    ...(status.notices ?? []).map((notice, n) => `${n === 0 ? '\n' : ''}note: ${notice.message}`),
  ].join('\n');
}

function render(installations: readonly Installation[], name: string | undefined, flags: StatusFlags): string {
  if (flags.format === 'json') {
    const all = installations.map((one): Json => ({
      name: one.name,
      state: stateOf(one),
      spec: one.spec,
      status: one.status,
    }));
    return stringifyJson(name === undefined ? all : (all[0] ?? null), flags.watch ? undefined : 2);
  }
  const colors = colorsFor(process.stdout);
  return installations.map((one) => describeInstallation(one, colors)).join('\n\n') || 'There is no Installation.';
}

export async function runStatus(name: string | undefined, flags: StatusFlags): Promise<void> {
  await withSession(flags, async ({ client, onWait }) => {
    const first = name === undefined ? await listInstallations(client) : [await requireInstallation(client, name)];
    if (!flags.watch) return printResult(render(first, name, flags));
    let last = '';
    for await (const installations of watchInstallations(client, name, onWait)) {
      const text = render(installations, name, flags);
      const separator = flags.format === 'json' ? '' : process.stdout.isTTY ? CLEAR_SCREEN : last && '\n';
      if (text !== last) printResult(separator + text);
      last = text;
    }
  }).catch((error: unknown) => {
    if (!(flags.watch && error instanceof InterruptedError)) throw error;
  });
}
