import { at } from '../../core/json/json.ts';
import { mappings } from '../../core/json/view.ts';
import { BINDINGS, INSTALLATION, ROLLOUT } from '../../core/kube/kinds.ts';
import { isKind } from '../../core/kube/object.ts';
import { ALLOW_DELETE } from '../../core/names.ts';
import { InputError } from '../../core/problems.ts';
import { pollUntil } from '../../io/retry.ts';
import { isAllowed } from '../kube/access.ts';
import type { Client } from '../kube/client.ts';
import { hasCode, unless } from '../kube/errors.ts';
import type { StepOf } from '../model/step.ts';
import { patchMetadata } from './managed-fields.ts';

export async function grant(client: Client, { ref, role }: StepOf<'grant'>): Promise<void> {
  await client.apply(ref, role.object, { metadataOnly: true });
  const permission = isKind(ref, ...BINDINGS) ? role.permissions.at(-1) : undefined;
  // The authorizer learns of a new role through a watch of its own.
  const schedule = { attempts: 8, firstMs: 20, mostMs: 1000, signal: client.signal };
  if (permission) await pollUntil(() => isAllowed(client, permission), schedule);
}

export async function writeInstallation(
  client: Client,
  { action, ref, body }: StepOf<'createInstallation' | 'patchInstallation'>,
): Promise<void> {
  const areServed = async (attempt: number): Promise<boolean> => {
    if (attempt > 1) await client.discover();
    return client.discovery.serves(INSTALLATION) && client.discovery.serves(ROLLOUT);
  };
  try {
    if (action === 'createInstallation')
      await pollUntil(areServed, { firstMs: 20, mostMs: 1000, signal: client.signal });
    // The server puts a plain create off for two seconds while its CRD is new. A patch touches only what it names.
    await (action === 'createInstallation' ? client.apply(ref, body) : client.patch(ref, body));
  } catch (error) {
    if (!hasCode(error, 422)) throw error;
    throw new InputError({ message: error.message.replace(/^.*denied request: /, '') });
  }
}

export async function allowDeletion(client: Client, { ref }: StepOf<'allowDeletion'>): Promise<void> {
  const patch = { metadata: { annotations: { [ALLOW_DELETE]: 'true' } } };
  await unless([404], client.patch(ref, patch, { metadataOnly: true }));
}

export function removeOwner(client: Client, { ref }: StepOf<'removeOwner'>): Promise<void> {
  return patchMetadata(client, ref, (live) => {
    const owners = mappings(at(live, 'metadata', 'ownerReferences'));
    const others = owners.filter((owner) => owner['kind'] !== INSTALLATION.kind);
    return others.length < owners.length ? { ownerReferences: others } : undefined;
  });
}
