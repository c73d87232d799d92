import { counted, unique } from '../../core/lists.ts';
import type { ObjectFinding, Report } from '../../core/generated/report.ts';
import { MOST_NAMED } from '../verdict.ts';
import {
  code,
  merged,
  section,
  tally,
  withShortDigests,
  words,
  type Cell,
  type Length,
  type Section,
} from './cells.ts';
import { permissionSection } from './permission-section.ts';
import { harmlessChanges, schemaBreaks } from './schema-sections.ts';
import { workloadSection } from './workload-section.ts';

function objectFindings(title: string, found: readonly ObjectFinding[]): Section {
  return section({
    title,
    gist: counted(unique(found.map(({ object }) => object)).length, 'object'),
    columns: ['Object', 'Reason'],
    lead: 1,
    rows: found.map(({ object, reason }) => [code(object), words(reason)]),
  });
}

function updateConditions({ conditions }: Report): Section {
  return section({
    title: 'In the cluster',
    gist: tally(conditions.map(({ kind }) => kind)),
    columns: ['About', 'What happens'],
    lead: 1,
    rows: merged(
      conditions,
      ({ reason }) => [reason],
      ({ reason }, all) => [code(...all.map(({ subject }) => subject)), words(reason)],
    ),
  });
}

function operators({ operatorChanges }: Report): Section {
  const ordered = operatorChanges.toSorted((a, b) => Number(a.change === 'updated') - Number(b.change === 'updated'));
  return section({
    title: 'Operators',
    gist: tally(ordered.map(({ change }) => change)),
    columns: ['Change', 'Operator', 'From', 'To'],
    rows: merged(
      ordered,
      ({ change, before, after }) => [change, before, after],
      ({ change, before, after }, all) => [
        words(change),
        code(...all.map(({ name }) => name)),
        code(before),
        code(after),
      ],
    ),
  });
}

/** The overview names this many moves, which a brief report then does not repeat. */
export const MOST_NAMED_MOVES = 2;

function movedCrds({ moves }: Report, length: Length): Section {
  const listed = length === 'full' || moves.length > MOST_NAMED_MOVES ? moves : [];
  return section({
    title: 'Moved CRDs',
    gist: `${counted(moves.length, 'CRD')}, with no resource deleted`,
    columns: ['CRD', 'From', 'To'],
    rows: listed.map(({ crd, from, to }) => [code(crd), code(from), code(to)]),
  });
}

function imageTags({ images }: Report): Section {
  const tags = (repository: string, references: readonly string[]): Cell =>
    code(...references.map((image) => withShortDigests(image.slice(repository.length + 1)) || 'latest'));
  return section({
    title: 'Images',
    gist: tally(
      images.map(({ before, after }) => (before[0] && after[0] ? 'changed' : after[0] ? 'added' : 'removed')),
    ),
    columns: ['Repository', 'From', 'To'],
    rows: images.map(({ repository, before, after }) => [
      code(repository),
      tags(repository, before),
      tags(repository, after),
    ]),
  });
}

function movingTags(report: Report, length: Length): Section {
  const news = report.movingTags.filter((tag) => tag.new);
  const untold = news.length > MOST_NAMED ? news : [];
  const listed = length === 'full' || !report.base ? report.movingTags : untold;
  return section({
    title: 'Images on moving tags',
    gist: counted(listed.length, length === 'brief' && report.base ? 'new image' : 'image'),
    columns: ['Image', 'Change'],
    rows: listed.map((tag) => [code(tag.image), words(length === 'full' && tag.new ? 'new' : '')]),
    remark: 'What such a tag runs can change with no pull request. Name a version or digest, or set "pinImages".',
  });
}

function objectList(title: string, objects: readonly string[]): Section {
  return section({
    title,
    gist: counted(objects.length, 'object'),
    columns: ['Object'],
    rows: objects.map((object) => [code(object)]),
  });
}

export const CHANGE_SECTIONS: readonly ((report: Report, length: Length) => Section)[] = [
  schemaBreaks,
  permissionSection,
  ({ risks }) => objectFindings('Privileged Pods and fail-closed webhooks', risks),
  ({ recreated }) =>
    objectFindings(
      'Objects that stall the update',
      recreated.filter(({ stalls }) => stalls),
    ),
  ({ recreated }) =>
    objectFindings(
      'Recreated objects',
      recreated.filter(({ stalls }) => !stalls),
    ),
  ({ kept }) => objectFindings('Removed objects that stay in the cluster', kept),
  updateConditions,
  workloadSection,
  operators,
  movedCrds,
  imageTags,
  movingTags,
  ({ objects }) => objectList('Added objects', objects.added),
  ({ objects }) => objectList('Removed objects', objects.removed),
  ({ objects }, length) => objectList('Changed objects', length === 'full' ? objects.changed : []),
  harmlessChanges,
];
