import type { Json } from '../json/json.ts';
import { fields, flag, listOf, mapping, number, optional, text, withDefault, type Viewed } from '../json/view.ts';

const count = withDefault(number, 0);

/** What tells how the rollout of a Deployment, StatefulSet or DaemonSet stands. */
export const workloadView = fields({
  spec: fields({
    replicas: withDefault(number, 1),
    paused: flag,
    selector: mapping,
    strategy: fields({ type: text }),
    updateStrategy: fields({ type: text, rollingUpdate: fields({ partition: count }) }),
  }),
  status: fields({
    observedGeneration: count,
    replicas: count,
    updatedReplicas: count,
    availableReplicas: count,
    desiredNumberScheduled: count,
    currentNumberScheduled: count,
    updatedNumberScheduled: count,
    numberAvailable: count,
  }),
});

export type WorkloadView = Viewed<typeof workloadView>;

const terminated = optional(fields({ exitCode: number, reason: text, message: text }));
const containerStatuses = listOf(
  fields({
    name: text,
    state: fields({ waiting: optional(fields({ reason: text, message: text })), terminated }),
    lastState: fields({ terminated }),
  }),
);

export const podStatusView = fields({
  status: fields({ phase: text, initContainerStatuses: containerStatuses, containerStatuses }),
});

export const hasExited = (pod: Json): boolean =>
  ['Succeeded', 'Failed'].includes(podStatusView(pod).status.phase ?? '');

export const endpointSliceView = fields({ endpoints: listOf(fields({ conditions: fields({ ready: flag }) })) });
