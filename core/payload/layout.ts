import { CERTIFICATE, ISSUER } from '../kube/kinds.ts';
import { groupBy } from '../lists.ts';
import { identityOf, isKind } from '../kube/object.ts';
import { memoized } from '../memoized.ts';
import { objectOf } from './facts.ts';
import type { Payload } from './payload.ts';
import { PHASES } from './phases.ts';
import type { IndexedObject } from '../generated/index.ts';
import { mainWorkloadOf } from './workloads.ts';

/** Where each object of a payload stands. */
export type Layout = {
  /** All but the hooks, in the order of phases. */
  readonly entries: readonly IndexedObject[];
  readonly hooks: readonly IndexedObject[];
  readonly byIdentity: ReadonlyMap<string, IndexedObject>;
  readonly stageOf: (entry: IndexedObject) => string;
  /** For each operator, the workload that runs the operator itself. */
  readonly mainWorkloads: ReadonlySet<IndexedObject>;
};

export const identityIn = memoized((entry: IndexedObject): string => identityOf(entry));

export const layoutOf = memoized((payload: Payload): Layout => {
  const { operators, stages } = payload.index;
  const objects = payload.index.objects.filter(({ hook }) => !hook);
  const stageByOperator = new Map(operators.map(({ name, stage }) => [name, stage]));
  const ownStage = (entry: IndexedObject): string | undefined => stageByOperator.get(entry.operator ?? '');

  // An Issuer that operators share waits for its first Certificate, since an earlier stage may bring cert-manager.
  const firstUse = (issuer: IndexedObject): string | undefined => {
    const users = objects.filter((entry) => isKind(entry, CERTIFICATE) && entry.namespace === issuer.namespace);
    return stages.find(({ name }) => users.some((user) => ownStage(user) === name))?.name;
  };
  const mainWorkloads = [...groupBy(objects, (entry) => entry.operator)].flatMap(
    ([operator, own]) => mainWorkloadOf(operator, own, (entry) => objectOf(entry, payload)) ?? [],
  );

  return {
    entries: objects.toSorted((a, b) => PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase)),
    hooks: payload.index.objects.filter(({ hook }) => hook),
    byIdentity: new Map(objects.map((entry) => [identityIn(entry), entry])),
    stageOf: (entry) =>
      ownStage(entry) ?? (isKind(entry, ISSUER) ? firstUse(entry) : undefined) ?? stages[0]?.name ?? '',
    mainWorkloads: new Set(mainWorkloads),
  };
});
