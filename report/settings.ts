import { InputError } from '../core/problems.ts';
import type { ReportConfig } from '../core/generated/config.ts';
import type { Levels } from '../core/generated/report.ts';
import { parseAllowance, type Allowance } from './findings/allowances.ts';

export type Settings = {
  readonly levels: Levels;
  readonly failAt: NonNullable<ReportConfig['failAt']>;
  readonly failOn: NonNullable<ReportConfig['failOn']>;
  readonly allow: readonly Allowance[];
};

/** Settings, and the config file that they come from, if any. */
export type Layer = ReportConfig & { readonly file?: string };

const UNITS: Readonly<Record<string, number>> = { '': 1, k: 1e3, M: 1e6, Ki: 1024, Mi: 1024 ** 2 };
const DEFAULT_LEVELS: Levels = { yellow: 300 * 1024, orange: 400 * 1024, red: 750 * 1024 };
const NAMES = ['yellow', 'orange', 'red'] as const;

/** A later layer wins, but accepted breaks add up. */
export function settingsOf(...layers: readonly Layer[]): Settings {
  return {
    levels: layers.reduce(withSizes, DEFAULT_LEVELS),
    failAt: layers.findLast((layer) => layer.failAt)?.failAt ?? 'red',
    failOn: layers.findLast((layer) => layer.failOn)?.failOn ?? 'behaviour',
    allow: layers.flatMap(({ allow = [], file }) => allow.map((text) => parseAllowance(text, file))),
  };
}

/** Levels that a layer leaves out make way for those it sets, so `red: 100Ki` alone means what it says. */
function withSizes(inherited: Levels, { sizes = {}, file }: Layer): Levels {
  const given = NAMES.map((name) => (sizes[name] === undefined ? undefined : bytesIn(sizes[name], name, file)));
  const level = (name: keyof Levels): number => {
    const position = NAMES.indexOf(name);
    const floor = Math.max(...given.slice(0, position).map((bytes) => bytes ?? 0));
    const ceiling = Math.min(...given.slice(position + 1).map((bytes) => bytes ?? Infinity));
    const bytes = given[position] ?? Math.min(Math.max(inherited[name], floor), ceiling);
    if (bytes <= ceiling) return bytes;
    const remedy = 'Order the sizes: yellow, then orange, then red.';
    throw new InputError({ file, message: `the ${name} level starts above a later one`, remedy });
  };
  return { yellow: level('yellow'), orange: level('orange'), red: level('red') };
}

function bytesIn(size: number | string, level: string, file: string | undefined): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)(Ki|Mi|k|M)?$/.exec(String(size)) ?? [];
  const bytes = Math.round(Number(amount) * (UNITS[unit] ?? 1));
  if (bytes > 0) return bytes;
  const remedy = 'Give a number of bytes above 0, or a quantity such as 300Ki, 1Mi, 300k or 1M.';
  throw new InputError({ file, message: `"${size}" is not a size for the ${level} level`, remedy });
}
