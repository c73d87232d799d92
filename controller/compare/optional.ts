import type { Notice } from '../../core/generated/installation.ts';
import { describeRef } from '../../core/kube/object.ts';
import { isOptional } from '../../core/payload/optional.ts';
import type { Source } from '../model/change.ts';
import type { Observed } from '../model/snapshot.ts';

/** Every pass asks discovery again, so the object is written in the first one after its kind has come. */
export function unservedOptional({ entry, payload }: Source, cluster: Observed): Notice | undefined {
  if (cluster.serves(entry) || !isOptional(entry, payload)) return undefined;
  const message = `${describeRef(entry)} is optional, and is applied once the cluster serves ${entry.kind} in ${entry.apiVersion}`;
  return { reason: 'KindNotServed', message };
}
