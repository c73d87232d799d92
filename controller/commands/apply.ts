import type { InstallationStatus } from '../../core/generated/installation.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { FailedError } from '../../core/problems.ts';
import { ensureHome, ensureInstallation } from '../bootstrap.ts';
import { preflight } from '../check/preflight.ts';
import { establishment } from '../compare/readiness.ts';
import { payloadToBegin } from '../compare/target.ts';
import type { EngineOptions, Pass } from '../engine.ts';
import type { Client } from '../kube/client.ts';
import { Lease } from '../kube/lease.ts';
import { READY } from '../model/health.ts';
import type { Installation, Permits } from '../model/installation.ts';
import { objectsOf } from '../model/plan.ts';
import { asRequested, type Gates } from '../plan/setup.ts';
import { packed } from '../state/revisions.ts';
import { readInstallation } from '../state/status.ts';
import { isTrue } from '../status/conditions.ts';
import { retrying, runEngine, underLease, type OnWait } from './foreground.ts';
import { observeAsRequested } from './plan.ts';

export type ApplyOptions = Gates &
  Permits &
  Pick<EngineOptions, 'onResult' | 'onStatus' | 'recheckMs' | 'progressDeadlineMs' | 'waitDeadlineMs'> & {
    readonly wait: boolean;
    readonly leaseDurationMs: number;
    readonly onWait: OnWait;
    /** Told of the Installation as it is before the first write. */
    readonly onFound?: (existing: Installation | undefined) => void;
  };

export type Applied = {
  /** `applied` is the end of --no-wait when things are not ready yet. */
  readonly result: 'ready' | 'held' | 'applied' | 'stalled';
  readonly status: InstallationStatus;
};

/** Everything that could be written has been, and the server knows every CRD. */
function isWritten({ plan, snapshot }: Pass): boolean {
  return objectsOf(plan).every(
    ({ isApplied, health, phase, ref }) =>
      (isApplied === true || health.state !== 'waiting') &&
      (phase !== 'crds' || establishment(ref.name, snapshot.cluster) === READY),
  );
}

/** `before` is the Installation as this run first saw it. */
function refuseOvertaking(now: Installation | undefined, before: Installation | undefined, { index }: Payload): void {
  const asked = now?.spec.payloadDigest;
  if (!asked || asked === index.digest || asked === before?.spec.payloadDigest) return;
  throw new FailedError({
    message: `another run has asked for payload ${asked.slice(0, 12)} meanwhile, so this one stops`,
    remedy: `"bindata status ${index.name}" shows its version. To replace it with ${index.version}, run this command again.`,
  });
}

function endOf(pass: Pass | undefined, wait: boolean): Applied | undefined {
  if (!pass) throw new FailedError({ message: 'the Installation was deleted while it was being applied' });
  const { status, plan, snapshot } = pass;
  refuseOvertaking(snapshot.installation, undefined, snapshot.bundledPayload);
  // A webhook for Secrets may be down only while its Pod restarts, perhaps by this very update.
  if (plan.recordFailure?.isPermanent === false) return undefined;
  if (isTrue(status.conditions, 'Stalled')) return { result: 'stalled', status };
  if (wait && plan.secrets.isRolling && !snapshot.installation.spec.suspend) return undefined;
  if (isTrue(status.conditions, 'Ready')) return { result: 'ready', status };
  if (isTrue(status.conditions, 'Paused')) return { result: 'held', status };
  return !wait && isWritten(pass) ? { result: 'applied', status } : undefined;
}

/** With an Installation the engine makes these checks itself, and puts what it finds into the status. */
async function refuseBlockedInstall(client: Client, payload: Payload, options: Gates & Permits): Promise<void> {
  const snapshot = await observeAsRequested(client, payload, undefined, options);
  const beginning = payloadToBegin(snapshot);
  const blocks = beginning ? (await preflight(client, snapshot, beginning)).blocks : [];
  if (blocks.length > 0) throw new FailedError(blocks.map(({ message }) => ({ message })));
}

/** Runs the controller's engine in the foreground, until ready, held or stalled. */
export async function apply(client: Client, payload: Payload, options: ApplyOptions): Promise<Applied> {
  const { name, namespace } = payload.index;
  const { onWait, wait } = options;
  const [existing] = await Promise.all([readInstallation(client, name), client.discover()]);
  asRequested(existing, payload, options);
  options.onFound?.(existing);
  if (!existing) void packed(payload);
  await retrying(client, onWait, async () => {
    if (!existing) await refuseBlockedInstall(client, payload, options);
    await ensureHome(client, payload);
  });

  const lease = new Lease(client, {
    installation: name,
    namespace,
    role: 'apply',
    durationMs: options.leaseDurationMs,
  });
  const engine = {
    ...options,
    waitMode: wait ? 'wait' : 'no-wait',
    permits: options,
    writesPreinstalled: true,
    waitTimeoutMs: Infinity,
  } as const;
  let isRequested = false;
  return underLease(client, lease, onWait, async (leader) => {
    // While this run waited for the Lease, or after it had lost it, another may have come and gone.
    refuseOvertaking(await readInstallation(leader, name), isRequested ? undefined : existing, payload);
    if (!isRequested) await ensureInstallation(leader, payload, options);
    isRequested = true;
    return runEngine(leader, payload, engine, (pass) => endOf(pass, wait));
  });
}
