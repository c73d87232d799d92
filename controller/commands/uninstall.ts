import type { Notice } from '../../core/generated/installation.ts';
import { CRD } from '../../core/kube/kinds.ts';
import type { ObjectRef } from '../../core/kube/object.ts';
import { apply } from '../apply/apply.ts';
import { conversionNotice } from '../compare/webhooks.ts';
import type { Client } from '../kube/client.ts';
import { Lease } from '../kube/lease.ts';
import type { Home } from '../model/records.ts';
import type { Result, Step } from '../model/step.ts';
import { findHome, findOurs, hasTraces, observeLeftovers, observeRemains } from '../observe/remains.ts';
import { planHandOver, planLeftovers, planRemoval, planSuspension, type Removal } from '../plan/uninstall.ts';
import { InventoryStore } from '../state/inventory.ts';
import { readInstallation } from '../state/status.ts';
import { applyDeletions, isRemoval, tearDown } from '../teardown.ts';
import { retrying, underLease, type OnWait } from './foreground.ts';
import { unknownInstallation } from './status.ts';

export type UninstallOptions = {
  readonly deleteCrds: boolean;
  readonly leaseDurationMs: number;
  readonly onWait: OnWait;
  readonly onRemoved: (ref: ObjectRef) => void;
};

export type Uninstalled = { readonly keptCrds: string[]; readonly notices: Notice[] };

/** What is uninstalled, as it was found at the start. */
type Subject = {
  readonly name: string;
  readonly home: Home | undefined;
  readonly hasInventory: boolean;
  readonly deleteCrds: boolean;
};

type UninstallPlan = { readonly handOver: Step[]; readonly removal: Removal; readonly leftovers: Step[] };

const NOTHING: Removal = { objects: [], records: [], refusals: [], notices: [] };

async function subjectOf(client: Client, name: string, deleteCrds: boolean): Promise<Subject> {
  const [installation] = await Promise.all([readInstallation(client, name), client.discover()]);
  const home = await findHome(client, name, installation?.status.namespace);
  if (!installation && !home && !(await hasTraces(client, name))) throw await unknownInstallation(client, name);
  const hasInventory = home !== undefined && (await new InventoryStore(client, home).load()) !== undefined;
  return { name, home, hasInventory, deleteCrds };
}

async function handOverSteps(client: Client, { name, deleteCrds }: Subject): Promise<Step[]> {
  const installation = await readInstallation(client, name);
  if (!deleteCrds) return planHandOver(installation, []);
  const crds = await findOurs(client, name, [CRD]);
  return [...(installation ? planSuspension(installation) : []), ...planHandOver(installation, crds)];
}

async function planUninstall(client: Client, subject: Subject): Promise<UninstallPlan> {
  const { name, home, hasInventory } = subject;
  const inventory = home && (await new InventoryStore(client, home).load());
  const removal = inventory ? planRemoval(await observeRemains(client, home, inventory)) : NOTHING;
  const leftovers = planLeftovers(await observeLeftovers(client, name, hasInventory), name, removal.objects);
  return { handOver: await handOverSteps(client, subject), removal, leftovers };
}

async function whatStays(client: Client, name: string): Promise<Uninstalled> {
  const crds = await findOurs(client, name, [CRD]);
  return { keptCrds: crds.map((crd) => crd.metadata.name), notices: crds.flatMap((it) => conversionNotice(it) ?? []) };
}

export type UninstallForecast = Uninstalled & { readonly steps: readonly Step[]; readonly refusals: readonly string[] };

/** The steps that `uninstall` would take, or leave to a controller. Writes nothing. */
export async function forecastUninstall(client: Client, name: string, deleteCrds: boolean): Promise<UninstallForecast> {
  const { handOver, removal, leftovers } = await planUninstall(client, await subjectOf(client, name, deleteCrds));
  const steps = [...handOver, ...removal.objects, ...removal.records, ...leftovers];
  const staying = deleteCrds ? { keptCrds: [], notices: [] } : await whatStays(client, name);
  return { ...staying, steps, refusals: removal.refusals };
}

/** One look at a controller that holds the Lease. Gives true once nothing is left for it to do. */
async function leaveToController(client: Client, subject: Subject, home: Home, run: Run): Promise<boolean> {
  const installation = await readInstallation(client, subject.name);
  if (installation && subject.deleteCrds) {
    const suspension = planSuspension(installation);
    await apply(suspension, { client });
    // Until the controller has seen the suspension, it would restore each CRD as it goes.
    if (suspension.length > 0 || installation.status.observedGeneration !== installation.generation) return false;
  }
  await apply(await handOverSteps(client, subject), { client, onWait: run.onWait }, run.onResult);
  run.onWait('waiting for the controller to remove the operators');
  const inventory = await new InventoryStore(client, home).load();
  // A controller whose Installation went with the CRD keeps the Lease, but writes nothing.
  return !inventory || inventory.orphaned === true;
}

type Run = { readonly onWait: OnWait; readonly onResult: (result: Result) => void };

async function carryOut(client: Client, subject: Subject, { onWait, onResult }: Run): Promise<void> {
  const { handOver, removal, leftovers } = await planUninstall(client, subject);
  const tools = { client, onWait };
  await apply(handOver, tools, onResult);
  await tearDown(removal, subject.name, tools, onResult);
  await applyDeletions({ objects: leftovers, refusals: [] }, subject.name, tools, onResult);
}

/** If a controller holds the Lease, the removing is left to it. */
export async function uninstall(client: Client, name: string, options: UninstallOptions): Promise<Uninstalled> {
  const { onWait, onRemoved, leaseDurationMs: durationMs } = options;
  const run: Run = { onWait, onResult: (result) => (isRemoval(result) ? onRemoved(result.step.ref) : undefined) };
  const subject = await subjectOf(client, name, options.deleteCrds);
  const { home } = subject;
  const lease =
    home && new Lease(client, { installation: name, namespace: home.namespace, role: 'uninstall', durationMs });
  const doneBy =
    lease &&
    (await underLease<'us' | 'controller'>(
      client,
      lease,
      onWait,
      (leader) => carryOut(leader, subject, run).then(() => 'us'),
      async () => ((await leaveToController(client, subject, home, run)) ? 'controller' : undefined),
    ));
  return retrying(client, onWait, async () => {
    await (lease && doneBy === 'us' ? client.delete(lease.ref) : carryOut(client, subject, run));
    return whatStays(client, name);
  });
}
