import type { IndexedObject } from '../../core/generated/index.ts';
import type { OperatorStatus } from '../../core/generated/installation.ts';
import { at } from '../../core/json/json.ts';
import { isWorkload, WEBHOOK_CONFIGURATIONS } from '../../core/kube/kinds.ts';
import { describeRef, isKind } from '../../core/kube/object.ts';
import { webhooksOf } from '../../core/kube/webhooks.ts';
import { groupBy, summarize } from '../../core/lists.ts';
import { objectOf } from '../../core/payload/facts.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { isExempt } from '../compare/ownership.ts';
import { describeSuspension } from '../model/requests.ts';
import type { Snapshot } from '../model/snapshot.ts';

function failClosed(entries: readonly IndexedObject[], { cluster }: Snapshot): string[] {
  const configurations = entries.filter((entry) => isKind(entry, ...WEBHOOK_CONFIGURATIONS));
  const webhooks = configurations.flatMap((entry) => webhooksOf(cluster.get(entry)));
  return webhooks.flatMap(({ name = '', failurePolicy }) => (failurePolicy === 'Ignore' ? [] : name));
}

function whyIdle(operator: string, entries: readonly IndexedObject[], target: Payload, snapshot: Snapshot): string[] {
  const { cluster, installation } = snapshot;
  // A payload may ship a spare workload at zero, but not the operator itself.
  const isMeantToRun = (entry: IndexedObject): boolean =>
    layoutOf(target).mainWorkloads.has(entry) || at(objectOf(entry, target), 'spec', 'replicas') !== 0;
  const stopped = entries.filter(
    (entry) => isWorkload(entry) && at(cluster.get(entry), 'spec', 'replicas') === 0 && isMeantToRun(entry),
  );
  const exempt = entries.filter((entry) => [cluster.get(entry)].some((live) => live && isExempt(live)));
  const suspensions = installation.requests?.suspensions.filter((it) => it.operator === operator) ?? [];
  return [
    ...suspensions.map(describeSuspension),
    ...(stopped.length > 0 ? [`No replicas: ${summarize(stopped.map(describeRef))}`] : []),
    ...(exempt.length > 0 ? [`Exempt: ${summarize(exempt.map(describeRef))}`] : []),
  ];
}

/** By name, why an operator cannot be called healthy though nothing is waited for: it is off, or we do not look after it. */
export function idleOperators(target: Payload, snapshot: Snapshot): Map<string, string> {
  const byOperator = [...groupBy(target.index.objects, ({ operator = '' }) => operator)];
  return new Map(
    byOperator.flatMap(([operator, entries]): [string, string][] => {
      const reasons = operator === '' ? [] : whyIdle(operator, entries, target, snapshot);
      const webhooks = reasons.length > 0 ? failClosed(entries, snapshot) : [];
      const risk =
        webhooks.length > 0 ? [`While it is down, its webhooks refuse requests: ${summarize(webhooks)}`] : [];
      return reasons.length > 0 ? [[operator, [...reasons, ...risk].join('. ')]] : [];
    }),
  );
}

export function withIdle(operators: readonly OperatorStatus[], idle: ReadonlyMap<string, string>): OperatorStatus[] {
  return operators.map((operator) => {
    const why = idle.get(operator.name);
    if (why === undefined || operator.state === 'Disabled') return operator;
    return operator.state === 'Complete'
      ? { ...operator, state: 'Held', message: why }
      : { ...operator, message: `${operator.message}. ${why}` };
  });
}
