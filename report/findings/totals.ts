import { groupBy, sum } from '../../core/lists.ts';
import type { Report, Total } from '../../core/generated/report.ts';
import type { CompressedSizes } from '../input/compressed.ts';
import { isCrd, type Entry, type Snapshot } from '../input/snapshot.ts';
import { percentOf } from './sizes.ts';

/** OLM unpacks a bundle into one ConfigMap, with each file in gzip and then base64. */
const OLM_BUNDLE_LIMIT = 1024 * 1024;

export type Totals = Pick<Report, 'total' | 'baseTotal' | 'operators'>;

function totalOf(entries: readonly Entry[], { files }: Snapshot, compressed: CompressedSizes): Total {
  const crds = entries.filter(isCrd);
  const hashes = new Map(entries.map(({ file, fileHash }) => [file, fileHash]));
  const packed = [...hashes.values()].map((hash) => compressed.get(hash) ?? 0);
  return {
    crds: crds.length,
    crdBytes: sum(crds.map((crd) => crd.measure().minified)),
    raw: sum([...hashes.keys()].map((file) => files.get(file)?.length ?? 0)),
    compressed: sum(packed),
    olmPercent: percentOf(sum(packed.map((bytes) => 4 * Math.ceil(bytes / 3))), OLM_BUNDLE_LIMIT),
  };
}

export function totalsOf(head: Snapshot, base: Snapshot | undefined, compressed: CompressedSizes): Totals {
  const byOperator = (side: Snapshot): Map<string | undefined, Total> => {
    const owned = [...groupBy(side.entries, ({ operator }) => operator)];
    return new Map(owned.map(([operator, entries]) => [operator, totalOf(entries, side, compressed)]));
  };
  const earlier = base && byOperator(base);
  return {
    total: totalOf(head.entries, head, compressed),
    baseTotal: base && totalOf(base.entries, base, compressed),
    operators: [...byOperator(head)]
      .flatMap(([name, total]) => (name === undefined ? [] : [{ name, total, base: earlier?.get(name) }]))
      .toSorted((a, b) => b.total.raw - a.total.raw),
  };
}
