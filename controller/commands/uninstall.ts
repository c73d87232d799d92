import type { Notice } from '../../core/generated/installation.ts';
import { CRD } from '../../core/kube/kinds.ts';
import { isTerminating, metadataOf } from '../../core/kube/metadata.ts';
import { identityOf, type ObjectRef } from '../../core/kube/object.ts';
import { mapLimited } from '../../core/lists.ts';
import { FailedError, type Problem } from '../../core/problems.ts';
import { apply } from '../apply/apply.ts';
import { finalizedResources } from '../check/finalized-resources.ts';
import { holdUp } from '../compare/abandoned.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import { Lease } from '../kube/lease.ts';
import type { Home } from '../model/records.ts';
import type { Result, Step } from '../model/step.ts';
import { findOurs } from '../observe/remains.ts';
import { planDeparture, planSuspension } from '../plan/uninstall.ts';
import { InventoryStore } from '../state/inventory.ts';
import { readInstallation } from '../state/status.ts';
import { applyDeletions, isRemoval, lateNotice, tearDown } from '../teardown.ts';
import { retrying, underLease, type OnWait } from './foreground.ts';
import { handOverSteps, keptWithCrds, objectionsTo, planUninstall, subjectOf } from './uninstall-plan.ts';
import type { Subject, Uninstalled, UninstallPlan } from './uninstall-plan.ts';

export type UninstallOptions = {
  readonly deleteCrds: boolean;
  readonly leaseDurationMs: number;
  readonly onWait: OnWait;
  /** Called before the first write. */
  readonly onBegin: () => void;
  readonly onRemoved: (ref: ObjectRef) => void;
};

type Run = {
  readonly subject: Subject;
  readonly onWait: OnWait;
  readonly onPlan: (plan: UninstallPlan) => void;
  readonly onResult: (result: Result) => void;
};

const LAST_LOOK_MS = 10_000;

/** One look at a controller that holds the Lease. Gives true once nothing is left for it to do. */
async function leaveToController(client: Client, home: Home, disownings: readonly Step[], run: Run): Promise<boolean> {
  const { subject, onWait, onResult } = run;
  const installation = await readInstallation(client, subject.name);
  if (installation && subject.deleteCrds) {
    const suspension = planSuspension(installation);
    await apply(suspension, { client });
    // Until the controller has seen the suspension, it would restore each CRD as it goes.
    if (suspension.length > 0 || installation.status.observedGeneration !== installation.generation) {
      onWait('waiting for the controller to see that the Installation is suspended');
      return false;
    }
  }
  await apply([...disownings, ...(await handOverSteps(client, subject))], { client, onWait }, onResult);
  onWait('waiting for the controller to remove the operators');
  const store = new InventoryStore(client, home);
  const inventory = await store.load();
  // A controller whose Installation went with the CRD keeps the Lease, but writes nothing.
  if (!inventory || inventory.orphaned) return true;
  // The controller may never have seen the Installation. A conflict means that it is at work already.
  if (!installation) await unless([409], apply(planDeparture(home, inventory, store.uid), { client, store }));
  return false;
}

async function carryOut(client: Client, { subject, onWait, onPlan, onResult }: Run): Promise<void> {
  const plan = await planUninstall(client, subject);
  const tools = { client, onWait };
  onPlan(plan);
  await apply(plan.handOver, tools, onResult);
  await tearDown(plan.removal, subject.name, tools, onResult);
  await applyDeletions(plan.leftovers, subject.name, tools, onResult);
}

/** If a controller holds the Lease, the removing is left to it. */
async function remove(client: Client, run: Run, first: UninstallPlan, durationMs: number): Promise<void> {
  const { subject, onWait } = run;
  const { name, home } = subject;
  const lease =
    home && new Lease(client, { installation: name, namespace: home.namespace, role: 'uninstall', durationMs });
  const doneBy =
    lease &&
    (await underLease<'us' | 'controller'>(
      client,
      lease,
      onWait,
      (leader) => carryOut(leader, run).then(() => 'us'),
      async () => ((await leaveToController(client, home, first.removal.disownings, run)) ? 'controller' : undefined),
    ));
  await retrying(client, onWait, async () => {
    await (lease && doneBy === 'us' ? client.delete(lease.ref) : carryOut(client, run));
  });
}

/** What the deleted CRDs wait for, asked after the command has been stopped. */
async function holdUps(stopped: Client, name: string): Promise<Problem[]> {
  const client = stopped.until(AbortSignal.timeout(LAST_LOOK_MS));
  const crds = (await findOurs(client, name, [CRD])).filter(isTerminating);
  const problems = await mapLimited(crds, 4, async (crd) =>
    holdUp(
      crd.metadata.name,
      await finalizedResources(client, { crds: [crd.metadata.name], going: new Set() }),
      metadataOf(crd).finalizers,
    ),
  );
  return problems.flatMap((problem) => problem ?? []);
}

export async function uninstall(client: Client, name: string, options: UninstallOptions): Promise<Uninstalled> {
  const { onWait, onRemoved, deleteCrds } = options;
  const subject = await subjectOf(client, name, deleteCrds);
  const objections = await retrying(client, onWait, () => objectionsTo(client, subject));
  if (objections.length > 0) throw new FailedError(objections);
  // A controller tells only its log what it keeps, so that is worked out here too, while the records exist.
  const [first, { keptCrds, notices }] = await retrying(client, onWait, () =>
    Promise.all([planUninstall(client, subject), keptWithCrds(client, subject)]),
  );

  const kept = new Map<string, Notice>();
  const onPlan = ({ removal, leftovers }: UninstallPlan): void => {
    for (const [identity, notice] of [...removal.notices, ...leftovers.notices]) kept.set(identity, notice);
  };
  const onResult = (result: Result): void => {
    const [{ ref }, notice] = [result.step, lateNotice(result)];
    if (notice) kept.set(identityOf(ref), notice);
    if (!isRemoval(result)) return;
    kept.delete(identityOf(ref));
    onRemoved(ref);
  };
  onPlan(first);
  options.onBegin();
  try {
    await remove(client, { subject, onWait, onPlan, onResult }, first, options.leaseDurationMs);
  } catch (error) {
    if (!(deleteCrds && client.signal.aborted && error instanceof FailedError)) throw error;
    throw new FailedError([...error.problems, ...(await holdUps(client, name).catch(() => []))]);
  }
  return { keptCrds, notices: [...kept.values(), ...notices] };
}
