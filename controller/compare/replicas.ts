import { withValue } from '../../core/json/json.ts';
import { fields, number, text, withDefault } from '../../core/json/view.ts';
import { DEPLOYMENT } from '../../core/kube/kinds.ts';
import { isAutoscaled, isOurs, managedFieldsOf, manages } from '../../core/kube/managed-fields.ts';
import { qualifiedName, type KubeObject } from '../../core/kube/object.ts';
import { memoized } from '../../core/memoized.ts';
import { objectOf } from '../../core/payload/facts.ts';
import type { Payload } from '../../core/payload/payload.ts';

const AUTOSCALERS = ['HorizontalPodAutoscaler', 'ScaledObject'];

const specView = fields({
  spec: fields({
    replicas: number,
    scaleTargetRef: fields({ kind: withDefault(text, DEPLOYMENT.kind), name: withDefault(text, '') }),
  }),
});

const keyOf = (kind: string, namespace: string | undefined, name: string): string =>
  `${kind} ${qualifiedName({ namespace, name })}`;

const scaledIn = memoized((payload: Payload): ReadonlySet<string> => {
  const autoscalers = payload.index.objects.filter(({ kind }) => AUTOSCALERS.includes(kind));
  const keys = autoscalers.map((entry) => {
    const { kind, name } = specView(objectOf(entry, payload)).spec.scaleTargetRef;
    return keyOf(kind, entry.namespace, name);
  });
  return new Set(keys);
});

type Circumstances = { readonly isOverridden?: boolean; readonly isAdopting?: boolean };

/** Until the payload's autoscaler has set the count, it is ours, and would fall to one if we let go of it. */
export function keepingReplicas(
  wanted: KubeObject,
  live: KubeObject,
  payload: Payload,
  { isOverridden, isAdopting }: Circumstances = {},
): KubeObject {
  if (isOverridden) return wanted;
  if (!scaledIn(payload).has(keyOf(live.kind, live.metadata.namespace, live.metadata.name))) return wanted;
  const isStillOurs = managedFieldsOf(live).some((entry) => isOurs(entry) && manages(entry, 'spec', 'replicas'));
  const becomesOurs = isAdopting === true && !isAutoscaled(live);
  const [asked = 0, running = 0] = [wanted, live].map((workload) => specView(workload).spec.replicas);
  return (isStillOurs || becomesOurs) && running > asked ? withValue(wanted, ['spec', 'replicas'], running) : wanted;
}
