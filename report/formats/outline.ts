import { counted, summarize, unique } from '../../core/lists.ts';
import type { Report } from '../../core/generated/report.ts';
import { MOST_NAMED } from '../verdict.ts';
import { bytes, signed, type Length, type Section } from './cells.ts';
import { CHANGE_SECTIONS, MOST_NAMED_MOVES } from './change-sections.ts';
import { SIZE_SECTIONS } from './size-sections.ts';

/** What a report says, in the order of reading. Text, Markdown and HTML differ only in how they draw it. */
export type Outline = {
  readonly headline: string;
  /** Facts that ask for no decision. */
  readonly overview: readonly string[];
  readonly sections: readonly Section[];
};

/** Without a base there are only sizes, and so nothing to leave out. */
export function outlineOf(report: Report, length: Length): Outline {
  const sections = [
    ...CHANGE_SECTIONS.map((build) => build(report, length)),
    ...SIZE_SECTIONS.map((build) => build(report, report.base ? length : 'full')),
  ];
  return {
    headline: headlineOf(report),
    overview: [scopeOf(report), ...changesOf(report), ...workloadsOf(report), ...oldTagsOf(report), ...sizeOf(report)],
    sections: sections.filter(({ rows }) => rows.length > 0),
  };
}

function headlineOf({ verdict, base }: Report): string {
  if (!base)
    return { pass: 'CRD sizes are fine', review: 'CRD sizes need a look', fail: 'CRDs are too large' }[verdict];
  return { pass: 'Nothing stands against merging', review: 'Review before merging', fail: 'Do not merge yet' }[verdict];
}

function scopeOf({ name, version, base }: Report): string {
  const subject = version === undefined ? name : `${name} ${version}`;
  if (!base) return `${subject}, with no base to compare with.`;
  const baseName = base.name.replace(/^([0-9a-f]{12})[0-9a-f]{28,}$/, '$1');
  if (!base.found) return `${subject} is not in ${baseName}, so everything counts as new.`;
  return `${subject} against ${base.version === undefined ? baseName : `${base.version} (${baseName})`}.`;
}

function changesOf({ base, objects, images, moves }: Report): string[] {
  if (!base) return [];
  const kinds = Object.entries(objects).filter(([, names]) => names.length > 0);
  const counts = kinds.map(([kind, { length }], i) => `${i === 0 ? counted(length, 'object') : length} ${kind}`);
  const news = base.found ? 'changed' : 'added';
  const all = [...counts, ...(images.length > 0 ? [`${counted(images.length, 'image')} ${news}`] : [])];
  const moved = moves.map(({ crd, from, to }) => `${crd} moved from ${from} to ${to}.`);
  return [
    all.length > 0 ? `${all.join(', ')}.` : 'No object changed.',
    ...(moved.length > MOST_NAMED_MOVES ? [`${counted(moved.length, 'CRD')} moved to another operator.`] : moved),
  ];
}

const NAMED_ASPECTS = ['replicas', 'containers', 'arguments', 'variables', 'resources', 'probes', 'volumes'] as const;

function workloadsOf({ workloads, conditions }: Report): string[] {
  const shortName = (object: string): string => object.replace(/^.*[ /]/, '');
  const restarting = workloads.filter(({ restarts }) => restarts).map(({ object }) => shortName(object));
  const aspects = NAMED_ASPECTS.flatMap((aspect) => {
    const having = workloads.filter(({ changes }) => changes.some((change) => change.aspect === aspect));
    return having.length > 0
      ? `${aspect} in ${summarize(
          having.map(({ object }) => shortName(object)),
          2,
        )}`
      : [];
  });
  const hooks = unique(conditions.filter(({ kind }) => kind === 'hook').map(({ subject }) => shortName(subject)));
  return [
    restarting.length > 0 && `Pods restart in ${counted(restarting.length, 'workload')}: ${summarize(restarting, 3)}.`,
    restarting.length === 0 && workloads.length > 0 && 'No Pod restarts.',
    aspects.length > 0 && `Changed: ${aspects.join('; ')}.`,
    hooks.length > 0 && `${counted(hooks.length, 'hook')} will run: ${summarize(hooks, 3)}.`,
  ].filter((line) => line !== false);
}

/** The new ones are a caution. */
function oldTagsOf({ movingTags, base }: Report): string[] {
  const old = movingTags.filter((tag) => !tag.new).map(({ image }) => image);
  if (old.length === 0) return [];
  return [
    `${counted(old.length, 'image')} ${base ? 'still ' : ''}on a moving tag${old.length > MOST_NAMED ? '' : `: ${old.join(', ')}`}.`,
  ];
}

function sizeOf({ total, baseTotal, crds: [largest] }: Report): string[] {
  if (!largest) return [];
  const growth = total.crdBytes - (baseTotal?.crdBytes ?? total.crdBytes);
  const all = `${counted(total.crds, 'CRD')} in ${bytes(total.crdBytes)} bytes${growth ? ` (${signed(growth)})` : ''}`;
  return [`${all}. The largest is ${largest.name}: ${bytes(largest.bytes)} bytes, ${largest.level}.`];
}
