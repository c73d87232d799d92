import type { HookEvent } from '../../core/generated/index.ts';
import type { Notice } from '../../core/generated/installation.ts';
import { SECRET } from '../../core/kube/kinds.ts';
import { isKind, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { groupBy, mapLimited } from '../../core/lists.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { homeSteps, setupSteps } from '../bootstrap.ts';
import { Checker } from '../check/check.ts';
import { successorFault } from '../check/successor.ts';
import { fieldsToTake } from '../compare/adoption.ts';
import { conflicts, finalizerBlocks } from '../compare/blocks.ts';
import { diffOf, removalsOf, type FieldChange } from '../compare/diff.ts';
import { HOOK_FAILED } from '../compare/hook-health.ts';
import { stillRefused } from '../compare/removals.ts';
import type { Client } from '../kube/client.ts';
import { ApiError, orRefusal } from '../kube/errors.ts';
import { bodyOf, contentOf, type Change, type Write } from '../model/change.ts';
import type { Block } from '../model/findings.ts';
import { IN_THE_WAY, type Health } from '../model/health.ts';
import { withPermits, type Installation, type Permits } from '../model/installation.ts';
import { objectsOf, type Plan } from '../model/plan.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { isObjectStep, type ObjectStep, type Step } from '../model/step.ts';
import { Observer } from '../observe/observe.ts';
import { clashesOf } from '../plan/held-ports.ts';
import { refusalOf } from '../plan/object-steps.ts';
import { makePlan } from '../plan/plan.ts';
import { asRequested, type Gates } from '../plan/setup.ts';
import { InventoryStore } from '../state/inventory.ts';
import { packed } from '../state/revisions.ts';
import { readInstallation } from '../state/status.ts';
import { troubleIn } from '../status/progress.ts';
import { DEFAULT_PROGRESS_DEADLINE_MS } from './foreground.ts';

export const WOULD_STALL = 'apply would stall here';

export type ForecastChange = ObjectRef & {
  readonly action: Change['action'] | 'recreate';
  readonly operator?: string;
  readonly stage?: string;
  /** The event for which a hook is created or deleted. */
  readonly hook?: HookEvent;
  readonly fields: FieldChange[];
  readonly warning?: string;
};

export type Forecast = {
  readonly name: string;
  readonly deployedVersion?: string;
  readonly targetVersion: string;
  readonly changes: ForecastChange[];
  readonly steps: readonly Step[];
  /** Where `apply` would stop as asked. */
  readonly held?: string;
  /** Why `apply` would stall. */
  readonly blocks: Block[];
  readonly notices: Notice[];
};

/** The snapshot that the first pass of `apply` would take. Writes nothing. */
export async function observeAsRequested(
  client: Client,
  payload: Payload,
  existing: Installation | undefined,
  options: Gates & Permits,
): Promise<Snapshot> {
  const installation = withPermits(asRequested(existing, payload, options), options);
  const inventory = await new InventoryStore(client, payload.index).load();
  const settings = { writesPreinstalled: true, progressDeadlineMs: DEFAULT_PROGRESS_DEADLINE_MS, restorePatienceMs: 0 };
  return new Observer(client, payload, settings).observe(installation, inventory);
}

/** The dry run comes without the steps before the write, so what those will clear is no refusal. */
function warningFor(
  write: Write,
  steps: readonly ObjectStep[],
  error: ApiError,
  snapshot: Snapshot,
): string | undefined {
  // The plan frees such a port, or else has a block that says why not.
  const hasClash = clashesOf(write, snapshot).length > 0;
  const has = (action: Step['action']): boolean => steps.some((step) => step.action === action);
  const refused = stillRefused(write, error.refusedFields).filter(
    (path) =>
      !(hasClash && /nodePort$/i.test(path)) &&
      !(has('migrateStorage') && path.startsWith('status.storedVersions')) &&
      !(has('removeConversion') && path.startsWith('spec.conversion')),
  );
  if (error.refusedFields.length > 0 && refused.length === 0) return undefined;
  return `the server refused a dry run: ${isKind(write.ref, SECRET) ? error.code : error.message}`;
}

async function recreationWarning(client: Client, write: Write, live: KubeObject): Promise<string | undefined> {
  const fault = await orRefusal(successorFault(client, write, live));
  return fault instanceof ApiError ? `the server refused a dry run: ${fault.messageAbout(write.ref)}` : fault?.message;
}

async function withFields(
  client: Client,
  change: Change,
  steps: readonly ObjectStep[],
  refusal: Health | undefined,
  snapshot: Snapshot,
): Promise<ForecastChange> {
  const action = steps.some((step) => step.action === 'recreate') ? 'recreate' : change.action;
  const summary = {
    action,
    ...change.ref,
    operator: change.operator,
    stage: change.stage,
    hook: change.hookEvent,
    fields: [],
  } as const;
  const live = change.action === 'prune' || !change.live ? undefined : await client.get(change.ref);
  if (change.action === 'prune' || !live) return { ...summary, fields: [] };

  const foreign = fieldsToTake(change, live);
  const removals = foreign.flatMap(({ fields }) => removalsOf(live, contentOf(change.desired), fields));
  const next = await orRefusal(client.apply(change.ref, bodyOf(change.desired), { dryRun: true, attempts: 2 }));
  const diff = next instanceof ApiError ? diffOf(live, contentOf(change.desired), true) : diffOf(live, next, false);
  const forecast = { ...summary, fields: [...diff, ...removals] };
  if (refusal?.state === 'stalled') return { ...forecast, warning: `${WOULD_STALL}. ${refusal.message}` };
  if (action === 'recreate') return { ...forecast, warning: await recreationWarning(client, change, live) };
  return next instanceof ApiError ? { ...forecast, warning: warningFor(change, steps, next, snapshot) } : forecast;
}

function whyHeld(planned: Plan, { installation }: Snapshot): string | undefined {
  if (installation.spec.suspend) return 'The Installation is suspended';
  const suspended = objectsOf(planned).filter(({ isSuspended }) => isSuspended);
  if (suspended.length > 0) return troubleIn(suspended).message;
  return planned.hold?.cause === 'asked' ? planned.hold.message : undefined;
}

/** The steps that `apply` would take if everything became ready in its turn. */
export async function plan(client: Client, payload: Payload, options: Gates & Permits): Promise<Forecast> {
  const { name } = payload.index;
  const [existing] = await Promise.all([readInstallation(client, name), client.discover()]);
  if (existing?.status.payloadDigest !== payload.index.digest) void packed(payload);
  const [snapshot, home, setup] = await Promise.all([
    observeAsRequested(client, payload, existing, options),
    homeSteps(client, payload),
    setupSteps(client, payload, existing, options),
  ]);
  const findings = await new Checker(client, { recheckMs: 0, isForecast: true }).check(snapshot, new Map());
  // What a block holds back is shown too, beside the block.
  const planned = makePlan(snapshot, { ...findings, blocks: [] }, new Map(), 'forecast');

  const { hold, changes, steps, target } = planned;
  const faults = [
    ...(hold && hold.cause !== 'asked' ? [hold] : []),
    ...(findings.blocks.length > 0 ? findings.blocks : conflicts(objectsOf(planned))),
    ...finalizerBlocks(planned.leaving),
    ...objectsOf(planned).flatMap(({ health }) =>
      health.state === 'stalled' && [IN_THE_WAY, HOOK_FAILED].includes(health.reason) ? health : [],
    ),
  ];
  const stepsOf = groupBy(steps.filter(isObjectStep), (step) => step.change);
  return {
    name,
    deployedVersion: existing?.status.deployedVersion,
    targetVersion: target.index.version,
    changes: await mapLimited(changes, 2, (change) =>
      withFields(client, change, stepsOf.get(change) ?? [], refusalOf(change, findings, snapshot), snapshot),
    ),
    steps: [...home, ...setup, ...steps],
    held: whyHeld(planned, snapshot),
    blocks: faults.map(({ reason, message }) => ({ reason, message })),
    notices: [...planned.notices],
  };
}
