import { isTerminating, metadataOf } from '../../core/kube/metadata.ts';
import { dependentsAmong } from '../../core/kube/needs.ts';
import { describeRef, identityOf, refOf } from '../../core/kube/object.ts';
import type { Departure } from '../compare/departing.ts';
import type { Client } from '../kube/client.ts';
import { visitResources } from '../kube/resources.ts';
import type { FinalizedResources } from '../model/findings.ts';

/** The garbage collector takes these off by itself. */
const BUILT_IN = ['orphan', 'foregroundDeletion'];
const EXAMPLES = 3;

/** How the resources of a departing operator's kinds depend on it. */
export async function finalizedResources(client: Client, { crds, going }: Departure): Promise<FinalizedResources> {
  const found = { count: 0, terminating: 0, examples: [] as string[], pruned: [] as string[] };
  const [finalizers, dependents] = [new Set<string>(), new Map<string, string>()];
  const unreadable = await visitResources(client, crds, (resource) => {
    const identity = identityOf(refOf(resource));
    if (!going.has(identity)) for (const [uid, name] of dependentsAmong([resource])) dependents.set(uid, name);
    const own = metadataOf(resource).finalizers.filter((finalizer) => !BUILT_IN.includes(finalizer));
    if (own.length === 0) return;
    for (const finalizer of own) finalizers.add(finalizer);
    if (found.count++ < EXAMPLES) found.examples.push(describeRef(refOf(resource)));
    if (going.has(identity)) found.pruned.push(identity);
    found.terminating += Number(isTerminating(resource) || going.has(identity));
  });
  return { ...found, finalizers: [...finalizers], dependents, unreadable };
}
