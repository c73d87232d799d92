import { equal } from '../../core/json/json.ts';
import { INSTALLATION, ROLLOUT } from '../../core/kube/kinds.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import type { InstallationStatus } from '../../core/generated/installation.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import type { RolloutVerdict } from '../plan/secrets/rollouts.ts';
import type { Installation } from '../model/installation.ts';
import { rolloutStatusOf } from '../status/status.ts';

/** False if the Installation has changed since it was read, and so the status and its plan are out of date. */
export async function publishStatus(
  client: Client,
  installation: Installation,
  status: InstallationStatus,
): Promise<boolean> {
  if (equal(status, installation.status)) return true;
  const { name, resourceVersion } = installation;
  return (
    (await unless([404, 409], client.replaceStatus({ ...INSTALLATION, name }, resourceVersion, status))) !== undefined
  );
}

/** Gives the Rollouts that were written. */
export async function publishRollouts(
  client: Client,
  verdicts: readonly RolloutVerdict[],
  now: number,
): Promise<KubeObject[]> {
  const written: KubeObject[] = [];
  for (const verdict of verdicts) {
    const { name, resourceVersion, status: before } = verdict.rollout;
    const status = rolloutStatusOf(verdict, now);
    if (equal(status, before)) continue;
    const rollout = await unless([404, 409], client.replaceStatus({ ...ROLLOUT, name }, resourceVersion, status));
    if (rollout) written.push(rollout);
  }
  return written;
}
