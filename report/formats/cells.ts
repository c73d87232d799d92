import type { Level } from '../../core/generated/report.ts';
import { groupBy, grouped } from '../../core/lists.ts';

/** Any of it may come from a manifest, so every format escapes all of it. */
export type Cell = {
  readonly text?: string;
  /** Set as code after the text. A format may cut a long list short. */
  readonly names?: readonly string[];
  readonly tone?: Level;
  /** Makes the cell a figure, which is aligned right and sorted by this. */
  readonly value?: number;
};

export type Section = {
  readonly title: string;
  /** What a reader sees while the section is folded. */
  readonly gist: string;
  readonly columns: readonly string[];
  /** How many columns at the left say what a row is about. A narrow format makes a heading of them. */
  readonly lead?: number;
  /** The most important first, since a format may cut them short. */
  readonly rows: readonly (readonly Cell[])[];
  readonly remark?: string;
};

/** A comment and a terminal get the brief report, which leaves what did not change to the HTML page and the JSON. */
export type Length = 'brief' | 'full';

export const bytes = grouped;
export const signed = (count: number): string => `${count < 0 ? '-' : '+'}${bytes(Math.abs(count))}`;

export const withShortDigests = (text: string): string => text.replace(/(sha256:[0-9a-f]{12})[0-9a-f]+/g, '$1');

export const words = (text: string | undefined, tone?: Level): Cell => ({ text, tone });
export const code = (...names: (string | undefined)[]): Cell => ({ names: names.flatMap((name) => name || []) });
export const figure = (value: number): Cell => ({ text: bytes(value), value });
export const percent = (value: number): Cell => ({ text: `${value.toFixed(1)}%`, value });
export const change = (value = 0): Cell => ({ text: value === 0 ? '' : signed(value), value });

/** "2 added, 1 removed" for a list of such words. */
export function tally(kinds: readonly string[]): string {
  return [...new Set(kinds)]
    .map((kind) => `${bytes(kinds.filter((other) => other === kind).length)} ${kind}`)
    .join(', ');
}

/** One row for each value of `keyOf`, drawn from the first item that has it and all that do. */
export function merged<T, R>(items: readonly T[], keyOf: (item: T) => unknown[], row: (first: T, all: T[]) => R): R[] {
  const groups = groupBy(items, (item) => keyOf(item).join('\n')).values();
  return [...groups].flatMap((all) => all.slice(0, 1).map((first) => row(first, all)));
}

/** Whether a row goes on with the objects of the one above, so that its leading cells need not be drawn again. */
export function continues({ rows, lead = 0 }: Section, row: number): boolean {
  const [above, own] = [rows[row - 1], rows[row]].map((cells) => JSON.stringify(cells?.slice(0, lead)));
  return lead > 0 && above === own && rows[row]?.[0]?.names !== undefined;
}

/** Leaves out the columns that have nothing to show, such as changes when there is no base. */
export function section({ columns, rows, ...rest }: Section): Section {
  const isUsed = columns.map((_name, i) => rows.some((row) => row[i]?.text || row[i]?.names?.length));
  const used = <T>(row: readonly T[]): T[] => row.filter((_cell, i) => isUsed[i]);
  return { ...rest, columns: used(columns), rows: rows.map(used) };
}

export const isFigures = ({ rows }: Section, column: number): boolean => rows[0]?.[column]?.value !== undefined;

/** Spells out characters that would move a terminal's cursor, end a line or reverse the text around them. */
export function visible(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
