import { compareCrds, SEVERITIES, type SchemaBreak } from '../../core/crd/changes.ts';
import { compareText } from '../../core/json/json.ts';
import type { Break } from '../../core/generated/report.ts';
import { isCrd } from '../input/snapshot.ts';
import { idOf, type Allowance } from './allowances.ts';
import { changedPairs, type Comparison } from './comparison.ts';

const CRD_REMOVED: SchemaBreak = {
  path: '',
  change: 'crd-removed',
  severity: 'data-loss',
  reason: 'The CRD is no longer shipped. Whatever deletes it also deletes all its resources.',
};

export function breaksIn(comparison: Comparison, allow: readonly Allowance[]): Break[] {
  const found = [
    ...comparison.removed.filter(isCrd).map(({ name }) => ({ crd: name, ...CRD_REMOVED })),
    ...changedPairs(comparison)
      .filter(({ after }) => isCrd(after))
      .flatMap(({ before, after }) =>
        compareCrds(before.object(), after.object()).map((one) => ({ crd: after.name, ...one })),
      ),
  ];
  const distinct = new Map(found.map((one) => [`${idOf(one)} ${one.reason}`, one]));
  return [...distinct.values()]
    .map((one) => ({ id: idOf(one), ...one, allowed: allow.some(({ accepts }) => accepts(one)) }))
    .toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) || compareText(a.crd, b.crd));
}
