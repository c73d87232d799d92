import type { Outage } from '../../controller/check/webhook-probes.ts';
import { DEFAULT_PROGRESS_DEADLINE_MS } from '../../controller/commands/foreground.ts';
import { forecastMigrate, type MigrateForecast } from '../../controller/commands/migrate-plan.ts';
import { migrate, type Migrated } from '../../controller/commands/migrate.ts';
import { connect, type Client } from '../../controller/kube/client.ts';
import type { OlmStep } from '../../controller/model/olm.ts';
import { describeOlmStep } from '../../controller/plan/olm-describe.ts';
import type { JsonObject } from '../../core/json/json.ts';
import { describeRef } from '../../core/kube/object.ts';
import { groupBy } from '../../core/lists.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { FailedError, InputError } from '../../core/problems.ts';
import { readPayload } from '../../io/payload-folder.ts';
import { colorsFor, printJson, printProblems, printResult, type Colors } from '../output.ts';
import { confirm, terminal } from '../question.ts';
import { readyMessage, resultReporter, statusReporter } from './apply.ts';
import type { ClusterFlags, FormatFlag, WaitFlags } from './options.ts';
import { describeForecast } from './plan.ts';
import { nameCluster, withSession } from './session.ts';
import { stepAsJson } from './steps.ts';

export type MigrateFlags = ClusterFlags &
  FormatFlag &
  WaitFlags & { payload: string; allowDataLoss?: string[]; dryRun?: boolean; yes?: boolean };

const RECHECK_MS = 5000;

const inWords = (step: OlmStep): string => `${describeRef(step.ref)}: ${describeOlmStep(step)}`;

function describePlan({ found, before, adoption, after }: MigrateForecast, colors: Colors): string {
  const part = (title: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? [colors.bold(title), ...lines.map((line) => `  ${line}`), ''] : [];
  const explained = (step: OlmStep): string => `${inWords(step)}${colors.dim(`, because ${step.why}`)}`;
  const operators = [...groupBy(found, ({ operator }) => operator)];
  const adopting = describeForecast(adoption, colors);
  return [
    ...part(
      'Installed by OLM',
      operators.map(([name, refs]) => `${name}: ${refs.map(describeRef).join(', ')}`),
    ),
    ...part('Before the adoption', before.map(explained)),
    ...part('During and after the adoption', after.map(explained)),
    colors.bold('The adoption'),
    adopting,
  ].join('\n');
}

function planAsJson({ found, before, adoption, after }: MigrateForecast): JsonObject {
  const asJson = (step: OlmStep): JsonObject => {
    const { action, ref, operator, why } = step;
    return { action, ...ref, operator, description: describeOlmStep(step), why };
  };
  const steps = [...before.map(asJson), ...adoption.steps.map(stepAsJson), ...after.map(asJson)];
  return { ...adoption, found: [...found], steps };
}

function describeOutage({ operator, measuredBy, seconds }: Outage): string {
  if (measuredBy === 'restart') {
    return `The webhooks of ${operator} may have been unavailable for the ${seconds} s that its Pods took to restart. It has no resource to try them with.`;
  }
  return `The webhooks of ${operator} were unavailable for ${seconds} s in this run.`;
}

async function askFirst(name: string, cluster: Client, plan: MigrateForecast, isShown: boolean): Promise<void> {
  const screen = terminal();
  if (!screen) {
    const remedy = 'Nothing was changed. Read the plan, and add --yes to carry it out.';
    throw new InputError({ message: 'there is no terminal to ask on', remedy });
  }
  if (!isShown) screen.write(`${describePlan(plan, colorsFor(screen))}\n`);
  if (await confirm(screen, `Take ${name} over from OLM on ${cluster.description}?`)) return;
  throw new FailedError({ message: 'cancelled', remedy: 'Nothing was changed.' });
}

function carryOut(payload: Payload, plan: MigrateForecast, flags: MigrateFlags, cluster: Client): Promise<Migrated> {
  return withSession(
    flags,
    (session) =>
      migrate(session.client, payload, plan, {
        allowDataLoss: flags.allowDataLoss,
        wait: true,
        recheckMs: RECHECK_MS,
        progressDeadlineMs: DEFAULT_PROGRESS_DEADLINE_MS,
        waitDeadlineMs: Math.max(DEFAULT_PROGRESS_DEADLINE_MS, flags.timeout),
        leaseDurationMs: flags.leaseDuration,
        onWait: session.onWait,
        onStatus: statusReporter(session),
        onResult: resultReporter(session, [], []),
        onStep: (step) => session.progress.log(inWords(step)),
      }),
    cluster,
  );
}

function report(plan: MigrateForecast, { result, status, outages }: Migrated, isJson: boolean): void {
  const { name } = plan.adoption;
  const headline = result === 'ready' ? [`${name} has left OLM. ${readyMessage(status)}`] : [];
  if (isJson) printJson({ ...planAsJson(plan), result, outages: [...outages], status });
  else printResult([...outages.map(describeOutage), ...headline].join('\n'));
  printProblems(
    'warning',
    outages.flatMap(({ operator, error }) => (error ? { message: `${operator} does not answer yet: ${error}` } : [])),
  );
  if (result === 'ready') return;
  const remedy = 'OLM has let go, and what it made stays until all is ready. Mend this, and run the command again.';
  throw new FailedError({ message: readyMessage(status), remedy });
}

export async function runMigrate(flags: MigrateFlags): Promise<void> {
  const payload = readPayload(flags.payload);
  // One connection for both, since the kubeconfig's context may change while the question waits.
  const cluster = connect(flags);
  if (!flags.dryRun) nameCluster(cluster);
  const plan = await withSession(flags, ({ client }) => forecastMigrate(client, payload, flags), cluster);
  const [isJson, isBlocked] = [flags.format === 'json', plan.adoption.blocks.length > 0];
  if (!isJson) printResult(describePlan(plan, colorsFor(process.stdout)));
  else if (flags.dryRun || isBlocked) printJson(planAsJson(plan));
  if (isBlocked) throw new FailedError({ message: 'the migration is blocked', remedy: 'Nothing was changed.' });
  if (flags.dryRun) return;
  if (!flags.yes) await askFirst(payload.index.name, cluster, plan, !isJson && process.stdout.isTTY);
  report(plan, await carryOut(payload, plan, flags, cluster), isJson);
}
