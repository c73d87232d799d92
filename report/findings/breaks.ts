import { uniqueBy } from '../../core/lists.ts';
import { compareCrds, SEVERITIES, type SchemaBreak } from '../../core/crd/changes.ts';
import { isWithin } from '../../core/crd/paths.ts';
import { versionsOf } from '../../core/crd/schema.ts';
import { Structural, type Step } from '../../core/crd/structural.ts';
import { compareText } from '../../core/json/json.ts';
import type { Break, LocatedChange } from '../../core/generated/report.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { memoized } from '../../core/memoized.ts';
import { isCrd } from '../input/snapshot.ts';
import { idOf, type Allowance } from './allowances.ts';
import { changedPairs, type Comparison } from './comparison.ts';
import { whyHarmless } from './harmless.ts';
import { ratchetingOf } from './ratcheting.ts';

const CRD_REMOVED: SchemaBreak = {
  path: '',
  change: 'crd-removed',
  severity: 'data-loss',
  reason: 'The CRD is no longer shipped. Whatever deletes it also deletes all its resources.',
};

export type Breaks = {
  readonly breaks: Break[];
  readonly harmless: LocatedChange[];
  /** The entries of `allow` that match no change. */
  readonly unused: readonly Allowance[];
};

/** Tells by its id whether `--accept` has recorded a break. */
export type Accepts = (id: string) => boolean;

type Judged = { readonly found: Break; readonly excuse?: string; readonly accepting: readonly Allowance[] };

const schemasOf = memoized(
  (crd: KubeObject): ReadonlyMap<string | undefined, Structural> =>
    new Map(versionsOf(crd).map((version) => [version.name, Structural.of(version)])),
);

function excuseFor(one: SchemaBreak, before: readonly Step[], after: readonly Step[]): string | undefined {
  const [was, now] = [before.at(-1), after.at(-1)];
  if (was?.path !== one.path || now?.path !== one.path) return undefined;
  return whyHarmless(one, { was: was.schema, now: now.schema, above: after.slice(0, -1) });
}

/** `crds` are the CRD before and after, unless it is removed. */
function judge(crd: string, one: SchemaBreak, crds: readonly KubeObject[], allow: readonly Allowance[]): Judged {
  const { version, path, change, severity, reason } = one;
  const schemas = crds.map((side) => schemasOf(side).get(version));
  const [before = [], after = []] = schemas.map((schema) => schema?.trail(path));
  const located = { crd, version, path, change };
  const accepting = allow.filter(({ accepts }) => accepts(located, () => schemas.flatMap((it) => it?.paths() ?? [])));
  const found: Break = {
    id: idOf(located),
    ...located,
    severity,
    reason,
    allowed: accepting.length > 0,
    statusOnly: isWithin(path, 'status') || undefined,
    ratcheting: ratchetingOf(one, after),
  };
  return { found, excuse: excuseFor(one, before, after), accepting };
}

const distinct = <T extends LocatedChange>(changes: readonly T[]): T[] =>
  uniqueBy(changes, ({ id, reason }) => `${id} ${reason}`);

export function breaksIn(comparison: Comparison, allow: readonly Allowance[], accepted: Accepts): Breaks {
  const judged = [
    ...comparison.removed.filter(isCrd).map(({ name }) => judge(name, CRD_REMOVED, [], allow)),
    ...changedPairs(comparison)
      .filter(({ after }) => isCrd(after))
      .flatMap(({ before, after }) => {
        const crds = [before.object(), after.object()] as const;
        return compareCrds(...crds).map((one) => judge(after.name, one, crds, allow));
      }),
  ];
  const used = new Set(judged.flatMap(({ accepting }) => accepting));
  const breaks = judged.flatMap(({ found, excuse }) =>
    excuse ? [] : { ...found, allowed: found.allowed || accepted(found.id) },
  );
  const harmless = judged.flatMap(({ found: { id, crd, version, path, change }, excuse }) =>
    excuse ? { id, crd, version, path, change, reason: excuse } : [],
  );
  return {
    breaks: distinct(breaks).toSorted(
      (a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) || compareText(a.crd, b.crd),
    ),
    harmless: distinct(harmless),
    unused: allow.filter((entry) => !used.has(entry)),
  };
}
