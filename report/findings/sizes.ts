import { CLIENT_SIDE_APPLY_LIMIT, ETCD_LIMIT, SENDABLE_LIMIT, STORABLE_LIMIT } from '../../core/crd/size.ts';
import { compareText } from '../../core/json/json.ts';
import { InputError, suggest } from '../../core/problems.ts';
import type { CrdSize, Level, Levels } from '../../core/generated/report.ts';
import type { Measure } from '../input/measure.ts';
import { isCrd } from '../input/snapshot.ts';
import type { Pair } from './comparison.ts';
import { explain, treeOf } from './schema-weight.ts';

export type Detail = {
  /** The CRDs to explain, or true for all. Default: the largest, up to five that are not green, and the three that grew most. */
  readonly explain?: boolean | readonly string[];
  /** Adds each CRD's sizes by schema path, which the treemap of the HTML page needs. */
  readonly trees?: boolean;
};

export const LEVELS: readonly Level[] = ['green', 'yellow', 'orange', 'red'];

export const percentOf = (part: number, whole: number): number => Math.round((part / whole) * 1000) / 10;

function levelOf({ minified, escaped, stored }: Measure, { yellow, orange, red }: Levels): Level {
  if (minified >= red || stored >= STORABLE_LIMIT || escaped >= SENDABLE_LIMIT) return 'red';
  if (minified >= orange) return 'orange';
  return minified >= yellow ? 'yellow' : 'green';
}

const failsClientSide = ({ escaped }: Measure): boolean => escaped >= CLIENT_SIDE_APPLY_LIMIT;

/** Largest first. */
export function crdSizes(pairs: readonly Pair[], levels: Levels, hasBase: boolean, detail: Detail): CrdSize[] {
  const measured = pairs
    .filter(({ after }) => isCrd(after))
    .map((pair) => ({ pair, size: sizeOf(pair, levels, hasBase) }))
    .toSorted((a, b) => b.size.bytes - a.size.bytes || compareText(a.size.name, b.size.name));
  const explained = new Set(
    toExplain(
      measured.map(({ size }) => size),
      detail.explain,
    ),
  );
  return measured.map(({ pair: { before, after }, size }) => ({
    ...size,
    ...(explained.has(size) && {
      explanation: { ...explain(after.object(), before?.object()), ...(detail.explain && { requested: true }) },
    }),
    ...(detail.trees && { tree: treeOf(after.object()) }),
  }));
}

function sizeOf({ before, after, status }: Pair, levels: Levels, hasBase: boolean): CrdSize {
  const [was, now] = [before?.measure(), after.measure()];
  const deltaBytes = now.minified - (was?.minified ?? 0);
  return {
    name: after.name,
    operator: after.operator,
    file: after.file,
    bytes: now.minified,
    storedBytes: now.stored,
    level: levelOf(now, levels),
    etcdPercent: percentOf(now.stored, ETCD_LIMIT),
    clientSideApplyFails: failsClientSide(now),
    ...(hasBase && { status, deltaBytes }),
    ...(was && {
      deltaPercent: percentOf(deltaBytes, was.minified),
      baseBytes: was.minified,
      baseLevel: levelOf(was, levels),
      baseClientSideApplyFails: failsClientSide(was),
    }),
  };
}

function toExplain(sizes: readonly CrdSize[], asked: Detail['explain']): readonly CrdSize[] {
  if (typeof asked === 'boolean') return asked ? sizes : [];
  if (asked) {
    const names = sizes.map(({ name }) => name);
    const unknown = asked.filter((name) => !names.includes(name));
    if (unknown.length === 0) return sizes.filter(({ name }) => asked.includes(name));
    throw new InputError(
      unknown.map((name) => ({ message: `no CRD is named "${name}"`, remedy: suggest(name, names) })),
    );
  }
  const growth = ({ status, deltaBytes = 0 }: CrdSize): number => (status === 'changed' ? deltaBytes : 0);
  const big = sizes.filter(({ level }, rank) => rank < 5 && (level !== 'green' || rank === 0));
  const grown = sizes.filter((size) => growth(size) > 0).toSorted((a, b) => growth(b) - growth(a));
  return [...big, ...grown.slice(0, 3)];
}
