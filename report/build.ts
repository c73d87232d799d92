import { groupBy, summarize, unique } from '../core/lists.ts';
import { describeRef } from '../core/kube/object.ts';
import type { LocatedChange, Report } from '../core/generated/report.ts';
import { extentOf, quoted } from './cause-words.ts';
import type { Allowance } from './findings/allowances.ts';
import { breaksIn, type Accepts } from './findings/breaks.ts';
import { byCause, causesOf } from './findings/causes.ts';
import { compare, type Comparison, type Pair } from './findings/comparison.ts';
import { conditionsOf } from './findings/conditions.ts';
import { keptIn } from './findings/kept.ts';
import { movingTagsIn } from './findings/moving-tags.ts';
import { imageChanges, movesIn, operatorChanges } from './findings/operators.ts';
import { permissionChanges } from './findings/permissions.ts';
import { recreatedIn } from './findings/recreated.ts';
import { risksIn } from './findings/risks.ts';
import { crdSizes, type Detail } from './findings/sizes.ts';
import { offGraphIn } from './findings/upgrade-graph.ts';
import { workloadChanges } from './findings/workloads.ts';
import type { Named } from './input/snapshot.ts';
import type { Settings } from './settings.ts';
import { verdictOf, type Findings, type Judged } from './verdict.ts';

export const REPORT_FORMAT = 1;

/** What `--accept` has recorded, and what the report should say of it if there are breaks. */
export type Recorded = { readonly accepts: Accepts; readonly note?: string };

export type BuildOptions = Detail & { readonly recorded?: Recorded };

/** Without a base, the head is compared with itself, which leaves only its sizes. */
export function buildReport(head: Named, base: Named | undefined, settings: Settings, options: BuildOptions): Judged {
  const comparison = compare(base ?? head, head);
  const { accepts, note }: Recorded = options.recorded ?? { accepts: () => false };
  const { breaks, harmless, unused } = breaksIn(comparison, settings.allow, accepts);
  const pairs = base ? comparison.pairs : head.entries.map((after): Pair => ({ after, status: 'added' }));
  const findings: Findings = {
    formatVersion: REPORT_FORMAT,
    path: head.name,
    name: head.index?.name ?? head.name,
    version: head.index?.version,
    base: base && describeBase(base),
    notes: [
      ...(note && breaks.length > 0 ? [note] : []),
      ...harmlessNotes(harmless),
      ...head.notes,
      ...(base ? comparisonNotes(comparison, unused) : []),
    ],
    levels: settings.levels,
    crds: crdSizes(pairs, settings.levels, base !== undefined, options),
    breaks,
    causes: causesOf(breaks),
    harmless,
    movingTags: movingTagsIn(head, base),
    ...changesIn(comparison),
  };
  const { formatVersion, ...rest } = findings;
  return { formatVersion, ...verdictOf(findings, settings), ...rest };
}

type Changes = Pick<
  Report,
  | 'permissions'
  | 'risks'
  | 'recreated'
  | 'kept'
  | 'workloads'
  | 'conditions'
  | 'images'
  | 'operatorChanges'
  | 'offGraph'
  | 'moves'
  | 'objects'
>;

function changesIn(comparison: Comparison): Changes {
  const { base, head } = comparison;
  const recreated = recreatedIn(comparison);
  const replaced = new Set(recreated.filter(({ stalls }) => !stalls).map(({ object }) => object));
  const [before, after] = [base, head].map(({ index, files }) => index && { index, files });
  return {
    permissions: permissionChanges(comparison),
    risks: base === head ? [] : risksIn(comparison),
    recreated,
    kept: keptIn(comparison),
    workloads: workloadChanges(comparison, replaced),
    conditions: before && after && base !== head ? conditionsOf(before, after) : [],
    images: imageChanges(comparison),
    operatorChanges: operatorChanges(comparison),
    offGraph: offGraphIn(comparison),
    moves: movesIn(comparison),
    objects: objectChanges(comparison),
  };
}

function harmlessNotes(harmless: readonly LocatedChange[]): string[] {
  return [...groupBy(harmless, ({ reason }) => reason)].map(([reason, same]) => {
    const paths = unique(same.map(({ path }) => path));
    const fields = paths.length === 1 ? paths : unique(byCause(same, () => '').flatMap((group) => group.fields));
    return `Harmless: ${summarize(fields.map(quoted), 3)} (${extentOf(same)}). ${reason}`;
  });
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
