/** The way out for a webhook that fails closed on the Pods that would serve it. */
import { shortHash } from '../../core/hash.ts';
import { at, entriesOf, stringifyJson, type JsonObject } from '../../core/json/json.ts';
import { DAEMON_SET, isWorkload, NAMESPACE, SERVICE, WEBHOOK_CONFIGURATIONS } from '../../core/kube/kinds.ts';
import { conventionalStatusOf } from '../../core/kube/metadata.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { closedToPods, lockoutsBy, type Lockout } from '../../core/kube/own-pods.ts';
import { serviceView } from '../../core/kube/services.ts';
import { webhooksOf } from '../../core/kube/webhooks.ts';
import { workloadView } from '../../core/kube/workload-status.ts';
import { objectOf } from '../../core/payload/facts.ts';
import { contentOf, type Desired } from '../model/change.ts';
import type { Observed } from '../model/snapshot.ts';
import type { Need } from './need.ts';
import { hasReadyEndpoint } from './webhooks.ts';

const CONDITION = 'bindata.dev/not-its-own-pods';

function lacksPods(workload: KubeObject): boolean {
  const { spec, status } = workloadView(workload);
  if (!isKind(workload, DAEMON_SET)) return status.updatedReplicas < spec.replicas;
  return status.observedGeneration === 0 || status.updatedNumberScheduled < status.desiredNumberScheduled;
}

/** A Pod that still has a certificate of the former CA is a ready endpoint, so only the workload tells of that. */
function isLockedOut({ webhook, service, workload }: Lockout, cluster: Observed): boolean {
  const isRefused = conventionalStatusOf(workload).conditions.some(({ message }) =>
    message?.includes(`failed calling webhook "${webhook.name}"`),
  );
  return lacksPods(workload) && (isRefused || !hasReadyEndpoint(service.metadata, cluster));
}

/** Whoever may create such a Pod could answer in the webhook's place anyway. */
function sparing(service: KubeObject): JsonObject {
  const tests = [
    'request.operation == "CREATE"',
    'request.kind.kind in ["Pod", "ReplicaSet"]',
    `request.namespace == "${service.metadata.namespace}"`,
    ...entriesOf(serviceView(service).spec.selector ?? {}).map(
      ([key, value]) => `object.metadata.?labels[?"${key}"] == optional.of(${stringifyJson(value)})`,
    ),
  ];
  return { name: CONDITION, expression: `!(${tests.join(' && ')})` };
}

/** Only for as long as the webhook cannot answer and a Pod is missing. At any other time it is as it was published. */
export function withOwnPodsLetIn(desired: Desired, cluster: Observed): Desired {
  const { entry, payload } = desired;
  const closed = isKind(entry, ...WEBHOOK_CONFIGURATIONS) ? closedToPods(objectOf(entry, payload)) : [];
  if (closed.length === 0) return desired;
  const objects = payload.index.objects
    .filter((other) => isWorkload(other) || isKind(other, SERVICE, NAMESPACE))
    .map((other) => cluster.get(other) ?? objectOf(other, payload));
  const locked = closed.flatMap((webhook) => lockoutsBy(webhook, objects)).filter((it) => isLockedOut(it, cluster));
  if (locked.length === 0) return desired;
  const opened = (configuration: KubeObject): KubeObject => ({
    ...configuration,
    webhooks: webhooksOf(configuration).map(({ name, matchConditions, json }) => {
      const service = locked.find(({ webhook }) => webhook.name === name)?.service;
      return service ? { ...json, matchConditions: [...matchConditions, sparing(service)] } : json;
    }),
  });
  return {
    ...desired,
    object: opened(contentOf(desired)),
    whole: desired.whole && opened(desired.whole),
    hash: shortHash([desired.hash, ...locked.map(({ webhook }) => webhook.name)].join('\n')),
  };
}

const letsOwnPodsIn = (configuration: KubeObject | undefined): boolean =>
  webhooksOf(configuration).some(({ matchConditions }) => matchConditions.some((it) => at(it, 'name') === CONDITION));

/** Gives the reason, where an update adds that condition or takes it away. */
export function needForOwnPods(desired: Desired, live?: KubeObject, need?: Need): Need | undefined {
  if (need?.action !== 'update' || letsOwnPodsIn(desired.object) === letsOwnPodsIn(live)) return need;
  const why = letsOwnPodsIn(live) ? 'its own Pods have been let in' : 'it keeps out the Pods that would serve it';
  return { ...need, why };
}
