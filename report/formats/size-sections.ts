import { CLIENT_SIDE_APPLY_LIMIT, ETCD_LIMIT } from '../../core/crd/size.ts';
import { counted, groupBy } from '../../core/lists.ts';
import type { CrdSize, Report, Total } from '../../core/generated/report.ts';
import { bytes, change, code, figure, percent, section, tally, words, type Cell, type Section } from './cells.ts';

function relativeChange({ status, deltaBytes, deltaPercent = 0 }: CrdSize): Cell {
  if (status === 'added') return { text: 'new', value: Number.MAX_SAFE_INTEGER };
  const sign = (deltaBytes ?? 0) < 0 ? '-' : '+';
  return { text: deltaBytes ? `${sign}${Math.abs(deltaPercent).toFixed(1)}%` : '', value: deltaPercent };
}

function crdSizes({ crds, levels }: Report): Section {
  const isNotable = ({ level, deltaBytes }: CrdSize): boolean => level !== 'green' || Boolean(deltaBytes);
  const copies = groupBy(crds, ({ name }) => name);
  return section({
    title: 'CRD sizes',
    gist: tally(crds.map(({ level }) => level)),
    columns: ['CRD', 'Bytes', 'Level', 'Change', 'Change %', 'Of etcd', 'Client-side apply'],
    rows: [...crds.filter(isNotable), ...crds.filter((crd) => !isNotable(crd))].map((crd) => [
      code(crd.name, copies.get(crd.name)?.length === 1 ? undefined : crd.file),
      figure(crd.bytes),
      words(crd.level, crd.level),
      change(crd.deltaBytes),
      relativeChange(crd),
      percent(crd.etcdPercent),
      words(crd.clientSideApplyFails ? 'fails' : 'works'),
    ]),
    remark:
      `Yellow starts at ${bytes(levels.yellow)} bytes, orange at ${bytes(levels.orange)} and red at ${bytes(levels.red)}. ` +
      `Client-side apply fails from ${bytes(CLIENT_SIDE_APPLY_LIMIT)}, and etcd takes ${bytes(ETCD_LIMIT)}.`,
  });
}

function explanationRows({ name, explanation }: CrdSize): Cell[][] {
  if (!explanation) return [];
  const { grown, heaviest, repeats, descriptionBytes } = explanation;
  const rows = [
    ...grown.map((part) => [words('grew by'), change(part.bytes), code(part.path)]),
    ...heaviest.map((part) => [words('weighs'), figure(part.bytes), code(part.path)]),
    ...repeats.map((same) => [
      words(`${same.paths.length} copies of`),
      figure(same.bytes),
      code(...same.paths.slice(0, 2)),
    ]),
    [words('dropping descriptions saves'), figure(descriptionBytes), code()],
  ];
  return rows.map((row) => [code(name), ...row]);
}

function explanations({ crds }: Report): Section {
  return section({
    title: 'Why CRDs are big or grew',
    gist: counted(crds.filter(({ explanation }) => explanation).length, 'CRD'),
    columns: ['CRD', 'Finding', 'Bytes', 'Path'],
    lead: 1,
    rows: crds.flatMap(explanationRows),
  });
}

function totals({ operators, total, baseTotal }: Report): Section {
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
    rows: [row(words('all'), total, baseTotal), ...operators.map((one) => row(code(one.name), one.total, one.base))],
    remark: 'OLM holds a bundle in 1 MiB, counted compressed and encoded as text. A payload has no such limit.',
  });
}

export const SIZE_SECTIONS: readonly ((report: Report) => Section)[] = [crdSizes, explanations, totals];
