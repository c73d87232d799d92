import picocolors from 'picocolors';
import type { Level, Report } from '../../core/generated/report.ts';
import { isFigures, visible, type Cell, type Section } from './cells.ts';
import { outlineOf } from './outline.ts';

type Colors = ReturnType<typeof picocolors.createColors>;

const WRAP_AT = 100;

/** The verdict comes last, where a terminal leaves the reader. */
export function renderText(report: Report, isColored = false): string {
  const colors = picocolors.createColors(isColored);
  const { headline, overview, sections } = outlineOf(report, 'brief');
  const paintVerdict = { pass: colors.green, review: colors.yellow, fail: colors.red }[report.verdict];
  const verdict = [
    colors.bold(paintVerdict(`${report.verdict.toUpperCase()}: ${headline}`)),
    ...report.failures.map((line) => `  ${colors.red('✗')} ${visible(line)}`),
    ...report.cautions.map((line) => `  ${colors.yellow('!')} ${visible(line)}`),
    ...[...overview, ...report.notes].map((line) => `  · ${visible(line)}`),
  ];
  return `${[...sections.map((one) => sectionLines(one, colors)), verdict].map((lines) => lines.join('\n')).join('\n\n')}\n`;
}

function linesOf({ text = '', names = [] }: Cell): string[] {
  const wrapped = visible(text).match(new RegExp(`\\S.{0,${WRAP_AT - 1}}(?= |$)|\\S+`, 'g')) ?? [];
  return [...wrapped, ...names.map(visible)];
}

function paint(text: string, tone: Level | undefined, colors: Colors): string {
  return tone ? colors[tone === 'orange' ? 'magenta' : tone](text) : text;
}

/** Leading columns become headings, which keeps a table as narrow as a terminal. */
function sectionLines(section: Section, colors: Colors): string[] {
  const { title, gist, columns, rows, lead = 0, remark } = section;
  const header = columns.map((text): Cell => ({ text }));
  const widths = columns.map((_name, i) =>
    [header, ...rows].flatMap((row) => linesOf(row[i] ?? {})).reduce((most, line) => Math.max(most, line.length), 0),
  );
  const rowLines = (row: readonly Cell[]): string[] => {
    const cells = row.slice(lead).map((cell, i) => ({ ...cell, lines: linesOf(cell), column: lead + i }));
    return Array.from({ length: Math.max(0, ...cells.map(({ lines }) => lines.length)) }, (_nothing, line) => {
      const padded = cells.map(({ lines, tone, column }) => {
        const [text, width] = [lines[line] ?? '', widths[column] ?? 0];
        return paint(isFigures(section, column) ? text.padStart(width) : text.padEnd(width), tone, colors);
      });
      return `${lead > 0 ? '    ' : '  '}${padded.join('  ')}`.trimEnd();
    });
  };
  const headingOf = ({ text = '', names = [], tone }: Cell): string =>
    [paint(visible(text), tone, colors), ...names.map(visible)].filter(Boolean).join('\n  ');
  const headings = rows.map((row) => row.slice(0, lead).map(headingOf).join('  '));
  return [
    `${colors.bold(title)}: ${visible(gist)}`,
    ...rowLines(header).map(colors.dim),
    ...rows.flatMap((row, i) => [
      ...(lead > 0 && headings[i] !== headings[i - 1] ? [`  ${headings[i]}`] : []),
      ...rowLines(row),
    ]),
    ...linesOf({ text: remark }).map((line) => colors.dim(`  ${line}`)),
  ];
}
