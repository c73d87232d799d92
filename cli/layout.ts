/** Fits text and tables to the terminal. */
import { stripVTControlCharacters } from 'node:util';

/** The width to wrap at. Output that a program reads is not wrapped, unless COLUMNS asks for it. */
const columns = (): number =>
  process.stdout.isTTY ? process.stdout.columns || 80 : Number(process.env['COLUMNS']) || Infinity;

function linesOf(text: string, width: number): string[] {
  return text.split('\n').flatMap((line) =>
    line.split(' ').reduce<string[]>((lines, word) => {
      const joined = lines.length > 0 ? `${lines.at(-1)} ${word}` : undefined;
      return joined !== undefined && stripVTControlCharacters(joined).length <= width
        ? lines.with(-1, joined)
        : [...lines, word];
    }, []),
  );
}

/** Lines after the first are indented. */
export const wrapped = (text: string): string =>
  columns() === Infinity ? text : linesOf(text, columns() - 2).join('\n  ');

/** Pads every column but the last, which wraps in its own space, or below the row if that is less than `narrowest`. */
export function table(rows: readonly (readonly string[])[], narrowest = 24): string {
  const widths =
    rows[0]?.slice(0, -1).map((_cell, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  const lineOf = (row: readonly string[]): string => {
    const [start, last = ''] = [
      widths.map((width, column) => `${(row[column] ?? '').padEnd(width)}  `).join(''),
      row[widths.length],
    ];
    const room = columns() - start.length;
    if (last.length <= room) return start + last;
    if (room >= narrowest) return start + linesOf(last, room).join(`\n${' '.repeat(start.length)}`);
    return [start.trimEnd(), ...linesOf(last, columns() - 6)].join('\n      ');
  };
  return rows.map((row) => lineOf(row).trimEnd()).join('\n');
}
