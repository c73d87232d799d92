import { fstatSync, writeFileSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { Option } from 'commander';
import picocolors from 'picocolors';
import { stringifyJson, type Json } from '../core/json/json.ts';
import { describeProblem, type Problem } from '../core/problems.ts';

export type Colors = ReturnType<typeof picocolors.createColors>;

export function colorsFor(stream: NodeJS.WriteStream): Colors {
  return picocolors.createColors(stream.isTTY === true && !process.env['NO_COLOR'] && process.env['TERM'] !== 'dumb');
}

export function formatOption(flags = '--format <format>', others: readonly string[] = []): Option {
  return new Option(flags, 'how to print the result').choices(['text', 'json', ...others]).default('text');
}

/** Node's own stream ignores a short write to a file, which is what a disk gives as it fills up. */
export function writeStdout(text: string): void {
  if (!fstatSync(process.stdout.fd).isFile()) return void process.stdout.write(text);
  try {
    writeFileSync(process.stdout.fd, text);
  } catch (error) {
    process.stdout.emit('error', error);
  }
}

export function printResult(text: string): void {
  writeStdout(text === '' || text.endsWith('\n') ? text : `${text}\n`);
}

export function printJson(value: Json): void {
  printResult(stringifyJson(value, 2));
}

export function labelOf(level: 'error' | 'warning'): string {
  const { red, yellow } = colorsFor(process.stderr);
  return level === 'error' ? red('error:') : yellow('warning:');
}

export function printProblems(level: 'error' | 'warning', problems: readonly Problem[]): void {
  for (const problem of problems) process.stderr.write(`${labelOf(level)} ${describeProblem(problem)}\n`);
}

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
