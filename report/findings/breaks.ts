import { compareCrds, SEVERITIES, type SchemaBreak } from '../../core/crd/changes.ts';
import { versionsOf } from '../../core/crd/schema.ts';
import { Structural } from '../../core/crd/structural.ts';
import { compareText } from '../../core/json/json.ts';
import type { Break } from '../../core/generated/report.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { isCrd } from '../input/snapshot.ts';
import { idOf, type Allowance } from './allowances.ts';
import { changedPairs, type Comparison } from './comparison.ts';

const CRD_REMOVED: SchemaBreak = {
  path: '',
  change: 'crd-removed',
  severity: 'data-loss',
  reason: 'The CRD is no longer shipped. Whatever deletes it also deletes all its resources.',
};

/** `unused` holds the entries of `allow` that accept none of the breaks. */
export type Breaks = { readonly breaks: Break[]; readonly unused: readonly Allowance[] };

const pathsIn = (crds: readonly KubeObject[], version: string | undefined): string[] =>
  crds.flatMap(versionsOf).flatMap((one) => (one.name === version ? Structural.of(one).paths() : []));

export function breaksIn(comparison: Comparison, allow: readonly Allowance[]): Breaks {
  const judged = (crd: string, one: SchemaBreak, crds: readonly KubeObject[] = []): [Break, Allowance[]] => {
    const located = { crd, ...one };
    const accepting = allow.filter(({ accepts }) => accepts(located, () => pathsIn(crds, one.version)));
    return [{ id: idOf(located), ...located, allowed: accepting.length > 0 }, accepting];
  };
  const found = [
    ...comparison.removed.filter(isCrd).map(({ name }) => judged(name, CRD_REMOVED)),
    ...changedPairs(comparison)
      .filter(({ after }) => isCrd(after))
      .flatMap(({ before, after }) => {
        const crds = [before.object(), after.object()] as const;
        return compareCrds(...crds).map((one) => judged(after.name, one, crds));
      }),
  ];
  const distinct = new Map(found.map(([one]) => [`${one.id} ${one.reason}`, one]));
  const used = new Set(found.flatMap(([, accepting]) => accepting));
  return {
    breaks: [...distinct.values()].toSorted(
      (a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) || compareText(a.crd, b.crd),
    ),
    unused: allow.filter((entry) => !used.has(entry)),
  };
}
