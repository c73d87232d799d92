import type { InstallationStatus } from '../../core/generated/installation.ts';
import type { RolloutStatus } from '../../core/generated/rollout.ts';
import { equal } from '../../core/json/json.ts';
import { ROLLOUT } from '../../core/kube/kinds.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import { installationOf, installationRef, type Installation, type Rollout } from '../model/installation.ts';

export async function readInstallation(client: Client, name: string): Promise<Installation | undefined> {
  const object = await client.get(installationRef(name));
  return object && installationOf(object);
}

/** Gives the resourceVersion afterwards. Undefined if the Installation has changed since it was read, and so the status and its plan are out of date. */
export async function publishStatus(
  client: Client,
  { name, resourceVersion, status: before }: Installation,
  status: InstallationStatus,
): Promise<string | undefined> {
  if (equal(status, before)) return resourceVersion;
  return metadataOf(await unless([404, 409], client.replaceStatus(installationRef(name), resourceVersion, status)))
    .resourceVersion;
}

/** Gives the Rollout if it was written. */
export async function publishRolloutStatus(
  client: Client,
  { name, resourceVersion, status: before }: Rollout,
  status: RolloutStatus,
): Promise<KubeObject | undefined> {
  if (equal(status, before)) return undefined;
  return unless([404, 409], client.replaceStatus({ ...ROLLOUT, name }, resourceVersion, status));
}
