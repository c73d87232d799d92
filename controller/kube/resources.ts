import type { KubeObject } from '../../core/kube/object.ts';
import { mapLimited } from '../../core/lists.ts';
import type { Client } from './client.ts';
import { ApiError } from './errors.ts';

/** Shows `visit` the metadata of every resource of these CRDs, a page at a time. Gives why some were left out. */
export async function visitResources(
  client: Client,
  crds: readonly string[],
  visit: (resource: KubeObject) => void,
): Promise<string | undefined> {
  const served = crds.flatMap((crd) => client.discovery.findCrd(crd) ?? []);
  const failures = await mapLimited(served, 4, async ({ apiVersion, kind }) => {
    try {
      for await (const { items } of client.pages({ apiVersion, kind, metadataOnly: true })) items.forEach(visit);
      return undefined;
    } catch (error) {
      if (error instanceof ApiError) return error.message;
      throw error;
    }
  });
  return failures.find((failure) => failure !== undefined);
}
