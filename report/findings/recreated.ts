import type { ObjectFinding } from '../../core/generated/report.ts';
import { keepingSize } from '../../core/kube/claims.ts';
import { changedImmutableFields, dependsOnCluster } from '../../core/kube/immutable.ts';
import { describeRef } from '../../core/kube/object.ts';
import { whyNotRecreated } from '../../core/kube/retention.ts';
import { changedPairs, type Comparison } from './comparison.ts';

export function recreatedIn(comparison: Comparison): ObjectFinding[] {
  return changedPairs(comparison).flatMap((pair): ObjectFinding[] => {
    // Each run of a hook replaces its objects anyway.
    if (pair.after.hook) return [];
    const [before, after] = [pair.before.object(), pair.after.object()];
    const changed = changedImmutableFields(before, keepingSize(after, before));
    if (changed.length === 0) return [];
    const object = describeRef(pair.after);
    const condition = dependsOnCluster(before, after) ? ', if the cluster has given it another value' : '';
    const reason = `${changed.join(', ')} cannot be changed in place${condition}.`;
    const kept = whyNotRecreated(before, comparison.head.index ?? {});
    if (!kept) return [{ object, reason }];
    return [{ object, reason: `${reason} The update stalls, and the object is kept because ${kept}.`, stalls: true }];
  });
}
