import { gzipSync } from 'node:zlib';
import { groupBy, unique } from '../../core/lists.ts';
import type { Total } from '../../core/generated/report.ts';
import { isCrd, type Entry, type Snapshot } from '../input/snapshot.ts';
import { percentOf } from './sizes.ts';

/** OLM unpacks a bundle into one ConfigMap, with each file in gzip and then base64. */
const OLM_BUNDLE_LIMIT = 1024 * 1024;

export type Totals = { readonly total: Total; readonly byOperator: ReadonlyMap<string | undefined, Total> };

export function totalsOf({ entries, files }: Snapshot): Totals {
  const filesOf = (some: readonly Entry[]): string[] => unique(some.map(({ file }) => file));
  const compressed = new Map(filesOf(entries).map((file) => [file, gzipSync(files.get(file) ?? '').length]));
  const totalOf = (some: readonly Entry[]): Total => {
    const crds = some.filter(isCrd);
    const sum = (measure: (file: string) => number | undefined): number =>
      filesOf(some).reduce((bytes, file) => bytes + (measure(file) ?? 0), 0);
    const inBase64 = sum((file) => 4 * Math.ceil((compressed.get(file) ?? 0) / 3));
    return {
      crds: crds.length,
      crdBytes: crds.reduce((bytes, crd) => bytes + crd.measure().minified, 0),
      raw: sum((file) => files.get(file)?.length),
      compressed: sum((file) => compressed.get(file)),
      olmPercent: percentOf(inBase64, OLM_BUNDLE_LIMIT),
    };
  };
  const owned = [...groupBy(entries, ({ operator }) => operator)];
  return { total: totalOf(entries), byOperator: new Map(owned.map(([operator, some]) => [operator, totalOf(some)])) };
}
