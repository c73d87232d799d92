import { forecastUninstall, type Uninstalled } from '../../controller/commands/uninstall-plan.ts';
import type { UninstallForecast } from '../../controller/commands/uninstall-plan.ts';
import { uninstall } from '../../controller/commands/uninstall.ts';
import { connect, type Client } from '../../controller/kube/client.ts';
import type { Census } from '../../controller/model/remains.ts';
import { isRecordStep } from '../../controller/model/step.ts';
import { describeStep } from '../../controller/plan/describe.ts';
import { describeRef, qualifiedName, type ObjectRef } from '../../core/kube/object.ts';
import { counted, groupBy, grouped, summarize } from '../../core/lists.ts';
import { FailedError } from '../../core/problems.ts';
import { table } from '../layout.ts';
import { printJson, printProblems, printResult } from '../output.ts';
import { confirm, terminal } from '../question.ts';
import type { ClusterFlags, FormatFlag, WaitFlags } from './options.ts';
import { nameCluster, withSession } from './session.ts';
import { stepAsJson } from './steps.ts';

export type UninstallFlags = ClusterFlags &
  FormatFlag &
  WaitFlags & { deleteCrds?: boolean; dryRun?: boolean; yes?: boolean };

const describeKept = ({ keptCrds }: Uninstalled): string =>
  keptCrds.length > 0 ? ` Kept: ${counted(keptCrds.length, 'CRD')}, with all custom resources.` : '';

const forecastOf = (name: string, flags: UninstallFlags, cluster: Client): Promise<UninstallForecast> =>
  withSession(flags, ({ client }) => forecastUninstall(client, name, flags.deleteCrds === true), cluster);

async function printForecast(name: string, flags: UninstallFlags, cluster: Client): Promise<void> {
  const forecast = await forecastOf(name, flags, cluster);
  const { steps, keptCrds, notices, objections, refusals } = forecast;
  if (objections.length > 0) throw new FailedError(objections);
  const lines = steps
    .filter((step) => !isRecordStep(step))
    .map((step) => `${describeRef(step.ref)}: ${describeStep(step).description}`);
  printProblems('warning', notices);
  if (flags.format === 'json') printJson({ name, steps: steps.map(stepAsJson), keptCrds, notices });
  else printResult([...lines, `${name} would be uninstalled.${describeKept(forecast)}`].join('\n'));
  if (refusals.length > 0) throw new FailedError(refusals.map((message) => ({ message })));
}

function resourcesIn(censuses: readonly Census[]): string {
  const count = censuses.reduce((sum, census) => sum + census.count, 0);
  const unknown = censuses.some(({ unreadable }) => unreadable) ? ' and those that cannot be listed' : '';
  return `${counted(count, 'custom resource')}${unknown}`;
}

/** A line for each CRD that goes, and one for each other kind. */
function summaryOf({ steps, censuses, keptCrds }: UninstallForecast): string[] {
  const going = steps.filter(({ action }) => action === 'delete' || action === 'deleteInstallation');
  const rows = [...groupBy(going, ({ ref }) => ref.kind)].map(([kind, same]) => [
    `  ${grouped(same.length)} ${kind}`,
    summarize(same.map(({ ref }) => qualifiedName(ref))),
  ]);
  const others = rows.length > 0 ? [table(rows)] : [];
  if (keptCrds.length > 0)
    return [...others, `It keeps ${counted(keptCrds.length, 'CRD')} with ${resourcesIn(censuses)}.`];
  if (censuses.length === 0) return others;
  return [
    ...others,
    `It also deletes ${counted(censuses.length, 'CRD')} with ${resourcesIn(censuses)}, which cannot be undone:`,
    table(censuses.map((census) => [`  ${census.crd}`, resourcesIn([census])])),
  ];
}

async function askFirst(name: string, flags: UninstallFlags, cluster: Client): Promise<void> {
  const screen = flags.yes ? undefined : terminal();
  if (!screen) return;
  const forecast = await forecastOf(name, flags, cluster);
  if (forecast.objections.length > 0) throw new FailedError(forecast.objections);
  screen.write(`${[`Uninstalling ${name} deletes:`, ...summaryOf(forecast)].join('\n')}\n`);
  printProblems('warning', [...forecast.notices, ...forecast.refusals.map((message) => ({ message }))]);
  if (await confirm(screen, `Uninstall ${name} from ${cluster.description}?`)) return;
  throw new FailedError({ message: 'cancelled', remedy: 'Nothing was changed.' });
}

export async function runUninstall(name: string, flags: UninstallFlags): Promise<void> {
  // One connection for both, since the kubeconfig's context may change while the question waits.
  const cluster = connect(flags);
  if (!flags.dryRun) nameCluster(cluster);
  if (flags.dryRun) return printForecast(name, flags, cluster);
  await askFirst(name, flags, cluster);

  const deleteCrds = flags.deleteCrds === true;
  const loss = deleteCrds
    ? 'A CRD whose deletion has begun goes for good, with all its resources'
    : 'What was removed stays removed';
  const removed: ObjectRef[] = [];
  const result = await withSession(
    flags,
    ({ client, progress, onWait, onLoss }) =>
      uninstall(client, name, {
        deleteCrds,
        leaseDurationMs: flags.leaseDuration,
        onWait,
        onBegin: () => onLoss(loss),
        onRemoved: (ref) => {
          removed.push(ref);
          progress.update(`removed ${describeRef(ref)}`);
        },
      }),
    cluster,
  );
  printProblems('warning', result.notices);
  if (flags.format === 'json') printJson({ name, removed, ...result });
  else printResult(`${name} is uninstalled.${describeKept(result)}`);
}
