import { SEVERITIES } from '../../core/crd/changes.ts';
import { splitPath } from '../../core/crd/paths.ts';
import type { Break, Cause, LocatedChange, SchemaPlace } from '../../core/generated/report.ts';
import { groupBy, unique, uniqueBy } from '../../core/lists.ts';

/** Changes with one cause: each of `fields`, in each of `places`. */
export type Group<T> = { readonly first: T; readonly all: T[]; fields: string[]; places: SchemaPlace[] };

/** The values of a map go by the map's name, since a star alone tells a reader nothing. */
function splitAtName(path: string): { readonly parent: string; readonly name: string } {
  const { parent, name } = splitPath(path);
  if (parent === '' || !/\.\*(\[\])*$/.test(path)) return { parent, name };
  const outer = splitAtName(parent);
  return { parent: outer.parent, name: `${outer.name}.${name}` };
}

const fieldOf = ({ path }: LocatedChange): string => splitAtName(path).name;
const placeOf = ({ crd, version, path }: LocatedChange): SchemaPlace => ({
  crd,
  version,
  path: splitAtName(path).parent,
});

export const nameOf = ({ crd, version, path }: SchemaPlace): string => [crd, version, path].filter(Boolean).join('/');

/** Equal for causes that are about the same fields, as a new minimum and a new maximum often are. */
export const targetOf = ({ fields, places }: Cause): string => JSON.stringify([fields, places]);

/**
 * A type that is embedded in many places shows its change in each. So the fields that change in the same way, and in
 * the very same places, are taken for one cause.
 */
export function byCause<T extends LocatedChange>(changes: readonly T[], kindOf: (change: T) => unknown): Group<T>[] {
  const keyOf = (one: T, detail: unknown): string => JSON.stringify([one.change, one.reason, kindOf(one), detail]);
  const byField = groupBy(changes, (one) => keyOf(one, fieldOf(one))).values();
  const byPlaces = groupBy(byField, (same) => keyOf(same[0] as T, same.map(placeOf).map(nameOf).toSorted()));
  return [...byPlaces.values()].map((fields) => {
    const all = fields.flat();
    const places = uniqueBy(all.map(placeOf), nameOf);
    return { first: all[0] as T, all, fields: unique(all.map(fieldOf)).filter(Boolean), places };
  });
}

/** Worst first. Within a severity, what users write comes before status, and many breaks before few. */
export function causesOf(breaks: readonly Break[]): Cause[] {
  const causes = byCause(breaks, ({ severity, allowed }) => [severity, allowed]).map(
    ({ first: { change, severity, reason, allowed }, all, fields, places }): Cause => {
      const ratcheting = all.flatMap((one) => one.ratcheting ?? []);
      return {
        change,
        severity,
        reason,
        allowed,
        statusOnly: all.every(({ statusOnly }) => statusOnly) || undefined,
        fields,
        places,
        ratcheting: ratcheting.length === all.length ? unique(ratcheting) : undefined,
        breaks: all.map(({ id }) => id),
      };
    },
  );
  const rank = ({ allowed, severity, statusOnly, fields }: Cause): number =>
    Number(allowed) * 100 + SEVERITIES.indexOf(severity) * 10 + (statusOnly ? 2 : Math.min(fields.length, 1));
  return causes.toSorted((a, b) => rank(a) - rank(b) || b.breaks.length - a.breaks.length);
}
