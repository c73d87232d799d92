import { forecastUninstall, uninstall, type Uninstalled } from '../../controller/commands/uninstall.ts';
import { isRecordStep } from '../../controller/model/step.ts';
import { describeStep } from '../../controller/plan/describe.ts';
import { describeRef, type ObjectRef } from '../../core/kube/object.ts';
import { counted } from '../../core/lists.ts';
import { FailedError } from '../../core/problems.ts';
import { printJson, printProblems, printResult } from '../output.ts';
import type { ClusterFlags, FormatFlag, WaitFlags } from './options.ts';
import { withSession } from './session.ts';
import { stepAsJson } from './steps.ts';

export type UninstallFlags = ClusterFlags & FormatFlag & WaitFlags & { deleteCrds?: boolean; dryRun?: boolean };

const describeKept = ({ keptCrds }: Uninstalled): string =>
  keptCrds.length > 0 ? ` Kept: ${counted(keptCrds.length, 'CRD')}, with all custom resources.` : '';

async function printForecast(name: string, flags: UninstallFlags): Promise<void> {
  const forecast = await withSession(flags, ({ client }) => forecastUninstall(client, name, flags.deleteCrds === true));
  const { steps, keptCrds, notices, refusals } = forecast;
  const lines = steps
    .filter((step) => !isRecordStep(step))
    .map((step) => `${describeRef(step.ref)}: ${describeStep(step).description}`);
  printProblems('warning', notices);
  if (flags.format === 'json') printJson({ name, steps: steps.map(stepAsJson), keptCrds, notices });
  else printResult([...lines, `${name} would be uninstalled.${describeKept(forecast)}`].join('\n'));
  if (refusals.length > 0) throw new FailedError(refusals.map((message) => ({ message })));
}

export async function runUninstall(name: string, flags: UninstallFlags): Promise<void> {
  if (flags.dryRun) return printForecast(name, flags);
  const removed: ObjectRef[] = [];
  const result = await withSession(flags, ({ client, progress, onWait }) =>
    uninstall(client, name, {
      deleteCrds: flags.deleteCrds === true,
      leaseDurationMs: flags.leaseDuration,
      onWait,
      onRemoved: (ref) => {
        removed.push(ref);
        progress.update(`removed ${describeRef(ref)}`);
      },
    }),
  );
  printProblems('warning', result.notices);
  if (flags.format === 'json') printJson({ name, removed, ...result });
  else printResult(`${name} is uninstalled.${describeKept(result)}`);
}
