/** What an uninstall finds and plans. Nothing here writes. */
import type { Notice } from '../../core/generated/installation.ts';
import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { CRD } from '../../core/kube/kinds.ts';
import { isTerminating } from '../../core/kube/metadata.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { mapLimited } from '../../core/lists.ts';
import { FailedError, type Problem } from '../../core/problems.ts';
import { finalizedResources } from '../check/finalized-resources.ts';
import { abandonedNotice } from '../compare/abandoned.ts';
import { sharedCrdProblems } from '../compare/shared-crds.ts';
import { conversionNotice } from '../compare/webhooks.ts';
import type { Client } from '../kube/client.ts';
import { hasCode } from '../kube/errors.ts';
import type { Home } from '../model/records.ts';
import type { Census } from '../model/remains.ts';
import type { Step } from '../model/step.ts';
import { observeProducts, takeCensus } from '../observe/neighbours.ts';
import { findHome, findOurs, hasTraces, isProtected, observeLeftovers, observeRemains } from '../observe/remains.ts';
import { NO_REMOVAL, planHandOver, planLeftovers, planRemoval, planSuspension } from '../plan/uninstall.ts';
import type { Deletions, Removal } from '../plan/uninstall.ts';
import { InventoryStore } from '../state/inventory.ts';
import { readInstallation } from '../state/status.ts';
import { unknownInstallation } from './status.ts';

/** What is uninstalled, as it was found at the start. */
export type Subject = {
  readonly name: string;
  readonly home: Home | undefined;
  /** Undefined without an inventory. */
  readonly records: readonly InventoryRecord[] | undefined;
  readonly deleteCrds: boolean;
  readonly isProtected: boolean;
  readonly crds: readonly KubeObject[];
};

export type UninstallPlan = { readonly handOver: Step[]; readonly removal: Removal; readonly leftovers: Deletions };

export type Uninstalled = { readonly keptCrds: string[]; readonly notices: Notice[] };

export type UninstallForecast = Uninstalled & {
  readonly steps: readonly Step[];
  /** For each CRD, whether it goes or stays. */
  readonly censuses: readonly Census[];
  /** Why the uninstall would not begin. */
  readonly objections: readonly Problem[];
  /** What this account could not remove. A controller still might. */
  readonly refusals: readonly string[];
};

const namesOf = (crds: readonly KubeObject[]): string[] => crds.map((crd) => crd.metadata.name);

export async function subjectOf(client: Client, name: string, deleteCrds: boolean): Promise<Subject> {
  const [installation] = await Promise.all([readInstallation(client, name), client.discover()]);
  const home = await findHome(client, name, installation?.status.namespace);
  if (!installation && !home && !(await hasTraces(client, name))) throw await unknownInstallation(client, name);
  const records = home && (await new InventoryStore(client, home).load())?.objects;
  const [crds, guarded] = await Promise.all([findOurs(client, name, [CRD], records), isProtected(client, name)]);
  return { name, home, records, deleteCrds, crds, isProtected: guarded };
}

/** Only the CRDs that were there at the start go, since only those were checked. */
export async function handOverSteps(client: Client, subject: Subject): Promise<Step[]> {
  const installation = await readInstallation(client, subject.name);
  if (!subject.deleteCrds) return planHandOver(installation, [], subject.isProtected);
  const checked = namesOf(subject.crds);
  const crds = (await findOurs(client, subject.name, [CRD], subject.records)).filter((crd) =>
    checked.includes(crd.metadata.name),
  );
  const suspension = installation ? planSuspension(installation) : [];
  return [...suspension, ...planHandOver(installation, crds, subject.isProtected)];
}

export async function planUninstall(client: Client, subject: Subject): Promise<UninstallPlan> {
  const { name, home, records, deleteCrds, crds } = subject;
  const inventory = home && (await new InventoryStore(client, home).load());
  const going = deleteCrds ? namesOf(crds).flatMap((crd) => client.discovery.findCrd(crd) ?? []) : [];
  const removal = inventory ? planRemoval(await observeRemains(client, home, inventory), going) : NO_REMOVAL;
  const leftovers = planLeftovers(await observeLeftovers(client, name, records !== undefined), name, removal.objects);
  const handOver = [...removal.disownings, ...leftovers.disownings, ...(await handOverSteps(client, subject))];
  return { handOver, removal, leftovers };
}

/** Against deleting the CRDs. One that is being deleted already is past saving. */
export async function objectionsTo(client: Client, subject: Subject, known?: readonly Census[]): Promise<Problem[]> {
  const crds = subject.deleteCrds ? namesOf(subject.crds.filter((crd) => !isTerminating(crd))) : [];
  if (crds.length === 0) return [];
  const products = await observeProducts(client).catch((error: unknown) => {
    if (!hasCode(error, 403)) throw error;
    throw new FailedError({
      message: `cannot tell whether another Installation uses the CRDs: ${error.message}`,
      remedy: 'Nothing was changed. Use an account that may read that, or leave out --delete-crds.',
    });
  });
  const neighbours = products.filter(({ name }) => name !== subject.name);
  if (neighbours.length === 0) return [];
  const censuses =
    known?.filter(({ crd }) => crds.includes(crd)) ?? (await mapLimited(crds, 4, (crd) => takeCensus(client, crd)));
  return sharedCrdProblems(censuses, neighbours, products.find(({ name }) => name === subject.name)?.refs ?? []);
}

/** To be asked while the operators run, since their resources may need a conversion webhook to be listed. */
export async function keptWithCrds(client: Client, { crds, deleteCrds }: Subject): Promise<Uninstalled> {
  if (deleteCrds) return { keptCrds: [], notices: [] };
  const abandoned = abandonedNotice(await finalizedResources(client, { crds: namesOf(crds), going: new Set() }));
  return { keptCrds: namesOf(crds), notices: [abandoned, ...crds.map(conversionNotice)].flatMap((it) => it ?? []) };
}

/** The steps that `uninstall` would take, or leave to a controller. */
export async function forecastUninstall(client: Client, name: string, deleteCrds: boolean): Promise<UninstallForecast> {
  const subject = await subjectOf(client, name, deleteCrds);
  const { handOver, removal, leftovers } = await planUninstall(client, subject);
  const censuses = await mapLimited(namesOf(subject.crds), 4, (crd) => takeCensus(client, crd));
  const withCount = (step: Step): Step => {
    const census = censuses.find(({ crd, unreadable }) => crd === step.ref.name && !unreadable);
    return step.action === 'deleteCrd' ? { ...step, count: census?.count } : step;
  };
  const { keptCrds, notices } = await keptWithCrds(client, subject);
  return {
    steps: [...handOver.map(withCount), ...removal.objects, ...removal.records, ...leftovers.objects],
    keptCrds,
    notices: [...removal.notices.values(), ...leftovers.notices.values(), ...notices],
    censuses,
    objections: await objectionsTo(client, subject, censuses),
    refusals: [...removal.refusals, ...leftovers.refusals],
  };
}
