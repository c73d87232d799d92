import { randomBytes } from 'node:crypto';
import { ROLLOUT } from '../../core/kube/kinds.ts';
import { INSTALLATION_LABEL } from '../../core/names.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { FailedError, InputError } from '../../core/problems.ts';
import type { RolloutSpec } from '../../core/generated/rollout.ts';
import type { EngineOptions } from '../engine.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import { Lease } from '../kube/lease.ts';
import { parseSelector } from '../../core/kube/selectors.ts';
import { hasEnded } from '../plan/secrets/rollouts.ts';
import { rolloutOf, type Installation, type Rollout } from '../model/installation.ts';
import { storedRevision } from '../model/records.ts';
import { InventoryStore } from '../state/inventory.ts';
import { loadRevision } from '../state/revisions.ts';
import { findCondition } from '../status/conditions.ts';
import { pollUntil } from '../../io/retry.ts';
import { DEFAULT_PROGRESS_DEADLINE_MS, retrying, runEngine, underLease, type OnWait } from './foreground.ts';
import { requireInstallation } from './status.ts';

export type RolloutOptions = Pick<EngineOptions, 'onStatus'> & {
  readonly leaseDurationMs: number;
  readonly onWait: OnWait;
};

/** The payload that last wrote the status, with which this process can stand in for a controller. */
async function runningPayload(client: Client, { name, spec, status }: Installation): Promise<Payload | undefined> {
  if (status.namespace === undefined || (spec.payloadDigest ?? status.payloadDigest) !== status.payloadDigest)
    return undefined;
  const home = { name, namespace: status.namespace };
  const inventory = await unless([403], new InventoryStore(client, home).load());
  const revision = inventory && storedRevision(inventory, status.payloadDigest);
  return revision && loadRevision(client, home, revision);
}

/** Creates a Rollout and follows it to its end. Where no controller runs, it is carried out here. */
export async function rollout(
  client: Client,
  spec: RolloutSpec,
  { leaseDurationMs, onWait, onStatus }: RolloutOptions,
): Promise<Rollout> {
  if (spec.limit !== undefined && !parseSelector(spec.limit)) {
    const remedy = 'Write it as for kubectl --selector, such as "tier=edge,zone in (a,b)".';
    throw new InputError({ message: `--limit "${spec.limit}" is not a label selector`, remedy });
  }
  const [installation] = await Promise.all([requireInstallation(client, spec.installation), client.discover()]);
  // Named here and not by the server, so that a retried request cannot create a second one.
  const ref = { ...ROLLOUT, name: `${spec.installation}-${randomBytes(3).toString('hex')}` };
  const metadata = { name: ref.name, labels: { [INSTALLATION_LABEL]: spec.installation } };
  await retrying(client, onWait, async () => (await client.get(ref)) ?? client.create(ROLLOUT, { metadata, spec }));

  const ended = async (): Promise<Rollout | undefined> => {
    const object = await client.get(ref);
    if (!object) throw new FailedError({ message: `Rollout ${ref.name} was deleted before it ended` });
    const current = rolloutOf(object);
    onWait(`Rollout ${ref.name}: ${findCondition(current.status.conditions, 'Ready')?.message ?? 'Created'}`);
    return hasEnded(current) ? current : undefined;
  };
  const payload = await runningPayload(client, installation);
  if (payload) {
    const { name, namespace } = payload.index;
    const lease = new Lease(client, { installation: name, namespace, role: 'rollout', durationMs: leaseDurationMs });
    const quiet = { onResult: () => undefined, onStatus, onWait };
    const timing = { recheckMs: 5000, waitTimeoutMs: Infinity, progressDeadlineMs: DEFAULT_PROGRESS_DEADLINE_MS };
    const engine = {
      ...quiet,
      ...timing,
      waitMode: 'wait',
      permits: {},
      writesPreinstalled: true,
    } as const;
    return underLease(client, lease, onWait, (leader) => runEngine(leader, payload, engine, ended), ended);
  }
  return pollUntil(() => retrying(client, onWait, ended), { firstMs: 100, mostMs: 1000, signal: client.signal });
}
