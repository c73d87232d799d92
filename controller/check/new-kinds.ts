import { splitCrdName } from '../../core/crd/definition.ts';
import { CRD, type Kind } from '../../core/kube/kinds.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import { groupOf } from '../../core/kube/object.ts';
import { pollUntil } from '../../io/retry.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';

/** Generous, since it compares the server's clock with ours. */
const NEW_MS = 120_000;

/** The server takes a moment from a CRD's creation until it serves the kind, and five seconds if it has replicas. */
export async function awaitNewKinds(client: Client, missing: readonly Kind[]): Promise<void> {
  if (missing.length === 0) return;
  const crds = (await unless([403], client.list({ ...CRD, metadataOnly: true }))) ?? [];
  const fresh = crds
    .filter((crd) => Date.now() - Date.parse(metadataOf(crd).creationTimestamp ?? '') < NEW_MS)
    .map(({ metadata }) => metadata.name)
    .filter((name) => missing.some((kind) => groupOf(kind) === splitCrdName(name).group));
  const areServed = async (): Promise<boolean> => {
    await client.discover();
    return fresh.every((name) => client.discovery.findCrd(name));
  };
  await pollUntil(areServed, { attempts: 20, firstMs: 50, mostMs: 1000, signal: client.signal });
}
