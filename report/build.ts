import { unique } from '../core/lists.ts';
import { describeRef } from '../core/kube/object.ts';
import type { Report } from '../core/generated/report.ts';
import type { Allowance } from './findings/allowances.ts';
import { breaksIn } from './findings/breaks.ts';
import { compare, type Comparison, type Pair } from './findings/comparison.ts';
import { keptIn } from './findings/kept.ts';
import { imageChanges, movesIn, operatorChanges } from './findings/operators.ts';
import { permissionChanges } from './findings/permissions.ts';
import { recreatedIn } from './findings/recreated.ts';
import { risksIn } from './findings/risks.ts';
import { crdSizes, type Detail } from './findings/sizes.ts';
import { totalsOf } from './findings/totals.ts';
import { offGraphIn } from './findings/upgrade-graph.ts';
import type { Snapshot } from './input/snapshot.ts';
import type { Settings } from './settings.ts';
import { verdictOf, type Findings } from './verdict.ts';

export const REPORT_FORMAT = 1;

/** A snapshot, and the path or ref that the user called it by. */
export type Named = Snapshot & { readonly name: string };

/** Without a base, the head is compared with itself, which leaves only its sizes. */
export function buildReport(head: Named, base: Named | undefined, settings: Settings, detail: Detail = {}): Report {
  const comparison = compare(base ?? head, head);
  const [totals, baseTotals] = [totalsOf(head), base && totalsOf(base)];
  const { breaks, unused } = breaksIn(comparison, settings.allow);
  const pairs = base ? comparison.pairs : head.entries.map((after): Pair => ({ after, status: 'added' }));
  const findings: Findings = {
    formatVersion: REPORT_FORMAT,
    path: head.name,
    name: head.index?.name ?? head.name,
    version: head.index?.version,
    base: base && describeBase(base),
    notes: [...head.notes, ...(base ? comparisonNotes(comparison, unused) : [])],
    levels: settings.levels,
    total: totals.total,
    baseTotal: baseTotals?.total,
    operators: [...totals.byOperator]
      .flatMap(([name, total]) => (name === undefined ? [] : [{ name, total, base: baseTotals?.byOperator.get(name) }]))
      .toSorted((a, b) => b.total.raw - a.total.raw),
    crds: crdSizes(pairs, settings.levels, base !== undefined, detail),
    breaks,
    permissions: permissionChanges(comparison),
    risks: base ? risksIn(comparison) : [],
    recreated: recreatedIn(comparison),
    kept: keptIn(comparison),
    images: imageChanges(comparison),
    operatorChanges: operatorChanges(comparison),
    offGraph: offGraphIn(comparison),
    moves: movesIn(comparison),
    objects: objectChanges(comparison),
  };
  const { formatVersion, ...rest } = findings;
  return { formatVersion, ...verdictOf(findings, settings), ...rest };
}

function describeBase({ name, entries, index }: Named): Report['base'] {
  return { name, found: entries.length > 0, version: index?.version };
}

function objectChanges({ pairs, removed }: Comparison): Report['objects'] {
  const having = (status: Pair['status']): string[] =>
    unique(pairs.filter((pair) => pair.status === status).map(({ after }) => describeRef(after)));
  return { added: having('added'), changed: having('changed'), removed: removed.map(describeRef) };
}

function comparisonNotes(comparison: Comparison, unused: readonly Allowance[]): string[] {
  return [...comparison.base.notes, ...bundleNotes(comparison), ...unused.map(unusedNote)];
}

function bundleNotes({ pairs }: Comparison): string[] {
  const isAffected = pairs.some(
    ({ after, status }) => after.kind === 'ClusterServiceVersion' && status !== 'unchanged',
  );
  const note = 'Permissions and images inside a ClusterServiceVersion are compared only once it is part of a payload.';
  return isAffected ? [note] : [];
}

/** An entry that outlives its break would accept the next one unseen. */
function unusedNote({ text }: Allowance): string {
  return `The allowed break "${text}" matches nothing here. Remove it once its change is merged.`;
}
