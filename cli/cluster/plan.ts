import { existsSync } from 'node:fs';
import { plan, type Forecast, type ForecastChange } from '../../controller/commands/plan.ts';
import { payloadAt } from '../../controller/commands/preview.ts';
import { nameOf, requireInstallation } from '../../controller/commands/status.ts';
import type { Client } from '../../controller/kube/client.ts';
import { readInstallation } from '../../controller/state/status.ts';
import { once } from '../../core/memoized.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { InputError } from '../../core/problems.ts';
import type { FieldChange } from '../../controller/compare/diff.ts';
import { isObjectStep, isRecordStep, makesChange, type Step } from '../../controller/model/step.ts';
import { readPayload } from '../../io/payload-folder.ts';
import { stringifyJson, type Json } from '../../core/json/json.ts';
import { groupBy } from '../../core/lists.ts';
import { describeRef, identityOf } from '../../core/kube/object.ts';
import { colorsFor, printJson, printProblems, printResult, type Colors } from '../output.ts';
import type { ClusterFlags, FormatFlag, GateFlags } from './options.ts';
import { withSession } from './session.ts';
import { stepAsJson, stepInWords } from './steps.ts';
import { versionNotes } from './version-notes.ts';

export type PlanFlags = ClusterFlags & FormatFlag & GateFlags & { to?: string };

const FIELDS_SHOWN = 20;
const LONGEST_VALUE = 160;

function shown(value: Json): string {
  const text = stringifyJson(value);
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
}

function fieldLine({ path, before, after }: FieldChange, { red, green, yellow }: Colors): string {
  if (before === undefined) return `${green('+')} ${path}: ${shown(after ?? null)}`;
  return after === undefined
    ? `${red('-')} ${path}: ${shown(before)}`
    : `${yellow('~')} ${path}: ${shown(before)} -> ${shown(after)}`;
}

/** The plain write is the heading of its object, and taking back what our own patch has set is a matter of course. */
function isWorthALine(step: Step): boolean {
  if (step.action === 'takeFields') return step.dropsOwners || step.managers.length > 0;
  return isObjectStep(step) && (step.action === 'recreate' || !makesChange(step));
}

function changeLines(change: ForecastChange, steps: readonly Step[], colors: Colors): string[] {
  const { action, fields, warning } = change;
  const paint =
    action === 'create' ? colors.green : action === 'prune' || action === 'recreate' ? colors.red : colors.yellow;
  const details = [
    ...steps.map(stepInWords),
    ...fields.slice(0, FIELDS_SHOWN).map((field) => fieldLine(field, colors)),
    ...(fields.length > FIELDS_SHOWN ? [`and ${fields.length - FIELDS_SHOWN} more; --format json lists them all`] : []),
    ...(warning === undefined ? [] : [colors.yellow(warning)]),
  ];
  const role = change.hook ? `, ${change.hook} hook` : '';
  const operator = change.operator === undefined ? '' : colors.dim(`  (${change.operator}${role})`);
  return [`${paint(action.padEnd(8))} ${describeRef(change)}${operator}`, ...details.map((line) => `    ${line}`)];
}

export function describeForecast(
  { name, deployedVersion, targetVersion, changes, steps, held, blocks, notices }: Forecast,
  colors: Colors,
): string {
  const explained = groupBy(steps.filter(isWorthALine), (step) => identityOf(step.ref));
  const finalizers = steps.filter((step) => !isObjectStep(step) && !isRecordStep(step));
  const actions = [...changes.map((change) => change.action), ...finalizers.map(() => 'patch')];
  const counts = [...groupBy(actions, (action) => action)].map(([action, same]) => `${same.length} to ${action}`);
  const versions =
    deployedVersion === targetVersion ? targetVersion : `${deployedVersion ?? 'not installed'} -> ${targetVersion}`;
  return [
    ...changes.flatMap((change) => changeLines(change, explained.get(identityOf(change)) ?? [], colors)),
    ...finalizers.map((step) => `${colors.yellow('patch   ')} ${describeRef(step.ref)}\n    ${stepInWords(step)}`),
    ...(actions.length > 0 ? [''] : []),
    ...notices.map(({ message }) => `note: ${message}`),
    ...(held === undefined ? [] : [`${colors.yellow('held:')} ${held}`]),
    ...blocks.map(({ message }) => `${colors.red('blocked:')} ${message}`),
    colors.bold(`${name} (${versions}): ${counts.join(', ') || 'no changes'}${blocks.length > 0 ? '; blocked' : ''}`),
  ].join('\n');
}

async function forecastOf(client: Client, payload: Payload, flags: PlanFlags): Promise<Forecast> {
  const [existing, forecast] = await Promise.all([
    readInstallation(client, payload.index.name),
    plan(client, payload, flags),
  ]);
  printProblems('warning', versionNotes(payload.index, existing));
  return forecast;
}

async function previewOf(
  client: Client,
  name: string | undefined,
  version: string,
  flags: PlanFlags,
): Promise<Forecast> {
  const atHand = once(() => (existsSync(flags.payload) ? readPayload(flags.payload) : undefined));
  const installation = await requireInstallation(client, await nameOf(client, name, () => atHand()?.index.name));
  return plan(client, await payloadAt(client, installation, version, atHand), { ...flags, isPreview: true });
}

export async function runPlan(name: string | undefined, flags: PlanFlags): Promise<void> {
  const { to } = flags;
  if (name !== undefined && to === undefined) {
    throw new InputError({ message: 'a name goes only with --to', remedy: 'Name a folder with --payload.' });
  }
  const payload = to === undefined ? readPayload(flags.payload) : undefined;
  const forecast = await withSession(
    { ...flags, warnsOfDryRuns: true, objects: payload?.index.objects.length },
    ({ client }) => (payload ? forecastOf(client, payload, flags) : previewOf(client, name, to ?? '', flags)),
  );
  if (flags.format === 'json') printJson({ ...forecast, steps: forecast.steps.map(stepAsJson) });
  else printResult(describeForecast(forecast, colorsFor(process.stdout)));
  const { changes, blocks, steps } = forecast;
  if (changes.length > 0 || blocks.length > 0 || !steps.every(isRecordStep)) process.exitCode = 1;
}
