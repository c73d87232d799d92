import { withValue } from '../../core/json/json.ts';
import { WORKLOADS } from '../../core/kube/kinds.ts';
import { finderBehind } from '../../core/kube/services.ts';
import { ofKind } from '../model/manifest.ts';
import { calledServices } from '../transform/calls.ts';
import type { Member } from './members.ts';

const OPERATOR_LABEL = 'bindata.dev/operator';

/**
 * Scaffolded operators all label their Pods `control-plane: controller-manager`, so in a shared namespace one's
 * webhook calls would reach the others. Such a Service, and its own operator's Pods, get a label that sets them apart.
 */
export function withOwnEndpoints(members: readonly Member[]): Member[] {
  const workloadsBehind = finderBehind(ofKind(members, ...WORKLOADS));
  const labelPaths = new Map<Member, string[]>();
  for (const service of calledServices(members)) {
    const selected = workloadsBehind(service.object);
    const own = selected.filter(({ operator }) => operator === service.operator);
    if (own.length === 0 || own.length === selected.length) continue;
    labelPaths.set(service, ['spec', 'selector']);
    for (const workload of own) labelPaths.set(workload, ['spec', 'template', 'metadata', 'labels']);
  }
  return members.map((member) => {
    const path = labelPaths.get(member);
    return path ? { ...member, object: withValue(member.object, [...path, OPERATOR_LABEL], member.operator) } : member;
  });
}
