import { CLIENT_SIDE_APPLY_LIMIT, ETCD_LIMIT } from '../../core/crd/size.ts';
import { counted, groupBy } from '../../core/lists.ts';
import type { CrdSize, Report, Total } from '../../core/generated/report.ts';
import {
  bytes,
  change,
  code,
  figure,
  percent,
  section,
  tally,
  words,
  type Cell,
  type Length,
  type Section,
} from './cells.ts';

function relativeChange({ status, deltaBytes, deltaPercent = 0 }: CrdSize): Cell {
  if (status === 'added') return { text: 'new', value: Number.MAX_SAFE_INTEGER };
  const sign = (deltaBytes ?? 0) < 0 ? '-' : '+';
  return { text: deltaBytes ? `${sign}${Math.abs(deltaPercent).toFixed(1)}%` : '', value: deltaPercent };
}

/** How many green CRDs a brief table names, of those that changed. */
const MOST_GREEN = 4;

function briefly(crds: readonly CrdSize[]): CrdSize[] {
  const changed = crds.filter(({ status }) => status !== 'unchanged');
  const isNotable = (crd: CrdSize): boolean => crd.level !== 'green' || crd.clientSideApplyFails;
  const changeOf = ({ deltaBytes = 0 }: CrdSize): number => Math.abs(deltaBytes);
  const others = changed.filter((crd) => !isNotable(crd)).toSorted((a, b) => changeOf(b) - changeOf(a));
  return [...changed.filter(isNotable), ...others.slice(0, MOST_GREEN)];
}

function leftOutOf(crds: readonly CrdSize[], listed: readonly CrdSize[]): string | undefined {
  const others = crds.filter((crd) => !listed.includes(crd));
  const kinds = others.map(({ status }) => (status === 'unchanged' ? status : 'green with a smaller change'));
  return others.length > 0 ? `The HTML and JSON reports have the others: ${tally(kinds)}.` : undefined;
}

function crdSizes({ crds, levels }: Report, length: Length): Section {
  const isNotable = ({ level, deltaBytes }: CrdSize): boolean => level !== 'green' || Boolean(deltaBytes);
  const listed =
    length === 'brief' ? briefly(crds) : [...crds.filter(isNotable), ...crds.filter((crd) => !isNotable(crd))];
  const copies = groupBy(crds, ({ name }) => name);
  return section({
    title: 'CRD sizes',
    gist: tally(crds.map(({ level }) => level)),
    columns: ['CRD', 'Bytes', 'Level', 'Change', 'Change %', 'Of etcd', 'Client-side apply'],
    rows: listed.map((crd) => [
      code(crd.name, copies.get(crd.name)?.length === 1 ? undefined : crd.file),
      figure(crd.bytes),
      words(crd.level, crd.level),
      change(crd.deltaBytes),
      relativeChange(crd),
      percent(crd.etcdPercent),
      words(crd.clientSideApplyFails ? 'fails' : 'works'),
    ]),
    remark:
      leftOutOf(crds, listed) ??
      `Yellow starts at ${bytes(levels.yellow)} bytes, orange at ${bytes(levels.orange)} and red at ${bytes(levels.red)}. ` +
        `Client-side apply fails from ${bytes(CLIENT_SIDE_APPLY_LIMIT)}, and etcd takes ${bytes(ETCD_LIMIT)}.`,
  });
}

function explanationRows({ name, explanation }: CrdSize, length: Length): Cell[][] {
  if (!explanation) return [];
  const { grown, heaviest, repeats, descriptionBytes, requested } = explanation;
  const growth = grown.map((part) => [code(name), words('grew by'), change(part.bytes), code(part.path)]);
  if (length === 'brief' && !requested) return growth.slice(0, 1);
  const rows = [
    ...heaviest.map((part) => [words('weighs'), figure(part.bytes), code(part.path)]),
    ...repeats.map((same) => [
      words(`${same.paths.length} copies of`),
      figure(same.bytes),
      code(...same.paths.slice(0, 2)),
    ]),
    [words('dropping descriptions saves'), figure(descriptionBytes), code()],
  ];
  return [...growth, ...rows.map((row) => [code(name), ...row])];
}

function explanations({ crds }: Report, length: Length): Section {
  const explained = crds.map((crd) => explanationRows(crd, length)).filter((rows) => rows.length > 0);
  return section({
    title: 'Why CRDs are big or grew',
    gist: counted(explained.length, 'CRD'),
    columns: ['CRD', 'Finding', 'Bytes', 'Path'],
    lead: 1,
    rows: explained.flat(),
  });
}

function totals({ operators, total, baseTotal }: Report, length: Length): Section {
  const row = (name: Cell, now: Total, before: Total | undefined): Cell[] => [
    name,
    figure(now.crds),
    figure(now.crdBytes),
    figure(now.raw),
    change(baseTotal && now.raw - (before?.raw ?? 0)),
    figure(now.compressed),
    percent(now.olmPercent),
  ];
  return section({
    title: 'Totals',
    gist: `${bytes(total.raw)} bytes, ${bytes(total.compressed)} compressed`,
    columns: ['Operator', 'CRDs', 'CRD bytes', 'All files', 'Change', 'Compressed', 'Of OLM limit'],
    rows:
      length === 'full'
        ? [row(words('all'), total, baseTotal), ...operators.map((one) => row(code(one.name), one.total, one.base))]
        : [],
    remark: 'OLM holds a bundle in 1 MiB, counted compressed and encoded as text. A payload has no such limit.',
  });
}

export const SIZE_SECTIONS: readonly ((report: Report, length: Length) => Section)[] = [crdSizes, explanations, totals];
