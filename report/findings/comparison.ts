import { equal } from '../../core/json/json.ts';
import { groupBy } from '../../core/lists.ts';
import { identityOf } from '../../core/kube/object.ts';
import type { Entry, Snapshot } from '../input/snapshot.ts';

export type Pair = {
  readonly before?: Entry;
  readonly after: Entry;
  readonly status: 'added' | 'changed' | 'unchanged';
};

export type Comparison = {
  readonly base: Snapshot;
  readonly head: Snapshot;
  /** Every object of the head. */
  readonly pairs: readonly Pair[];
  readonly removed: readonly Entry[];
};

/** Pairs objects by identity, so one that moves to another file or operator is still the same object. */
export function compare(base: Snapshot, head: Snapshot): Comparison {
  const earlier = groupBy(base.entries, identityOf);
  const pairs = head.entries.map((after): Pair => {
    // Outside a payload an object may have several copies, as in a project's config/ and bundle/.
    const copies = earlier.get(identityOf(after)) ?? [];
    const sameFile = copies.filter((copy) => copy.file === after.file);
    const candidates = sameFile.length > 0 ? sameFile : copies;
    const same = candidates.find((copy) => copy.hash === after.hash || equal(copy.object(), after.object()));
    if (same) return { before: same, after, status: 'unchanged' };
    return { before: candidates[0], after, status: candidates[0] ? 'changed' : 'added' };
  });
  const present = new Set(head.entries.map(identityOf));
  const removed = [...earlier].flatMap(([identity, copies]) => (present.has(identity) ? [] : copies.slice(0, 1)));
  return { base, head, pairs, removed };
}

export function changedPairs({ pairs }: Comparison): Required<Pair>[] {
  return pairs.filter((pair): pair is Required<Pair> => pair.status === 'changed');
}

/** The objects that are new or changed. */
export function differingPairs({ pairs }: Comparison): Pair[] {
  return pairs.filter((pair) => pair.status !== 'unchanged');
}
