import type { Payload } from '../../core/payload/payload.ts';
import { FailedError } from '../../core/problems.ts';
import type { InstallationStatus } from '../../core/generated/installation.ts';
import { asRequested, ensureHome, ensureInstallation, readInstallation, type Gates } from '../bootstrap.ts';
import type { EngineOptions, Pass } from '../engine.ts';
import type { Client } from '../kube/client.ts';
import { Lease } from '../kube/lease.ts';
import { READY } from '../model/health.ts';
import { verdictsOf } from '../plan/plan.ts';
import { establishment } from '../compare/readiness.ts';
import { packed } from '../state/revisions.ts';
import { isTrue } from '../status/conditions.ts';
import type { Permits } from '../observe/observe.ts';
import { persist, runEngine, underLease, type OnWait } from './foreground.ts';
import { preview } from './preview.ts';

export type ApplyOptions = Gates &
  Permits &
  Pick<EngineOptions, 'onResult' | 'onStatus' | 'recheckMs' | 'progressDeadlineMs'> & {
    readonly wait: boolean;
    readonly leaseDurationMs: number;
    readonly onWait: OnWait;
  };

export type Applied = {
  /** `applied` is the end of --no-wait when things are not ready yet. */
  readonly result: 'ready' | 'held' | 'applied' | 'stalled';
  readonly status: InstallationStatus;
};

/** Everything that could be written has been, and the server knows every CRD. */
function isWritten({ plan, survey }: Pass): boolean {
  return verdictsOf(plan).every(
    ({ isApplied, health, phase, ref }) =>
      (isApplied === true || health.state !== 'waiting') &&
      (phase !== 'crds' || establishment(ref.name, survey.cluster) === READY),
  );
}

function endOf(pass: Pass | undefined, wait: boolean): Applied | undefined {
  if (!pass) throw new FailedError({ message: 'the Installation was deleted while it was being applied' });
  const { status, plan, survey } = pass;
  if (isTrue(status.conditions, 'Stalled')) return { result: 'stalled', status };
  if (wait && plan.secrets.isRolling && !survey.installation.spec.suspend) return undefined;
  if (isTrue(status.conditions, 'Ready')) return { result: 'ready', status };
  if (isTrue(status.conditions, 'Paused')) return { result: 'held', status };
  return !wait && isWritten(pass) ? { result: 'applied', status } : undefined;
}

/** Runs the controller's engine in the foreground, until ready, held or stalled. */
export async function apply(client: Client, payload: Payload, options: ApplyOptions): Promise<Applied> {
  const { name, namespace } = payload.index;
  const { onWait, wait } = options;
  const [existing] = await Promise.all([readInstallation(client, name), client.discover()]);
  asRequested(existing, payload, options);
  if (!existing) void packed(payload);
  await persist(client, onWait, async () => {
    // With an Installation the engine makes these checks itself, and puts what it finds into the status.
    const blocks = existing ? [] : (await preview(client, payload, existing, options)).blocks;
    if (blocks.length > 0) throw new FailedError(blocks.map(({ message }) => ({ message })));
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
    retainsRights: false,
    waitTimeoutMs: Infinity,
  } as const;
  return underLease(client, lease, onWait, async (leader) => {
    await ensureInstallation(leader, payload, options);
    return runEngine(leader, payload, engine, (pass) => endOf(pass, wait));
  });
}
