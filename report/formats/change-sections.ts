import { splitPath } from '../../core/crd/paths.ts';
import { counted, groupBy, unique } from '../../core/lists.ts';
import type {
  Break,
  Level,
  ObjectFinding,
  PermissionChange,
  Report,
  Right as ReportedPermission,
  Severity,
} from '../../core/generated/report.ts';
import { code, section, tally, words, type Cell, type Section } from './cells.ts';

const TONES: Readonly<Record<Severity, Level>> = { 'data-loss': 'red', breaking: 'orange', behaviour: 'yellow' };

const labelOf = ({ allowed, severity }: Break): string => (allowed ? 'accepted' : severity);

/** One row for each value of `keyOf`, drawn from the first item that has it and all that do. */
function merged<T, R>(items: readonly T[], keyOf: (item: T) => unknown[], row: (first: T, all: T[]) => R): R[] {
  const groups = groupBy(items, (item) => keyOf(item).join('\n')).values();
  return [...groups].flatMap((all) => all.slice(0, 1).map((first) => row(first, all)));
}

/** The same change often stands in many places, as a type that operators share is embedded in each of them. */
function breakRows(breaks: readonly Break[]): Cell[][] {
  const parentOf = ({ crd, version, path }: Break): string =>
    [crd, version, splitPath(path).parent].filter(Boolean).join('/');
  const byParent = merged(
    breaks,
    (one) => [labelOf(one), one.reason, parentOf(one)],
    (first, all) => ({ first, fields: all.map(({ path }) => splitPath(path).name) }),
  );
  return merged(
    byParent,
    ({ first, fields }) => [labelOf(first), first.reason, fields],
    ({ first, fields }, all) => [
      words(labelOf(first), first.allowed ? 'green' : TONES[first.severity]),
      words(first.reason),
      code(...fields),
      code(...all.map((place) => parentOf(place.first))),
    ],
  );
}

function schemaBreaks({ breaks }: Report): Section {
  const open = breaks.filter(({ allowed }) => !allowed);
  const ordered = [...open, ...breaks.filter(({ allowed }) => allowed)];
  return section({
    title: 'Schema breaks',
    gist: tally(ordered.map(labelOf)),
    columns: ['Severity', 'Reason', 'Fields', 'In each of'],
    lead: 2,
    rows: breakRows(ordered),
    remark:
      open[0] &&
      `To accept a break, list it under report.allow or pass --allow, as in "${open[0].id}". ` +
        'A shorter path, or the CRD alone, accepts all below it.',
  });
}

function permissionRows(subject: string, change: 'gained' | 'lost', changed: readonly ReportedPermission[]): Cell[][] {
  return merged(
    changed,
    ({ namespace, verbs, concern }) => [namespace, verbs, concern],
    ({ namespace, verbs, concern }, all) => [
      code(subject),
      words(concern ? `${change}: ${concern}` : change, concern ? 'orange' : undefined),
      words(verbs.join(', ')),
      code(...all.map(({ resource, name }) => (name === undefined ? resource : `${resource} named ${name}`))),
      words(namespace ?? 'cluster-wide'),
    ],
  );
}

function roleRows(subject: string, change: Cell, roles: readonly string[]): Cell[][] {
  return roles.length === 0 ? [] : [[code(subject), change, words('all of'), code(...roles), words('')]];
}

function permissions(report: Report): Section {
  const all = report.permissions.map((one) => ({ ...one, subject: one.subject.replace(/^ServiceAccount /, '') }));
  const isSensitive = (one: PermissionChange): boolean =>
    one.rolesGained.length > 0 || one.gained.some(({ concern }) => concern);
  const rank = (one: PermissionChange): number =>
    Number(isSensitive(one)) + Number(one.gained.length + one.rolesGained.length > 0);
  const gainers = all.filter((one) => one.gained.length + one.rolesGained.length > 0);
  const losers = all.filter((one) => one.lost.length + one.rolesLost.length > 0);
  return section({
    title: 'Permissions',
    gist: `gained by ${counted(gainers.length, 'account')}, lost by ${losers.length || 'none'}`,
    columns: ['Account', 'Change', 'Verbs', 'Resources', 'Where'],
    lead: 1,
    rows: all
      .toSorted((a, b) => rank(b) - rank(a))
      .flatMap((one) => [
        ...roleRows(one.subject, words('gained: role defined elsewhere', 'orange'), one.rolesGained),
        ...permissionRows(one.subject, 'gained', one.gained),
        ...roleRows(one.subject, words('lost'), one.rolesLost),
        ...permissionRows(one.subject, 'lost', one.lost),
      ]),
  });
}

function objectFindings(title: string, found: readonly ObjectFinding[]): Section {
  return section({
    title,
    gist: counted(unique(found.map(({ object }) => object)).length, 'object'),
    columns: ['Object', 'Reason'],
    lead: 1,
    rows: found.map(({ object, reason }) => [code(object), words(reason)]),
  });
}

function operators({ operatorChanges }: Report): Section {
  const ordered = operatorChanges.toSorted((a, b) => Number(a.change === 'updated') - Number(b.change === 'updated'));
  return section({
    title: 'Operators',
    gist: tally(ordered.map(({ change }) => change)),
    columns: ['Change', 'Operator', 'From', 'To'],
    rows: ordered.map(({ name, change, before, after }) => [words(change), code(name), code(before), code(after)]),
  });
}

function movedCrds({ moves }: Report): Section {
  return section({
    title: 'Moved CRDs',
    gist: `${counted(moves.length, 'CRD')}, with no resource deleted`,
    columns: ['CRD', 'From', 'To'],
    rows: moves.map(({ crd, from, to }) => [code(crd), code(from), code(to)]),
  });
}

function imageTags({ images }: Report): Section {
  const tags = (repository: string, references: readonly string[]): Cell =>
    code(
      ...references.map(
        (image) => image.slice(repository.length + 1).replace(/(sha256:[0-9a-f]{12})[0-9a-f]+$/, '$1') || 'latest',
      ),
    );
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

function removedObjects({ objects: { removed } }: Report): Section {
  return section({
    title: 'Removed objects',
    gist: counted(removed.length, 'object'),
    columns: ['Object'],
    rows: removed.map((object) => [code(object)]),
  });
}

export const CHANGE_SECTIONS: readonly ((report: Report) => Section)[] = [
  schemaBreaks,
  permissions,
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
  operators,
  movedCrds,
  imageTags,
  removedObjects,
];
