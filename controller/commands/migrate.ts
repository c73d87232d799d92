import type { InstallationStatus } from '../../core/generated/installation.ts';
import { isTerminating, metadataOf } from '../../core/kube/metadata.ts';
import { describeRef, refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { mapLimited, unique } from '../../core/lists.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { FailedError } from '../../core/problems.ts';
import { childOf, pollUntil, sleep } from '../../io/retry.ts';
import { doOlmStep } from '../apply/olm.ts';
import { measure, probeOf, type Outage } from '../check/webhook-probes.ts';
import { isInPayload, madeByOlm } from '../compare/olm-leftovers.ts';
import { objectionsToMigrate } from '../compare/olm-objections.ts';
import { csvsOf, describeObject, MIGRATE_REMEDY, subscriptionsOf } from '../compare/olm-operators.ts';
import type { Client } from '../kube/client.ts';
import { Lease } from '../kube/lease.ts';
import { OLM_FINALIZER, type OlmStep } from '../model/olm.ts';
import { leftWebhooks, observeOlm } from '../observe/olm.ts';
import { planWebhook, successorsOf } from '../plan/olm-webhooks.ts';
import { planCleanUp, planRelease, planStop } from '../plan/olm.ts';
import { readInstallation } from '../state/status.ts';
import { findCondition, isTrue } from '../status/conditions.ts';
import { apply, type Applied, type ApplyOptions } from './apply.ts';
import { retrying, underLease } from './foreground.ts';
import { adoptionSettings, isHeldByController, type MigrateForecast } from './migrate-plan.ts';

export type MigrateOptions = ApplyOptions & { readonly onStep: (step: OlmStep) => void };
export type Migrated = Applied & { readonly outages: readonly Outage[] };

type Run = MigrateOptions & { readonly client: Client; readonly payload: Payload };

const PAUSE_MS = 250;
/** An OLM that has not answered by then does not run. */
const OLM_ANSWERS_MS = 15_000;

async function carryOut({ client, onStep }: Run, steps: readonly OlmStep[]): Promise<void> {
  for (const step of steps) {
    await doOlmStep(client, step);
    onStep(step);
  }
}

async function awaitCsvs(
  { client, onWait }: Run,
  refs: readonly ObjectRef[],
  waitFor: (csv: KubeObject) => string | undefined,
): Promise<void> {
  for (const ref of refs) {
    const isOver = async (attempt: number): Promise<boolean> => {
      const csv = await client.get(ref, { metadataOnly: true });
      const awaited = csv && waitFor(csv);
      if (awaited && attempt > 5) onWait(`${describeRef(ref)}: waiting for ${awaited}`);
      return !awaited;
    };
    await pollUntil(isOver, { firstMs: 20, mostMs: 500, signal: client.signal });
  }
}

/** Leaves the operators running as they are, with nobody to restore or delete their objects. */
async function leaveOlm(run: Run): Promise<void> {
  const { client, payload } = run;
  const found = await observeOlm(client, payload);
  const objections = objectionsToMigrate(found, payload, (await readInstallation(client, payload.index.name))?.spec);
  if (objections.length > 0) throw new FailedError(objections);
  await carryOut(run, planStop(found, payload));

  // OLM works on one ClusterServiceVersion at a time, so once its finalizer is gone no write of its is under way.
  const refs = csvsOf(found.csvs, payload).map(({ object }) => refOf(object));
  const deadline = Date.now() + OLM_ANSWERS_MS;
  await awaitCsvs(run, refs, (csv) =>
    metadataOf(csv).finalizers.includes(OLM_FINALIZER) && Date.now() < deadline ? 'OLM to stop' : undefined,
  );

  const stopped = await observeOlm(client, payload);
  const back = [...subscriptionsOf(stopped, payload), ...csvsOf(stopped.csvs, payload)].find(
    ({ object }) => !isTerminating(object),
  );
  if (back) {
    const remedy = 'The operators run as before. Stop whatever created it, and run the command again.';
    throw new FailedError({ message: `${describeObject(back.object)} has appeared meanwhile`, remedy });
  }
  await carryOut(run, planRelease(stopped, payload));
  await awaitCsvs(run, refs, (csv) => `its finalizers ${metadataOf(csv).finalizers.join(', ')}`);
}

/** One look at OLM's webhook configurations. Gives true once none is left. */
async function handOverWebhooks(run: Run): Promise<boolean> {
  const { client, payload } = run;
  const objects = (await leftWebhooks(client, payload)).filter((object) => !isInPayload(object, payload));
  const read = (refs: readonly ObjectRef[]): Promise<(KubeObject | undefined)[]> =>
    Promise.all(refs.map((ref) => client.get(ref)));
  await mapLimited(madeByOlm({ csvs: [], subscriptions: [], objects }, payload), 4, async (old) => {
    const { replacements, secrets } = successorsOf(old, payload);
    await carryOut(run, planWebhook(old, { replacements: await read(replacements), secrets: await read(secrets) }));
  });
  return objects.length === 0;
}

/** The controller looks at a block only now and then, so it may still tell of the ClusterServiceVersion. */
function endOf(status: InstallationStatus): Applied | undefined {
  const stall = findCondition(status.conditions, 'Stalled');
  if (stall?.status === 'True' && !stall.message.includes(MIGRATE_REMEDY)) return { result: 'stalled', status };
  return isTrue(status.conditions, 'Ready') ? { result: 'ready', status } : undefined;
}

/** Gives undefined if the controller turns out to be gone. */
function followController(run: Run): Promise<Applied | undefined> {
  const { client, payload, onWait, onStatus, leaseDurationMs: durationMs } = run;
  const { name, namespace } = payload.index;
  const look = async (): Promise<Applied | undefined> => {
    await carryOut(run, (await adoptionSettings(client, payload, true)).before);
    const installation = await readInstallation(client, name);
    if (!installation) throw new FailedError({ message: 'the Installation was deleted meanwhile' });
    if (installation.status.observedGeneration !== installation.generation) return undefined;
    onStatus(installation.status, installation);
    return endOf(installation.status);
  };
  const lease = new Lease(client, { installation: name, namespace, role: 'migrate', durationMs });
  return underLease<Applied | undefined>(client, lease, onWait, () => Promise.resolve(undefined), look);
}

/** The engine waits for what OLM's webhooks would refuse, so they are handed over while it runs. */
async function adopt(run: Run): Promise<Applied> {
  const { payload, onWait } = run;
  const ended = childOf(run.client.signal);
  const client = run.client.until(ended.signal);
  let isAdopted = false;
  const tend = async (): Promise<void> => {
    while (!isAdopted && !(await retrying(client, onWait, () => handOverWebhooks({ ...run, client })))) {
      await sleep(PAUSE_MS, ended.signal);
    }
  };
  const tending = tend().catch((error: unknown) => ended.abort(error));
  try {
    const followed = (await isHeldByController(client, payload))
      ? await followController({ ...run, client })
      : undefined;
    const applied = followed ?? (await apply(client, payload, { ...run, adopt: true }));
    isAdopted = true;
    await tending;
    return applied;
  } finally {
    ended.abort();
  }
}

async function finish(run: Run, { result }: Applied): Promise<void> {
  const { client, payload } = run;
  await handOverWebhooks(run);
  // The operators whose turn has not come still need what OLM gave them.
  if (result !== 'ready') return;
  await carryOut(run, (await adoptionSettings(client, payload, false)).after);
  await carryOut(run, planCleanUp(await observeOlm(client, payload), payload));
}

/** Takes the operators over from OLM. Every part starts from what the cluster holds, so a run may follow a killed one. */
export async function migrate(
  client: Client,
  payload: Payload,
  { before, after }: MigrateForecast,
  options: MigrateOptions,
): Promise<Migrated> {
  const run = { ...options, client, payload };
  const operators = unique([...before, ...after].flatMap(({ operator }) => operator ?? []));
  const probes = await retrying(client, run.onWait, () =>
    mapLimited(operators, 4, (it) => probeOf(client, it, payload)),
  );
  const done = new AbortController();
  const outages = Promise.all(probes.flatMap((probe) => (probe ? measure(probe, done.signal) : [])));
  try {
    await retrying(client, run.onWait, () => leaveOlm(run));
    const applied = await adopt(run);
    await retrying(client, run.onWait, () => finish(run, applied));
    done.abort();
    return { ...applied, outages: await outages };
  } finally {
    done.abort();
  }
}
