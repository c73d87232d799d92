import { Option, type Command } from 'commander';
import type { Request } from '../../controller/plan/requests.ts';
import { formatOption } from '../output.ts';
import type { ApplyFlags } from './apply.ts';
import type { ControllerFlags } from './controller.ts';
import type { MigrateFlags } from './migrate.ts';
import { dataLossOption, deadlineOption, durationOption, leaseOption, parseAddress, parseList } from './options.ts';
import { withCluster, withGates, withWaiting, type ClusterFlags, type FormatFlag } from './options.ts';
import type { PlanFlags } from './plan.ts';
import type { RequestFlags } from './request.ts';
import type { RolloutFlags } from './rollout.ts';
import type { StatusFlags } from './status.ts';
import type { UninstallFlags } from './uninstall.ts';

export function addClusterCommands(program: Command): void {
  const command = (usage: string, description: string): Command =>
    withCluster(program.command(usage).description(description)).addOption(formatOption('-o, --format <format>'));

  withGates(command('plan [name]', 'show what apply would do to the cluster; exit 1 if anything'))
    .option('--to <version>', 'preview this stored or available version, past any pin or gate')
    .action(async (name: string | undefined, flags: PlanFlags) => (await import('./plan.ts')).runPlan(name, flags));

  withWaiting(withGates(command('apply', 'install or update the payload, until it is ready, held or stalled')))
    .option('--no-wait', 'wait only for what the next write needs')
    .addOption(durationOption('--recheck-interval', 'how often to look again when no watch reports a change', '5s'))
    .addOption(deadlineOption())
    .action(async (flags: ApplyFlags) => (await import('./apply.ts')).runApply(flags));

  withWaiting(command('migrate', "take the payload's operators over from OLM, which may keep running"))
    .option('--payload <dir>', 'the payload folder', 'bindata')
    .option('--dry-run', 'show the steps, and change nothing')
    .option('-y, --yes', 'do not ask first')
    .addOption(dataLossOption())
    .action(async (flags: MigrateFlags) => (await import('./migrate.ts')).runMigrate(flags));

  command('status [name]', 'show stages, operators and what is being waited for')
    .option('--watch', 'show it again after every change')
    .addOption(
      new Option('--check', 'exit 1 unless it is ready or held as asked, and that is fresh').conflicts('watch'),
    )
    .addOption(
      durationOption('--max-age', 'for --check, how long an apply stays fresh where no controller is expected', '10m'),
    )
    .action(async (name: string | undefined, flags: StatusFlags) =>
      (await import('./status.ts')).runStatus(name, flags),
    );

  addRequestCommands(command);

  withWaiting(command('rollout <name>', 'restart the workloads whose Secrets have changed, and follow them'))
    .option('--operators <names>', 'only the workloads of these operators', parseList)
    .option('--limit <selector>', 'only the workloads with these labels')
    .action(async (name: string, flags: RolloutFlags) => (await import('./rollout.ts')).runRollout(name, flags));

  withWaiting(command('uninstall <name>', 'remove the operators; CRDs and custom resources stay'))
    .option('--dry-run', 'show the steps, and change nothing')
    .option('-y, --yes', 'do not ask first on a terminal')
    .option('--delete-crds', 'delete the CRDs too, and with them every custom resource')
    .action(async (name: string, flags: UninstallFlags) => (await import('./uninstall.ts')).runUninstall(name, flags));

  const listen = '127.0.0.1:8081';
  withCluster(program.command('controller').description('run the init controller'))
    .option('--payload <dir>', 'the payload folder', '/bindata')
    .addOption(
      new Option('--listen <address>', 'for probes and metrics')
        .argParser(parseAddress)
        .default(parseAddress(listen), listen),
    )
    .option('--bootstrap', 'create the namespace, our CRDs and the Installation, to run without install/')
    .addOption(durationOption('--recheck-interval', 'how often to look again when no watch reports a change', '30s'))
    .addOption(durationOption('--wait-timeout', 'when a wait is reported as long', '10m'))
    .addOption(deadlineOption())
    .addOption(leaseOption())
    .addOption(
      new Option('--log-level <level>', 'how much to log').choices(['debug', 'info', 'warn', 'error']).default('info'),
    )
    .action(async (flags: ControllerFlags) => (await import('./controller.ts')).runController(flags));
}

function addRequestCommands(command: (usage: string, description: string) => Command): void {
  const request = (name: Request['command'], description: string): Command =>
    command(`${name} [name]`, description)
      .option('--dry-run', 'show what would happen, and change nothing')
      .option('--no-wait', 'do not follow the result')
      .addOption(durationOption('--timeout', 'when to stop following', '10m'))
      .action(async (installation: string | undefined, flags: RequestFlags) =>
        (await import('./request.ts')).runRequest(installation, { ...flags, command: name }, flags),
      );

  request('upgrade', 'go to the available version, past any pin or suspension')
    .option('--to <version>', 'go to this stored version instead, and pin it')
    .option('--pin', 'stay at that version when a newer one becomes available')
    .option('--until <stage>', 'hold after this stage');
  request('promote', 'move the gate on by one stage');
  request('rollback', 'go back to the last other version that was ready, and pin it').option(
    '--to <version>',
    'go to this version instead',
  );
  request('suspend', 'stop all writes')
    .option('--operator <name>', "only those to this operator's objects")
    .option('--reason <text>', 'why, for whoever reads the status');
  request('resume', 'lift a suspension, pause or gate').option('--operator <name>', "only this operator's suspension");

  command('history [name]', 'list the installs, updates and rollbacks').action(
    async (name: string | undefined, flags: ClusterFlags & FormatFlag) =>
      (await import('./history.ts')).runHistory(name, flags),
  );
}
