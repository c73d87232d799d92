import { nameOf, requireInstallation } from '../../controller/commands/status.ts';
import type { InstallationStatus } from '../../core/generated/installation.ts';
import { table } from '../layout.ts';
import { printJson, printResult } from '../output.ts';
import type { ClusterFlags, FormatFlag } from './options.ts';
import { withSession } from './session.ts';
import { stateOf } from './status.ts';

type Entry = NonNullable<InstallationStatus['history']>[number];

function tookOf({ startedAt, endedAt }: Entry): string {
  const seconds = (Date.parse(endedAt ?? '') - Date.parse(startedAt)) / 1000;
  if (Number.isNaN(seconds)) return '';
  if (seconds < 120) return `${seconds}s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)}m` : `${Math.round(seconds / 3600)}h`;
}

export async function runHistory(name: string | undefined, flags: ClusterFlags & FormatFlag): Promise<void> {
  const installation = await withSession(flags, async ({ client }) =>
    requireInstallation(client, await nameOf(client, name)),
  );
  const { history = [] } = installation.status;
  if (flags.format === 'json') return printJson({ name: installation.name, history });
  const rows = history.map((entry) => [
    entry.startedAt.slice(0, 16).replace('T', ' '),
    tookOf(entry),
    entry.action,
    entry.version,
    entry.digest.slice(0, 7),
    entry.endedAt ? entry.outcome : stateOf(installation),
    [entry.manager, entry.user && `(${entry.user})`].filter(Boolean).join(' '),
  ]);
  const heading = ['STARTED (UTC)', 'TOOK', 'ACTION', 'VERSION', 'DIGEST', 'OUTCOME', 'ASKED BY'];
  printResult(rows.length > 0 ? table([heading, ...rows], 16) : `${installation.name} has no history yet.`);
}
