/** Timestamps and durations. */
import { offsetOf, parseDuration, parseTime, SECOND, type Time } from '../go/time.ts';
import { overload, type Overload } from './overloads.ts';
import { formatDouble } from './standard.ts';
import { duration, fail, giveUp, type Value } from './values.ts';

const YEAR_1 = -62_135_596_800n * SECOND;
const YEAR_10000 = 253_402_300_800n * SECOND;
const MILLISECOND = 1_000_000n;
const DAY_MS = 86_400_000;

const timestamp = ({ nanos, zone }: Time): Value =>
  nanos >= YEAR_1 && nanos < YEAR_10000 ? { type: 'timestamp', nanos, zone } : fail();

const remainder = (nanos: bigint, unit: bigint): bigint => ((nanos % unit) + unit) % unit;
const floored = (nanos: bigint, unit: bigint): bigint => (nanos - remainder(nanos, unit)) / unit;

/** A date whose UTC fields are those of a clock in the zone. */
function clockIn({ nanos }: Time, zone: string): Date {
  if (!/^(Z|UTC|[+-]\d\d:[0-5]\d)$/.test(zone)) giveUp("it needs the server's table of time zones");
  return new Date(Number(floored(nanos, MILLISECOND)) + (zone === 'UTC' ? 0 : offsetOf(zone) * 1000));
}

function formatTime(time: Time): string {
  const fraction = `.${String(remainder(time.nanos, SECOND)).padStart(9, '0')}`.replace(/\.?0*$/, '');
  return clockIn(time, time.zone).toISOString().slice(0, 19) + fraction + (offsetOf(time.zone) ? time.zone : 'Z');
}

const PARTS: Readonly<Record<string, (clock: Date) => number>> = {
  getFullYear: (clock) => clock.getUTCFullYear(),
  getMonth: (clock) => clock.getUTCMonth(),
  getDate: (clock) => clock.getUTCDate(),
  getDayOfMonth: (clock) => clock.getUTCDate() - 1,
  getDayOfWeek: (clock) => clock.getUTCDay(),
  getDayOfYear: (clock) => (clock.getTime() - new Date(clock).setUTCMonth(0, 1)) / DAY_MS,
  getHours: (clock) => clock.getUTCHours(),
  getMinutes: (clock) => clock.getUTCMinutes(),
  getSeconds: (clock) => clock.getUTCSeconds(),
  getMilliseconds: (clock) => clock.getUTCMilliseconds(),
};

const UNITS = { getHours: 3600n * SECOND, getMinutes: 60n * SECOND, getSeconds: SECOND, getMilliseconds: MILLISECOND };

export const TIMES: readonly Overload[] = [
  overload('duration', ['string'], (text) => duration(parseDuration(text) ?? fail())),
  overload('timestamp', ['string'], (text) => timestamp(parseTime(text) ?? fail())),
  overload('timestamp', ['int'], (seconds) => timestamp({ nanos: seconds * SECOND, zone: 'Z' })),
  overload('int', ['timestamp'], ({ nanos }) => floored(nanos, SECOND)),
  overload('int', ['duration'], ({ nanos }) => nanos),
  overload('string', ['timestamp'], formatTime),
  overload('string', ['duration'], ({ nanos }) => `${formatDouble(Number(nanos) / 1e9)}s`),
  overload('+', ['duration', 'duration'], (a, b) => duration(a.nanos + b.nanos)),
  overload('+', ['timestamp', 'duration'], (a, b) => timestamp({ ...a, nanos: a.nanos + b.nanos })),
  overload('+', ['duration', 'timestamp'], (a, b) => timestamp({ ...b, nanos: a.nanos + b.nanos })),
  overload('-', ['duration', 'duration'], (a, b) => duration(a.nanos - b.nanos)),
  overload('-', ['timestamp', 'duration'], (a, b) => timestamp({ ...a, nanos: a.nanos - b.nanos })),
  overload('-', ['timestamp', 'timestamp'], (a, b) => duration(a.nanos - b.nanos)),
  ...Object.entries(PARTS).flatMap(([name, part]) => [
    overload(name, ['timestamp'], (time) => BigInt(part(clockIn(time, 'UTC')))),
    overload(name, ['timestamp', 'string'], (time, zone) => BigInt(part(clockIn(time, zone)))),
  ]),
  ...Object.entries(UNITS).map(([name, unit]) => overload(name, ['duration'], ({ nanos }) => nanos / unit)),
];
