import type { ObjectStatus } from '../model/change.ts';
import { DEADLINE_EXCEEDED, stalled } from '../model/health.ts';
import { HOLD, type Plan } from '../model/plan.ts';

/** By the identity of each wait that is past its deadline, the latest warning about its object if there is one. */
export type Overdue = ReadonlyMap<string, string | undefined>;

/** The plan as the status tells it. What is done does not depend on how long a wait has been. */
export function withDeadlines(plan: Plan, overdue: Overdue): Plan {
  if (overdue.size === 0) return plan;
  const timed = (objects: readonly ObjectStatus[]): ObjectStatus[] =>
    objects.map((object) => {
      const { identity, ref, health } = object;
      if (health.state !== 'waiting' || !overdue.has(identity)) return object;
      const cause = overdue.get(identity);
      const message = `${ref.name} ${DEADLINE_EXCEEDED} - ${health.message}${cause ? ` (${cause})` : ''}`;
      return { ...object, health: stalled(DEADLINE_EXCEEDED, message) };
    });
  return {
    ...plan,
    hold: plan.hold && overdue.has(HOLD) ? { ...plan.hold, cause: 'fault' } : plan.hold,
    foundation: timed(plan.foundation),
    stages: plan.stages.map((stage) => ({ ...stage, objects: timed(stage.objects) })),
    leaving: timed(plan.leaving),
  };
}
