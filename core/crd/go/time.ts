import { isInt64 } from './text.ts';

export const SECOND = 1_000_000_000n;
const HOUR = 3600n * SECOND;

/** Nanoseconds since 1970, and the offset from UTC that the time was written with. */
export type Time = { readonly nanos: bigint; readonly zone: string };

function secondsOfDay(text: string): number | undefined {
  const millis = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(`${text}T00:00:00Z`) : NaN;
  // JavaScript takes the 30th of February for a day in March.
  return !Number.isNaN(millis) && new Date(millis).toISOString().startsWith(text) ? millis / 1000 : undefined;
}

export function parseDate(text: string): Time | undefined {
  const seconds = secondsOfDay(text);
  return seconds === undefined ? undefined : { nanos: BigInt(seconds) * SECOND, zone: 'Z' };
}

/** Seconds east of UTC. */
export function offsetOf(zone: string): number {
  const [hours = 0, minutes = 0] = zone.slice(1).split(':').map(Number);
  return (zone.startsWith('-') ? -60 : 60) * (hours * 60 + minutes);
}

const RFC_3339 = /^(.{10})T([01]?\d|2[0-3]):([0-5]\d):([0-5]\d)(?:[.,](\d+))?(Z|[+-](?:[01]\d|2[0-4]):(?:[0-5]\d|60))$/;

/** As Go's time.Parse reads RFC 3339, which lets an hour of one digit and a decimal comma pass. */
export function parseTime(text: string): Time | undefined {
  const [, date = '', hour, minute, second, fraction = '', zone = ''] = RFC_3339.exec(text) ?? [];
  const day = secondsOfDay(date);
  if (day === undefined) return undefined;
  const seconds = day + Number(hour) * 3600 + Number(minute) * 60 + Number(second) - offsetOf(zone);
  return { nanos: BigInt(seconds) * SECOND + BigInt(fraction.padEnd(9, '0').slice(0, 9)), zone };
}

const UNITS = new Map([
  ['ns', 1n],
  ['us', 1000n],
  ['µs', 1000n],
  ['μs', 1000n],
  ['ms', 1_000_000n],
  ['s', SECOND],
  ['m', 60n * SECOND],
  ['h', HOUR],
]);

/** Go's time.ParseDuration, in nanoseconds. */
export function parseDuration(text: string): bigint | undefined {
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return 0n;
  const parts = [...unsigned.matchAll(/(?=\.?\d)(\d*)(?:\.(\d*))?([^\d.]+)/gy)];
  if (parts.length === 0 || parts.map(([part]) => part).join('') !== unsigned) return undefined;
  let nanos = 0n;
  for (const [, whole = '', fraction = '', name = ''] of parts) {
    const unit = UNITS.get(name);
    if (unit === undefined) return undefined;
    nanos += (BigInt(whole + fraction) * unit) / 10n ** BigInt(fraction.length);
  }
  if (text.startsWith('-')) nanos = -nanos;
  return isInt64(nanos) ? nanos : undefined;
}

const SPELLED_UNITS: readonly (readonly [RegExp, bigint])[] = [
  [/^(ns$|nano)/, 1n],
  [/^([uµ]s$|micro)/, 1000n],
  [/^(ms$|milli)/, 1_000_000n],
  [/^(s$|sec)/, SECOND],
  [/^(m$|min)/, 60n * SECOND],
  [/^(hr?$|hour)/, HOUR],
  [/^(d$|day)/, 24n * HOUR],
  [/^(wk?$|week)/, 168n * HOUR],
];

/** The format `duration` also takes any text in which a number has a known unit, such as `3 days`. */
export function parseSpelledDuration(text: string): bigint | undefined {
  const exact = parseDuration(text);
  if (exact !== undefined) return exact;
  let nanos: bigint | undefined;
  for (const [, count = '', name = ''] of text.matchAll(/(?<!\d)(\d+)[\t\n\f\r ]*([A-Za-zµ]+)/g)) {
    if (!isInt64(BigInt(count))) return undefined;
    const unit = SPELLED_UNITS.find(([spelling]) => spelling.test(name.toLowerCase()))?.[1];
    if (unit !== undefined) nanos = BigInt.asIntN(64, (nanos ?? 0n) + BigInt(count) * unit);
  }
  return nanos;
}
