import type { Payload } from '../../core/payload/payload.ts';
import { InputError, suggest } from '../../core/problems.ts';
import type { Client } from '../kube/client.ts';
import type { Installation } from '../model/installation.ts';
import { InventoryStore } from '../state/inventory.ts';
import { loadRevision } from '../state/revisions.ts';

/** The cluster's own copy of a version, which is what `upgrade` or `rollback` would go to. Otherwise `atHand`, if it is that one. */
export async function payloadAt(
  client: Client,
  installation: Installation,
  version: string,
  atHand: () => Payload | undefined,
): Promise<Payload> {
  const { name, status } = installation;
  const home = { name, namespace: status.namespace ?? '' };
  const { revisions = [] } = (home.namespace ? await new InventoryStore(client, home).load() : undefined) ?? {};
  const isAvailable = version === status.availableVersion;
  const stored = revisions.findLast(
    (it) => it.complete && (isAvailable ? it.digest === status.payloadDigest : it.version === version),
  );
  const found = (stored && (await loadRevision(client, home, stored))) ?? atHand();
  if (found?.index.name === name && found.index.version === version) return found;
  const known = status.knownVersions ?? [];
  if (!known.includes(version))
    throw new InputError({ message: `there is no version "${version}"`, remedy: suggest(version, known) });
  const remedy =
    'Name its folder with --payload. A controller stores the available version while it is pinned, and not while it is suspended.';
  throw new InputError({ message: `the cluster has no copy of version ${version}`, remedy });
}
