import { ownCrds } from '../core/install/crds.ts';
import { gatePolicy } from '../core/install/gate-policy.ts';
import { refOf } from '../core/kube/object.ts';
import type { Payload } from '../core/payload/payload.ts';
import { apply } from './apply/apply.ts';
import type { Client } from './kube/client.ts';
import { unless } from './kube/errors.ts';
import type { Installation } from './model/installation.ts';
import type { Step } from './model/step.ts';
import { asRequested, planHome, planInstallation, planOwnObject, type Gates } from './plan/setup.ts';
import { readInstallation } from './state/status.ts';

/** The Lease lives in the payload's namespace, so this is the one step that comes before it is taken. */
export async function homeSteps(client: Client, payload: Payload): Promise<Step[]> {
  const step = planHome(payload);
  // An account that may not see the namespace could not create it either.
  const isMissing = await unless(
    [403],
    client.get(step.ref, { metadataOnly: true }).then((found) => !found),
  );
  return isMissing ? [step] : [];
}

/** What install/ would do, for a cluster without it: our CRDs, the admission policy and the Installation. */
export async function setupSteps(
  client: Client,
  payload: Payload,
  existing: Installation | undefined,
  gates: Gates,
): Promise<Step[]> {
  const own = await Promise.all(
    [...ownCrds(), ...gatePolicy(payload.index)].map(async (object) =>
      planOwnObject(object, await unless([403], client.get(refOf(object), { metadataOnly: true }))),
    ),
  );
  return [...own.flat(), ...planInstallation(existing, asRequested(existing, payload, gates))];
}

export async function ensureHome(client: Client, payload: Payload): Promise<void> {
  await apply(await homeSteps(client, payload), { client });
}

export async function ensureInstallation(client: Client, payload: Payload, gates: Gates): Promise<void> {
  const existing = await readInstallation(client, payload.index.name);
  await apply(await setupSteps(client, payload, existing, gates), { client });
}
