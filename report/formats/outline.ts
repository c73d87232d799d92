import { counted } from '../../core/lists.ts';
import type { Report } from '../../core/generated/report.ts';
import { bytes, signed, type Section } from './cells.ts';
import { CHANGE_SECTIONS } from './change-sections.ts';
import { SIZE_SECTIONS } from './size-sections.ts';

/** What a report says, in the order of reading. Text, Markdown and HTML differ only in how they draw it. */
export type Outline = {
  readonly headline: string;
  /** Facts that ask for no decision. */
  readonly overview: readonly string[];
  readonly sections: readonly Section[];
};

export function outlineOf(report: Report): Outline {
  return {
    headline: headlineOf(report),
    overview: [scopeOf(report), ...changesOf(report), ...sizeOf(report)],
    sections: [...CHANGE_SECTIONS, ...SIZE_SECTIONS]
      .map((build) => build(report))
      .filter(({ rows }) => rows.length > 0),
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
    ...(moved.length > 2 ? [`${counted(moved.length, 'CRD')} moved to another operator.`] : moved),
  ];
}

function sizeOf({ total, baseTotal, crds: [largest] }: Report): string[] {
  if (!largest) return [];
  const growth = total.crdBytes - (baseTotal?.crdBytes ?? total.crdBytes);
  const all = `${counted(total.crds, 'CRD')} in ${bytes(total.crdBytes)} bytes${growth ? ` (${signed(growth)})` : ''}`;
  return [`${all}. The largest is ${largest.name}: ${bytes(largest.bytes)} bytes, ${largest.level}.`];
}
