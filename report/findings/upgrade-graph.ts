import gt from 'semver/functions/gt.js';
import validVersion from 'semver/functions/valid.js';
import type { SkippedEdge } from '../../core/generated/report.ts';
import { isInRange } from '../../core/ranges.ts';
import type { Comparison } from './comparison.ts';

/** The bumps that OLM would not make in one step. An operator may count on what the versions between have migrated. */
export function offGraphIn({ base, head }: Comparison): SkippedEdge[] {
  return (head.index?.operators ?? []).flatMap(({ name: operator, source: { catalog } }) => {
    const old = base.index?.operators.find(({ name }) => name === operator);
    const before = old?.source.catalog?.version ?? old?.version;
    if (!catalog || before === undefined || !validVersion(before)) return [];
    if (before === catalog.version || isInRange(before, catalog.updatesFrom)) return [];
    const between = catalog.earlier.filter((version) => validVersion(version) && gt(version, before));
    return { operator, before, after: catalog.version, between };
  });
}
