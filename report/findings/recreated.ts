import type { ObjectFinding } from '../../core/generated/report.ts';
import { changedImmutableFields } from '../../core/kube/immutable.ts';
import { describeRef } from '../../core/kube/object.ts';
import { changedPairs, type Comparison } from './comparison.ts';

export function recreatedIn(comparison: Comparison): ObjectFinding[] {
  return changedPairs(comparison).flatMap((pair) => {
    const changed = changedImmutableFields(pair.before.object(), pair.after.object());
    if (changed.length === 0) return [];
    return [{ object: describeRef(pair.after), reason: `${changed.join(', ')} cannot be changed in place.` }];
  });
}
