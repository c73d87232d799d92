import { isTerminating, metadataOf } from '../../core/kube/metadata.ts';
import { describeRef, refOf } from '../../core/kube/object.ts';
import { unique } from '../../core/lists.ts';
import type { Client } from '../kube/client.ts';
import { ApiError } from '../kube/errors.ts';
import type { FinalizedResources } from '../model/findings.ts';

/** The garbage collector takes these off by itself. */
const BUILT_IN = ['orphan', 'foregroundDeletion'];
const EXAMPLES = 3;

/** The resources of these CRDs that have a finalizer. */
export async function finalizedResources(client: Client, crds: readonly string[]): Promise<FinalizedResources> {
  const found = { count: 0, terminating: 0, examples: [] as string[], finalizers: [] as string[] };
  try {
    for (const { apiVersion, kind } of crds.flatMap((crd) => client.discovery.findCrd(crd) ?? [])) {
      for await (const { items } of client.pages({ apiVersion, kind, metadataOnly: true })) {
        for (const item of items) {
          const finalizers = metadataOf(item).finalizers.filter((finalizer) => !BUILT_IN.includes(finalizer));
          if (finalizers.length === 0) continue;
          if (found.count++ < EXAMPLES) found.examples.push(describeRef(refOf(item)));
          found.terminating += Number(isTerminating(item));
          found.finalizers = unique([...found.finalizers, ...finalizers]);
        }
      }
    }
    return found;
  } catch (error) {
    if (error instanceof ApiError) return { ...found, unreadable: error.message };
    throw error;
  }
}
