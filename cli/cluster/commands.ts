import { Option, type Command } from 'commander';
import { formatOption } from '../output.ts';
import type { ApplyFlags } from './apply.ts';
import type { ControllerFlags } from './controller.ts';
import type { MigrateFlags } from './migrate.ts';
import { dataLossOption, deadlineOption, durationOption, leaseOption, parseAddress, parseList } from './options.ts';
import { withCluster, withGates, withWaiting } from './options.ts';
import type { PlanFlags } from './plan.ts';
import type { RolloutFlags } from './rollout.ts';
import type { StatusFlags } from './status.ts';
import type { UninstallFlags } from './uninstall.ts';

export function addClusterCommands(program: Command): void {
  const command = (usage: string, description: string): Command =>
    withCluster(program.command(usage).description(description)).addOption(formatOption());

  withGates(command('plan', 'show what apply would do to the cluster; exit 1 if anything')).action(
    async (flags: PlanFlags) => (await import('./plan.ts')).runPlan(flags),
  );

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
    .action(async (name: string | undefined, flags: StatusFlags) =>
      (await import('./status.ts')).runStatus(name, flags),
    );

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
